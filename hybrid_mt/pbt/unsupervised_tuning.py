"""Tuning with no parallel text: fixed proportions, and the word penalty for the right length.

MERT on back-translated pairs would learn to undo the other direction's mistakes word for word.
"""

from hybrid_mt.pbt.engine import Decoder
from hybrid_mt.pbt.moses_ini import DISTORTION, LM, PHRASE_PENALTY, TABLE, WORD_PENALTY, MosesIni
from hybrid_mt.runtime.progress import note
from hybrid_mt.scoring.unsupervised import Judge

# The proportions that MERT tends to find for a table of words, and for an extracted one.
_FOR_WORDS = {LM: [0.4]}
_FOR_PHRASES = {TABLE: [0.2, 0.3, 0.3, 0.2], LM: [0.6], DISTORTION: [0.6], PHRASE_PENALTY: [0.4]}
_WORD_PENALTIES, _USUAL_PENALTY, _HALVINGS = (-3.0, 1.0), -0.5, 6


def tune_without_references(decoder: Decoder, ini: MosesIni, judge: Judge) -> MosesIni:
    weights, penalty = ini.weights, ini.positions(WORD_PENALTY)
    if not penalty:
        return ini
    for kind, values in (_FOR_PHRASES if ini.positions(DISTORTION) else _FOR_WORDS).items():
        weights[ini.positions(kind)] = values
    low, high = _WORD_PENALTIES
    for _ in range(_HALVINGS):
        weights[penalty] = middle = (low + high) / 2
        too_long = judge.relative_length(decoder.decode(judge.source, 1, weights).text) > 1
        low, high = (middle, high) if too_long else (low, middle)
    if {low, high} & set(_WORD_PENALTIES):  # a length that even padding misses is a wrong estimate
        weights[penalty] = _USUAL_PENALTY
    note(f"  tuning: a word penalty of {weights[penalty][0]:.2f}")
    return ini.with_weights(weights)
