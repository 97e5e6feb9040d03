"""The stages that prepare text, and the view of it that later stages get."""

from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from hybrid_mt.pipeline.settings import Use
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import read_json
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.compounds import Splitter
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.joining import Joiner
from hybrid_mt.text.preparation import prepare
from hybrid_mt.text.subwords import learn_subwords

SUBWORDS_FILE = "subwords.model"


@dataclass(frozen=True)
class Text:
    """One language's prepared text, from the files that a stage may use."""

    language: str
    prepared: Stage
    stage: Stage  # the same, or the one that splits compounds
    files: list[int] | None  # None for all

    def corpus(self) -> Corpus:
        """With its words sorted by frequency."""
        corpus = Corpus.load(self.stage.folder / "corpus")
        if self.files is None:
            return corpus
        first = read_json(self.prepared.folder / "report.json")["file_offsets"]
        rows = np.concatenate([np.arange(first[file], first[file + 1]) for file in self.files])
        if not len(rows):
            raise HybridMTError(
                f"The files chosen under [corpora] hold no new {self.language} text."
            )
        return corpus.take(rows).by_frequency()

    def codec(self) -> Codec:
        return Codec.load(self.language, self.stage.folder)


def texts(workspace: Workspace, use: Use | None = None, split: bool = True) -> dict[str, Text]:
    """By language. Without `split`, compounds stay whole whatever the settings say."""
    found = {}
    for language in workspace.settings.languages:
        stage = prepared = _prepared(workspace, language)
        if split and language in workspace.settings.compounds.languages:
            stage = _compounds(workspace, language, prepared)
        found[language] = Text(language, prepared, stage, _chosen_files(workspace, use, language))
    return found


def splits_compounds(workspace: Workspace) -> bool:
    return not set(workspace.settings.compounds.languages).isdisjoint(workspace.settings.languages)


def subwords(workspace: Workspace) -> Stage:
    sides, settings = texts(workspace, split=False).values(), workspace.settings.subwords

    def build(folder: Path) -> None:
        learn_subwords([text.corpus() for text in sides], settings.merges, folder / SUBWORDS_FILE)

    needs = tuple(text.stage for text in sides)
    return Stage(workspace.stages / "subwords", {"subwords": settings}, needs, build)


def _prepared(workspace: Workspace, language: str) -> Stage:
    settings, inputs = workspace.settings, workspace.inputs

    def build(folder: Path) -> None:
        prepare(inputs.mono(language), language, settings.prepare, folder, settings.threads)

    files = inputs.digests(settings.data.mono.get(language, []))
    depends_on = {"language": language, "files": files, "prepare": settings.prepare}
    return Stage(workspace.stages / f"prepare.{language}", depends_on, (), build)


def _compounds(workspace: Workspace, language: str, prepared: Stage) -> Stage:
    settings = replace(workspace.settings.compounds, languages=(language,))

    def build(folder: Path) -> None:
        corpus = Corpus.load(prepared.folder / "corpus")
        splitter = Splitter.learn(corpus, settings)
        splitter.split(corpus).by_frequency().save(folder / "corpus")
        codec = Codec.load(language, prepared.folder)
        replace(codec, splitter=splitter, joiner=Joiner.learn(corpus, splitter)).save(folder)

    return Stage(
        workspace.stages / f"compounds.{language}", {"compounds": settings}, (prepared,), build
    )


def matching_files(paths: list[Path], patterns: list[str]) -> list[int]:
    return [i for i, path in enumerate(paths) if any(fnmatch(path.name, p) for p in patterns)]


def _chosen_files(workspace: Workspace, use: Use | None, language: str) -> list[int] | None:
    patterns = workspace.settings.corpora.get(use, {}).get(language) if use else None
    if patterns is None:
        return None
    paths = workspace.inputs.mono(language)
    chosen = matching_files(paths, patterns)
    if not chosen:
        raise HybridMTError(f"The setting corpora.{use}.{language} matches none of the files.")
    return None if len(chosen) == len(paths) else chosen
