"""One language's way from raw text to the models' tokens, and back."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hybrid_mt.runtime.files import read_json, write_json
from hybrid_mt.text.casing import Truecaser, capitalize_sentences
from hybrid_mt.text.compounds import Splitter
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.joining import Joiner
from hybrid_mt.text.tokens import detokenize, tokenize

TRUECASER_FILE, SPLITTER_FILE, JOINER_FILE = "truecaser.json", "splitter.json", "joiner.json"
LETTERS_FILE = "letters.json"


@dataclass(frozen=True)
class Codec:
    language: str
    truecaser: Truecaser
    letters: str = ""  # signs and digits that the language uses as letters
    splitter: Splitter | None = None
    joiner: Joiner | None = None

    @classmethod
    def load(cls, language: str, folder: Path) -> "Codec":
        truecaser = Truecaser.load(folder / TRUECASER_FILE)
        letters = read_json(folder / LETTERS_FILE)["letters"]
        if not (folder / SPLITTER_FILE).exists():
            return cls(language, truecaser, letters)
        compounds = Splitter.load(folder / SPLITTER_FILE), Joiner.load(folder / JOINER_FILE)
        return cls(language, truecaser, letters, *compounds)

    def save(self, folder: Path) -> None:
        self.truecaser.save(folder / TRUECASER_FILE)
        write_json(folder / LETTERS_FILE, {"letters": self.letters})
        if self.splitter and self.joiner:
            self.splitter.save(folder / SPLITTER_FILE)
            self.joiner.save(folder / JOINER_FILE)

    def encode(self, lines: Iterable[str]) -> Corpus:
        corpus = self.truecaser.recase(tokenize(lines, self.language, self.letters))
        return self.splitter.split(corpus) if self.splitter else corpus

    def decode(self, corpus: Corpus) -> list[str]:
        return Writer(self.language, self.joiner).write(corpus)


@dataclass(frozen=True)
class Writer:
    """The way back alone, which needs none of the long word lists."""

    language: str
    joiner: Joiner | None

    @classmethod
    def load(cls, language: str, folder: Path) -> "Writer":
        path = folder / JOINER_FILE
        return cls(language, Joiner.load(path) if path.exists() else None)

    def write(self, corpus: Corpus) -> list[str]:
        sentences = map(self.joiner.join, corpus) if self.joiner else iter(corpus)
        return [detokenize(capitalize_sentences(tokens), self.language) for tokens in sentences]
