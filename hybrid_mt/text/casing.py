"""Truecasing: each word in its usual case, whatever its place in the sentence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from sacremoses import MosesDetruecaser, MosesTruecaser

from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.files import read_json, write_json
from hybrid_mt.text.corpus import Corpus, add_words
from hybrid_mt.text.fields import Vocabulary


def count_forms(sentences: Iterable[Sequence[str]]) -> Counter[str]:
    """How often each form stands where its case says something: not first in a sentence."""
    weigh = MosesTruecaser().learn_truecase_weights
    return Counter(form for sentence in sentences for _, form, _ in weigh(sentence))


class Truecaser:
    def __init__(self, forms: dict[str, int]) -> None:
        self._forms = forms
        # Of equally frequent forms, the first seen is written last and so wins.
        by_count = sorted(forms, key=forms.__getitem__, reverse=True)[::-1]
        self._moses = MosesTruecaser()
        self._moses.model = {"best": {form.lower(): form for form in by_count}, "known": forms}

    @classmethod
    def load(cls, path: Path) -> "Truecaser":
        return cls(read_json(path)["forms"])

    def save(self, path: Path) -> None:
        write_json(path, {"forms": self._forms})

    def recase(self, corpus: Corpus) -> Corpus:
        """Asks sacremoses once for each word rather than once for each token."""
        # Without `use_known`, sacremoses recases words that Moses leaves alone.
        truecase = self._moses.truecase
        opening = [truecase(word, use_known=True)[0] for word in corpus.words]
        inside = [truecase(f", {word}", use_known=True)[1] for word in corpus.words]
        vocabulary = Vocabulary()
        forms = np.stack([add_words(inside, vocabulary), add_words(opening, vocabulary)])
        ids = forms[opens_sentence(corpus).view(np.int8), corpus.rows.values]
        return Corpus(list(vocabulary), Ragged(ids, corpus.rows.offsets))


def opens_sentence(corpus: Corpus) -> Array:
    """True after the start of a line or a full stop, and any brackets or quotes behind it."""
    moses = MosesTruecaser()

    def tokens_in(words: set[str]) -> Array:
        return np.array([word in words for word in corpus.words], bool)[corpus.rows.values]

    opens = np.append(True, tokens_in(moses.SENT_END))
    opens[corpus.rows.offsets] = True
    for position in np.flatnonzero(tokens_in(moses.DELAYED_SENT_START)).tolist():
        opens[position + 1] |= opens[position]
    return opens[:-1]


_detruecaser = MosesDetruecaser()


def capitalize_sentences(tokens: Sequence[str]) -> list[str]:
    return list(_detruecaser.detruecase(" ".join(tokens)))
