"""Counting n-grams, one range of preceding words at a time.

Each token gives a window: the word, and then the words before it, the nearest first. All that
Kneser-Ney relates to an n-gram (its context's other words, its shorter and longer forms) has the
same nearest word. So windows are spilled by that word, and each range is worked on alone.
"""

from typing import NamedTuple

import numpy as np

from hybrid_mt.lm.ngrams import END, START, UNKNOWN
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.hashing import ABSENT
from hybrid_mt.runtime.jit import kernel

_NOTHING = UNKNOWN  # before <s>; no text has this word


class Counted(NamedTuple):
    """The distinct n-grams of one length, sorted by their contexts read backwards."""

    word: Array
    context: Array  # numbered from 0
    suffix: Array  # without the first word, as an index into the order below; for bigrams the word
    counts: Array  # below the top order, the number of distinct words that precede the n-gram
    oldest: Array  # by context: its first word


@kernel
def windows_of(sentences: Ragged, order: int) -> Array:
    rows = len(sentences.offsets) - 1
    windows = np.full((len(sentences.values) + rows, order), _NOTHING, np.int32)
    for row in range(rows):
        start, end = sentences.offsets[row], sentences.offsets[row + 1]
        for position in range(start, end + 1):
            for back in range(min(order, position - start + 2)):
                at = position - back
                word = START if at < start else END if at == end else sentences.values[at]
                windows[position + row, back] = word
    return windows


def count_ngrams(windows: Array, words: int) -> list[Counted]:
    """From bigrams up."""
    for column in range(windows.shape[1] - 1, 0, -1):
        windows = _sorted_by(windows, column, words)
    orders: list[Counted] = []
    shorter = windows[:, 0]
    for n in range(2, windows.shape[1] + 1):
        of_window, example, context, oldest = _number(windows, n, words)
        suffix = shorter[example]
        if orders:  # only an n-gram that starts with <s> has no longer form, and keeps its count
            preceding = np.bincount(suffix, minlength=len(orders[-1].word))
            np.copyto(orders[-1].counts, preceding, where=preceding > 0)
        counts = np.bincount(of_window + 1, minlength=1)[1:]
        orders.append(Counted(windows[example, 0], context, suffix, counts, oldest))
        shorter = of_window
    return orders


@kernel
def _sorted_by(windows: Array, column: int, words: int) -> Array:
    """A stable counting sort."""
    place = np.zeros(words + 1, np.int64)
    for row in range(len(windows)):
        place[windows[row, column] + 1] += 1
    for word in range(words):  # `cumsum` would make this kernel slow to load
        place[word + 1] += place[word]
    result = np.empty_like(windows)
    for row in range(len(windows)):
        to = place[windows[row, column]]
        place[windows[row, column]] += 1
        for back in range(windows.shape[1]):
            result[to, back] = windows[row, back]
    return result


@kernel
def _number(windows: Array, n: int, words: int) -> tuple[Array, Array, Array, Array]:
    """Each window's n-gram; each n-gram's first window and context; each context's first word."""
    of_window = np.full(len(windows), ABSENT, np.int32)
    example, context, oldest = np.empty((3, len(windows)), np.int32)
    latest = np.full(words, ABSENT, np.int32)  # the last n-gram that ended in each word
    ngrams = contexts = first_of_context = 0
    for row in range(len(windows)):
        if windows[row, n - 1] == _NOTHING:
            continue
        is_new = row == 0
        for back in range(1, n):
            is_new |= windows[row, back] != windows[row - 1, back]
        if is_new:
            oldest[contexts], first_of_context = windows[row, n - 1], ngrams
            contexts += 1
        word = windows[row, 0]
        if latest[word] < first_of_context:
            latest[word], example[ngrams], context[ngrams] = ngrams, row, contexts - 1
            ngrams += 1
        of_window[row] = latest[word]
    return of_window, example[:ngrams], context[:ngrams], oldest[:contexts]
