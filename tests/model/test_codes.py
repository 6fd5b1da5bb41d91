"""Merging codes, on points of a circle."""

import torch

from eventscout.induction.autoencoder import LinearVAE
from eventscout.induction.merging import merge


def grouped(degrees, **options):
    angles = torch.tensor(degrees).float().deg2rad()
    points = torch.stack([angles.cos(), angles.sin()], 1)
    groups = merge(points, points, torch.ones(len(degrees)), **options)
    return sorted(
        [d for d, g in zip(degrees, groups, strict=True) if g == own] for own in set(groups)
    )


def test_a_code_that_merged_early_moves_to_the_nearer_group():
    # Ward's method alone pairs 40 with 58, and then takes both to the right.
    assert grouped([0, 10, 20, 40, 58, 80, 85, 90], count=2) == [[0, 10, 20, 40], [58, 80, 85, 90]]


def test_unlike_codes_stay_apart():
    assert grouped([0, 10, 90, 180], least_affinity=0.5) == [[0, 10], [90], [180]]


def test_the_autoencoder_keeps_what_codes_share_and_drops_what_one_has_alone():
    torch.manual_seed(0)
    kinds = torch.arange(80) % 4
    points = torch.cat([0.6 * torch.eye(4)[kinds], torch.eye(80)], dim=1)
    latents = torch.nn.functional.normalize(
        LinearVAE.fit(points, torch.ones(80), 10).encode(points)
    )
    is_same = kinds[:, None] == kinds
    assert torch.cosine_similarity(points[:1], points[4:5]) < 0.3
    assert (latents @ latents.T)[is_same].min() > 0.99 > 0 > (latents @ latents.T)[~is_same].max()
