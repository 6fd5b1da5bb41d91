"""Which clusters a project is likeliest to want, and which are more of a type that it has."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.data.cluster import Cluster
from eventscout.features.table import CUES, TokenTable

RARE = 3e-6
"""The frequency of a word that general text hardly has."""
KEYNESS, TALK, LIGHTNESS, VERBS, KINSHIP, SEEN, DISMISSAL = 0.1, 0.6, 0.3, 0.75, 0.3, 3.0, 2.0
"""What each adds to the logarithm of a cluster's score, or takes from it."""
USUAL_TRAITS, USUAL_MENTIONS = (2.5, 0.1, 0, 0.5), 10
"""A schema's traits start from these, which count as so many mentions."""
PLAIN = 1.5
"""The keyness of a general schema's triggers in general text."""
NEAR, MORE_OF, LEAST_CHANCE = 0.25, 0.72, 0.15


def traits_of(table: TokenTable) -> Tensor:
    """[rows, 4]: keyness, the log of how much commoner a word is here than in general text; the
    share of its uses that are of saying, thinking or perceiving; how light a verb it is; and the
    share of its uses as a verb."""
    forms = [
        (text[start:end].lower(), language)
        for text, tokens, language in zip(table.texts, table.tokens, table.languages, strict=True)
        for start, end in tokens
    ]
    keyness = {
        (form, language): np.log(count / len(forms) / (general.get(form, 0) + RARE))
        if (general := _frequencies(language))
        else USUAL_TRAITS[0]
        for (form, language), count in Counter(forms).items()
    }
    talk = np.array([e.mental_share + e.speech_share if e else 0 for e in table.entries])
    columns = np.fromiter(map(keyness.__getitem__, forms), float), talk[table.lemma_of.numpy()]
    cues = table.cues[:, [CUES["everyday"], CUES["verb"]]]
    return torch.cat([torch.from_numpy(np.stack(columns, axis=1)).float(), cues], dim=1)


@cache
def _frequencies(language: str) -> dict[str, float]:
    import wordfreq

    is_known = language in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(language, "small") if is_known else {}


def usual_traits(traits: Tensor, seen: Tensor) -> Tensor:
    """Those of the project's own types. `seen` is each row's probability of being one."""
    weights = seen * (seen > 0.3)
    prior = USUAL_MENTIONS * torch.tensor(USUAL_TRAITS)
    return (weights @ traits + prior) / (weights.sum() + USUAL_MENTIONS)


def rank(
    clusters: Sequence[Cluster],
    *,
    profiles: Tensor,
    traits: Tensor,
    chances: Tensor,
    usual: Tensor,
    types: Mapping[str, Tensor],
    dismissed: Collection[int],
) -> list[Cluster]:
    """The proposals, best first, and then those that are more of a seen type.

    Each tensor has a row for each cluster; `chances` is its mentions' mean probability of each
    seen type. `types` has the types' profiles.
    """
    profiles, names = normalize(profiles), list(types)
    kinship = profiles @ normalize(torch.stack([*types.values(), profiles[0] * 0])).T
    refused = profiles[[cluster.id in dismissed for cluster in clusters]]
    dislike = (profiles @ torch.cat([refused, profiles[:1] * 0]).T).amax(1)
    keyness, _, _, verbs = traits.T
    # Light and reporting verbs sink only as far as the project's own triggers are unlike them.
    _, talk, lightness, _ = (traits - usual).clamp(min=0).T
    # The more technical a schema's own words, the more its events are jargon, and nouns.
    technicality = (usual[0] - PLAIN).clamp(0, 2.5)
    gains = (
        KEYNESS * technicality * keyness
        + VERBS * (1.25 - technicality) * verbs
        + KINSHIP * kinship.amax(1)
        - TALK * talk
        - LIGHTNESS * lightness
        - SEEN * chances.sum(1)
        - DISMISSAL * dislike
    )
    for cluster, gain, cosines, own in zip(clusters, gains, kinship, chances, strict=True):
        cluster.score = round(cluster.score * float(gain.exp()), 4)
        if names:
            best = int((cosines[:-1] + own).argmax())
            cluster.nearest_type = names[best] if cosines[best] > NEAR else None
            if cosines[best] + own.sum() >= MORE_OF and own[best] >= LEAST_CHANCE:
                cluster.nearest_type = cluster.more_of = names[best]
    return sorted(clusters, key=lambda cluster: (cluster.more_of is not None, -cluster.score))
