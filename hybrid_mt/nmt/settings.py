"""Settings of the neural model and its training."""

from dataclasses import dataclass
from typing import Literal

from hybrid_mt.runtime.settings import setting

# Points (share of the updates done, value), joined by straight lines.
Schedule = tuple[tuple[float, float], ...]
LONGEST = 2.0, 8.0  # a translation of n subwords has at most 2n + 8


@dataclass(frozen=True)
class ModelSettings:
    width: int = setting(192, "The size of embeddings and layers.", ge=2)
    heads: int = setting(4, "Attention heads; they must divide the width.", ge=1)
    feed_forward: int = setting(768, "The inner size of the feed-forward networks.", ge=1)
    encoder_layers: int = setting(3, "Layers of the encoder.", ge=1)
    decoder_layers: int = setting(2, "Layers of the decoder.", ge=1)
    norm: Literal["pre", "post"] = setting("pre", "Layer norm before or after each sublayer.")
    dropout: float = setting(0.1, "Dropout on embeddings and sublayers.", ge=0, lt=1)
    attention_dropout: float = setting(0.0, "Dropout on attention weights.", ge=0, lt=1)
    positions: int = setting(256, "Learned positions: the longest sequence, in subwords.", ge=16)

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError(f"{self.heads} heads do not divide the width {self.width}")


@dataclass(frozen=True)
class TrainingSettings:
    updates: int = setting(4000, "Steps of the optimizer.", ge=1)
    accumulate: int = setting(1, "Batches whose gradients make one update.", ge=1)
    learning_rate: float = setting(2e-3, "Adam's highest learning rate.", gt=0)
    warmup: int = setting(300, "Updates over which the learning rate rises.", ge=0)
    decay: Literal["linear", "inverse-sqrt", "none"] = setting("linear", "How it falls after that.")
    beta2: float = setting(0.98, "Adam's decay of the second moment.", gt=0, lt=1)
    weight_decay: float = setting(0.01, "Decoupled weight decay.", ge=0)
    clip: float = setting(1.0, "The largest norm of the gradient.", gt=0)
    validate_every: int = setting(500, "Updates between validations and checkpoints.", ge=1)

    def validates_after(self, updates: int) -> bool:
        return updates % self.validate_every == 0 or updates == self.updates


@dataclass(frozen=True)
class PretrainSettings(TrainingSettings):
    streams: int = setting(32, "Streams of running text in a batch.", ge=1)
    stream_tokens: int = setting(64, "Subwords in a stream.", ge=8)
    chosen: float = setting(0.15, "The share of subwords to predict.", gt=0, le=1)
    masked: float = setting(0.8, "Of those, the share that is hidden.", ge=0, le=1)
    randomized: float = setting(0.1, "Of those, the share that is replaced at random.", ge=0, le=1)


@dataclass(frozen=True)
class NMTSettings(TrainingSettings):
    batch_tokens: int = setting(1600, "Subwords on the longer side of a batch.", ge=16)
    label_smoothing: float = setting(0.1, "Probability spread over all subwords.", ge=0, lt=1)
    bitext_share: Schedule = setting(
        ((0.0, 1.0), (0.6, 1.0), (0.8, 0.5)),
        "The share of updates on phrase-based data; the rest is online back-translation.",
    )
    bitext_drop: float = setting(0.05, "Subwords dropped from that data's sources.", ge=0, lt=1)
    bitext_shuffle: float = setting(0.0, "How far their subwords are shuffled.", ge=0)
    denoising_share: Schedule = setting(
        ((0.0, 1.0), (0.1, 0.5), (1.0, 0.1)),
        "Without phrase-based data, the share of updates on denoising.",
    )
    denoising_weight: Schedule = setting(((0.0, 1.0),), "The weight of the denoising loss.")
    drop: float = setting(0.1, "Denoising: the share of subwords dropped.", ge=0, lt=1)
    shuffle: float = setting(3.0, "Denoising: subwords move less than this far.", ge=0)
    mask: float = setting(0.1, "Denoising: the share of subwords hidden.", ge=0, lt=1)
    generate_every: int = setting(16, "Updates that are back-translated for at once.", ge=1)
    temperature: float = setting(0.0, "Of sampling in back-translation; 0 is greedy.", ge=0)
    longest: tuple[float, float] = setting(
        LONGEST, "`[a, b]`: a back-translation of n subwords has at most a × n + b."
    )

    def __post_init__(self) -> None:
        if not all(0 <= x <= 1000 for x in self.longest) or self.longest[1] < 1:
            raise ValueError("longest takes a factor from 0 to 1000 and a number from 1 to 1000")


@dataclass(frozen=True)
class EncoderSettings:
    encoder: str = setting(
        "", "A multilingual encoder: a folder, or a name on the Hugging Face hub."
    )
    use: Literal["lexicon", "network", "both"] = setting("both", "What it is used for.")
    layers: int = setting(0, "Its lowest layers that the network keeps; 0 for all.", ge=0)
    learning_rate: float = setting(2e-4, "Replaces `nmt.learning_rate` for that network.", gt=0)

    @property
    def guides_lexicon(self) -> bool:
        return bool(self.encoder) and self.use != "network"

    @property
    def starts_network(self) -> bool:
        return bool(self.encoder) and self.use != "lexicon"


@dataclass(frozen=True)
class SearchSettings:
    beam: int = setting(4, "The beam of neural translation; 1 is greedy.", ge=1, le=100)
    shortest: float = setting(
        0.5, "With a beam: the least output length, over the source's.", ge=0, le=1
    )
    longest_loop: int = setting(
        20, "With a beam: up to so many subwords cannot repeat at once.", ge=0
    )
    length_penalty: float = setting(1.0, "Scores are divided by length to this power.", ge=0)
