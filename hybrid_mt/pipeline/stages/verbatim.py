"""The stage that lists which capitalized words and signs are translated rather than copied."""

from pathlib import Path

from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.given import given_bitext, given_digests
from hybrid_mt.pipeline.stages.text import texts
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.text.verbatim import Verbatim, is_punctuation, usually_changed


def verbatim(workspace: Workspace, lexicon: Stage, split: bool = True) -> Stage | None:
    """None if the settings leave it all to the models."""
    settings = workspace.settings
    if not settings.lexicon.copy_names:
        return None

    def build(folder: Path) -> None:
        real = given_bitext(workspace, texts(workspace, split=split))
        for source, to in settings.directions:
            words = Lexicon.load(lexicon.folder / f"{source}-{to}")
            ordinary = {*words.top(1).entries(), *filter(is_punctuation, words.source_words)}
            ordinary |= usually_changed(real[source], real[to])
            Verbatim.all_but(ordinary).save(folder, source)

    depends_on = {"given": given_digests(workspace)}
    home = workspace.stages / lexicon.name.replace("lexicon", "verbatim")
    return Stage(home, depends_on, (lexicon,), build)
