"""The terms of α·L_c + β·L_vq + γ·L_v. Each function returns one value a mention."""

import torch
from torch import Tensor

from eventscout.triggers.ssvqvae import IMPOSSIBLE


def cross_entropy(log_classes: Tensor, allowed: Tensor) -> Tensor:
    """−log of the probability of a set of classes; for a set of one, the usual cross-entropy."""
    return -log_classes.masked_fill(~allowed, IMPOSSIBLE).logsumexp(1)


def margin(y_seen: Tensor, y_unseen: Tensor) -> Tensor:
    """max(y[seen]) − max(y[unseen]), for mentions known to be of no seen type (D_u)."""
    return y_seen.amax(1) - y_unseen.amax(1)


def quantisation(projected: Tensor, codes: Tensor) -> Tensor:
    """L_vq = ‖sg(f_c(v)) − e‖² + ‖f_c(v) − sg(e)‖², where e is the code that y picks."""
    return ((projected.detach() - codes).square() + (projected - codes.detach()).square()).sum(1)


def labelled_bound(costs: Tensor, code: Tensor) -> Tensor:
    """L(t, y) at the mention's own code. `costs` is [mentions, codes], from the autoencoder."""
    return costs[torch.arange(len(code)), code]


def unlabelled_bound(costs: Tensor, log_y: Tensor) -> Tensor:
    """U(t): the expectation of L(t, y) under q(y|t), minus the entropy of q(y|t)."""
    return (log_y.exp() * (costs + log_y)).sum(1)
