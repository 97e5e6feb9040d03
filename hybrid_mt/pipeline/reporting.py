"""`report`: gathering what the page shows from a workspace's finished stages."""

import platform
from html import unescape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from hybrid_mt.align.aligner import Aligner
from hybrid_mt.align.settings import AlignSettings
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.nmt.file_names import TRAINING_LOG
from hybrid_mt.pipeline.evaluation import COPY, Trial, run_trials, translations_of
from hybrid_mt.pipeline.stage import last_finished
from hybrid_mt.pipeline.status import status
from hybrid_mt.pipeline.translator import chosen_system
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.report.page import Report, Sample, ScoreTable
from hybrid_mt.report.plots import training_curves
from hybrid_mt.runtime.files import read_json, write_text
from hybrid_mt.scoring.reporting import compare
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.preparation import REPORT_FILE
from hybrid_mt.text.tokens import tokenize
from hybrid_mt.translate.manifest import Manifest

PAGE_FILE = "report.html"
_SAMPLES, _LONGEST_SAMPLE, _WORDS, _TRANSLATIONS = 5, 30, 20_000, 4
_LIBRARIES = "hybrid-mt", "torch", "numpy", "numba", "sacrebleu", "sacremoses", "sentencepiece"
_PRIVATE: Any = {"data": True, "scheduler": True, "moses": {"home"}, "fairseq": True}


def write_report(workspace: Workspace, path: Path, trials: list[Trial] | None = None) -> None:
    """`trials` saves translating the test sets again."""
    settings = workspace.settings
    defaults = {
        f"{source}-{to}": chosen_system(workspace, to) for source, to in settings.directions
    }
    trials = run_trials(workspace) if trials is None else trials
    shown = {trial.direction: trial for trial in (trials or _held_out_trials(workspace))[::-1]}
    homes = [workspace.stages / "pretrain", *sorted(workspace.systems.glob("*"))]
    logs = {home.name: x / TRAINING_LOG for home in homes if (x := last_finished(home))}
    lexicon = last_finished(workspace.stages / "lexicon")
    report = Report(
        languages=settings.languages,
        defaults=defaults,
        scores=[_score_table(trial, defaults[trial.direction]) for trial in trials],
        curves={
            name: training_curves(read_json(log)["validations"])
            for name, log in logs.items()
            if log.exists()
        },
        lexicon={x: _entries(lexicon / x) for x in defaults if lexicon},
        samples={x: _samples(shown[x], default) for x, default in defaults.items() if x in shown},
        preparation={code: _preparation(workspace, code) for code in settings.languages},
        stages=status(workspace)["stages"],
        # The page is for sharing, so it names none of the user's files and machines.
        settings=tomlkit.dumps(settings.model_dump(mode="json", exclude=_PRIVATE)),
        versions={"Python": platform.python_version(), **{x: version(x) for x in _LIBRARIES}},
    )
    write_text(path, report.html())


def _score_table(trial: Trial, default: str) -> ScoreTable:
    return ScoreTable(
        trial.test_set, trial.direction, default, *compare(trial.outputs, default, trial.references)
    )


def _held_out_trials(workspace: Workspace) -> list[Trial]:
    """With no references, of the sentences that stand in for a development set."""
    folder, trials = last_finished(workspace.stages / "criterion"), []
    for source, to in workspace.settings.directions if folder else ():
        system = workspace.finished_systems()[chosen_system(workspace, to)]
        codec = Codec.load(source, system / Manifest.load(system).codecs[source])
        lines = codec.decode(Corpus.load(Path(str(folder)) / source / "text"))
        trials.append(Trial("", f"{source}-{to}", [], translations_of(workspace, to, [lines])[0]))
    return trials


def _samples(trial: Trial, default: str) -> list[Sample]:
    source, target = (
        tokenize(trial.outputs[system], language)
        for system, language in zip((COPY, default), trial.direction.split("-"), strict=True)
    )
    lengths = np.stack([source.rows.lengths, target.rows.lengths])
    rows = np.flatnonzero(((lengths > 0) & (lengths <= _LONGEST_SAMPLE)).all(axis=0))
    if not len(rows):
        return []
    aligner = Aligner(source.take(rows), target.take(rows), AlignSettings())
    aligner.train()
    links, samples = aligner.links(), []
    for index in np.unique(np.linspace(0, len(rows) - 1, _SAMPLES).astype(int)):
        row = int(rows[index])
        first, second = ([*map(unescape, *x.slice(row, row + 1))] for x in (source, target))
        lines = {system: its[row] for system, its in trial.outputs.items()}
        reference = trial.references[row] if trial.references else None
        samples.append(
            Sample(lines.pop(COPY), reference, lines, first, second, links.row(index).tolist())
        )
    return samples


def _entries(folder: Path) -> list[tuple[str, list[str]]]:
    entries = list(Lexicon.load(folder).top(_TRANSLATIONS).entries().items())[:_WORDS]
    return [(unescape(word), list(map(unescape, translations))) for word, translations in entries]


def _preparation(workspace: Workspace, language: str) -> dict[str, Any]:
    facts = read_json(
        Path(str(last_finished(workspace.stages / f"prepare.{language}"))) / REPORT_FILE
    )
    if selected := last_finished(workspace.stages / f"select.{language}"):
        kept = read_json(selected / REPORT_FILE)
        facts["dropped"]["on other topics"] = facts["sentences"] - kept["sentences"]
        facts |= kept
    return facts
