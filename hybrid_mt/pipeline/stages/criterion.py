"""The stage that stands in for a development set: held-out text, and models of fluency."""

from pathlib import Path

from hybrid_mt.lm.estimation import estimate
from hybrid_mt.lm.query import LanguageModel
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.text import texts, unsplit
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.scoring.unsupervised import Judge
from hybrid_mt.text.corpus import Corpus

_ORDER, _MOST_SENTENCES = 3, 500_000


def criterion(workspace: Workspace, split: bool = True) -> Stage | None:
    """None if there is a development set."""
    if workspace.settings.data.dev:
        return None
    sides = texts(workspace, "lm", split)

    def build(folder: Path) -> None:
        for language, text in sides.items():
            text.held_out().save(folder / language / "text")
            ngrams = estimate(text.corpus().sample(_MOST_SENTENCES, 0), _ORDER)
            LanguageModel.of(ngrams).save(folder / language / "lm")

    depends_on = {"files": [text.part for text in sides.values()]}
    needs = tuple(text.stage for text in sides.values())
    return Stage(
        workspace.stages / f"criterion{unsplit(workspace, split)}", depends_on, needs, build
    )


def judges(workspace: Workspace, stage: Stage) -> dict[str, Judge]:
    """By target language."""
    return {
        to: Judge(
            Corpus.load(stage.folder / source / "text"),
            Corpus.load(stage.folder / to / "text"),
            LanguageModel.load(stage.folder / to / "lm").score,
        )
        for source, to in workspace.settings.directions
    }
