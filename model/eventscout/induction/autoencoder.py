"""The default model's VAE, which finds what codes of one type have in common."""

from dataclasses import dataclass

import torch
from torch import Tensor

SHRINKAGE = 20
"""The mean counts this many imaginary codes at the origin, so that a few codes stay alike."""


@dataclass
class LinearVAE:
    """x = mean + W·z + noise, with z ~ N(0, I).

    With a linear decoder, the bound has an exact optimum, which is that of probabilistic PCA. So
    it needs no descent, and gives the same answer in every round.
    """

    mean: Tensor
    decoder: Tensor
    """W: [width, latent width]"""

    @classmethod
    def fit(cls, points: Tensor, weights: Tensor, latent_width: int) -> "LinearVAE":
        weights = weights / weights.mean()
        mean = weights @ points / (len(points) + SHRINKAGE)
        centred = ((points - mean) * weights[:, None].sqrt()).double()
        kept = max(1, min(latent_width, len(points) // 2))
        variances, mixtures = torch.linalg.eigh(centred @ centred.T)
        # The noise is as strong as the best direction that is left out.
        noise = variances[-kept - 1] if len(points) > kept else 0
        shares = (1 - noise / variances[-kept:].clamp(min=1e-12)).clamp(0, 1)
        return cls(mean, (centred.T @ mixtures[:, -kept:] * (shares / len(points)).sqrt()).float())

    def encode(self, points: Tensor) -> Tensor:
        """The mean of q(z|x), with each dimension scaled by the variance that it explains. What
        only one word has, such as its spelling, is noise and is gone."""
        return (points - self.mean) @ self.decoder
