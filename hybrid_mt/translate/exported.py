"""A model folder: systems with all that they need, and nothing of their workspace."""

import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from hybrid_mt.nmt.file_names import MODEL_FILE
from hybrid_mt.nmt.settings import SearchSettings
from hybrid_mt.pbt.embedded.engine import EmbeddedEngine
from hybrid_mt.pbt.embedded.model import cache_arrays, mapped_folder, mark_as_current
from hybrid_mt.pbt.engine import INI_FILE
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.runtime.files import read_json, write_json
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.codec import Codec
from hybrid_mt.translate.manifest import Manifest
from hybrid_mt.translate.system import Decoding

INDEX_FILE = "model.json"
_RECORDS = shutil.ignore_patterns("*.json")


@dataclass(frozen=True)
class ExportedModel:
    systems: dict[str, str]  # by target language: the system's name; its folder is `to-LANGUAGE`
    beam: int
    search: SearchSettings

    @classmethod
    def load(cls, folder: Path) -> "ExportedModel":
        stored = read_json(folder / INDEX_FILE)
        return cls(stored["systems"], stored["beam"], SearchSettings(**stored["search"]))

    def save(self, systems: dict[str, Path], folder: Path) -> None:
        """`systems` are the finished builds, by name."""
        for to, name in self.systems.items():
            _copy_system(systems[name], to, system_folder(folder, to))
        write_json(folder / INDEX_FILE, asdict(self))

    @property
    def decoding(self) -> Decoding:
        return Decoding(lambda _: EmbeddedEngine(Workers()), self.beam, self.search, 0)


def system_folder(model: Path, to: str) -> Path:
    return model / f"to-{to}"


def copy_moses_model(ini: MosesIni, folder: Path) -> MosesIni:
    """With all its files in one folder."""
    folder.mkdir(parents=True)
    for file in ini.files():
        shutil.copy2(file, folder)
    ini.with_paths(lambda file: file.name).write(folder / INI_FILE)
    return MosesIni.read(folder / INI_FILE)


def _copy_system(system: Path, to: str, folder: Path) -> None:
    manifest = Manifest.load(system)
    direction, moved = manifest.direction(to), dict[str, str]()
    for language, codec in manifest.codecs.items():
        (folder / "codecs" / language).mkdir(parents=True)
        Codec.load(language, system / codec).save(folder / "codecs" / language)
    if manifest.verbatim:
        shutil.copytree(system / manifest.verbatim, folder / "verbatim", ignore=_RECORDS)
        moved["verbatim"] = "verbatim"
    if manifest.lexicon:
        shutil.copytree(system / manifest.lexicon / direction, folder / direction)
        moved["lexicon"] = "."
    elif manifest.subwords:
        shutil.copy(system / MODEL_FILE, folder)
        moved["subwords"] = Path(shutil.copy(system / manifest.subwords, folder)).name
    else:
        ini = MosesIni.read(system / direction / INI_FILE)
        copied = copy_moses_model(ini, folder / direction)
        for file, copy in zip(ini.files(), copied.files(), strict=True):
            if mapped_folder(file).exists():
                shutil.copytree(mapped_folder(file), mapped_folder(copy))
                mark_as_current(copy)
        cache_arrays(copied)
        for copy in copied.files():  # the arrays hold all that they do
            copy.unlink()
    codecs = {language: f"codecs/{language}" for language in manifest.codecs}
    replace(manifest, codecs=codecs, **moved).save(folder)  # type: ignore[arg-type]
