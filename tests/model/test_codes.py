"""Merging codes, on points of a circle."""

import torch

from eventscout.induction.codes import merge


def grouped(degrees, **options):
    angles = torch.tensor(degrees).float().deg2rad()
    groups = merge(
        torch.stack([angles.cos(), angles.sin()], 1), torch.ones(len(degrees)), **options
    )
    return sorted(
        [d for d, g in zip(degrees, groups, strict=True) if g == own] for own in set(groups)
    )


def test_a_code_that_merged_early_moves_to_the_nearer_group():
    # Ward's method alone pairs 40 with 58, and then takes both to the right.
    assert grouped([0, 10, 20, 40, 58, 80, 85, 90], count=2) == [[0, 10, 20, 40], [58, 80, 85, 90]]


def test_unlike_codes_stay_apart():
    assert grouped([0, 10, 90, 180], least_affinity=0.5) == [[0, 10], [90], [180]]
