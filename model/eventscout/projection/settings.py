"""The numbers of projection, tuned on FrameNet's dev verbs and on MAVEN's dev sentences."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Expansion:
    neighbours: int = 2
    """k: the most projections that one seed gets."""
    least_score: float = 0.6

    # Triggers.
    temperature: float = 0.2
    """Turns cosines between contexts into votes."""
    doubt: float = 0.5
    """The cosine of the one vote that is always against."""
    same_sense: float = 0.62
    """The cosine at which two uses of a word are as likely as not to share a sense."""
    sense_spread: float = 0.08
    least_kinship: float = 0.35
    """How alike two words must be for labels to cross between them. Above 1, none do."""
    kinship_allowance: float = 0.35
    kinship_power: float = 0.3
    stranger_odds: float = 1.8
    """In log odds: what another verb gains if the pool lacks the seed's own, and loses if not."""
    event_weight: float = 1.2
    name_weight: float = 0.5
    trigger_bias: float = -0.15
    settle_globally: bool = True

    # Roles.
    same_relation: float = 1.0
    """A: what an aligned pair gains for having the same grammatical relation."""
    pair_cost: float = 0.9
    """B: what every aligned pair costs."""
    class_cost: float = 0.5
    """What it costs to project between a noun and a verb."""
    shortlist: int = 40
    """How many of a seed's nearest mentions are parsed and aligned."""
    least_carried: float = 0.6
    """The share of a seed's roles that must find a place."""
    context_weight: float = 1.3
    role_bias: float = -1.1
    """A projection with roles scores σ(Σ terms + context_weight · trigger's score + role_bias)."""
