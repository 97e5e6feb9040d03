"""The best distinct translations in a searched chart.

Every path through the chart is a complete hypothesis plus some detours, each of which swaps a
hypothesis for one that was recombined into it. Paths are listed lazily, the best first.
"""

from typing import NamedTuple

import numpy as np

from hybrid_mt.pbt.embedded.options import Options
from hybrid_mt.pbt.embedded.scoring import STEP, Scorer
from hybrid_mt.pbt.embedded.stack_search import Chart, search
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.hashing import ABSENT, mix
from hybrid_mt.runtime.heap import ENTRY, pop, push
from hybrid_mt.runtime.jit import inline, loop

# Many paths spell the same words. Like Moses, give up after this many for each one wanted.
_PATHS_PER_TRANSLATION = 20

# The path `parent`, with one more detour nearer the start: `taken` in place of `replaced`.
_PATH = np.dtype([("parent", np.int32), ("replaced", np.int32), ("taken", np.int32)])


class _Paths(NamedTuple):
    paths: Array
    heap: Array
    detours: Array
    seen: Array  # the hashes of the sentence's translations so far


class _Found(NamedTuple):
    candidates: Array  # by sentence
    offsets: Array  # by candidate, into `steps`
    steps: Array


def stack_search(options: Options, spans: Ragged, beam: int, n_best: int) -> tuple[Array, Ragged]:
    """How many derivations each sentence got, and those derivations."""
    words = int(spans.lengths.max(initial=0))
    chart = Chart.allocate(options.scorer, spans.values, words, beam, n_best)
    room = beam + n_best * _PATHS_PER_TRANSLATION * (words + 1)
    paths = _Paths(
        np.empty(room, _PATH),
        np.empty(room, ENTRY),
        np.empty(words + 1, np.int32),
        np.empty(n_best, np.int64),
    )
    found = _Found(
        np.zeros(spans.size, np.int64),
        np.zeros(spans.size * n_best + 1, np.int64),
        np.empty(len(spans.values) * n_best, STEP),
    )
    _search_sentences(options.scorer, options.choices.target, spans, chart, paths, found)
    offsets = found.offsets[: offsets_of(found.candidates)[-1] + 1]
    return found.candidates, Ragged(found.steps[: offsets[-1]], offsets)


@loop
def _search_sentences(
    scorer: Scorer, target: Ragged, spans: Ragged, chart: Chart, paths: _Paths, found: _Found
) -> None:
    total = 0
    for sentence in range(len(found.candidates)):
        words = spans.values[spans.offsets[sentence] : spans.offsets[sentence + 1]]
        complete = search(scorer, chart, words)
        found.candidates[sentence] = _list_paths(chart, complete, target, paths, found, total)
        total += found.candidates[sentence]


@inline
def _list_paths(
    chart: Chart, complete: int, target: Ragged, paths: _Paths, found: _Found, first: int
) -> int:
    """Store distinct derivations as candidates from number `first` on; returns how many."""
    hypotheses, wanted = chart.hypotheses, len(paths.seen)
    queued = made = distinct = 0
    for last in chart.kept[:complete]:
        _set_path(paths, made, ABSENT, last, last)
        queued, made = push(paths.heap, queued, hypotheses[last]["score"], made), made + 1
    for _ in range(wanted * _PATHS_PER_TRANSLATION):
        path, score = paths.heap[0]["item"], paths.heap[0]["priority"]
        queued = pop(paths.heap, queued)
        at = found.offsets[first + distinct]
        length = _write_steps(hypotheses, paths, path, found.steps[at:])
        paths.seen[distinct] = _hash_words(target, found.steps[at : at + length])
        earlier = 0
        while paths.seen[earlier] != paths.seen[distinct]:
            earlier += 1
        if earlier == distinct:
            distinct += 1
            found.offsets[first + distinct] = at + length
            if distinct == wanted:
                break
        # Next come the same detour made worse, and one more detour anywhere before it.
        this = paths.paths[path]
        parent, replaced, hypothesis = this["parent"], this["replaced"], this["taken"]
        while hypothesis > 0:
            worse = hypotheses[hypothesis]["recombined"]
            if worse != ABSENT:
                _set_path(paths, made, parent, replaced, worse)
                loss = hypotheses[hypothesis]["score"] - hypotheses[worse]["score"]
                queued, made = push(paths.heap, queued, score - loss, made), made + 1
            hypothesis = hypotheses[hypothesis]["previous"]
            parent, replaced = path, hypothesis
        if not queued:
            break
    return distinct


@inline
def _set_path(paths: _Paths, path: int, parent: int, replaced: int, taken: int) -> None:
    record = paths.paths[path]
    record["parent"], record["replaced"], record["taken"] = parent, replaced, taken


@inline
def _write_steps(hypotheses: Array, paths: _Paths, path: int, steps: Array) -> int:
    """Write a path's steps in the order of the output, and return how many there are."""
    detours = 0
    while path != ABSENT:
        paths.detours[detours] = path
        detours, path = detours + 1, paths.paths[path]["parent"]
    hypothesis, length = paths.paths[paths.detours[detours - 1]]["replaced"], 0
    while hypothesis > 0:
        if detours and paths.paths[paths.detours[detours - 1]]["replaced"] == hypothesis:
            detours -= 1
            hypothesis = paths.paths[paths.detours[detours]]["taken"]
        steps[length]["option"] = hypothesis  # for now, because the walk goes backwards
        hypothesis, length = hypotheses[hypothesis]["previous"], length + 1
    for index in range((length + 1) // 2):
        left, right = steps[index], steps[length - 1 - index]
        for step, made in (
            (left, hypotheses[right["option"]]),
            (right, hypotheses[left["option"]]),
        ):
            step["start"], step["end"], step["option"] = made["start"], made["end"], made["option"]
    return length


@inline
def _hash_words(target: Ragged, steps: Array) -> int:
    state = 0
    for step in steps:
        for position in range(target.offsets[step["option"]], target.offsets[step["option"] + 1]):
            state = mix(state, target.values[position])
    return state
