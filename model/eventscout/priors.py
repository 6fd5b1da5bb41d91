"""What a model believes before it has a label. scripts/fit_priors.py fits every number."""

from functools import cache
from importlib.resources import files

from pydantic import BaseModel

Weights = dict[str, float]
"""In log odds, by the name of a feature. One that is not named has none."""


class Reliability(BaseModel):
    """How often a candidate span is right, by the features in triggers/candidates.py."""

    exact: Weights = {}
    near: Weights = {}
    f1: float = 0.5
    """The F1, from 0 to 1, that is expected. Half of it is the threshold for extraction."""


class Priors(BaseModel):
    match: dict[str, Weights] = {}
    """For the signs in features/matching.py, by what the schema has for a type."""
    seen_cues: Weights = {}
    event_cues: Weights = {}
    cold: Reliability = Reliability()
    """With a schema alone."""
    warm: Reliability = Reliability()
    """With labels."""


@cache
def default_priors() -> Priors:
    return Priors.model_validate_json(
        files(__package__).joinpath("resources/priors.json").read_bytes()
    )
