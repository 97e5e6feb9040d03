"""Writing an estimated model as an ARPA file."""

from bisect import bisect_right
from functools import partial
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from hybrid_mt.lm.query import LN_10, Automaton, map_automaton
from hybrid_mt.runtime.arrays import Array, Ragged, map_array
from hybrid_mt.runtime.hashing import ABSENT
from hybrid_mt.runtime.jit import kernel, loop
from hybrid_mt.runtime.parallel import spans, thread_map
from hybrid_mt.text.corpus import load_words
from hybrid_mt.text.fields import NEWLINE
from hybrid_mt.text.writing import NUMBER_BYTES, put_byte, put_float, put_words, spellings

_TAB = ord("\t")
_SLOTS_PER_TASK = 1 << 16
_SLOTS_PER_MAPPING = 1 << 23  # then the model is mapped anew, which frees the pages that were read


class _Entries(NamedTuple):
    words: Array  # [n-grams, n]
    scores: Array  # [n-grams, 2]: log10 of the probability and of the back-off


def write_arpa(folder: Path, file: IO[bytes], threads: int = 0) -> None:
    """Of a folder that `estimate` filled."""
    spelled = spellings(load_words(folder / "words.txt"))
    word_bytes, sizes = spelled.lengths + 1, map_array(folder, "sizes").tolist()
    first_of_length = map_array(folder, "lengths")

    def format_span(model: Automaton, oldest: Array, n: int, span: tuple[int, int]) -> Array:
        arcs = (model.arcs if n > 1 else model.unigrams)[slice(*span)]
        # Searching the field in place would copy all of it.
        state = bisect_right(model.states, span[0], key=itemgetter("first")) - 1 if n > 1 else 0
        entries = _entries(model, oldest, n, state, arcs, span[0])
        size = word_bytes[entries.words].sum() + 2 * NUMBER_BYTES * len(entries.words)
        out = np.empty(size, np.uint8)
        return out[: _format(out, spelled, entries, n < len(sizes))]

    file.write(b"\\data\\\n")
    file.writelines(b"ngram %d=%d\n" % entry for entry in enumerate(sizes, 1))
    slots = map_automaton(folder).states[first_of_length]["first"].tolist()
    for n, (first, end) in enumerate([(0, sizes[0]), *pairwise(slots)], 1):
        file.write(b"\n\\%d-grams:\n" % n)
        for start in range(first, end, _SLOTS_PER_MAPPING):
            task = partial(format_span, map_automaton(folder), map_array(folder, "oldest"), n)
            its = spans(min(_SLOTS_PER_MAPPING, end - start), _SLOTS_PER_TASK)
            for text in thread_map(task, [(start + a, start + b) for a, b in its], threads):
                file.write(text.data)
    file.write(b"\n\\end\\\n")


@kernel
def _entries(
    model: Automaton, oldest: Array, n: int, state: int, arcs: Array, first_slot: int
) -> _Entries:
    """The n-grams of some slots, the first of which belongs to `state`."""
    states = model.states
    words, scores = np.empty((len(arcs), n), np.int32), np.empty((len(arcs), 2), np.float32)
    found = 0
    for index in range(len(arcs)):
        while n > 1 and states[state + 1]["first"] <= first_slot + index:
            state += 1
        arc, context = arcs[index], state
        if arc["word"] != ABSENT:
            for column in range(n - 1):
                words[found, column], context = oldest[context], states[context]["shorter"]
            words[found, n - 1], scores[found, 0] = arc["word"], arc["score"] / LN_10
            scores[found, 1] = states[arc["state"]]["backoff"] / LN_10
            found += 1
    return _Entries(words[:found], scores[:found])


@loop
def _format(out: Array, spelled: Ragged, entries: _Entries, with_backoff: bool) -> int:
    at = 0
    for row in range(len(entries.words)):
        at = put_byte(out, put_float(out, at, float(entries.scores[row, 0])), _TAB)
        at = put_words(out, at, spelled, entries.words[row])
        if with_backoff:
            at = put_float(out, put_byte(out, at, _TAB), float(entries.scores[row, 1]))
        at = put_byte(out, at, NEWLINE)
    return at
