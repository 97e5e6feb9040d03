"""Tuning with no parallel text: fixed proportions, and a search over one weight.

MERT on back-translated pairs would learn to undo the other direction's mistakes word for word, and
the criterion cannot judge more than the output's length or, in iteration 0, its fluency.
"""

from collections.abc import Sequence

from hybrid_mt.pbt.engine import Decoder
from hybrid_mt.pbt.moses_ini import DISTORTION, LM, TABLE, WORD_PENALTY, MosesIni
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.progress import note
from hybrid_mt.scoring.unsupervised import Judge, Translate

# The proportions that MERT tends to find for an extracted table.
_START = {TABLE: [0.2, 0.15, 0.4, 0.1], LM: [0.9], DISTORTION: [0.65], WORD_PENALTY: [-0.5]}
_WORD_PENALTIES = -2.5, -2.0, -1.5, -1.0, -0.5, 0.5
_CLEAR_GAIN = 1.1
_LM_WEIGHTS = 0.2, 0.3, 0.5, 0.8


def tune_without_references(
    decoders: Sequence[Decoder], inis: Sequence[MosesIni], judges: Sequence[Judge]
) -> list[MosesIni]:
    """Everything is by direction."""

    def translator(direction: int, its_weights: Array) -> Translate:
        return lambda text: decoders[direction].decode(text, 1, its_weights).text

    has_penalty = bool(inis[0].positions(WORD_PENALTY))
    weights = [_changed(ini, ini.weights, _START if has_penalty else {}) for ini in inis]
    kind, values = (WORD_PENALTY, _WORD_PENALTIES) if has_penalty else (LM, _LM_WEIGHTS)

    start = weights[0][inis[0].positions(kind)[0]]

    def search(own: int) -> tuple[float, Array]:
        """The best weights, and by what factor they beat the starting ones."""
        tried = [_changed(inis[own], weights[own], {kind: [value]}) for value in values]
        judge, backward = judges[own], translator(1 - own, weights[1 - own])
        # If fluency beyond that of real text counted, padding with common words would pay.
        outputs = (translator(own, each)(judge.source) for each in tried)
        scores = [judge.score(output, backward, most_fluency=1) for output in outputs]
        note(f"  tuning, criterion by {kind}: " + " ".join(f"{score:.1f}" for score in scores))
        return max(scores) / max(scores[values.index(start)], 1e-9), tried[
            scores.index(max(scores))
        ]

    # Either direction can mend a round trip that is too short. The one that gains more is at fault.
    found = [search(0), search(1)]
    first = int(found[1][0] > found[0][0])
    weights[first] = found[first][1]
    gain, best = search(1 - first)
    if gain > _CLEAR_GAIN:
        weights[1 - first] = best
    return [ini.with_weights(its) for ini, its in zip(inis, weights, strict=True)]


def _changed(ini: MosesIni, weights: Array, by_kind: dict[str, list[float]]) -> Array:
    weights = weights.copy()
    for kind, values in by_kind.items():
        weights[ini.positions(kind)] = values
    return weights
