"""Error rate and time of `hybrid-mt align`, beside eflomal and fast_align.

    python benchmarks/alignment.py BITEXT [--gold FILE] [--models ibm2 hmm] [--runs 3]

Times are medians for the whole command, after a first run on one line that fills Numba's cache.
The peers run if ALIGNERS_PYTHON names an interpreter with `eflomal` and `systran-align`.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import timed

from hybrid_mt.align.evaluation import Gold, quality, read_gold
from hybrid_mt.align.links import read_links
from hybrid_mt.align.symmetrization import symmetrize
from hybrid_mt.cli.tables import show

FAST_ALIGN = """
import sys, systran_align
text, forward, backward = sys.argv[1:]
systran_align.generate_alignment_probabilities(
    text, forward, backward, favor_diagonal=True, optimize_tension=True, variational_bayes=True
)
aligner = systran_align.Aligner(forward, backward)
for line in open(text, encoding="utf-8"):
    links = aligner.align(*(side.split() for side in line.split("|||")))["alignments"]
    print(*(f"{i}-{j}" for i, j in links))
"""
# Choices about the aligner were made on this many gold lines, so the rest are scored apart.
DEVELOPMENT_LINES = 100


def error_rates(links, gold):
    rest = ({link for link in kind if link[0] >= DEVELOPMENT_LINES} for kind in gold[1:])
    later = ({(line - DEVELOPMENT_LINES, i, j) for line, i, j in kind} for kind in rest)
    held_out = Gold(gold.lines - DEVELOPMENT_LINES, *later)
    parts = (links, gold), (links.slice(DEVELOPMENT_LINES, links.size), held_out)
    return [f"{quality(*part).aer:.3f}" for part in parts]


def main(arguments, scratch):
    text, out, forward, reverse = (scratch / name for name in ("text", "out", "forward", "reverse"))
    text.write_bytes(arguments.bitext.read_bytes().decode().lower().encode())
    commands = {}
    for model in arguments.models:
        command = [sys.executable, "-m", "hybrid_mt", "align", "--model", model]
        subprocess.run(command, input=b"a ||| b\n", check=True, capture_output=True)
        commands[model] = [*command, text]
    if python := os.environ.get("ALIGNERS_PYTHON"):
        eflomal = Path(python).with_name("eflomal-align")
        peers = {
            "fast_align": [python, "-c", FAST_ALIGN, text, forward, reverse],
            "eflomal": [eflomal, "--overwrite", "-i", text, "-f", forward, "-r", reverse],
        }
        commands |= {name: peers[name] for name in arguments.peers}
    rows = []
    for name, command in commands.items():
        runs = [timed(command, scratch, out) for _ in range(arguments.runs)]
        seconds, megabytes = [x.seconds for x in runs], [x.megabytes or 0 for x in runs]
        rows.append([name, f"{statistics.median(seconds):.2f}", max(megabytes)])
        if arguments.gold:
            links = read_links(out)
            if name == "eflomal":
                links = symmetrize(read_links(forward), read_links(reverse), "grow-diag-final-and")
            rows[-1] += error_rates(links, read_gold(arguments.gold))
    show(["aligner", "seconds", "MB", "AER", "AER held out"][: len(rows[0])], rows)


parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("bitext", type=Path)
parser.add_argument("--gold", type=Path)
parser.add_argument("--models", nargs="+", default=["ibm1", "ibm2", "hmm", "ibm3"])
parser.add_argument("--peers", nargs="*", default=["fast_align", "eflomal"])
parser.add_argument("--runs", type=int, default=3)
with tempfile.TemporaryDirectory() as folder:
    main(parser.parse_args(), Path(folder))
