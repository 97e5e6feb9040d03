"""Judging translations with no references, after Artetxe, Labaka and Agirre (2019).

    criterion = round-trip BLEU × fluency × length term

Round trips alone favour literal translation, and copying most of all. Fluency is the perplexity of
real text over that of the output. The length term compares the output's length with the expected
one: a translation carries about as much information as its source, so the ratio of their lengths
is the inverse of the ratio of the two languages' entropies per token.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.scoring.bleu import bleu, bleu_statistics
from hybrid_mt.text.corpus import Corpus

Translate = Callable[[Corpus], Corpus]
_LENGTH_EXPONENT = 3


@dataclass(frozen=True)
class Judge:
    """For one direction. No model may have been trained on `source` or `real_target`."""

    source: Corpus
    real_target: Corpus
    log_probabilities: Callable[[Corpus], Array]  # of sentences in the target language
    length_ratio: float  # of a translation to its source

    def score(self, output: Corpus, backward: Translate) -> float:
        """Of a translation of `source`."""
        statistics = bleu_statistics(backward(output), self.source, np.arange(len(self.source)))
        fluency = math.exp(self._entropy(self.real_target) - self._entropy(output))
        length = self.relative_length(output)
        length_term = min(length, 1 / max(length, 1e-9)) ** _LENGTH_EXPONENT
        return float(bleu(statistics.sum(axis=0)) * fluency * length_term)

    def relative_length(self, output: Corpus) -> float:
        """Over the expected length."""
        return len(output.rows.values) / (self.length_ratio * len(self.source.rows.values))

    def _entropy(self, text: Corpus) -> float:
        return float(-self.log_probabilities(text).sum() / (len(text.rows.values) + len(text)))
