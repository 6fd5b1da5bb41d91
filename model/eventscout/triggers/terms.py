"""The terms of the objective, summed over a batch. Quick rounds and fine-tuning share them."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from eventscout.features.table import CUES
from eventscout.triggers import losses
from eventscout.triggers.ssvqvae import NONE, SSVQVAE, UNSEEN, Inputs
from eventscout.triggers.targets import Targets

UNMARKED_EVENT_WEIGHT = 0.3
SEEN_EVENT_WEIGHT = 0.3


def classification(network: SSVQVAE, inputs: Inputs, batch: Targets) -> Tensor:
    """The cross-entropy of L_c, on labelled tokens."""
    # A person may mark an unseen event anywhere, whatever the lexicon says.
    inputs.cues[batch.marked & batch.allowed[:, UNSEEN], CUES["candidate"]] = 1
    classes = network.classes(inputs)
    if network.settings.factorised:
        loss = losses.cross_entropy(classes, batch.allowed) + _eventness(network, inputs, batch)
    else:
        # As published, an unmarked word is "none", and D_u meets only the margin.
        batch.allowed[:, UNSEEN] = False
        loss = losses.cross_entropy(classes, batch.allowed) * batch.allowed.any(1)
    return (loss * batch.weight).sum()


def _eventness(network: SSVQVAE, inputs: Inputs, batch: Targets) -> Tensor:
    """Mentions of seen types show what events look like; unmarked words keep their prior."""
    logits = network.eventness(inputs)
    seen = batch.marked & ~batch.allowed[:, UNSEEN]
    unmarked = batch.allowed[:, NONE] & batch.allowed[:, UNSEEN]
    target = torch.where(seen, 1, (inputs.cues @ network.event_prior).sigmoid())
    weight = SEEN_EVENT_WEIGHT * seen + UNMARKED_EVENT_WEIGHT * unmarked
    loss = binary_cross_entropy_with_logits(logits, target, reduction="none")
    return loss * weight * inputs.cues[:, CUES["candidate"]]


def induction(network: SSVQVAE, inputs: Inputs, allowed: Tensor, margin_weight: float) -> Tensor:
    """The margin of L_c, β·L_vq and γ·L_v, on mentions that may be of the `allowed` classes."""
    settings = network.settings
    inputs.cues[:, CUES["candidate"]] = 1
    log_y, split = network(inputs), len(network.seen_codes)
    labelled = ~allowed[:, UNSEEN]
    unseen = allowed[:, UNSEEN] & ~allowed[:, NONE]
    own_code = allowed.int().argmax(1)

    y = pad(log_y[unseen].exp(), (0, 1))  # The zero stands in when there is no unseen code.
    ruled_out = ~allowed[unseen, :UNSEEN]
    loss = settings.alpha * losses.margin(y[:, :split] * ruled_out, y[:, split:]).sum()
    loss = loss * margin_weight
    if settings.beta:
        # "None" is a threshold more than a place when y is factorised, so it draws no mention.
        skip = int(settings.factorised)
        picked = torch.where(labelled, own_code, log_y[:, skip:].argmax(1) + skip)
        codes = network.scale(network.codebook[picked])
        terms = losses.quantisation(network.embed(inputs.vectors), codes)
        loss = loss + settings.beta * terms.sum()
    if settings.gamma:
        costs = network.autoencoder(inputs.vectors)
        bounds = torch.where(
            labelled,
            losses.labelled_bound(costs, own_code),
            losses.unlabelled_bound(costs, log_y),
        )
        loss = loss + settings.gamma * bounds.sum()
    return loss


def prior(network: SSVQVAE) -> Tensor:
    """Gaussian priors on what labels move."""
    settings = network.settings
    if not settings.factorised:
        return torch.zeros(())
    precisions = [
        (network.seen_codes, settings.code_decay),
        (network.event_direction, 0.3),
        (network.type_bias, 1),
        (network.shared_bias, 0.2),
        (network.cue_weights, 1),
        (network.match_weight, 10),
        *((change, 30) for change in network.f_c.parameters()),
    ]
    return torch.stack([0.5 * p * values.square().sum() for values, p in precisions]).sum()
