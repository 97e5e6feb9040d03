"""The n-best lists of all tuning rounds together."""

from dataclasses import dataclass

import numpy as np

from hybrid_mt.pbt.translations import Translations
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.hashing import hash_rows, number_keys
from hybrid_mt.scoring.bleu import bleu_statistics
from hybrid_mt.text.corpus import Corpus


@dataclass(frozen=True)
class Pool:
    candidates: Translations
    references: Corpus
    statistics: Array  # BLEU's, by candidate

    @classmethod
    def of(cls, candidates: Translations, references: Corpus) -> "Pool":
        statistics = bleu_statistics(candidates.text, references, candidates.sentence)
        return cls(candidates, references, statistics)

    def merged(self, other: "Pool") -> "Pool":
        """Both pools' candidates, with one copy of those that tuning cannot tell apart."""
        both = Translations.concatenate([self.candidates, other.candidates])
        sentence = both.sentence % len(self.references)
        statistics = np.concatenate([self.statistics, other.statistics])
        identity = np.column_stack([sentence, statistics, np.rint(1000 * both.features)])
        rows = Ragged.of_matrix(identity.astype(np.int64))
        kept = number_keys(hash_rows(rows))[1]
        kept = kept[np.argsort(sentence[kept], kind="stable")]
        candidates = Translations(
            offsets_of(np.bincount(sentence[kept], minlength=len(self.references))),
            both.text.take(kept),
            both.links.take(kept),
            both.features[kept],
            both.scores[kept],
        )
        return Pool(candidates, self.references, statistics[kept])

    def __len__(self) -> int:
        return len(self.statistics)
