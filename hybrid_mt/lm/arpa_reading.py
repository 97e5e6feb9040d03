"""Reading ARPA files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hybrid_mt.lm.ngrams import SPECIAL_WORDS, UNKNOWN, NGrams, Order
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.hashing import number_keys, pair_keys
from hybrid_mt.text.corpus import vocabulary_of
from hybrid_mt.text.fields import Fields, Vocabulary, read_fields
from hybrid_mt.text.reading import place

_BACKSLASH = ord("\\")
_MISSING_UNKNOWN = -100.0  # what KenLM gives <unk> in a model that lacks it


def read_arpa(path: Path) -> NGrams:
    vocabulary = vocabulary_of(SPECIAL_WORDS)
    declared: dict[int, int] = {}
    parts = defaultdict(list)
    for n, fields, lines in _sections(path):
        if n:
            parts[n].append(_read_ngrams(fields, lines, n, vocabulary))
            continue
        for line in lines:
            if match := re.fullmatch(r"ngram (\d+) ?= ?(\d+)", fields.line(line)):
                declared[int(match[1])] = int(match[2])
    if not declared.get(1) or sorted(declared) != list(range(1, len(declared) + 1)):
        raise HybridMTError(f"{path} is not an ARPA file: it does not list its n-gram counts.")
    orders: list[Order] = []
    for n, size in sorted(declared.items()):
        if (found := sum(len(part[0]) for part in parts[n])) != size:
            raise HybridMTError(f"{path} announces {size} {n}-grams but has {found}.")
        if size:
            words, scores, lines = map(np.concatenate, zip(*parts.pop(n), strict=True))
            link = _unigrams(words, scores) if n == 1 else _link(orders, words, scores, lines, path)
            orders.append(link)
    return NGrams(list(vocabulary), orders)


def _sections(path: Path) -> Iterator[tuple[int, Fields, Array]]:
    """Runs of lines with the length of their n-grams, which is 0 outside those sections."""
    n = 0
    for fields in read_fields(path):
        lines = np.flatnonzero(np.diff(fields.offsets))
        is_heading = fields.text[fields.starts[fields.offsets[lines]]] == _BACKSLASH
        for index, run in enumerate(np.split(lines, np.flatnonzero(is_heading))):
            if index:
                heading = re.fullmatch(r"\\(\d+)-grams:", fields.line(run[0]))
                n = int(heading[1]) if heading else 0
            yield n, fields, run[1:] if index else run


def _read_ngrams(
    fields: Fields, lines: Array, n: int, vocabulary: Vocabulary
) -> tuple[Array, Array, Array]:
    """Words [lines, n], probabilities and back-offs [lines, 2], and line numbers."""
    first = fields.offsets[lines]
    extra = fields.offsets[lines + 1] - first - n
    fields.require((extra == 1) | (extra == 2), lines, f"this is not an entry for a {n}-gram")
    known = len(vocabulary)
    words = fields.ids((first[:, None] + np.arange(1, n + 1)).ravel(), vocabulary).reshape(-1, n)
    if n > 1:
        fields.require((words < known).all(axis=1), lines, "a word here is not among the 1-grams")
    scores = np.zeros((len(lines), 2), np.float32)
    scores[:, 0] = fields.numbers(first)
    scores[extra == 2, 1] = fields.numbers(first[extra == 2] + n + 1)
    return words, np.maximum(scores, -99), lines + fields.block.first_line


def _unigrams(words: Array, scores: Array) -> Order:
    size = max(int(words.max()) + 1, len(SPECIAL_WORDS))
    probability, backoff = np.zeros((2, size), np.float32)
    probability[UNKNOWN] = _MISSING_UNKNOWN
    probability[words[:, 0]], backoff[words[:, 0]] = scores.T
    return Order(np.zeros(size, np.int32), np.arange(size, dtype=np.int32), probability, backoff)


def _link(lower: list[Order], words: Array, scores: Array, lines: Array, path: Path) -> Order:
    """Find each n-gram's context among the shorter ones."""
    context = words[:, 0]
    for column, order in enumerate(lower[1:], 1):
        known = pair_keys(order.context, order.word)
        numbers, first = number_keys(np.concatenate([known, pair_keys(context, words[:, column])]))
        context = first[numbers[len(known) :]].astype(np.int32)
        if (missing := context >= len(known)).any():
            raise HybridMTError(
                f"{place(path, lines[np.argmax(missing)])}: this n-gram's context is not listed."
            )
    return Order(context.copy(), words[:, -1].copy(), scores[:, 0].copy(), scores[:, 1].copy())
