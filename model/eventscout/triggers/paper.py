"""The SS-VQ-VAE of Huang and Ji, "Semi-supervised New Event Type Induction and Event Detection",
EMNLP 2020, in the paper's own symbols. Each loss gives one value a mention."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from eventscout.features.table import CUES
from eventscout.settings import Paper
from eventscout.triggers.network import IMPOSSIBLE, NONE, UNSEEN, Inputs, Network, cross_entropy


class PaperSSVQVAE(Network):
    def __init__(self, *, width: int, seen: int, unseen: int, settings: Paper) -> None:
        super().__init__()
        self.settings, hidden, latent = settings, settings.hidden_width, settings.latent_width
        self.f_c = nn.Linear(width, settings.code_width)
        self.seen_codes = nn.Parameter(torch.zeros(1 + seen, settings.code_width))
        self.unseen_codes = nn.Parameter(torch.zeros(unseen, settings.code_width))
        self.f_e = nn.Sequential(nn.Linear(width, hidden), nn.ReLU())
        self.f_mu, self.f_sigma = nn.Linear(hidden, latent), nn.Linear(hidden, latent)
        # The linear decoder of [z : y], in its two halves.
        self.from_latent = nn.Linear(latent, width, bias=False)
        self.from_code = nn.Parameter(torch.zeros(1 + seen + unseen, width))

    @torch.no_grad()
    def start(self, vectors: Tensor) -> None:
        """Put each code, and what it decodes to, at one of these mentions."""
        nn.init.orthogonal_(self.f_c.weight, self.settings.start_gain)
        nn.init.zeros_(self.f_c.bias)
        self.from_latent.weight *= 0.01
        codes, split = self.embed(vectors), len(self.seen_codes)
        self.seen_codes[:], self.unseen_codes[:] = codes[:split], codes[split:]
        self.from_code[:] = vectors * self.settings.scale

    @property
    def codebook(self) -> Tensor:
        """E"""
        return torch.cat([self.seen_codes, self.unseen_codes])

    def embed(self, vectors: Tensor) -> Tensor:
        return self.f_c(vectors * self.settings.scale)

    def forward(self, inputs: Inputs) -> Tensor:
        """[mentions, codes]: log y = log softmax(E · f_c(v)). Only a candidate can be unseen."""
        logits, split = self.embed(inputs.vectors) @ self.codebook.T, len(self.seen_codes)
        closed = IMPOSSIBLE * (1 - inputs.cues[:, CUES["candidate"], None])
        return torch.cat([logits[:, :split], logits[:, split:] + closed], dim=1).log_softmax(1)

    def classes(self, inputs: Inputs) -> Tensor:
        return self._summed(self(inputs))

    def loss(self, inputs: Inputs, allowed: Tensor) -> Tensor:
        """α·L_c + β·L_vq + γ·L_v. `allowed` is [mentions, classes]: what each may be.

        A mention is labelled if it cannot be unseen, and in D_u if it can be nothing else.
        """
        log_y, split, settings = self(inputs), len(self.seen_codes), self.settings
        is_labelled, in_d_u = ~allowed[:, UNSEEN], allowed[:, UNSEEN] & ~allowed[:, NONE]
        label = allowed.int().argmax(1)

        y = pad(log_y.exp(), (0, 1))  # The zero stands in when there is no unseen code.
        margin = y[:, :split].amax(1) - y[:, split:].amax(1)
        l_c = torch.where(in_d_u, margin, cross_entropy(self._summed(log_y), allowed))
        l_vq = self.quantisation(inputs.vectors, torch.where(is_labelled, label, log_y.argmax(1)))
        costs = self.costs(inputs.vectors)
        labelled, unlabelled = costs.gather(1, label[:, None])[:, 0], expected_cost(costs, log_y)
        l_v = torch.where(is_labelled, labelled, unlabelled)
        # The paper has candidates only. Other words just learn that they are "none".
        is_mention = inputs.cues[:, CUES["candidate"]].bool() | ~allowed[:, NONE]
        return settings.alpha * l_c + is_mention * (settings.beta * l_vq + settings.gamma * l_v)

    def quantisation(self, vectors: Tensor, picked: Tensor) -> Tensor:
        """L_vq = ‖sg(f_c(v)) − e‖² + ‖f_c(v) − sg(e)‖²"""
        point, code = self.embed(vectors), self.codebook[picked]
        return ((point.detach() - code).square() + (point - code.detach()).square()).sum(1)

    def costs(self, vectors: Tensor) -> Tensor:
        """[mentions, codes]: L(t, y) = reconstruction + KL(q(z|t) ‖ N(0, I)), for each code y."""
        v = vectors * self.settings.scale
        h = self.f_e(v)
        mean, log_variance = self.f_mu(h), self.f_sigma(h)
        z = mean + torch.randn_like(mean) * (0.5 * log_variance).exp()
        divergence = 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).sum(1)
        # A target that the encoder could move would be rebuilt best by becoming a constant.
        rest, codes = v.detach() - self.from_latent(z), self.from_code
        errors = rest.square().sum(1, keepdim=True) - 2 * rest @ codes.T + codes.square().sum(1)
        return 0.5 * errors + divergence[:, None]

    def _summed(self, log_y: Tensor) -> Tensor:
        split = len(self.seen_codes)
        unseen = pad(log_y[:, split:], (0, 1), value=IMPOSSIBLE).logsumexp(1, keepdim=True)
        return torch.cat([log_y[:, :split], unseen], dim=1)


def expected_cost(costs: Tensor, log_y: Tensor) -> Tensor:
    """U(t): the expectation of L(t, y) under q(y|t), minus the entropy of q(y|t)."""
    return (log_y.exp() * (costs + log_y)).sum(1)
