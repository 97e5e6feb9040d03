"""Each stage's time and peak memory, beside its peer's, on the same cores. Needs Linux.

    python benchmarks/speed.py WORKSPACE [STAGE ...] [--threads N] [--first-run]

WORKSPACE supplies the text and the finished systems, and is not changed. A peer is skipped unless
its variable is set: MOSES_HOME (with bin/moses2 and bin/CreateProbingPT for decoding), MUSE_HOME,
VECMAP_HOME, XLM_HOME and FAIRSEQ_PYTHON.
"""

import argparse
import os
import tempfile
from pathlib import Path

from hybrid_mt import Workspace  # isort: skip (before torch, as in a command)

import mapping
import neural
import phrase_based
from timing import Bench

STAGES = {
    "startup": phrase_based.startup,
    "prepare": phrase_based.prepare,
    "lexicon": phrase_based.lexicon,
    "lm": phrase_based.lm,
    "extract": phrase_based.extract,
    "mert": phrase_based.mert,
    "decode": phrase_based.decode,
    "pbt": phrase_based.pbt,
    "mapping": mapping.compare,
    "training": neural.training,
    "translate": neural.translate,
}

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("workspace", type=Path)
parser.add_argument("stages", nargs="*", help=f"by default all: {', '.join(STAGES)}")
parser.add_argument("--threads", type=int, default=2)
parser.add_argument("--first-run", action="store_true", help="also time ours with no Numba cache")
parser.add_argument("--patience", type=float, default=3600, help="seconds before a peer is stopped")
arguments = parser.parse_args()
# Reading, writing and compressing have threads of their own, which must not get further cores.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
print("| stage | ours, s | MB | first run, s | peer | s | MB | ratio |\n" + "|---" * 8 + "|")
for name in arguments.stages or STAGES:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(arguments.workspace)
        STAGES[name](
            Bench(
                workspace, Path(folder), arguments.threads, arguments.first_run, arguments.patience
            )
        )
