"""Numbering the word pairs of a bitext once, so that EM needs no look-ups."""

from typing import NamedTuple

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.jit import kernel


class Grids(NamedTuple):
    """Each sentence pair's grid of source by target words, with the number of each word pair."""

    source: Ragged
    target: Ragged
    cells: Ragged


def number_cells(source: Ragged, target: Ragged) -> tuple[Grids, Array]:
    """The grids, and the two words of each numbered pair: [2, pairs]."""
    offsets = offsets_of(source.lengths * target.lengths)
    grids = Grids(source, target, Ragged(np.empty(offsets[-1], np.int32), offsets))
    by_word = np.argsort(source.values, kind="stable")
    words = int(target.values.max(initial=0)) + 1
    return grids, _number(grids, by_word, source.row_of_value, words)


@kernel
def _number(grids: Grids, by_word: Array, sentence_of: Array, target_words: int) -> Array:
    """Takes the source words one at a time, so that an array by target word replaces a hash."""
    source, target, cells = grids
    pairs = np.empty((len(cells.values), 2), np.int32)  # only the pages in use take memory
    number_of = np.full(target_words, -1, np.int32)
    count = first_of_word = 0
    word = -1
    for token in by_word:
        if source.values[token] != word:
            word, first_of_word = source.values[token], count
        sentence = sentence_of[token]
        start, end = target.offsets[sentence], target.offsets[sentence + 1]
        row = cells.offsets[sentence] + (token - source.offsets[sentence]) * (end - start)
        for position in range(start, end):
            other = target.values[position]
            if number_of[other] < first_of_word:
                number_of[other], pairs[count, 0], pairs[count, 1] = count, word, other
                count += 1
            cells.values[row + position - start] = number_of[other]
    return pairs[:count].T.copy()
