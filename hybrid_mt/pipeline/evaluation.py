"""Scores of every finished system, and of the lexicon against a dictionary."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from hybrid_mt.lexicon.dictionary import read_dictionary
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.precision import precision
from hybrid_mt.pipeline.stage import last_finished
from hybrid_mt.pipeline.translator import Translator
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.progress import progress
from hybrid_mt.scoring.reporting import corpus_scores

COPY = "copy"


def can_evaluate(workspace: Workspace) -> bool:
    return bool(workspace.inputs.test_sets() or workspace.settings.data.dev)


def evaluate(
    workspace: Workspace, dictionary: Path | None = None
) -> dict[str, list[dict[str, Any]]]:
    """On the test sets or, if there are none, on the development set."""
    if dictionary is None and workspace.settings.data.dictionary:
        dictionary = workspace.inputs.files(workspace.settings.data.dictionary)[0]
    if not can_evaluate(workspace) and dictionary is None:
        raise HybridMTError("There is nothing to score against; add [data.test] to hybrid-mt.toml.")
    precisions = _lexicon_precision(workspace, dictionary) if dictionary else []
    return {"scores": _scores(workspace) if can_evaluate(workspace) else [], "lexicon": precisions}


def _scores(workspace: Workspace) -> list[dict[str, Any]]:
    sets = workspace.inputs.test_sets() or {"dev": workspace.settings.data.dev}
    lines = {name: workspace.inputs.lines(files) for name, files in sets.items()}
    systems, rows = [COPY, *workspace.finished_systems()], []
    with progress("evaluating", 2 * len(systems)) as advance:
        for source, to in workspace.settings.directions:
            for system in systems:
                translator = None if system == COPY else Translator(workspace, to=to, system=system)
                for name, sides in lines.items():
                    output = translator.translate(sides[source]) if translator else sides[source]
                    row = {"system": system, "direction": f"{source}-{to}", "test_set": name}
                    rows.append(row | asdict(corpus_scores(output, sides[to])))
                advance(1)
    return rows


def _lexicon_precision(workspace: Workspace, dictionary: Path) -> list[dict[str, Any]]:
    pairs, folder = read_dictionary(dictionary), last_finished(workspace.stages / "lexicon")
    if folder is None:
        raise HybridMTError("There is no lexicon to score yet; build it with `hybrid-mt lexicon`.")
    rows = []
    for source, to in workspace.settings.directions:
        direction = f"{source}-{to}"
        rows.append({"direction": direction, **precision(Lexicon.load(folder / direction), pairs)})
        pairs = [(second, first) for first, second in pairs]
    return rows
