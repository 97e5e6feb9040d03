"""Settings of the phrase-based systems."""

from dataclasses import dataclass
from typing import Literal

from hybrid_mt.runtime.settings import setting

Search = Literal["stack", "greedy", "exact"]
Smoothing = Literal["none", "good-turing", "kneser-ney"]


@dataclass(frozen=True)
class LMSettings:
    order: int = setting(5, "The longest n-gram.", ge=2, le=6)


@dataclass(frozen=True)
class ExtractSettings:
    max_length: int = setting(5, "The longest phrase, in words.", ge=1, le=20)
    smoothing: Smoothing = setting("good-turing", "How phrase probabilities are smoothed.")
    reordering: bool = setting(False, "Also learn lexicalized reordering; needs the moses engine.")


@dataclass(frozen=True)
class DecodeSettings:
    beam: int = setting(1000, "Hypotheses made for each stack (cube pruning).", ge=1, le=10**6)
    table_limit: int = setting(20, "Translations considered for each source phrase.", ge=1)
    distortion_limit: int = setting(6, "The longest jump, from iteration 1 on.", ge=0, le=62)


@dataclass(frozen=True)
class TuningSettings:
    rounds: int = setting(8, "The most rounds of decoding and optimizing; 0 for none.", ge=0)
    n_best: int = setting(100, "Distinct translations of each sentence in a round.", ge=2)
    restarts: int = setting(20, "Random starting points, besides the current weights.", ge=0)
    sentences: int = setting(3000, "The most development pairs to tune on.", ge=1)


@dataclass(frozen=True)
class PBTSettings:
    engine: Literal["last", "embedded", "moses"] = setting(
        "last", "`last` is the one that last built `iter0`, and at first the embedded one."
    )
    realign: bool = setting(
        True, "Align the synthetic bitext anew instead of trusting the decoder."
    )
    forward_translations: bool = setting(
        True, "Also train on real sources with their translations."
    )
    beam: int = setting(
        100, "Replaces `decode.beam` in back-translation and tuning.", ge=1, le=10**6
    )
    iterations: int = setting(2, "Rounds of back-translation after iteration 0.", ge=0)
    sentences: int = setting(10_000_000, "The most sentences back-translated per side.", ge=1)
    shard: int = setting(50_000, "Sentences that are back-translated and saved together.", ge=1)


@dataclass(frozen=True)
class MosesSettings:
    home: str = setting("", "Holds `bin/` and `scripts/`. If empty: `MOSES_HOME`, or else Docker.")
    memory: str = setting("1G", "What `lmplz` and `sort` may use.")
    mert_script: bool = setting(False, "Tune with `mert-moses.pl` instead of the shared loop.")
