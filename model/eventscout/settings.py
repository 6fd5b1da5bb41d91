"""Every number that shapes a model. A model folder keeps the settings that it was trained with."""

from dataclasses import dataclass, replace
from typing import Literal

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
Arithmetic = Literal["int8", "float32"]


@dataclass(frozen=True)
class Settings:
    seed: int = 0

    # The parts of the mention vector, as lengths beside the lemma's 1.
    context_weight: float = 1.1
    frame_weight: float = 0.7
    """Zero leaves FrameNet's frames out of the vectors and the name matching."""
    synset_weight: float = 0.5
    use_schema: bool = True

    # The network.
    factorised: bool = True
    code_width: int | None = None
    """The width d of a full linear f_c; None for a diagonal one."""
    hidden_width: int = 64
    latent_width: int = 16
    decoder_precision: float = 20
    sharpness: float = 20
    """Turns cosines with the unseen codes into logits."""
    unseen_codes: int = 500
    mentions_per_code: int = 8

    # The objective, α·L_c + β·L_vq + γ·L_v, and its optimiser.
    alpha: float = 1
    beta: float = 0.001
    gamma: float = 0.0001
    code_decay: float = 0.25
    """The precision of the Gaussian prior on the seen codes."""
    learning_rate: float = 0.025
    epsilon: float = 3e-5
    """Adam's. This large, it keeps the faint gradients of rare types from taking full steps."""
    batch_size: int = 512
    mention_batch_size: int = 128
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
    least_eventness: float = 0.25
    least_affinity: float = 0.55
    """A mention further than this cosine from every code is in no cluster."""
    merge_affinity: float = 0.4
    shown_eventness: float = 0.4
    smallest_shown: int = 8
    most_shown: int = 10
    new_type_share: float = 0.1
    """The `New type` spans that annotators get at first, for each mention of a seen type."""
    spans_per_cluster: int | None = 1
    """The most that annotators get in one text."""

    @classmethod
    def published(cls) -> "Settings":
        """The paper's network and objective on a frozen encoder, weighted for detection."""
        return replace(
            cls(),
            frame_weight=0,
            synset_weight=0,
            use_schema=False,
            factorised=False,
            code_width=500,
            hidden_width=1024,
            latent_width=500,
            alpha=5,
            beta=0.002,
            gamma=0.03,
            learning_rate=0.003,
            epsilon=1e-8,
            like_context=2,
        )


@dataclass(frozen=True)
class Tuning:
    """How an encoder is fine-tuned."""

    epochs: int = 3
    patience: int = 2
    """Stop after this many epochs that do not raise the validation F1."""
    learning_rate: float = 3e-5
    """For an encoder 384 wide. A wider one takes less, in proportion."""
    network_share: float = 0.1
    """The network starts from a quick round, and goes on at this share of that round's rate."""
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
        replace(Settings.published(), alpha=10, beta=0.1, gamma=0.1),
        Tuning(epochs=15, patience=15, learning_rate=8e-5, batch_size=16, accumulation=2),
    ),
}
