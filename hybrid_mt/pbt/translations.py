"""What a decoder returns, and Moses' n-best format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.reading import read_lines


@dataclass(frozen=True)
class Translations:
    """Sentence i has the candidates `first[i]` to `first[i + 1]`, the best first."""

    first: Array
    text: Corpus
    links: Ragged
    features: Array  # [candidates, features], ordered like `MosesIni.weights`
    scores: Array

    @classmethod
    def concatenate(cls, parts: Sequence["Translations"]) -> "Translations":
        """The result has only the words that it uses."""
        texts = [part.text for part in parts]
        if all(text.words is texts[0].words for text in texts):
            text = Corpus(texts[0].words, Ragged.concatenate(x.rows for x in texts))
        else:
            text = Corpus.concatenate(texts)
        return cls(
            offsets_of(np.concatenate([np.diff(part.first) for part in parts])),
            text.by_frequency(),
            Ragged.concatenate([part.links for part in parts]),
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.scores for part in parts]),
        )

    @classmethod
    def read_n_best(cls, path: Path, ini: MosesIni, sentences: int) -> "Translations":
        """What Moses wrote for `ini`, with alignments."""
        numbers, texts, features, scores, links = [], [], [], [], []
        for line in read_lines(path):
            number, text, labelled, score, pairs = line.split("|||")
            values = dict(re.findall(r"(\S+)=((?: \S*[^\s=](?!\S))+)", labelled))
            numbers.append(int(number))
            texts.append(text.split())
            features.append(" ".join(values[feature.name] for feature in ini.tuned).split())
            scores.append(float(score))
            links.append([int(position) for position in pairs.replace("-", " ").split()])
        candidates = np.bincount(np.array(numbers, int), minlength=sentences)
        if not candidates.all():
            raise HybridMTError(f"Moses gave no translation of line {np.argmin(candidates) + 1}.")
        positions = Ragged.of(links)
        return cls(
            offsets_of(candidates),
            Corpus.of(texts),
            Ragged(positions.values.reshape(-1, 2), positions.offsets // 2),
            np.array(features, float).reshape(-1, len(ini.weights)),
            np.array(scores),
        )

    @property
    def sentence(self) -> Array:
        """The sentence that each candidate translates."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    def write_n_best(self, ini: MosesIni, file: IO[bytes], first_sentence: int = 0) -> None:
        labelled = " ".join(f"{f.name}=" + " {:g}" * len(f.weights) for f in ini.tuned)
        for sentence, words, features, score, links in zip(
            (self.sentence + first_sentence).tolist(),
            self.text,
            (self.features + 0.0).tolist(),  # adding zero turns -0 into 0
            self.scores.tolist(),
            self.links.lists(),
            strict=True,
        ):
            pairs = " ".join(f"{source}-{target}" for source, target in links)
            columns = [str(sentence), " ".join(words), labelled.format(*features), f"{score:g}"]
            file.write((" ||| ".join([*columns, pairs]) + "\n").encode())
