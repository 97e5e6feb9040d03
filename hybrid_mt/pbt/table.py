"""Phrase tables in memory and as mapped arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, map_array
from hybrid_mt.runtime.hashing import hash_rows
from hybrid_mt.runtime.spill import ArrayFile
from hybrid_mt.text.corpus import Corpus, save_words


@dataclass(frozen=True)
class PhraseTable:
    """Source phrase i has the pairs `first[i]` to `first[i + 1]`; the rest is by pair."""

    source: Corpus
    hashes: Array  # of the source phrases, which are sorted by them
    first: Array
    target: Corpus
    scores: Array  # [pairs, scores] probabilities
    links: Ragged
    counts: Array  # [pairs, 3] of the target, the source and the pair; [pairs, 0] if not counted

    @classmethod
    def of_pairs(
        cls, source: Corpus, target: Corpus, scores: Array, links: Ragged
    ) -> "PhraseTable":
        """Group pairs, given in any order, by their source phrase."""
        hashes = hash_rows(source.rows)
        order = np.argsort(hashes, kind="stable")
        starts = np.flatnonzero(np.diff(hashes[order], prepend=-1))
        return cls(
            source=source.take(order[starts]),
            hashes=hashes[order[starts]],
            first=np.append(starts, len(order)),
            target=target.take(order),
            scores=scores[order],
            links=links.take(order),
            counts=np.zeros((len(order), 0), np.int32),
        )

    @classmethod
    def load(cls, folder: Path) -> "PhraseTable":
        return cls(
            source=Corpus.load(folder / "source"),
            target=Corpus.load(folder / "target"),
            links=Ragged.load(folder, "links"),
            **{name: map_array(folder, name) for name in ("hashes", "first", "scores", "counts")},
        )

    def __len__(self) -> int:
        return len(self.target)


def save_table(parts: Iterable[PhraseTable], folder: Path) -> None:
    """Parts that follow each other in the order of their hashes, and have the same words."""
    files: dict[str, ArrayFile] = {}

    def append(name: str, values: Array, offsets: tuple[str, Array] | None = None) -> None:
        for its_name in {name, *(offsets or ())[:1]} - files.keys():
            files[its_name] = ArrayFile((folder / its_name).parent, Path(its_name).name)
        if offsets:
            file = files[offsets[0]]
            file.write(offsets[1] + files[name].length, max(file.length - 1, 0))
        files[name].write(values)

    longest = 1
    for part in parts:
        sides = {"source/ids": part.source.rows, "target/ids": part.target.rows}
        for name, rows in {**sides, "links": part.links}.items():
            append(name, rows.values, (f"{name}-offsets", rows.offsets))
        append("scores", part.scores, ("first", part.first))
        append("hashes", part.hashes)
        append("counts", part.counts)
        longest = max(longest, part.source.rows.lengths.max(initial=1))
    append("longest", np.array([longest]))
    save_words(folder / "source" / "words.txt", part.source.words)
    save_words(folder / "target" / "words.txt", part.target.words)
