"""Finding the lines of a corpus that are in another language.

The detector knows about 140 languages, and takes any other for a neighbour. So it is first tried
on a sample of the corpus, and may drop only what that sample shows it can tell apart.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.jit import kernel
from hybrid_mt.text.tokens import cleaned
from hybrid_mt.text.writing import spellings

_LEAST_SHARE_RECOGNIZED = 0.7
# Log odds. Lines in the right language stay below 2; Czech against Slovak is typically 5, and
# German against English 13.
_CLEARLY_FOREIGN, _CLOSE_LANGUAGE = 3.0, 9.0
# A close language that takes this much of the corpus is a dialect or the detector's confusion.
_SHARE_OF_A_CONFUSION = 0.02


@cache
def _detector() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _log_probabilities(line: str) -> dict[str, float]:
    """By language, the most likely first."""
    return {code: math.log(max(p, 1e-40)) for code, p in _detector().rank(line)}


@dataclass(frozen=True)
class LanguageFilter:
    language: str
    accepted: frozenset[str]

    @classmethod
    def calibrate(cls, language: str, sample: Sequence[str]) -> "LanguageFilter | None":
        """None if the detector does not know the language, or does not recognize this text."""
        if language not in _detector().labels:
            return None
        judged = [_log_probabilities(line) for line in sample]
        own = [scores for scores in judged if next(iter(scores)) == language]
        if len(own) <= _LEAST_SHARE_RECOGNIZED * len(judged):
            return None
        confused = {
            code
            for code, count in Counter(next(iter(scores)) for scores in judged).items()
            if count > _SHARE_OF_A_CONFUSION * len(judged)
            and median(scores[language] - scores[code] for scores in own) < _CLOSE_LANGUAGE
        }
        return cls(language, frozenset({language, *confused}))

    def own_lines(self, lines: Sequence[str]) -> list[str]:
        found = likeliest_languages(lines)
        return [
            line
            for line, code in zip(lines, found, strict=True)
            if code in self.accepted or not self._is_clearly_foreign(line)
        ]

    def _is_clearly_foreign(self, line: str) -> bool:
        scores = _log_probabilities(line)
        best = next(iter(scores))
        return best not in self.accepted and scores[best] - scores[self.language] > _CLEARLY_FOREIGN


def main_language(sample: Sequence[str]) -> str | None:
    """None if no language clearly has the most lines."""
    code, lines = Counter(_detector().classify(line)[0] for line in sample).most_common(1)[0]
    return str(code) if lines > _LEAST_SHARE_RECOGNIZED * len(sample) else None


def likeliest_languages(lines: Sequence[str]) -> list[str]:
    """What the detector's `classify` says, from its own tables, in compiled code."""
    text = spellings([line.lower() if line.isupper() else cleaned(line) for line in lines])
    return [_detector().nb_classes[column] for column in _classify(text, _tables()).tolist()]


class _Tables(NamedTuple):
    """An automaton over bytes that finds features, and naive Bayes over those."""

    next_state: Array
    row: Array
    feature: Array
    weights: Array  # [feature, language]
    priors: Array


@cache
def _tables() -> _Tables:
    model = _detector()
    automaton = (np.asarray(x) for x in (model.tk_nextmove, model.tk_row, model.tk_output))
    return _Tables._make([*automaton, np.ascontiguousarray(model.nb_ptc, np.float32), model.nb_pc])


@kernel
def _classify(text: Ragged, tables: _Tables) -> Array:
    best = np.zeros(len(text.offsets) - 1, np.int64)
    counts, seen = np.zeros(len(tables.weights), np.int64), np.empty(len(tables.weights), np.int64)
    next_state, row, feature_of, weights, priors = tables
    for line in range(len(best)):
        state, distinct = np.int64(0), 0
        for position in range(text.offsets[line], text.offsets[line + 1]):
            state = np.int64(next_state[256 * np.int64(row[state]) + text.values[position]])
            feature = feature_of[state]
            if feature >= 0:
                if not counts[feature]:
                    seen[distinct] = feature
                    distinct += 1
                counts[feature] += 1
        scores = priors.copy()
        for feature in seen[:distinct]:
            count, counts[feature] = counts[feature], 0
            # Most features occur once, and then the logarithm is a constant.
            factor = np.float32(math.log(2) if count == 1 else math.log(1 + count))
            for language in range(len(scores)):
                scores[language] += factor * weights[feature, language]
        for language in range(len(scores)):  # `argmax` would make this kernel slow to load
            if scores[language] > scores[best[line]]:
                best[line] = language
    return best
