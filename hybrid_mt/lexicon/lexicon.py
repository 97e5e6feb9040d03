"""Scored word translations in one direction."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, map_array, offsets_of, save_arrays
from hybrid_mt.text.corpus import Corpus, load_words, save_words


@dataclass(frozen=True)
class Lexicon:
    source_words: list[str]
    target_words: list[str]
    candidates: Ragged  # for each source word, target words with the best first; may be empty
    scores: Array  # [candidates, scores], all above zero
    silent: Array  # for each source word, the probability that it has no counterpart

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        return cls(
            load_words(folder / "source.txt"),
            load_words(folder / "target.txt"),
            Ragged.load(folder, "candidates"),
            map_array(folder, "scores"),
            map_array(folder, "silent"),
        )

    def save(self, folder: Path) -> None:
        self.candidates.save(folder, "candidates")
        save_arrays(folder, scores=self.scores, silent=self.silent)
        save_words(folder / "source.txt", self.source_words)
        save_words(folder / "target.txt", self.target_words)

    def where(self, keep: Array) -> "Lexicon":
        """Only the candidates for which `keep` is true."""
        rows = Ragged(self.candidates.values[keep], offsets_of(keep)[self.candidates.offsets])
        return replace(self, candidates=rows, scores=self.scores[keep])

    def top(self, count: int) -> "Lexicon":
        rank = np.arange(len(self.scores)) - self.candidates.offsets[self.candidates.row_of_value]
        return self.where(rank < count)

    def entries(self) -> dict[str, list[str]]:
        """The translations of each word that has any."""
        translations = Corpus(self.target_words, self.candidates)
        return {word: t for word, t in zip(self.source_words, translations, strict=True) if t}

    def word_by_word(self, corpus: Corpus) -> Corpus:
        """Each word's best translation; nothing if it is most often silent; else the word."""
        table = self.top(1).entries()
        table.update({self.source_words[word]: [] for word in np.flatnonzero(self.silent > 0.5)})
        return corpus.rewritten(lambda word: table.get(word, [word]))
