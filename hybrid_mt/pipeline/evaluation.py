"""Scores of every finished system, and of the lexicon against a dictionary."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.precision import precision
from hybrid_mt.pipeline.translator import Translator
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.progress import progress
from hybrid_mt.scoring.reporting import corpus_scores

COPY = "copy"


class Trial(NamedTuple):
    """Every finished system on one test set, in one direction."""

    test_set: str
    direction: str
    references: list[str]
    outputs: dict[str, list[str]]  # by system; that of COPY is the source


def run_trials(workspace: Workspace) -> list[Trial]:
    """On the test sets or, if there are none, on the development set if there is one."""
    dev = workspace.settings.data.dev
    sets = workspace.inputs.test_sets() or ({"dev": dev} if dev else {})
    lines = {name: workspace.inputs.lines(files) for name, files in sets.items()}
    trials = []
    for source, to in workspace.settings.directions if sets else ():
        outputs = translations_of(workspace, to, [sides[source] for sides in lines.values()])
        for (name, sides), its in zip(lines.items(), outputs, strict=True):
            trials.append(Trial(name, f"{source}-{to}", sides[to], its))
    return trials


def translations_of(
    workspace: Workspace, to: str, texts: list[list[str]]
) -> list[dict[str, list[str]]]:
    """Of each text, by system."""
    outputs, systems = [{COPY: text} for text in texts], workspace.finished_systems()
    with progress(f"translating into {to}", len(systems)) as advance:
        for system in systems:
            translator = Translator(workspace, to=to, system=system)
            for its in outputs:
                its[system] = translator.translate(its[COPY])
            advance(1)
    return outputs


def evaluate(
    workspace: Workspace, dictionary: Path | None = None, trials: list[Trial] | None = None
) -> dict[str, list[dict[str, Any]]]:
    if dictionary is None and workspace.settings.data.dictionary:
        dictionary = workspace.inputs.files(workspace.settings.data.dictionary)[0]
    precisions = _lexicon_precision(workspace, dictionary) if dictionary else []
    scores = [
        {"system": system, "direction": trial.direction, "test_set": trial.test_set}
        | asdict(corpus_scores(output, trial.references))
        for trial in (run_trials(workspace) if trials is None else trials)
        for system, output in trial.outputs.items()
    ]
    if not scores and not precisions:
        raise HybridMTError("There is nothing to score against; add [data.test] to hybrid-mt.toml.")
    return {"scores": scores, "lexicon": precisions}


def _lexicon_precision(workspace: Workspace, dictionary: Path) -> list[dict[str, Any]]:
    pairs = workspace.inputs.dictionary(dictionary)
    folder = workspace.finished_lexicon()
    rows = []
    for source, to in workspace.settings.directions:
        direction = f"{source}-{to}"
        rows.append({"direction": direction, **precision(Lexicon.load(folder / direction), pairs)})
        pairs = [(second, first) for first, second in pairs]
    return rows
