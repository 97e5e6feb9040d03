"""The stages that prepare text, and the view of it that later stages get."""

import hashlib
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from hybrid_mt.lexicon.comparability import comparable_part, is_much_larger
from hybrid_mt.pipeline.settings import Use
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import read_json, write_json
from hybrid_mt.runtime.progress import note
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.compounds import Splitter
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.joining import Joiner
from hybrid_mt.text.preparation import REPORT_FILE, prepare, sizes_of
from hybrid_mt.text.subwords import learn_subwords

SUBWORDS_FILE = "subwords.model"
UNSPLIT = "-unsplit"
_MOST_HELD_OUT = 500


@dataclass(frozen=True)
class Text:
    """One language's prepared text, from the files that a stage may use."""

    language: str
    prepared: Stage
    stage: Stage  # the same, or the one that splits compounds
    files: list[int] | None  # None for all
    holds_out: bool  # some sentences, which stand in for a development set

    @property
    def part(self) -> tuple[list[int] | None, bool]:
        """For the fingerprints of the stages that read the corpus."""
        return self.files, self.holds_out

    def corpus(self) -> Corpus:
        """With its words sorted by frequency."""
        corpus = Corpus.load(self.stage.folder / "corpus")
        if self.files is None and not self.holds_out:
            return corpus
        rows = np.arange(len(corpus))
        if self.files is not None:
            first = read_json(self.prepared.folder / REPORT_FILE)["file_offsets"]
            rows = np.concatenate([rows[first[file] : first[file + 1]] for file in self.files])
        if self.holds_out and len(corpus) > 1:
            rows = rows[~np.isin(rows, _held_out_rows(corpus))]
        if not len(rows):
            raise HybridMTError(
                f"The files chosen under [corpora] hold no new {self.language} text."
            )
        return corpus.take(rows).by_frequency()

    def held_out(self) -> Corpus:
        corpus = Corpus.load(self.stage.folder / "corpus")
        return corpus.take(_held_out_rows(corpus)).by_frequency()

    def codec(self) -> Codec:
        return Codec.load(self.language, self.stage.folder)


def _held_out_rows(corpus: Corpus) -> Array:
    size = min(max(len(corpus) // 30, 1), _MOST_HELD_OUT)
    return np.random.default_rng(0).choice(len(corpus), size, replace=False)


def texts(workspace: Workspace, use: Use | None = None, split: bool = True) -> dict[str, Text]:
    """By language. Without `split`, compounds stay whole whatever the settings say."""
    found, holds_out = {}, use not in (None, "lexicon") and not workspace.settings.data.dev
    for language in workspace.settings.languages:
        stage = prepared = _selected(workspace, language)
        if split and language in workspace.settings.compounds.languages:
            stage = _compounds(workspace, language, prepared)
        found[language] = Text(
            language, prepared, stage, _chosen_files(workspace, use, language), holds_out
        )
    return found


def unsplit(workspace: Workspace, split: bool) -> str:
    """The suffix of a stage that keeps compounds whole although the settings split them."""
    splits = set(workspace.settings.compounds.languages) & set(workspace.settings.languages)
    return UNSPLIT if splits and not split else ""


def subwords(workspace: Workspace) -> Stage:
    sides, settings = texts(workspace, split=False).values(), workspace.settings.subwords

    def build(folder: Path) -> None:
        learn_subwords([text.corpus() for text in sides], settings.merges, folder / SUBWORDS_FILE)

    needs = tuple(text.stage for text in sides)
    return Stage(workspace.stages / "subwords", {"subwords": settings}, needs, build)


def _prepared(workspace: Workspace, language: str) -> Stage:
    settings, inputs = workspace.settings, workspace.inputs

    def build(folder: Path) -> None:
        files, held_out = inputs.mono_with_encodings(language), frozenset(inputs.overlap(language))
        prepare(files, language, settings.prepare, folder, settings.workers, held_out)

    files = inputs.digests(settings.data.mono.get(language, []))
    depends_on = {
        "language": language,
        "files": files,
        "prepare": settings.prepare,
        "held out": hashlib.sha256("\n".join(inputs.overlap(language)).encode()).hexdigest(),
    }
    return Stage(workspace.stages / f"prepare.{language}", depends_on, (), build)


def _selected(workspace: Workspace, language: str) -> Stage:
    """The prepared text or, if it is much larger than the other, the part that is comparable."""
    settings, other = workspace.settings, workspace.settings.other_language(language)
    large, small = _prepared(workspace, language), _prepared(workspace, other)
    sizes = map(workspace.inputs.words, (language, other))
    if not settings.prepare.select_comparable or not is_much_larger(*sizes):
        return large

    def build(folder: Path) -> None:
        corpus, report = Corpus.load(large.folder / "corpus"), read_json(large.folder / REPORT_FILE)
        rows = comparable_part(corpus, Corpus.load(small.folder / "corpus"), settings.seed)
        kept = corpus.take(rows).by_frequency()
        kept.save(folder / "corpus")
        Codec.load(language, large.folder).save(folder)
        offsets = np.searchsorted(rows, report["file_offsets"]).tolist()
        write_json(folder / REPORT_FILE, {**sizes_of(kept), "file_offsets": offsets})
        note(f"  {language}: {len(rows):,} of {len(corpus):,} sentences suit the {other} text")

    home = workspace.stages / f"select.{language}"
    return Stage(home, {"seed": settings.seed}, (large, small), build)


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
