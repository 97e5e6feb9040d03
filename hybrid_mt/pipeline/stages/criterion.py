"""The stage that stands in for a development set: held-out text, and models of fluency."""

from pathlib import Path

import numpy as np

from hybrid_mt.lm.estimation import estimate
from hybrid_mt.lm.query import LanguageModel
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.text import texts, unsplit
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.files import SCRATCH, read_json, write_json
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.scoring.unsupervised import Judge
from hybrid_mt.text.corpus import Corpus

_ORDER, _MOST_SENTENCES = 3, 500_000
_SENTENCES_FOR_ENTROPY, _ENTROPY_FILE = 15_000, "entropies.json"


def criterion(workspace: Workspace, split: bool = True) -> Stage | None:
    """None if there is a development set."""
    if workspace.settings.data.dev:
        return None
    sides = texts(workspace, "lm", split)

    def build(folder: Path) -> None:
        corpora = {language: text.corpus() for language, text in sides.items()}
        for language, corpus in corpora.items():
            sides[language].held_out().save(folder / language / "text")
            sample = corpus.sample(_MOST_SENTENCES, 0)
            estimate(sample, _ORDER, folder / language / "lm", workspace.settings.workers)
        size = min(_SENTENCES_FOR_ENTROPY, *map(len, corpora.values()))
        entropies = {
            x: _entropy(its.sample(size, 0), folder / SCRATCH / x) for x, its in corpora.items()
        }
        write_json(folder / _ENTROPY_FILE, {"entropies": entropies})

    depends_on = {"files": [text.part for text in sides.values()]}
    needs = tuple(text.stage for text in sides.values())
    return Stage(
        workspace.stages / f"criterion{unsplit(workspace, split)}", depends_on, needs, build
    )


def _entropy(corpus: Corpus, folder: Path) -> float:
    """Per token, of every fifth sentence under a model of the others."""
    is_scored = np.arange(len(corpus)) % 5 == 0
    estimate(corpus.take(np.flatnonzero(~is_scored)) or corpus, _ORDER, folder, Workers(1))
    scored = corpus.take(np.flatnonzero(is_scored))
    return float(-LanguageModel.load(folder).score(scored).sum() / len(scored.rows.values))


def judges(workspace: Workspace, stage: Stage) -> dict[str, Judge]:
    """By target language."""
    entropies = read_json(stage.folder / _ENTROPY_FILE)["entropies"]
    return {
        to: Judge(
            Corpus.load(stage.folder / source / "text"),
            Corpus.load(stage.folder / to / "text"),
            LanguageModel.load(stage.folder / to / "lm").score,
            entropies[source] / entropies[to],
        )
        for source, to in workspace.settings.directions
    }
