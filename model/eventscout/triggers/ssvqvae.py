"""The SS-VQ-VAE of Huang and Ji, "Semi-supervised New Event Type Induction and Event Detection",
EMNLP 2020. `Settings.published` gives their form; docs/model.md lists where ours departs from it.

Codes are ordered: "none", the seen types, the unseen codes. *Classes* are the same with all unseen
codes summed into one last column, which is all that labels can tell apart.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, normalize

from eventscout.features.table import CUES
from eventscout.settings import Settings

NONE = 0
UNSEEN = -1
IMPOSSIBLE = -1e4
USUAL_MATCH = -8.0
"""Labels stretch the schema's log odds about this point, which leaves most words as they are."""


class Inputs(NamedTuple):
    vectors: Tensor
    """[mentions, width]: v."""
    cues: Tensor
    """[mentions, CUES]"""
    match: Tensor
    """[mentions, seen types]: how well each fits what the schema says of each type."""


class Reweighting(nn.Module):
    """A diagonal f_c. Unlike a full matrix, it cannot drop what only unseen types need."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Parameter(torch.zeros(width))

    def forward(self, vectors: Tensor) -> Tensor:
        return vectors * (1 + self.change)


class Autoencoder(nn.Module):
    """h = f_e(v), z ~ N(f_μ(h), f_σ(h)), and a linear decoder from [z : y] back to v."""

    def __init__(self, width: int, codes: int, settings: Settings) -> None:
        super().__init__()
        self.f_e = nn.Sequential(nn.Linear(width, settings.hidden_width), nn.ReLU())
        self.f_mu = nn.Linear(settings.hidden_width, settings.latent_width)
        self.f_sigma = nn.Linear(settings.hidden_width, settings.latent_width)
        self.from_latent = nn.Linear(settings.latent_width, width, bias=False)
        self.from_code = nn.Parameter(torch.zeros(codes, width))
        self.precision = settings.decoder_precision
        nn.init.normal_(self.from_latent.weight, std=0.1 / (width * settings.latent_width) ** 0.5)

    def forward(self, vectors: Tensor) -> Tensor:
        """[mentions, codes]: L(t, y) = reconstruction + KL(q(z|t) ‖ N(0, I)), for one-hot y."""
        hidden = self.f_e(vectors)
        mean, log_variance = self.f_mu(hidden), self.f_sigma(hidden)
        latent = mean + torch.randn_like(mean) * (0.5 * log_variance).exp()
        divergence = 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).sum(1)
        rest = vectors - self.from_latent(latent)
        error = (
            rest.square().sum(1, keepdim=True)
            - 2 * rest @ self.from_code.T
            + self.from_code.square().sum(1)
        )
        return 0.5 * self.precision * error + divergence[:, None]


class SSVQVAE(nn.Module):
    cue_prior: Tensor
    event_prior: Tensor

    def __init__(self, *, width: int, seen: int, unseen: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        code_width = settings.code_width or width
        self.f_c = nn.Linear(width, code_width) if settings.code_width else Reweighting(width)
        self.seen_codes = nn.Parameter(torch.zeros(1 + seen, code_width))
        self.unseen_codes = nn.Parameter(torch.zeros(unseen, code_width))
        self.autoencoder = Autoencoder(width, 1 + seen + unseen, settings)
        # The rest is ours. Each is a change to its starting value, so that zero is the prior.
        self.event_direction = nn.Parameter(torch.zeros(width))
        self.type_bias = nn.Parameter(torch.zeros(seen))
        self.shared_bias = nn.Parameter(torch.zeros(1))
        self.cue_weights = nn.Parameter(torch.zeros(len(CUES)))
        self.match_weight = nn.Parameter(torch.zeros(1))
        self.register_buffer("cue_prior", torch.zeros(len(CUES)))
        self.register_buffer("event_prior", torch.zeros(len(CUES)))

    @property
    def codebook(self) -> Tensor:
        """E: [codes, code width]"""
        return torch.cat([self.seen_codes, self.unseen_codes])

    def forward(self, inputs: Inputs) -> Tensor:
        """[mentions, codes]: log y."""
        if not self.settings.factorised:
            logits = self.f_c(inputs.vectors) @ self.codebook.T
            closed = inputs.cues[:, CUES["candidate"], None] == 0
            unseen = torch.arange(logits.shape[1]) >= len(self.seen_codes)
            return logits.masked_fill(closed & unseen, IMPOSSIBLE).log_softmax(1)
        classes = self._factorised(inputs)
        within = (self.settings.sharpness * self.affinity(inputs.vectors)).log_softmax(1)
        return torch.cat([classes[:, :UNSEEN], classes[:, UNSEEN:] + within], dim=1)

    def classes(self, inputs: Inputs) -> Tensor:
        """[mentions, 1 + seen + 1]: log y with the unseen codes summed."""
        if self.settings.factorised:
            return self._factorised(inputs)
        log_y, split = self(inputs), len(self.seen_codes)
        unseen = log_y[:, split:].logsumexp(1, keepdim=True).clamp(min=IMPOSSIBLE)
        return torch.cat([log_y[:, :split], unseen], dim=1)

    def affinity(self, vectors: Tensor) -> Tensor:
        """[mentions, unseen]: y prefers the unseen code where this is greatest."""
        return self.embed(vectors) @ self.scale(self.unseen_codes).T

    def embed(self, vectors: Tensor) -> Tensor:
        """f_c(v), as it is compared with codes."""
        return self.scale(self.f_c(vectors))

    def scale(self, rows: Tensor) -> Tensor:
        return normalize(rows, dim=1) if self.settings.factorised else rows

    @torch.no_grad()
    def quantise(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each mention's f_c(v), its unseen code, and the cosine between the two."""
        points, codebook = self.embed(vectors), self.unseen_points()
        best, codes = (points @ codebook.T).max(1)
        lengths = points.norm(dim=1) * codebook.norm(dim=1)[codes]
        return points, codes, best / lengths.clamp(min=1e-8)

    def unseen_points(self) -> Tensor:
        return self.scale(self.unseen_codes).detach()

    def eventness(self, inputs: Inputs) -> Tensor:
        """[mentions]: the log odds that a candidate of no seen type is an event all the same."""
        return inputs.vectors @ self.event_direction + inputs.cues @ self.event_prior

    def directions(self) -> Tensor:
        """[1 + seen + 1, width]: all that the factorised classes need of v is its products with
        these. A diagonal f_c can be applied to the codes, which are fewer than the mentions."""
        return torch.cat([self.f_c(self.seen_codes), self.event_direction[None]])

    def _factorised(self, inputs: Inputs) -> Tensor:
        products = inputs.vectors @ self.directions().T
        return self.factorised(products, inputs.cues, inputs.match)

    def factorised(self, products: Tensor, cues: Tensor, match: Tensor) -> Tensor:
        """softmax(E · f_c(v)) over the seen codes, with the share of "none" split by `eventness`.

        Unseen codes thus divide what seen types leave, and never take a mention from them.
        """
        shared = cues @ (self.cue_prior + self.cue_weights) + self.shared_bias
        prior = match + self.match_weight * (match - USUAL_MATCH) + shared[:, None] + self.type_bias
        logits = products[:, :-1] + nn.functional.pad(prior, (1, 0))
        log_y = logits.log_softmax(1)
        event = (products[:, -1] + cues @ self.event_prior)[:, None]
        event = event.masked_fill(cues[:, CUES["candidate"], None] == 0, IMPOSSIBLE)
        rest = log_y[:, :1]
        return torch.cat([rest + logsigmoid(-event), log_y[:, 1:], rest + logsigmoid(event)], dim=1)
