"""Truecasing, by Moses' rules: each word in its usual case, whatever its place in the sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, joined
from hybrid_mt.runtime.files import read_json, write_json, write_text
from hybrid_mt.text.corpus import Corpus, add_words
from hybrid_mt.text.fields import Vocabulary

_SENTENCE_ENDS = frozenset(".:?!")
_BEFORE_FIRST_WORD = frozenset(["(", "&apos;", "&quot;", "&#91;", "&#93;"])


def counts_inside(corpus: Corpus) -> Array:
    """How often each word stands where its case says something: not first in a sentence."""
    counts = np.zeros(len(corpus.words), np.int64)
    for words, opens in _openings(corpus):
        counts += np.bincount(words[~opens], minlength=len(counts))
    return counts


def count_forms(corpus: Corpus) -> Counter[str]:
    counted = zip(corpus.words, counts_inside(corpus).tolist(), strict=True)
    return Counter({word: n for word, n in counted if n and word.lower() != word.upper()})


class Truecaser:
    def __init__(self, forms: dict[str, int]) -> None:
        self._forms = forms

    @cached_property
    def _usual(self) -> dict[str, str]:
        # Of equally frequent forms, the first seen is written last and so wins.
        by_count = sorted(self._forms, key=self._forms.__getitem__, reverse=True)[::-1]
        return dict(zip(map(str.lower, by_count), by_count, strict=True))

    @classmethod
    def load(cls, path: Path) -> "Truecaser":
        return cls(read_json(path)["forms"])

    def save(self, path: Path) -> None:
        write_json(path, {"forms": self._forms}, indent=None)

    def save_for_moses(self, path: Path) -> None:
        """As truecase.perl reads it: a line for each word, with its usual form first."""
        lines = {lower: [f"{form} ({self._forms[form]})"] for lower, form in self._usual.items()}
        for form, count in self._forms.items():
            if form != self._usual[form.lower()]:
                lines[form.lower()].append(f"{form} ({count})")
        write_text(path, "".join(" ".join(line) + "\n" for line in lines.values()))

    def recase(self, corpus: Corpus) -> Corpus:
        """A first word gets its usual form, and so does any other whose own form is unknown."""
        opening = [self._usual.get(word.lower(), word) for word in corpus.words]
        inside = [w if w in self._forms else x for w, x in zip(corpus.words, opening, strict=True)]
        vocabulary = Vocabulary()
        forms = np.stack([add_words(inside, vocabulary), add_words(opening, vocabulary)])
        ids = joined(forms[opens.view(np.int8), words] for words, opens in _openings(corpus))
        return Corpus(list(vocabulary), Ragged(ids, corpus.rows.offsets))


def _openings(corpus: Corpus) -> Iterator[tuple[Array, Array]]:
    """Shard by shard, the tokens and which of them open a sentence.

    That is after the start of a line or a full stop, and any brackets or quotes behind it.
    """
    ends, comes_before = (
        corpus.holds(x.__contains__) for x in (_SENTENCE_ENDS, _BEFORE_FIRST_WORD)
    )
    for words, offsets in (shard.rows for shard in corpus.shards()):
        opens = np.append(True, ends[words])
        opens[offsets] = True
        for position in np.flatnonzero(comes_before[words]).tolist():
            opens[position + 1] |= opens[position]
        yield words, opens[:-1]


def capitalize_sentences(tokens: Sequence[str]) -> list[str]:
    cased, opens = [], True
    for token in tokens:
        # Not `upper`, which gives Georgian a capital that it does not use.
        cased.append(token[0].title() + token[1:] if opens else token)
        opens = token in _SENTENCE_ENDS or (opens and token in _BEFORE_FIRST_WORD)
    return cased
