"""The corpus store: sentences as rows of word ids, memory-mapped from a folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, repeat
from pathlib import Path
from typing import IO

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, joined, offsets_of
from hybrid_mt.runtime.parallel import thread_map
from hybrid_mt.text.fields import Fields, Vocabulary
from hybrid_mt.text.reading import Block, read_blocks

_BYTES_PER_TASK = 1 << 23


def save_words(path: Path, words: Sequence[str]) -> None:
    path.write_bytes("\n".join([*words, ""]).encode())


def load_words(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


def vocabulary_of(words: Iterable[str]) -> Vocabulary:
    return Vocabulary(zip(words, count()))


def look_up(words: Sequence[str], index: dict[str, int], default: int) -> Array:
    """Each word's id in another vocabulary, which is left as it is."""
    return np.fromiter(map(index.get, words, repeat(default)), np.int32)


def add_words(words: Iterable[str], vocabulary: Vocabulary) -> Array:
    """Each word's id in another vocabulary, which gains the words that it lacks."""
    return np.fromiter(map(vocabulary.__getitem__, words), np.int32)


@dataclass(frozen=True)
class Corpus:
    words: list[str]
    rows: Ragged

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Corpus":
        vocabulary = Vocabulary()
        lengths = []

        def words() -> Iterator[Sequence[str]]:
            for sentence in sentences:
                lengths.append(len(sentence))
                yield sentence

        ids = add_words(chain.from_iterable(words()), vocabulary)
        return cls(list(vocabulary), Ragged(ids, offsets_of(lengths)))

    @classmethod
    def of_fields(cls, fields: Fields) -> "Corpus":
        words, ids = fields.distinct(slice(None))
        return cls(words, Ragged(ids, fields.offsets))

    @classmethod
    def of_lines(cls, lines: str) -> "Corpus":
        """Lines that each end in a line feed, cut at spaces and tabs."""
        return cls.of_fields(Fields.of(Block(lines.encode(errors="surrogatepass"), 1)))

    @classmethod
    def read(cls, path: Path, encoding: str | None = None, threads: int = 0) -> "Corpus":
        """Tokenized text, one sentence to a line."""
        blocks = read_blocks(path, _BYTES_PER_TASK, encoding=encoding)
        parts = thread_map(lambda x: cls.of_fields(Fields.of(x)), blocks, threads, ahead=1)
        return cls.concatenate(parts)

    @classmethod
    def concatenate(cls, parts: Iterable["Corpus"]) -> "Corpus":
        vocabulary = Vocabulary()
        rows = Ragged.concatenate(x.renumbered(add_words(x.words, vocabulary)) for x in parts)
        return cls(list(vocabulary), rows)

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        return cls(load_words(folder / "words.txt"), Ragged.load(folder, "ids"))

    def save(self, folder: Path) -> None:
        self.rows.save(folder, "ids")
        save_words(folder / "words.txt", self.words)

    def write(self, file: IO[bytes]) -> None:
        for shard in self.shards():
            lines = (" ".join(sentence) + "\n" for sentence in shard)
            file.write("".join(lines).encode())

    def write_file(self, path: Path) -> None:
        with path.open("wb") as file:
            self.write(file)

    def __len__(self) -> int:
        return self.rows.size

    def __iter__(self) -> Iterator[list[str]]:
        return ([self.words[word] for word in row] for row in self.rows.lists())

    def holds(self, test: Callable[[str], bool]) -> Array:
        """By word."""
        return np.fromiter(map(test, self.words), bool, len(self.words))

    def counts(self) -> Array:
        counts = np.zeros(len(self.words), np.int64)
        for shard in self.shards():
            counts += np.bincount(shard.rows.values, minlength=len(self.words))
        return counts

    def shards(self) -> Iterator["Corpus"]:
        """Parts that are small enough to make arrays by token for."""
        return (self.slice(*shard) for shard in self.rows.shards())

    def slice(self, start: int, end: int) -> "Corpus":
        return Corpus(self.words, self.rows.slice(start, end))

    def take(self, sentences: Array) -> "Corpus":
        return Corpus(self.words, self.rows.take(sentences))

    def sample(self, size: int, seed: int) -> "Corpus":
        """At most `size` sentences, in their order."""
        if len(self) <= size:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), size, False)))

    def renumbered(self, new_ids: Array) -> Ragged:
        return Ragged(joined(new_ids[x.rows.values] for x in self.shards()), self.rows.offsets)

    def rewritten(self, replacement: Callable[[str], Sequence[str]]) -> "Corpus":
        """Each word replaced by any number of others. Each distinct word is asked about once."""
        parts = Corpus.of(map(replacement, self.words))
        return Corpus(parts.words, self.rows.replace_each(parts.rows))

    def by_frequency(self) -> "Corpus":
        """The same text with the most frequent word as 0, and without unused words."""
        counts = self.counts()
        return self._reordered(np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)])

    def with_first(self, words: Array) -> "Corpus":
        """The same text with the given words numbered first."""
        return self._reordered(np.append(words, np.setdiff1d(np.arange(len(self.words)), words)))

    def _reordered(self, order: Array) -> "Corpus":
        new_ids = np.zeros(len(self.words), np.int32)
        new_ids[order] = np.arange(len(order))
        return Corpus([self.words[word] for word in order.tolist()], self.renumbered(new_ids))
