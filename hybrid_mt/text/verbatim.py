"""Tokens that every system passes on unchanged: numbers, names and unknown signs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import unescape
from itertools import groupby
from pathlib import Path

from hybrid_mt.text.corpus import Corpus, load_words, save_words

_GLUE = "&_;"  # no text has it, because a token's `&` is escaped


def is_number(word: str, letters: str = "") -> bool:
    """`letters` may have digits, which are part of a word if it has real letters too."""
    word = unescape(word)
    spelled_with = letters if any(map(str.isalpha, word)) else ""
    return any(x.isdigit() and x not in spelled_with for x in word)


def is_punctuation(word: str) -> bool:
    return not any(map(str.isalnum, unescape(word)))


def _may_be_verbatim(word: str) -> bool:
    return not word[0].islower() or is_number(word)


@dataclass(frozen=True)
class Verbatim:
    """One language's tokens that do not start with a small letter, but for the `ordinary` ones."""

    ordinary: frozenset[str]

    @classmethod
    def all_but(cls, words: Iterable[str]) -> "Verbatim":
        return cls(frozenset(filter(_may_be_verbatim, words)))

    @classmethod
    def load(cls, folder: Path, language: str) -> "Verbatim":
        return cls(frozenset(load_words(folder / f"{language}.txt")))

    def save(self, folder: Path, language: str) -> None:
        save_words(folder / f"{language}.txt", sorted(self.ordinary))

    def __contains__(self, word: str) -> bool:
        return word not in self.ordinary and _may_be_verbatim(word)

    def among(self, corpus: Corpus) -> set[str]:
        return {word for word in corpus.words if word in self}


def glued(source: Corpus, verbatim: Verbatim) -> Corpus:
    """Each run of verbatim tokens as one, so that no system can reorder a name or split it."""
    kept = verbatim.among(source)

    def glue(words: list[str]) -> Iterator[str]:
        for is_kept, run in groupby(words, kept.__contains__):
            tokens = list(run)
            yield from [_GLUE.join(tokens)] if is_kept else tokens

    return Corpus.of(list(glue(words)) for words in source)


def unglued(text: Corpus) -> Corpus:
    return text.rewritten(lambda word: word.split(_GLUE))


def usually_changed(source: Corpus, target: Corpus) -> set[str]:
    """The source words that most of their real translations do not have."""
    balance: Counter[str] = Counter()
    for words, translation in zip(source, map(set, target), strict=True):
        for word in words:
            balance[word] += -1 if word in translation else 1
    return set(+balance)


def repaired(source: Corpus, output: Corpus, given: Verbatim, written: Verbatim) -> Corpus:
    """The output with all the source's verbatim tokens, and with no number of its own making."""
    kept = given.among(source)
    numbers = set(filter(is_number, written.among(output)))
    return Corpus.of(_repair(*pair, kept, numbers) for pair in zip(source, output, strict=True))


def _repair(source: list[str], output: list[str], kept: set[str], numbers: set[str]) -> list[str]:
    if kept.isdisjoint(source) and numbers.isdisjoint(output):
        return output
    unused, invented = Counter(source), []
    for position, word in enumerate(output):
        unused[word] -= 1
        if unused[word] < 0 and word in numbers:
            invented.append(position)
    # A missing number takes an invented one's place. Anything else goes as far into the output as
    # it was in the source.
    placed = {(position, 1, 0): word for position, word in enumerate(output)}
    for position, word in enumerate(source):
        if word in kept and unused[word] > 0:
            unused[word] -= 1
            if invented and is_number(word):
                placed[invented.pop(0), 1, 0] = word
            else:
                placed[position * len(output) // max(len(source) - 1, 1), 0, position] = word
    return [word for (at, old, _), word in sorted(placed.items()) if not (old and at in invented)]
