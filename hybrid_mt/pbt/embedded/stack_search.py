"""Stack decoding with cube pruning (Koehn 2004; Huang and Chiang 2007).

Stack k holds hypotheses that cover k source words. Those with the same coverage and last position
form a group. A group and a source span make an edge: a grid of hypotheses by options, both sorted.
A stack is filled with the `beam` best cells of all its edges. Cells are ranked by an estimate that
needs no language-model context, so the model is asked only about cells that are taken. Filling
stops early when the cells that are left are far below the best hypothesis.
"""

from typing import NamedTuple

import numpy as np

from hybrid_mt.lm.query import start_state
from hybrid_mt.pbt.embedded.scoring import Scorer, append_option, end_sentence, jump, may_translate
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.hashing import ABSENT, home_slot, table_size
from hybrid_mt.runtime.heap import ENTRY, pop, push, replace_top
from hybrid_mt.runtime.jit import inline

# Coverage is the first untranslated word and a bit for each of the words from there on.
WINDOW = 62
# Of the hypotheses made for a stack, one in this many is extended.
_MADE_PER_KEPT = 4

_PLACE = [("covered", np.int64), ("first_gap", np.int32), ("start", np.int32), ("end", np.int32)]
HYPOTHESIS = np.dtype(
    [
        *_PLACE,
        ("score", np.float32),
        ("future", np.float32),  # the estimated score of the words that are left
        ("state", np.int32),
        ("option", np.int32),
        ("previous", np.int32),
        ("next_in_group", np.int32),
        ("recombined", np.int32),  # the next best hypothesis with the same future
    ]
)
_EDGE = np.dtype(
    [*_PLACE, ("jump", np.float32), ("future", np.float32), ("options", np.int32, 2)], align=True
)
_CELL = np.dtype([("edge", np.int32), ("hypothesis", np.int32), ("option", np.int32)])


class Chart(NamedTuple):
    """Working memory, reused from sentence to sentence."""

    future: Array  # [start, end]: the best estimate for translating that span
    hypotheses: Array
    groups: Array  # the best hypothesis of each group, stack after stack
    first_group: Array  # by stack
    edges: Array
    cells: Array
    heap: Array
    slots: Array  # a hash table of hypotheses
    kept: Array  # the last stack, the best first
    beam: int
    width: float  # how far below its stack's best a hypothesis may be
    keeps_recombined: bool

    @classmethod
    def allocate(cls, scorer: Scorer, spans: Array, words: int, beam: int, n_best: int) -> "Chart":
        stack = -(-beam // _MADE_PER_KEPT)
        edges = stack * spans.shape[1] * min(scorer.distortion_limit + 1, words + 1)
        return cls(
            future=np.zeros((words + 1, words + 1), np.float32),
            hypotheses=np.empty(1 + words * beam, HYPOTHESIS),
            groups=np.empty(1 + words * stack, np.int32),
            first_group=np.empty(words + 2, np.int32),
            edges=np.empty(edges, _EDGE),
            cells=np.empty(edges + beam, _CELL),
            heap=np.empty(edges + beam, ENTRY),
            slots=np.empty(table_size(2 * beam), np.int32),
            kept=np.empty(beam, np.int32),
            beam=beam,
            width=np.inf if n_best > 1 else _width(scorer, beam),
            keeps_recombined=n_best > 1,
        )


def _width(scorer: Scorer, beam: int) -> float:
    """Estimates miss only the language model's context and the jumps, so those set the scale.

    At 12, the mean score falls by about 0.002. It grows with the beam, so that a huge one is exact.
    """
    scale = max(abs(scorer.lm_weight), abs(scorer.distortion_weight))
    return scale * (12 + beam / 500) or np.inf


@inline
def search(scorer: Scorer, chart: Chart, spans: Array) -> int:
    """Search one sentence. Returns the number of complete hypotheses, which are in `chart.kept`."""
    words = len(spans)
    _estimate_futures(scorer, chart.future, spans)
    empty = chart.hypotheses[0]
    empty["covered"] = empty["first_gap"] = empty["start"] = empty["end"] = 0
    empty["score"], empty["future"], empty["state"] = (
        0,
        chart.future[0, words],
        start_state(scorer.lm),
    )
    empty["previous"] = empty["next_in_group"] = empty["recombined"] = ABSENT
    chart.groups[0] = chart.kept[0] = chart.first_group[0] = 0
    chart.first_group[1] = made = kept = 1
    for stack in range(1, words + 1):
        edges = _make_edges(scorer, chart, spans, stack)
        made = _fill_stack(scorer, chart, edges, made, stack == words)
        kept = _prune(chart, chart.beam if stack == words else -(-chart.beam // _MADE_PER_KEPT))
        if stack < words:
            _group(chart, kept, stack)
    return kept


@inline
def _estimate_futures(scorer: Scorer, future: Array, spans: Array) -> None:
    words = len(spans)
    for start in range(words - 1, -1, -1):
        future[start, start + 1 : words + 1] = -np.inf
        for length in range(1, min(spans.shape[1], words - start) + 1):
            if spans[start, length - 1] != ABSENT:
                best = scorer.options[scorer.first[spans[start, length - 1]]]["estimate"]
                for end in range(start + length, words + 1):
                    future[start, end] = max(future[start, end], best + future[start + length, end])


@inline
def _make_edges(scorer: Scorer, chart: Chart, spans: Array, stack: int) -> int:
    """Queue the corner of every edge that leads to `stack`, and return how many there are."""
    words, edges = len(spans), 0
    for length in range(1, min(spans.shape[1], stack) + 1):
        for group in range(
            chart.first_group[stack - length], chart.first_group[stack - length + 1]
        ):
            best = chart.hypotheses[chart.groups[group]]
            first_gap, covered = best["first_gap"], best["covered"]
            last_start = first_gap + max(scorer.distortion_limit - length, 0)
            gap_start = first_gap
            for start in range(first_gap, min(last_start, words - length) + 1):
                ahead, end = covered >> (start - first_gap), start + length
                if ahead & 1:
                    gap_start = start + 1
                if ahead and ahead & ((1 << min(length, WINDOW)) - 1):
                    continue
                phrase = spans[start, length - 1]
                if phrase == ABSENT or not may_translate(
                    scorer, first_gap, best["end"], start, end
                ):
                    continue
                gap_end = end if ahead else words
                while ahead and not ahead >> (gap_end - start) & 1:
                    gap_end += 1
                edge = chart.edges[edges]
                edge["start"], edge["end"] = start, end
                edge["first_gap"], edge["covered"] = _cover(first_gap, covered, start, end)
                edge["jump"] = jump(scorer, best["end"], start)
                edge["future"] = (best["future"] - chart.future[gap_start, gap_end]) + (
                    chart.future[gap_start, start] + chart.future[end, gap_end]
                )
                edge["options"][0], edge["options"][1] = (
                    scorer.first[phrase],
                    scorer.first[phrase + 1],
                )
                priority = _set_cell(
                    scorer, chart, edges, edges, chart.groups[group], scorer.first[phrase]
                )
                edges = push(chart.heap, edges, priority, edges)
    return edges


@inline
def _cover(first_gap: int, covered: int, start: int, end: int) -> tuple[int, int]:
    if start > first_gap:
        return first_gap, covered | ((1 << (end - start)) - 1) << (start - first_gap)
    first_gap, covered = end, covered >> min(end - start, WINDOW)
    while covered & 1:
        first_gap, covered = first_gap + 1, covered >> 1
    return first_gap, covered


@inline
def _set_cell(
    scorer: Scorer, chart: Chart, cell: int, edge: int, hypothesis: int, option: int
) -> float:
    """Returns the cell's estimated total score."""
    chosen = chart.cells[cell]
    chosen["edge"], chosen["hypothesis"], chosen["option"] = edge, hypothesis, option
    along = chart.edges[edge]["jump"] + chart.edges[edge]["future"]
    return chart.hypotheses[hypothesis]["score"] + along + scorer.options[option]["estimate"]  # type: ignore[no-any-return]


@inline
def _fill_stack(scorer: Scorer, chart: Chart, edges: int, made: int, complete: bool) -> int:
    """Turn the best cells into hypotheses, from number `made` on; returns the next free number."""
    chart.slots[:] = ABSENT
    queued = cells = edges
    floor = -np.inf
    for _ in range(chart.beam):
        if not queued or chart.heap[0]["priority"] < floor:
            break
        cell = chart.heap[0]["item"]
        along, previous = chart.cells[cell]["edge"], chart.cells[cell]["hypothesis"]
        edge, option = chart.edges[along], chart.cells[cell]["option"]
        gain, state = append_option(scorer, chart.hypotheses[previous]["state"], option)
        if complete:
            gain += end_sentence(scorer, state)
        new = chart.hypotheses[made]
        new["first_gap"], new["covered"] = edge["first_gap"], edge["covered"]
        new["start"], new["end"], new["future"] = edge["start"], edge["end"], edge["future"]
        new["score"] = chart.hypotheses[previous]["score"] + edge["jump"] + gain
        new["state"], new["option"], new["previous"] = state, option, previous
        floor = max(floor, _total(chart, made) - chart.width)
        made += _recombine(chart, made)

        # Each cell leads to its right neighbour, and those of the first column also downwards.
        if option + 1 < edge["options"][1]:
            priority = _set_cell(scorer, chart, cell, along, previous, option + 1)
            replace_top(chart.heap, queued, priority, cell)
        else:
            queued = pop(chart.heap, queued)
        below = chart.hypotheses[previous]["next_in_group"]
        if option == edge["options"][0] and below != ABSENT:
            queued = push(
                chart.heap, queued, _set_cell(scorer, chart, cells, along, below, option), cells
            )
            cells += 1
    return made


@inline
def _find_slot(chart: Chart, hypothesis: int, by_state: bool) -> int:
    """The slot of a hypothesis with the same coverage, last position and state, or a free one."""
    this, mask = chart.hypotheses[hypothesis], len(chart.slots) - 1
    key = (this["covered"] << 20) + (this["first_gap"] << 10) + this["end"]
    slot = home_slot(key + (this["state"] << 30 if by_state else 0), mask)
    while chart.slots[slot] != ABSENT:
        other = chart.hypotheses[chart.slots[slot]]
        if (
            (this["state"] == other["state"] or not by_state)
            and this["covered"] == other["covered"]
            and this["end"] == other["end"]
            and this["first_gap"] == other["first_gap"]
        ):
            break
        slot = (slot + 1) & mask
    return slot


@inline
def _recombine(chart: Chart, new: int) -> bool:
    """Put a hypothesis in the sorted list of its equals. False if it is of no use."""
    hypotheses, slot = chart.hypotheses, _find_slot(chart, new, True)
    better, worse = ABSENT, chart.slots[slot]
    while worse != ABSENT and hypotheses[worse]["score"] >= hypotheses[new]["score"]:
        if not chart.keeps_recombined:
            return False
        better, worse = worse, hypotheses[worse]["recombined"]
    hypotheses[new]["recombined"] = worse
    if better == ABSENT:
        chart.slots[slot] = new
    else:
        hypotheses[better]["recombined"] = new
    return True


@inline
def _prune(chart: Chart, limit: int) -> int:
    """Sort the best `limit` hypotheses of the stack just filled into `chart.kept`."""
    size = 0
    for winner in chart.slots:
        if winner != ABSENT:
            loss = -_total(chart, winner)
            if size < limit:
                size = push(chart.heap, size, loss, winner)
            elif loss < chart.heap[0]["priority"]:
                replace_top(chart.heap, size, loss, winner)
    for rank in range(size - 1, -1, -1):
        chart.kept[rank] = chart.heap[0]["item"]
        pop(chart.heap, rank + 1)
    while _total(chart, chart.kept[size - 1]) < _total(chart, chart.kept[0]) - chart.width:
        size -= 1
    return size


@inline
def _total(chart: Chart, hypothesis: int) -> float:
    return chart.hypotheses[hypothesis]["score"] + chart.hypotheses[hypothesis]["future"]  # type: ignore[no-any-return]


@inline
def _group(chart: Chart, kept: int, stack: int) -> None:
    chart.slots[:] = ABSENT
    groups = chart.first_group[stack]
    for hypothesis in chart.kept[:kept]:
        slot = _find_slot(chart, hypothesis, False)
        if chart.slots[slot] == ABSENT:
            chart.groups[groups] = hypothesis
            groups += 1
        else:
            chart.hypotheses[chart.slots[slot]]["next_in_group"] = hypothesis
        chart.hypotheses[hypothesis]["next_in_group"] = ABSENT
        chart.slots[slot] = hypothesis
    chart.first_group[stack + 1] = groups
