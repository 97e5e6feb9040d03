"""One language's way from raw text to the models' tokens, and back."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hybrid_mt.text.casing import Truecaser, capitalize_sentences
from hybrid_mt.text.compounds import Splitter
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.joining import Joiner
from hybrid_mt.text.tokens import detokenize, tokenize

TRUECASER_FILE, SPLITTER_FILE, JOINER_FILE = "truecaser.json", "splitter.json", "joiner.json"


@dataclass(frozen=True)
class Codec:
    language: str
    truecaser: Truecaser
    splitter: Splitter | None = None
    joiner: Joiner | None = None

    @classmethod
    def load(cls, language: str, folder: Path) -> "Codec":
        truecaser = Truecaser.load(folder / TRUECASER_FILE)
        if not (folder / SPLITTER_FILE).exists():
            return cls(language, truecaser)
        compounds = Splitter.load(folder / SPLITTER_FILE), Joiner.load(folder / JOINER_FILE)
        return cls(language, truecaser, *compounds)

    def save(self, folder: Path) -> None:
        self.truecaser.save(folder / TRUECASER_FILE)
        if self.splitter and self.joiner:
            self.splitter.save(folder / SPLITTER_FILE)
            self.joiner.save(folder / JOINER_FILE)

    def encode(self, lines: Iterable[str]) -> Corpus:
        corpus = self.truecaser.recase(Corpus.of(tokenize(line, self.language) for line in lines))
        return self.splitter.split(corpus) if self.splitter else corpus

    def decode(self, corpus: Corpus) -> list[str]:
        sentences = map(self.joiner.join, corpus) if self.joiner else iter(corpus)
        return [detokenize(capitalize_sentences(tokens), self.language) for tokens in sentences]
