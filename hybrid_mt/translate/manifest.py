"""system.json: what a finished system consists of. Its paths are relative to its folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from hybrid_mt.runtime.files import read_json, write_json

MANIFEST_FILE = "system.json"
Kind = Literal["word-by-word", "phrase-based", "neural"]


@dataclass(frozen=True)
class Manifest:
    kind: Kind
    languages: list[str]
    codecs: dict[str, str]  # folders, by language
    measure: Literal["dev_bleu", "criterion"]
    scores: dict[str, float]  # by target language
    lexicon: str | None = None
    verbatim: str | None = None  # a folder with each language's ordinary words
    subwords: str | None = None
    engine: str | None = None
    trainer: str | None = None

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        return cls(**read_json(folder / MANIFEST_FILE))

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST_FILE, asdict(self))

    def source_of(self, to: str) -> str:
        return self.languages[1 - self.languages.index(to)]

    def direction(self, to: str) -> str:
        """The name of the folder with that direction's lexicon or moses.ini."""
        return f"{self.source_of(to)}-{to}"
