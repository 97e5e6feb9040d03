"""Judging translations with no references, after Artetxe, Labaka and Agirre (2019).

    criterion = round-trip BLEU × fluency × length term

Round trips alone favour literal translation, and copying most of all. Fluency is the perplexity of
real text over that of the output. The length term compares the round trip's length with the
original's.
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

    def score(self, output: Corpus, backward: Translate, most_fluency: float = math.inf) -> float:
        """Of a translation of `source`."""
        returned = backward(output)
        statistics = bleu_statistics(returned, self.source, np.arange(len(self.source)))
        fluency = min(
            math.exp(self._entropy(self.real_target) - self._entropy(output)), most_fluency
        )
        shorter, longer = sorted(len(text.rows.values) for text in (returned, self.source))
        return float(
            bleu(statistics.sum(axis=0)) * fluency * (shorter / longer) ** _LENGTH_EXPONENT
        )

    def _entropy(self, text: Corpus) -> float:
        return float(-self.log_probabilities(text).sum() / (len(text.rows.values) + len(text)))
