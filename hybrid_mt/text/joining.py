"""Joining the parts of split compounds again.

Split text does not show where the splits were. Two neighbours are joined if the corpus has them as
one word at least as often as apart. A pair that it does not have is judged by each word's habits.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.files import read_json, write_json
from hybrid_mt.runtime.hashing import pair_keys
from hybrid_mt.text.compounds import Splitter
from hybrid_mt.text.corpus import Corpus


@dataclass(frozen=True)
class Joiner:
    pairs: dict[str, str | None]  # "first second": the filler between them; None to stay apart
    fillers: dict[str, str]  # the usual one after each first part
    # Naive Bayes: the log odds of joining are the sum of the first word's and the second's.
    first_odds: dict[str, float]
    second_odds: dict[str, float]
    spellings: dict[str, str]  # of known compounds whose case does not follow their last part's

    @classmethod
    def learn(cls, corpus: Corpus, splitter: Splitter) -> "Joiner":
        """From the corpus as it was before splitting, with its words sorted by frequency."""
        splits = [splitter.parts(word) for word in corpus.words]
        joined: Counter[tuple[str, str]] = Counter()
        pair_fillers, fillers, spellings = {}, {}, {}
        for word, parts, count in reversed(
            list(zip(corpus.words, splits, corpus.counts(), strict=True))
        ):
            for (_, first), (filler, second) in pairwise(parts):
                joined[first, second] += int(count)
                pair_fillers[first, second] = fillers[first] = filler
            if len(parts) > 1:
                spellings[_compound(parts)] = word
        apart = _neighbours(corpus, splits, set(fillers), {second for _, second in joined})
        pairs: dict[str, str | None] = {" ".join(pair): None for pair in apart}
        pairs.update({" ".join(p): pair_fillers[p] for p, n in joined.items() if n >= apart[p]})
        # Unseen pairs are like rare ones, so habits count distinct pairs rather than occurrences.
        prior = math.log((len(joined) + 1) / (len(apart) + 1))
        first_odds, second_odds = (_log_odds(joined, apart, side) for side in (0, 1))
        second_odds = {word: odds - prior for word, odds in second_odds.items()}
        spellings = {guess: word for guess, word in spellings.items() if guess != word}
        return cls(pairs, fillers, first_odds, second_odds, spellings)

    @classmethod
    def load(cls, path: Path) -> "Joiner":
        return cls(**read_json(path))

    def save(self, path: Path) -> None:
        write_json(path, vars(self))

    def join(self, tokens: Sequence[str]) -> list[str]:
        words: list[list[tuple[str, str]]] = []
        for token in tokens:
            filler = self._filler(words[-1][-1][1], token) if words else None
            if filler is None:
                words.append([("", token)])
            else:
                words[-1].append((filler, token))
        guesses = (_compound(parts) if len(parts) > 1 else None for parts in words)
        return [
            self.spellings.get(guess, guess) if guess else parts[0][1]
            for guess, parts in zip(guesses, words, strict=True)
        ]

    def _filler(self, first: str, second: str) -> str | None:
        odds = self.first_odds.get(first, -math.inf) + self.second_odds.get(second, -math.inf)
        return self.pairs.get(f"{first} {second}", self.fillers[first] if odds > 0 else None)


def _compound(parts: list[tuple[str, str]]) -> str:
    """A compound is capitalized if its last part is."""
    word = "".join(filler + part for filler, part in parts).lower()
    return word.capitalize() if parts[-1][1][0].isupper() else word


def _neighbours(
    corpus: Corpus, splits: list[list[tuple[str, str]]], firsts: set[str], seconds: set[str]
) -> Counter[tuple[str, str]]:
    """How often a possible first part ends a word and a possible second part begins the next."""
    text = corpus.rows.values
    counted = np.array([parts[-1][1] in firsts for parts in splits])[text[:-1]]
    counted &= np.array([parts[0][1] in seconds for parts in splits])[text[1:]]
    counted[corpus.rows.offsets[1:-1] - 1] = False
    keys, counts = np.unique(pair_keys(text[:-1][counted], text[1:][counted]), return_counts=True)
    apart: Counter[tuple[str, str]] = Counter()
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        apart[splits[key >> 32][-1][1], splits[key & 0xFFFFFFFF][0][1]] += count
    return apart


def _log_odds(
    joined: Counter[tuple[str, str]], apart: Counter[tuple[str, str]], side: int
) -> dict[str, float]:
    with_others, beside_others = (
        Counter(pair[side] for pair in pairs) for pairs in (joined, apart)
    )
    return {word: math.log(n / (beside_others[word] + 1)) for word, n in with_others.items()}
