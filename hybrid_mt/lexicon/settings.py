"""Settings of the lexicon."""

from dataclasses import dataclass
from typing import Literal

from hybrid_mt.runtime.settings import setting


@dataclass(frozen=True)
class CooccurrenceSettings:
    window: int = setting(8, "Context words counted on each side.", ge=1)
    anchors: int = setting(1600, "Frequent stems that are matched to serve as contexts.", ge=10)
    words: int = setting(20_000, "The most words per language that get translations.", ge=10)
    min_count: int = setting(3, "Words with a rarer stem get no translations and are copied.", ge=1)
    spelling: float = setting(
        0.3, "Added to the score of stems that are spelled the same.", ge=0, le=2
    )
    encoder: float = setting(0.5, "The weight of a pretrained encoder's opinion of a pair.", ge=0)
    sharpness: float = setting(22.0, "A pair's weight is exp(this × its CSLS score).", gt=0, le=200)
    silent_frequency: float = setting(
        0.005, "Words with this share of the text may have no counterpart; 1 for none.", gt=0, le=1
    )


@dataclass(frozen=True)
class LexiconSettings:
    method: Literal["cooccurrence", "embeddings"] = setting(
        "cooccurrence", "Match co-occurrence counts, or map word embeddings as the paper does."
    )
    candidates: int = setting(100, "Translations kept for each word.", ge=1)
    neighbours: int = setting(10, "The k of CSLS.", ge=1)
    on_failure: Literal["stop", "warn"] = setting(
        "stop", "What to do if the lexicon is no better than chance."
    )
    copy_names: bool = setting(
        True, "Names, numbers and addresses come through all systems unchanged."
    )


@dataclass(frozen=True)
class EmbeddingSettings:
    """fastText's skip-gram; the defaults are fastText's, but for the dimensions."""

    dimensions: int = setting(300, "The size of a word vector.", ge=2)
    epochs: int = setting(5, "Passes over the text.", ge=1)
    window: int = setting(5, "Context words on each side.", ge=1)
    min_count: int = setting(5, "Rarer words get no vector.", ge=1)
    buckets: int = setting(2_000_000, "Vectors for character n-grams.", ge=1)
    words: int = setting(200_000, "The most words per language, by frequency.", ge=2)


@dataclass(frozen=True)
class MappingSettings:
    """The defaults are MUSE's, but for `center`, `orthogonality` and `restarts`."""

    start: Literal["adversarial", "identical", "cooccurrence"] = setting(
        "adversarial", "The first mapping: learned, or from identical strings or matched counts."
    )
    center: bool = setting(True, "Give vectors length 1 and mean 0 before mapping.")
    epochs: int = setting(5, "Epochs of adversarial training.", ge=1)
    epoch_size: int = setting(1_000_000, "Words sampled per language in an epoch.", ge=1)
    batch: int = setting(32, "Words per language in a batch.", ge=1)
    frequent: int = setting(75_000, "The discriminator sees only this many words a side.", ge=2)
    hidden: int = setting(2048, "The width of the discriminator's two hidden layers.", ge=1)
    input_dropout: float = setting(0.1, "Dropout on the discriminator's input.", ge=0, lt=1)
    smoothing: float = setting(0.1, "Smoothing of the discriminator's labels.", ge=0, lt=0.5)
    discriminator_steps: int = setting(5, "Its steps for each step of the mapping.", ge=1)
    learning_rate: float = setting(0.1, "Of both players' gradient descent.", gt=0)
    decay: float = setting(0.98, "The mapping's rate is multiplied by this each epoch.", gt=0, le=1)
    shrink: float = setting(0.5, "And by this when the criterion keeps falling.", gt=0, le=1)
    orthogonality: float = setting(0.05, "The β of the update towards orthogonality.", ge=0)
    criterion_words: int = setting(10_000, "Frequent words that the criterion looks at.", ge=2)
    refinements: int = setting(5, "Rounds of Procrustes refinement.", ge=0)
    refinement_words: int = setting(15_000, "Frequent words that refinement pairs up.", ge=2)
    restarts: int = setting(2, "Further adversarial runs, for as long as they fail.", ge=0)
