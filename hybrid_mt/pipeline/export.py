"""`export`: results in forms that need no workspace."""

import csv
import shutil
from collections.abc import Callable
from html import unescape
from pathlib import Path

from hybrid_mt.align.links import Bitext
from hybrid_mt.lexicon.embeddings import Embeddings, write_vec
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.pbt.engine import INI_FILE
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pipeline.stage import last_finished
from hybrid_mt.pipeline.translator import chosen_system
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError, unknown
from hybrid_mt.runtime.files import build_once
from hybrid_mt.text.codec import Codec
from hybrid_mt.translate.exported import ExportedModel, copy_moses_model
from hybrid_mt.translate.manifest import Manifest

_TRANSLATIONS_PER_WORD = 5


def export(workspace: Workspace, what: str, folder: Path, system: str | None = None) -> None:
    """The folder appears whole or not at all."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise HybridMTError(f"{folder} already exists; export to a new or empty folder.")
    if not workspace.finished_systems():
        raise HybridMTError("No system is finished yet; train some with `hybrid-mt run`.")
    folder = folder.resolve()
    # An empty folder is filled, not replaced: it may be somebody's current one.
    target = folder / ".export" if folder.exists() else folder
    build_once(target, lambda temporary: _WRITERS[what](workspace, system, temporary))
    if target != folder:
        for path in target.iterdir():
            shutil.move(path, folder)
        target.rmdir()


def _model(workspace: Workspace, system: str | None, folder: Path) -> None:
    settings = workspace.settings
    names = {to: chosen_system(workspace, to, system) for to in settings.languages}
    model = ExportedModel(names, settings.decode.beam, settings.search)
    model.save(workspace.finished_systems(), folder)


def _dictionary(workspace: Workspace, _: str | None, folder: Path) -> None:
    for source, to in workspace.settings.directions:
        lexicon = Lexicon.load(workspace.finished_lexicon() / f"{source}-{to}")
        lexicon = lexicon.top(_TRANSLATIONS_PER_WORD)
        rows = zip(lexicon.candidates.row_of_value, lexicon.candidates.values, strict=True)
        with (folder / f"{source}-{to}.tsv").open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file, "excel-tab", lineterminator="\n")
            for (word, translation), score in zip(rows, lexicon.scores[:, -1], strict=True):
                pair = lexicon.source_words[word], lexicon.target_words[translation]
                table.writerow([*map(unescape, pair), f"{score:.4g}"])


def _vectors(workspace: Workspace, _: str | None, folder: Path) -> None:
    for language in workspace.settings.languages:
        mapped = workspace.finished_lexicon() / f"vectors.{language}"
        if not mapped.exists():
            raise HybridMTError(
                "This lexicon was made from counts, and has no vectors; get some with `hybrid-mt "
                "lexicon --set lexicon.method=embeddings --set mapping.start=cooccurrence`."
            )
        write_vec(Embeddings.load(mapped), folder / f"{language}.vec")


def _bitext(workspace: Workspace, system: str | None, folder: Path) -> None:
    systems = workspace.finished_systems()
    for source, to in workspace.settings.directions:
        found = {x: last_finished(workspace.stages / f"bitext.{x}.{source}-{to}") for x in systems}
        names = [name for name, stage in found.items() if stage]
        if not names:
            raise HybridMTError("There is no synthetic bitext yet; make it with `hybrid-mt pbt`.")
        if (name := system or names[-1]) not in names:
            raise unknown("bitext by a system", name, names)
        bitext, codecs = Bitext.load(Path(str(found[name]))), Manifest.load(systems[name]).codecs
        for language, text in ((source, bitext.source), (to, bitext.target)):
            codec = Codec.load(language, systems[name] / codecs[language])
            with (folder / f"{source}-{to}.{language}").open("wb") as file:
                for shard in text.shards():
                    file.write("".join(f"{line}\n" for line in codec.decode(shard)).encode())


def _moses(workspace: Workspace, system: str | None, folder: Path) -> None:
    for source, to in workspace.settings.directions:
        build = workspace.finished_systems()[chosen_system(workspace, to, system, "phrase-based")]
        direction = f"{source}-{to}"
        copy_moses_model(MosesIni.read(build / direction / INI_FILE), folder / direction)
        codec = Codec.load(source, build / Manifest.load(build).codecs[source])
        codec.truecaser.save_for_moses(folder / direction / f"truecase-model.{source}")


_WRITERS: dict[str, Callable[[Workspace, str | None, Path], None]] = {
    "model": _model,
    "dictionary": _dictionary,
    "vectors": _vectors,
    "bitext": _bitext,
    "moses": _moses,
}
