"""Exact decoding as a travelling salesman problem, solved as an integer program.

After Germann et al. (2001), source words are cities that a tour visits once. A node is where a
phrase ends, with the language model's state there, and an arc translates one more phrase. A choice
of arcs must be a flow from the start to the end that covers every word once. Loops that are not
part of the tour, and tours that break the distortion limit, are cut off when a solution has them.

A sentence has up to a million arcs, so the program gets only those with the highest upper bounds,
and more of them until its answer is provably the best.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from hybrid_mt.lm.query import start_state
from hybrid_mt.pbt.embedded.relaxation import arc_bounds
from hybrid_mt.pbt.embedded.scoring import (
    STEP,
    Scorer,
    append_option,
    end_sentence,
    first_violation,
    jump,
)
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.hashing import ABSENT
from hybrid_mt.runtime.jit import kernel

_FIRST_ARCS, _GROWTH, _ROUNDING = 100, 3, 1e-5
_INFEASIBLE = 2  # scipy's status
# Node 0 is the start. Arcs to the end of the sentence have no head and translate nothing.
_STEP_FIELDS = ["start", "end", "option"]
_ARC_FIELDS = ["tail", "head", "after", *_STEP_FIELDS, "gain"]
_ARC = np.dtype([(name, float if name == "gain" else np.int64) for name in _ARC_FIELDS])


def exact_search(scorer: Scorer, spans: Array) -> Array:
    if not len(spans):
        return np.empty(0, STEP)
    arcs = _arcs(scorer, spans)
    bounds = arc_bounds(arcs, len(spans))
    order = np.argsort(-bounds)
    arcs, bounds, size = arcs[order], np.append(bounds[order], -np.inf), _FIRST_ARCS
    while True:
        size = min(size, len(arcs))
        score, steps = _best_tour(scorer, arcs[:size], len(spans))
        if score >= bounds[size] - _ROUNDING:  # no arc that was left out could do better
            return steps
        size = min(_GROWTH * size, int((bounds > score).sum()))


def _best_tour(scorer: Scorer, arcs: Array, words: int) -> tuple[float, Array]:
    """Its score is minus infinity if these arcs make none."""
    constraints = [_flow(arcs), _coverage(arcs, words)]
    while True:
        solution = milp(
            -arcs["gain"],
            constraints=constraints,
            integrality=1,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0},
        )
        if solution.status == _INFEASIBLE:
            return -np.inf, np.empty(0, STEP)
        if not solution.success:
            raise HybridMTError(f"Exact search failed: {solution.message}")
        tour, *loops = _paths(arcs[solution.x > 0.5])
        steps = tour[_STEP_FIELDS].astype(STEP)
        if loops:
            constraints += [_must_enter(arcs, loop, words) for loop in loops]
        elif (broken := first_violation(scorer, steps)) < len(steps):
            constraints.append(_must_not_begin(arcs, tour[: broken + 1]))
        else:
            return -solution.fun, steps


def _arcs(scorer: Scorer, spans: Array) -> Array:
    rows = _explore(scorer, spans)
    arcs = np.empty(len(rows), _ARC)
    for name, column in zip(_ARC_FIELDS, rows.T, strict=True):
        arcs[name] = column
    return arcs


@kernel
def _explore(scorer: Scorer, spans: Array) -> Array:
    """All arcs that can be reached from the start, as rows with the fields of _ARC."""
    nodes: list[tuple[int, Any]] = [(0, np.int64(start_state(scorer.lm)))]
    number = {nodes[0]: 0}
    rows, tail = [], 0
    while tail < len(nodes):
        after, state = nodes[tail]
        rows.append([tail, ABSENT, after, 0, 0, ABSENT, end_sentence(scorer, state)])
        for start in range(len(spans)):
            for end in range(start + 1, min(start + spans.shape[1], len(spans)) + 1):
                phrase = spans[start, end - start - 1]
                too_far = abs(start - after) > scorer.distortion_limit
                if phrase == ABSENT or too_far or start < after <= end:
                    continue
                for option in range(scorer.first[phrase], scorer.first[phrase + 1]):
                    gain, next_state = append_option(scorer, state, option)
                    node = (end, np.int64(next_state))
                    if node not in number:
                        number[node] = len(nodes)
                        nodes.append(node)
                    gain += jump(scorer, after, start)
                    rows.append([tail, number[node], after, start, end, option, gain])
        tail += 1
    table = np.empty((len(rows), 7))
    for index, row in enumerate(rows):
        table[index] = row
    return table


def _incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


def _flow(arcs: Array) -> LinearConstraint:
    """One arc leaves the start, and as many leave any other node as enter it."""
    shape = int(max(arcs["tail"].max(), arcs["head"].max())) + 1, len(arcs)
    inner = np.flatnonzero(arcs["head"] != ABSENT)
    leaving = _incidence(arcs["tail"], np.arange(len(arcs)), shape)
    surplus = np.arange(shape[0]) == 0
    return LinearConstraint(
        leaving - _incidence(arcs["head"][inner], inner, shape), surplus, surplus
    )


def _coverage(arcs: Array, words: int) -> LinearConstraint:
    covered = Ragged.ranges(arcs["start"], arcs["end"] - arcs["start"])
    return LinearConstraint(
        _incidence(covered.values, covered.row_of_value, (words, len(arcs))), 1, 1
    )


def _paths(chosen: Array) -> list[Array]:
    """The tour, and then any loops."""
    leaving = {int(arc["tail"]): index for index, arc in enumerate(chosen)}
    paths = []
    while leaving:
        node, path = min(leaving), []
        while node in leaving:
            path.append(leaving.pop(node))
            node = int(chosen[path[-1]]["head"])
        paths.append(chosen[path][chosen[path]["head"] != ABSENT])
    return paths


def _must_enter(arcs: Array, loop: Array, words: int) -> LinearConstraint:
    """Some arc must come to the loop's words from outside them."""
    inside = np.zeros(words + 1, int)  # by word, counted from 1
    inside[Ragged.ranges(loop["start"] + 1, loop["end"] - loop["start"]).values] = 1
    before = np.cumsum(inside)
    enters = (inside[arcs["after"]] == 0) & (before[arcs["end"]] > before[arcs["start"]])
    return LinearConstraint(enters[None].astype(float), 1, np.inf)


def _must_not_begin(arcs: Array, beginning: Array) -> LinearConstraint:
    """No tour may begin with these spans, whatever their translations."""
    place = ["after", "start", "end"]
    same = np.any([arcs[place] == arc[place] for arc in beginning], axis=0)
    return LinearConstraint(same[None].astype(float), 0, len(beginning) - 1)
