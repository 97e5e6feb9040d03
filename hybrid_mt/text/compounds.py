"""Compound splitting by word frequency (Koehn and Knight 2003)."""

import math
from dataclasses import asdict
from pathlib import Path

from hybrid_mt.runtime.files import read_json, write_json
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.settings import CompoundSettings

_LONGEST_COMPOUND = 100


class Splitter:
    """Moses' compound-splitter.perl, but counting letters where it counts bytes."""

    def __init__(self, counts: dict[str, int], settings: CompoundSettings) -> None:
        self.counts, self.settings = counts, settings
        by_count = sorted(counts, key=counts.__getitem__)
        self.usual_form = {word.lower(): word for word in by_count}

    @classmethod
    def learn(cls, corpus: Corpus, settings: CompoundSettings) -> "Splitter":
        counts = zip(corpus.words, corpus.counts().tolist(), strict=True)
        return cls({word: n for word, n in counts if n >= settings.min_count}, settings)

    @classmethod
    def load(cls, path: Path) -> "Splitter":
        stored = read_json(path)
        return cls(stored["counts"], CompoundSettings(**stored["settings"]))

    def save(self, path: Path) -> None:
        write_json(path, {"settings": asdict(self.settings), "counts": self.counts})

    def parts(self, word: str) -> list[tuple[str, str]]:
        """The (filler before it, part) pairs whose counts have the highest geometric mean."""
        lower, settings = word.lower(), self.settings
        frequent = self.counts.get(self.usual_form.get(lower, ""), 0) >= settings.max_count
        if frequent or len(word) > _LONGEST_COMPOUND or lower == word.upper():
            return [("", word)]
        # For each end position and number of parts: the best sum of log counts, and those parts.
        best: dict[int, dict[int, tuple[float, list[tuple[str, str]]]]] = {0: {0: (0.0, [])}}
        for start in range(len(lower)):
            fillers = [f for f in settings.fillers if start and lower.startswith(f, start)]
            for filler in ["", *fillers] if start in best else []:
                # As in Moses, a part and its filler must be longer than the minimum size.
                for end in range(start + settings.min_size + 1, len(lower) + 1):
                    if part := self.usual_form.get(lower[start + len(filler) : end]):
                        ends = best.setdefault(end, {})
                        for n, (total, parts) in best[start].items():
                            longer = total + math.log(self.counts[part]), [*parts, (filler, part)]
                            ends[n + 1] = max(ends.get(n + 1, longer), longer)
        splits = best.get(len(lower), {}).values()
        _, parts = max(splits, key=lambda split: split[0] / len(split[1]), default=(0.0, []))
        return parts if len(parts) > 1 else [("", word)]

    def split(self, corpus: Corpus) -> Corpus:
        return corpus.rewritten(lambda word: [part for _, part in self.parts(word)])
