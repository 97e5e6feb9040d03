"""How often each decoder misses the model's optimum, and how often that is not the reference.

    python benchmarks/search_errors.py WORKSPACE

The workspace needs a development set, and phrase-based systems built with `--set lm.order=3`,
which is the most that exact search takes. Both directions' sentences are used, on one thread.
"""

import argparse
import time

import numpy as np

from hybrid_mt import Workspace
from hybrid_mt.cli.tables import show
from hybrid_mt.pbt.embedded.decoder import Decoder
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pipeline.stages.text import texts

BEAMS = 10, 30, 100, 300, 1000
WIDEST_BEAM = 30_000
TOLERANCE = 1e-3


def compare(workspace, system, words):
    """Rows for sentences of that many words. With None: any length, against the widest beam."""
    lines = workspace.inputs.lines(workspace.settings.data.dev)
    dev = {code: text.codec().encode(lines[code]) for code, text in texts(workspace).items()}
    searches = [("exact", 1) if words else ("stack", WIDEST_BEAM), ("greedy", 1)]
    searches += [("stack", beam) for beam in BEAMS]
    totals, sentences = np.zeros((len(searches), 4)), 0
    for source, to in workspace.settings.directions:
        ini = MosesIni.read(workspace.finished_systems()[system] / f"{source}-{to}" / "moses.ini")
        lengths = dev[source].rows.lengths
        chosen = np.flatnonzero(lengths == words if words else lengths > 0)
        sentences, best = sentences + len(chosen), None
        for total, (search, beam) in zip(totals, searches, strict=True):
            decoder = Decoder(ini, beam, threads=1, mapped=True, search=search)
            decoder.decode(dev[source].take(lengths.argmin(keepdims=True)))  # loads compiled code
            start = time.perf_counter()
            found = decoder.decode(dev[source].take(chosen))
            seconds = time.perf_counter() - start
            best = found.scores if best is None else best
            wrong = sum(a != b for a, b in zip(found.text, dev[to].take(chosen), strict=True))
            lost = best - found.scores
            assert not words or (lost > -TOLERANCE).all(), "a search beat exact search"
            total += 1000 * seconds, 100 * (lost > TOLERANCE).sum(), 100 * wrong, lost.sum()
    return [
        [
            words or "any",
            sentences,
            f"stack {beam}" if search == "stack" else search,
            f"{ms:.2f}",
            missed,
            wrong,
            f"{lost:.4f}",
        ]
        for (search, beam), (ms, missed, wrong, lost) in zip(
            searches, totals / sentences, strict=True
        )
    ]


parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("workspace", type=Workspace)
parser.add_argument("--system", default="iter2")
arguments = parser.parse_args()
show(
    ["words", "sentences", "search", "ms each", "% missed", "% not the reference", "score lost"],
    [
        row
        for words in (6, 8, None)
        for row in compare(arguments.workspace, arguments.system, words)
    ],
)
