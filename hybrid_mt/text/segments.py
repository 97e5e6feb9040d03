"""Cutting long lines into pieces that a model can take, so that nothing is lost."""

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.text.corpus import Corpus

_SENTENCE_ENDS, _CLAUSE_ENDS = frozenset(".!?।॥؟۔։።᙮"), frozenset(",;:،")


def cut_lines(lines: Corpus, word_sizes: Array, limit: int) -> tuple[Corpus, Array]:
    """Pieces of at most `limit`, where word w counts `word_sizes[w]`, and each line's first piece.

    A line is cut after every sentence that it holds. A longer sentence is cut at its last comma
    that fits, or else between any two words. An empty line has no pieces.
    """
    ends_sentence, ends_clause = (
        lines.holds(marks.__contains__)[lines.rows.values]
        for marks in (_SENTENCE_ENDS, _CLAUSE_ENDS)
    )
    # After a full stop, a number, a quotation mark or more punctuation is no new sentence.
    opens = lines.holds(lambda word: word[0].isalpha())[lines.rows.values]
    is_number = lines.holds(str.isdigit)[lines.rows.values]
    after_ordinal = np.roll(is_number, 1)
    cuts = np.flatnonzero(ends_sentence[:-1] & opens[1:] & ~after_ordinal[:-1]) + 1
    bounds = np.union1d(lines.rows.offsets, cuts)

    size_before = offsets_of(word_sizes[lines.rows.values])
    more = []
    for piece in np.flatnonzero(np.diff(size_before[bounds]) > limit):
        start, end = bounds[piece : piece + 2]
        while size_before[end] - size_before[start] > limit:
            fitting = np.searchsorted(size_before, size_before[start] + limit, side="right") - 1
            commas = np.flatnonzero(ends_clause[start:fitting])
            start = start + commas[-1] + 1 if len(commas) else max(fitting, start + 1)
            more.append(start)
    bounds = np.union1d(bounds, np.array(more, np.int64))
    pieces = Corpus(lines.words, Ragged(lines.rows.values, bounds))
    return pieces, np.searchsorted(bounds, lines.rows.offsets)


def join_lines(pieces: Corpus, first_piece: Array) -> Corpus:
    return Corpus(pieces.words, Ragged(pieces.rows.values, pieces.rows.offsets[first_piece]))
