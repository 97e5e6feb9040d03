"""Mapping from identical strings, and CSLS, beside MUSE and VecMap.

The workspace must name `.vec` files (`data.vectors`) and a dictionary (`data.dictionary`). The
peers only map; the lexicons of their vectors are made here, and not timed.
"""

import sys

import numpy as np
from timing import DRIVERS, home_of, report

from hybrid_mt.lexicon.csls import unit_rows
from hybrid_mt.lexicon.embeddings import Embeddings, read_embeddings
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.mapping import cosine_lexicons
from hybrid_mt.lexicon.precision import precision
from hybrid_mt.pipeline.stage import last_finished
from hybrid_mt.text.corpus import Corpus

SETTINGS = "lexicon.method=embeddings", "mapping.start=identical", "lexicon.copy_names=false"


def compare(bench):
    settings, inputs = bench.workspace.settings, bench.workspace.inputs
    if not settings.data.vectors or not settings.data.dictionary:
        return
    files = [inputs.files(settings.data.vectors[code])[0] for code in settings.languages]
    gold = inputs.dictionary(inputs.files(settings.data.dictionary)[0])

    def labelled(name, lexicon):
        return f"{name}: {precision(lexicon, gold)['precision_at_1']:.1f}%"

    def lexicon_of(outputs):
        sides = []
        for code, path in zip(settings.languages, outputs, strict=True):
            corpus = Corpus.load(bench.stage(f"prepare.{code}") / "corpus")
            found = read_embeddings(path, corpus, settings.embeddings)
            sides.append(Embeddings(found.words, unit_rows(np.array(found.vectors))))
        return cosine_lexicons(*sides, settings.lexicon)[0]

    ours = bench.ours(
        lambda: ["lexicon", *bench.clone("prepare.*"), *(f"--set={x}" for x in SETTINGS)]
    )
    built = last_finished(bench.folder / "workspace/stages/lexicon")
    name = labelled("mapping", Lexicon.load(built / "-".join(settings.languages)))
    report(name, ours)
    if muse := home_of("MUSE_HOME"):
        theirs = bench.peer([sys.executable, DRIVERS / "muse.py", muse, *files])
        outputs = sorted(bench.folder.glob("muse/*/*/vectors-*.txt"))
        report(
            name, ours, "MUSE" if theirs.stopped else labelled("MUSE", lexicon_of(outputs)), theirs
        )
    if vecmap := home_of("VECMAP_HOME"):
        outputs = bench.folder / "first", bench.folder / "second"
        theirs = bench.peer(
            [sys.executable, vecmap / "map_embeddings.py", "--identical", *files, *outputs]
        )
        report(
            name,
            ours,
            "VecMap" if theirs.stopped else labelled("VecMap", lexicon_of(outputs)),
            theirs,
        )
