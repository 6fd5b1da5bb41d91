import math
from dataclasses import replace

import pytest
import torch

from eventscout.features.table import CUES
from eventscout.settings import Settings
from eventscout.triggers import losses
from eventscout.triggers.ssvqvae import SSVQVAE, Autoencoder, Inputs


def test_a_set_label_costs_the_log_of_its_summed_probability():
    log_y = torch.tensor([[0.5, 0.3, 0.2]]).log()
    assert losses.cross_entropy(log_y, torch.tensor([[True, False, True]])).item() == pytest.approx(
        -math.log(0.7)
    )


def test_margin():
    assert losses.margin(
        torch.tensor([[0.1, 0.5]]), torch.tensor([[0.3, 0.1]])
    ).item() == pytest.approx(0.2)


def test_each_quantisation_term_moves_one_side():
    projected = torch.tensor([[1.0, 0]], requires_grad=True)
    code = torch.tensor([[0.0, 2]], requires_grad=True)
    loss = losses.quantisation(projected, code)
    loss.backward()
    assert (loss.item(), projected.grad.tolist(), code.grad.tolist()) == (10, [[2, -4]], [[-2, 4]])


def test_bounds():
    costs = torch.tensor([[2.0, 4.0]])
    assert losses.labelled_bound(costs, torch.tensor([1])).item() == 4
    assert losses.unlabelled_bound(costs, torch.tensor([[0.5, 0.5]]).log()).item() == pytest.approx(
        3 - math.log(2)
    )


def test_the_autoencoder_costs_reconstruction_plus_divergence():
    autoencoder = Autoencoder(2, 2, Settings(latent_width=1, decoder_precision=2))
    for values in autoencoder.parameters():
        values.data.zero_()
    autoencoder.f_mu.bias.data += 2
    autoencoder.from_code.data = torch.tensor([[1.0, 0], [0, 3]])
    assert autoencoder(torch.tensor([[1.0, 0]])).tolist() == [[0 + 2, 10 + 2]]


@pytest.mark.parametrize("settings", [Settings(), replace(Settings.published(), hidden_width=4)])
def test_y_is_a_distribution_that_closes_unseen_codes_to_non_candidates(settings):
    torch.manual_seed(0)
    network = SSVQVAE(width=6, seen=2, unseen=3, settings=settings)
    network.unseen_codes.data.normal_(std=0.1)
    cues = torch.zeros(2, len(CUES))
    cues[0, CUES["candidate"]] = 1
    inputs = Inputs(torch.randn(2, 6), cues, torch.zeros(2, 2))
    y = network(inputs).exp()
    assert torch.allclose(y.sum(1), torch.ones(2))
    assert (y[:, 3:].sum(1) > 0).tolist() == [True, False]
    assert torch.allclose(network.classes(inputs).exp()[:, -1], y[:, 3:].sum(1))
