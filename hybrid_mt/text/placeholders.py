"""Placeholders for verbatim tokens. A small network cannot copy a rare name letter by letter."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from random import Random

from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.symbols import PLACEHOLDERS
from hybrid_mt.text.verbatim import Verbatim


def hide(corpus: Corpus, verbatim: Verbatim, random: Random | None = None) -> Corpus:
    """Each sentence's verbatim tokens get the placeholders in turn.

    For training, `random` chooses the first one, so that all are learned equally well.
    """
    hidden = verbatim.among(corpus)
    return Corpus.of(_swapped(words, _turns(words, hidden, random)) for words in corpus)


def hide_in_pairs(
    source: Corpus, target: Corpus, verbatim: Verbatim, random: Random
) -> tuple[Corpus, Corpus]:
    """The same for those tokens that are on both sides."""
    hidden = verbatim.among(source)
    turns = [
        _turns(words, hidden.intersection(translation), random)
        for words, translation in zip(source, target, strict=True)
    ]
    return Corpus.of(map(_swapped, source, turns)), Corpus.of(map(_swapped, target, turns))


def reveal(source: Corpus, output: Corpus, verbatim: Verbatim) -> Corpus:
    """Undo `hide(source)` in its translation. A placeholder that stands for nothing is dropped."""
    hidden = verbatim.among(source)

    def revealed(words: list[str], translation: list[str]) -> Iterator[str]:
        turns, waiting = _turns(words, hidden, None), defaultdict[str, deque[str]](deque)
        for word in filter(turns.__contains__, words):
            waiting[turns[word]].append(word)
        for word in translation:
            if not word.startswith(PLACEHOLDERS):
                yield word
            elif queue := waiting[word[: len(PLACEHOLDERS[0])]]:
                yield queue.popleft()

    return Corpus.of(list(revealed(*pair)) for pair in zip(source, output, strict=True))


def _turns(words: Iterable[str], hidden: set[str], random: Random | None) -> dict[str, str]:
    found = dict.fromkeys(filter(hidden.__contains__, words))
    first = random.randrange(len(PLACEHOLDERS)) if random and found else 0
    return {word: PLACEHOLDERS[turn % len(PLACEHOLDERS)] for turn, word in enumerate(found, first)}


def _swapped(words: list[str], turns: dict[str, str]) -> list[str]:
    return [turns.get(word, word) for word in words] if turns else words
