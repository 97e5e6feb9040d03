"""Phrase tables in memory and as mapped arrays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, map_array, offsets_of, save_arrays
from hybrid_mt.runtime.hashing import hash_rows, number_keys
from hybrid_mt.text.corpus import Corpus


@dataclass(frozen=True)
class PhraseTable:
    """Source phrase i has the pairs `first[i]` to `first[i + 1]`; the rest is by pair."""

    source: Corpus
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
        phrase, first_pair = number_keys(hash_rows(source.rows))
        order = np.argsort(phrase, kind="stable")
        return cls(
            source=source.take(first_pair),
            first=offsets_of(np.bincount(phrase)),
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
            **{name: map_array(folder, name) for name in ("first", "scores", "counts")},
        )

    def save(self, folder: Path) -> None:
        self.source.save(folder / "source")
        self.target.save(folder / "target")
        self.links.save(folder, "links")
        save_arrays(folder, first=self.first, scores=self.scores, counts=self.counts)

    def __len__(self) -> int:
        return len(self.target)
