"""BLEU on token ids, in the additive form that tuning needs (Papineni et al. 2002)."""

import math

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.jit import kernel, loop
from hybrid_mt.text.corpus import Corpus, look_up, vocabulary_of

ORDER = 4
# A row of statistics: matches for n = 1 to 4, n-grams for n = 1 to 4, the reference's length.
STATISTICS = 2 * ORDER + 1


def bleu_statistics(candidates: Corpus, references: Corpus, reference_of: Array) -> Array:
    """[candidates, STATISTICS]; candidate i is compared with reference `reference_of[i]`."""
    ids = look_up(candidates.words, vocabulary_of(references.words), -1)
    return _statistics(candidates.renumbered(ids), references.rows, reference_of)


@loop
def bleu(totals: Array) -> float:
    """From summed statistics, from 0 to 100. An order with no match counts as half a match."""
    if totals[0] == 0:
        return 0.0
    logarithm = min(0.0, 1 - totals[2 * ORDER] / totals[ORDER])
    for n in range(ORDER):
        logarithm += math.log(max(totals[n], 0.5) / max(totals[ORDER + n], 1)) / ORDER
    return 100 * math.exp(logarithm)


@kernel
def _statistics(candidates: Ragged, references: Ragged, reference_of: Array) -> Array:
    statistics = np.zeros((len(reference_of), STATISTICS), np.int32)
    for row, sentence in enumerate(reference_of):
        words = candidates.values[candidates.offsets[row] : candidates.offsets[row + 1]]
        wanted = references.values[references.offsets[sentence] : references.offsets[sentence + 1]]
        used = np.zeros(len(wanted), np.uint8)  # bit n: that reference n-gram has been matched
        for start in range(len(words)):
            matched = 0
            for other in range(len(wanted)):
                for n in range(min(ORDER, len(words) - start, len(wanted) - other)):
                    if words[start + n] != wanted[other + n]:
                        break
                    if not (matched | used[other]) >> n & 1:
                        matched |= 1 << n
                        used[other] |= 1 << n
                        statistics[row, n] += 1
        for n in range(ORDER):
            statistics[row, ORDER + n] = max(len(words) - n, 0)
        statistics[row, 2 * ORDER] = len(wanted)
    return statistics
