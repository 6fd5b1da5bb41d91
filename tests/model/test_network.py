import math

import pytest
import torch
from sklearn.metrics import normalized_mutual_info_score

from eventscout.features.table import CUES
from eventscout.settings import Paper, Settings
from eventscout.triggers.network import Inputs, cross_entropy
from eventscout.triggers.paper import PaperSSVQVAE, expected_cost
from eventscout.triggers.ssvqvae import SSVQVAE

SMALL = {"code_width": 16, "hidden_width": 16, "latent_width": 4}


def candidates(vectors):
    return Inputs(vectors, torch.ones(len(vectors), len(CUES)), torch.zeros(len(vectors), 2))


def blank(**settings):
    """Two wide, with "none" and two unseen codes. Its f_c is the identity, and the rest zero."""
    paper = Paper(code_width=2, hidden_width=1, latent_width=1, scale=1, **settings)
    network = PaperSSVQVAE(width=2, seen=0, unseen=2, settings=paper)
    for values in network.parameters():
        values.data.zero_()
    network.f_c.weight.data = torch.eye(2)
    return network


def test_a_set_label_costs_the_log_of_its_summed_probability():
    log_y, allowed = torch.tensor([[0.5, 0.3, 0.2]]).log(), torch.tensor([[True, False, True]])
    assert cross_entropy(log_y, allowed).item() == pytest.approx(-math.log(0.7))


def test_a_mention_of_no_seen_type_costs_the_margin_and_an_unlabelled_one_nothing():
    network = blank(alpha=5, beta=0, gamma=0)
    logs = torch.tensor([0.5, 0.3, 0.2]).log()
    network.seen_codes.data[:, 0], network.unseen_codes.data[:, 0] = logs.split([1, 2])
    allowed = torch.tensor([[False, True], [True, True], [True, False]])
    losses = network.loss(candidates(torch.tensor([[1.0, 0]] * 3)), allowed)
    assert losses.tolist() == pytest.approx([5 * 0.2, 0, -5 * math.log(0.5)], abs=1e-5)


def test_each_quantisation_term_moves_one_side():
    network, vector = blank(), torch.tensor([[1.0, 0]], requires_grad=True)
    network.unseen_codes.data[0, 1] = 2
    loss = network.quantisation(vector, torch.tensor([1]))
    loss.backward()
    assert (loss.item(), vector.grad.tolist()) == (10, [[2, -4]])
    assert network.unseen_codes.grad.tolist() == [[-2, 4], [0, 0]]


def test_the_autoencoder_costs_reconstruction_plus_divergence():
    network = blank()
    network.f_mu.bias.data += 2
    network.from_code.data[1:] = torch.tensor([[1.0, 0], [0, 3]])
    assert network.costs(torch.tensor([[1.0, 0]])).tolist() == [[0.5 + 2, 0 + 2, 5 + 2]]


def test_an_unlabelled_mention_costs_the_expectation_less_the_entropy():
    cost = expected_cost(torch.tensor([[2.0, 4.0]]), torch.tensor([[0.5, 0.5]]).log())
    assert cost.item() == pytest.approx(3 - math.log(2))


def planted(**settings):
    """Two seen and eight unseen clusters. Gives the unseen ones' NMI and the number of codes in
    use, before training and after it."""
    torch.manual_seed(0)
    gold = torch.arange(600) % 10
    vectors = 0.16 * torch.randn(10, 32)[gold] + 0.16 * torch.randn(600, 32)
    allowed = torch.nn.functional.one_hot((gold + 1).clamp(max=3), 4).bool()
    network = PaperSSVQVAE(width=32, seen=2, unseen=8, settings=Paper(**SMALL, **settings))
    network.start(torch.cat([torch.zeros(1, 32), vectors[:10]]))

    def measure():
        codes = network.quantise(vectors[gold > 1])[1]
        return normalized_mutual_info_score(gold[gold > 1], codes), len(codes.unique())

    before, optimiser = measure(), torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(200):
        optimiser.zero_grad()
        network.loss(candidates(vectors), allowed).mean().backward()
        optimiser.step()
    return before, measure()


def test_training_recovers_planted_clusters_and_keeps_every_code_in_use():
    (start, _), (end, used) = planted()
    assert start < 0.7 and end > 0.9 and used == 8


def test_without_its_autoencoder_the_papers_model_does_not():
    assert planted(gamma=0)[1][0] < 0.7


@pytest.mark.parametrize(
    ("kind", "settings"), [(SSVQVAE, Settings()), (PaperSSVQVAE, Paper(**SMALL))]
)
def test_the_classes_are_a_distribution_that_is_closed_to_non_candidates(kind, settings):
    torch.manual_seed(0)
    inputs = candidates(torch.randn(2, 6))
    inputs.cues[1] = 0
    y = kind(width=6, seen=2, unseen=3, settings=settings).classes(inputs).exp()
    assert torch.allclose(y.sum(1), torch.ones(2))
    assert (y[:, -1] > 0).tolist() == [True, False]
