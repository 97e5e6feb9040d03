"""Helpers that tests in several folders use."""

import gzip
import subprocess
import sys
from hashlib import sha256

import numpy as np

from hybrid_mt.align.links import no_links
from hybrid_mt.pbt.embedded.engine import store_lm
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.tokens import tokenize

COMMAND = [sys.executable, "-m", "hybrid_mt"]

# The demo's recipe, cut down to seconds.
QUICK = [
    "tuning.rounds=1",
    "tuning.restarts=1",
    "decode.beam=20",
    "pbt.sentences=600",
    "prepare.language_filter=false",
    "pretrain.updates=4",
    "nmt.updates=12",
    "nmt.validate_every=6",
    "nmt.warmup=2",
    "search.beam=2",
]


def hybrid_mt(*arguments, stdin=b"", succeeds=True, **options):
    """Run the command; the result's `stdout` and `stderr` are text."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    command = [*COMMAND, *map(str, arguments)]
    result = subprocess.run(command, input=data, capture_output=True, **options)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert (result.returncode == 0) == succeeds, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def corpus(*lines):
    return Corpus.of(line.split() for line in lines)


def tokens_of(line, language, letters=""):
    return next(iter(tokenize([line], language, letters)))


def write_lm(text, order, path, workers=None):
    store_lm(text, order, path, workers or Workers())
    return path


def lines_of(text):
    return [" ".join(sentence) for sentence in text]


def links(*rows):
    parts = [Ragged(np.array(r, np.int32).reshape(-1, 2), np.array([0, len(r)])) for r in rows]
    return Ragged.concatenate([no_links(0), *parts])


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def results_of(folder):
    """The digest of every file that the stages made, but for their records of time."""
    paths = [x for root in ("stages", "systems") for x in (folder / root).rglob("*") if x.is_file()]
    return {
        str(path.relative_to(folder)): sha256(
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        ).hexdigest()
        for path in paths
        if path.name not in ("stage.json", "source.json")
    }
