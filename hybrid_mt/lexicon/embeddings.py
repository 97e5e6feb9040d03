"""Monolingual word vectors: trained with fastText, or the user's own."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from typing import Any

import numpy as np

from hybrid_mt.lexicon.settings import EmbeddingSettings
from hybrid_mt.runtime.arrays import Array, map_array, save_arrays
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.parallel import cores
from hybrid_mt.text.corpus import Corpus, load_words, save_words
from hybrid_mt.text.reading import place, read_lines


@dataclass(frozen=True)
class Embeddings:
    words: list[str]  # the most frequent first
    vectors: Array

    @classmethod
    def load(cls, folder: Path) -> "Embeddings":
        return cls(load_words(folder / "words.txt"), map_array(folder, "vectors"))

    def save(self, folder: Path) -> None:
        save_arrays(folder, vectors=self.vectors)
        save_words(folder / "words.txt", self.words)


def train_embeddings(
    corpus: Corpus, settings: EmbeddingSettings, scratch: Path, threads: int = 0
) -> Embeddings:
    """Skip-gram vectors. fastText takes no seed, and repeats its result only on one thread."""
    import fasttext

    counts = corpus.counts()
    min_count = min(settings.min_count, int(counts[min(len(counts) - 1, 9)]))  # tiny texts
    words = corpus.words[: min(settings.words, int((counts >= min_count).sum()))]
    text = scratch / "text.txt"
    corpus.write_file(text)
    model = fasttext.train_unsupervised(
        str(text),
        model="skipgram",
        dim=settings.dimensions,
        epoch=settings.epochs,
        ws=settings.window,
        minCount=min_count,
        bucket=settings.buckets,
        thread=cores(threads),
        verbose=0,
    )
    text.unlink()
    return _from_model(model, words)


def read_embeddings(path: Path, corpus: Corpus, settings: EmbeddingSettings) -> Embeddings:
    """Vectors for the corpus's words. A `.vec` file may have them in lower case only."""
    if path.suffix == ".bin":
        import fasttext

        try:
            return _from_model(fasttext.load_model(str(path)), corpus.words[: settings.words])
        except ValueError:
            raise HybridMTError(f"{path} is not a fastText model.") from None

    spellings = [
        (word, unescape(word), unescape(word).lower(), word.lower()) for word in corpus.words
    ]
    found = dict(reversed(list(_read_vec(path, {form for forms in spellings for form in forms}))))
    known = [
        (forms[0], form)
        for forms in spellings
        if (form := next(filter(found.__contains__, forms), None))
    ]
    if len(known) < 2:
        raise HybridMTError(f"{path} has no vectors for the words of its language's text.")
    words, forms = zip(*known[: settings.words], strict=True)
    return Embeddings(list(words), np.stack([found[form] for form in forms]))


def write_vec(embeddings: Embeddings, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(*embeddings.vectors.shape, file=file)
        for word, vector in zip(embeddings.words, embeddings.vectors, strict=True):
            print(unescape(word), *map("{:.5g}".format, vector.tolist()), file=file)


def _from_model(model: Any, words: Iterable[str]) -> Embeddings:
    # This fork's get_word_vector scales to length 1. The original, which MUSE reads, does not.
    def vector(word: str) -> Array:
        parts = [model.get_input_vector(part) for part in model.get_subwords(word)[1]]
        return np.asarray(np.mean(parts or [model.get_word_vector(word)], axis=0))

    words = list(words)
    return Embeddings(words, np.stack(list(map(vector, words))))


def _read_vec(path: Path, wanted: set[str]) -> Iterator[tuple[str, Array]]:
    """With or without the header line. Only a plain space or a tab ends a word."""
    dimensions = 0
    for number, line in enumerate(read_lines(path), 1):
        word, _, rest = line.replace("\t", " ").strip(" ").partition(" ")
        word = unicodedata.normalize("NFC", word)
        if not dimensions and word.isdigit() and rest.strip().isdigit():
            dimensions = int(rest)
        elif word in wanted or (word and not dimensions):
            try:
                vector = np.array(rest.split(), np.float32)
            except ValueError:
                vector = np.zeros(0, np.float32)
            dimensions = dimensions or len(vector)
            if not dimensions or len(vector) != dimensions or not np.isfinite(vector).all():
                raise HybridMTError(
                    f"{place(path, number)}: expected a word and {dimensions or 'its'} numbers."
                )
            yield word, vector
