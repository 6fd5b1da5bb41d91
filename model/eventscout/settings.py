"""Every number that shapes a model. A model folder keeps the settings that it was trained with."""

from dataclasses import dataclass
from typing import Literal

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
STRONGER_ENCODERS = {DEFAULT_ENCODER: "distilbert/distilroberta-base"}
"""What a GPU fine-tunes in place of a default. roberta-base gained no more, at twice the work."""
Arithmetic = Literal["int8", "float32"]


@dataclass(frozen=True)
class Paper:
    """The published model. The widths are the paper's, and α, β and γ are from its grid."""

    code_width: int = 500
    hidden_width: int = 1024
    latent_width: int = 500
    alpha: float = 10
    beta: float = 0.1
    gamma: float = 0.5
    scale: float = 10
    """Our vectors are about a tenth as long as BERT's own, for which the weights were chosen."""
    start_gain: float = 0.3
    learning_rate: float = 1e-3
    batch_size: int = 128
    epochs: int = 4
    fewest_steps: int = 100
    most_steps: int = 1000


@dataclass(frozen=True)
class Settings:
    seed: int = 0

    # The parts of the mention vector, as lengths beside the lemma's 1.
    context_weight: float = 1.1
    frame_weight: float = 0.7
    """Zero leaves FrameNet's frames out of the vectors and the name matching."""
    synset_weight: float = 0.5
    use_schema: bool = True

    paper: Paper | None = None
    """The published network, in place of the default one."""

    # The classifier and its optimiser.
    code_decay: float = 0.25
    """The precision of the Gaussian prior on the seen codes."""
    learning_rate: float = 0.025
    epsilon: float = 3e-5
    """Adam's. This large, it keeps the faint gradients of rare types from taking full steps."""
    batch_size: int = 512
    epochs: int = 4
    fewest_steps: int = 45
    pool_characters: int = 1_000_000
    """Training reads a sample of the pool this large. Predictions cover all of it."""

    least_trigger: float = 0.03
    """A span is a candidate if one of its tokens is this likely to be of a seen type."""
    enough_validation: int = 600
    """Cross-validation takes no further fold once it has scored this many mentions."""
    like_context: float = 0.75
    """The cosine between contexts from which a correction is repeated."""

    # The role head.
    role_rate: float = 0.004
    role_epochs: int = 8
    fewest_role_steps: int = 200
    most_role_steps: int = 1800

    # Clusters.
    unseen_codes: int = 500
    mentions_per_code: int = 8
    latent_width: int = 100
    """The autoencoder's. Zero leaves it out."""
    least_eventness: float = 0.2
    least_affinity: float = 0.55
    """A mention further than this cosine from every code is in no cluster."""
    merge_affinity: float = 0.36
    """The mean cosine between profiles that two groups of codes need in order to merge."""
    shown_eventness: float = 0.4
    smallest_shown: int = 8
    most_shown: int = 10
    new_type_share: float = 0.1
    """The `New type` spans that annotators get at first, for each mention of a seen type."""
    spans_per_cluster: int | None = 1
    """The most that annotators get in one text."""

    @classmethod
    def published(cls) -> "Settings":
        """The paper's model, with no lexicon in its vectors, no schema and no memory."""
        return cls(
            paper=Paper(),
            frame_weight=0,
            synset_weight=0,
            use_schema=False,
            enough_validation=0,
            like_context=2,
            least_affinity=0,
        )


@dataclass(frozen=True)
class Tuning:
    """How an encoder is fine-tuned."""

    epochs: int = 4
    learning_rate: float = 2e-4
    """For an encoder 384 wide. A wider one takes less, in proportion."""
    head_rate: float = 2e-3
    batch_size: int = 16
    """Sentences to a step."""
    accumulation: int = 1
    """The passes into which a step is cut. It doubles whenever memory runs out."""
    warm_up: float = 0.1


@dataclass(frozen=True)
class Preset:
    encoder: str | None = None
    settings: Settings = Settings()
    tuning: Tuning = Tuning()


PresetName = Literal["default", "paper"]
PRESETS: dict[PresetName, Preset] = {
    "default": Preset(),
    # Each value is one of those that the paper searched; the rate comes to 3e-5 at its width.
    "paper": Preset(
        "google-bert/bert-large-cased",
        Settings.published(),
        Tuning(epochs=15, learning_rate=8e-5, head_rate=3e-4, batch_size=16, accumulation=2),
    ),
}
