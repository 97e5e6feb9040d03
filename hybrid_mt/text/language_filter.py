"""Finding the lines of a corpus that are in another language.

The detector knows about 140 languages, and takes any other for a neighbour. So it is first tried
on a sample of the corpus, and may drop only what that sample shows it can tell apart.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

from py3langid.langid import MODEL_FILE, LanguageIdentifier

_LEAST_SHARE_RECOGNIZED = 0.7
# Log odds. Lines in the right language stay below 2; Czech against Slovak is typically 5, and
# German against English 13.
_CLEARLY_FOREIGN, _CLOSE_LANGUAGE = 3.0, 9.0
# A close language that takes this much of the corpus is a dialect or the detector's confusion.
_SHARE_OF_A_CONFUSION = 0.02


@cache
def _detector() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _log_probabilities(line: str) -> dict[str, float]:
    """By language, the most likely first."""
    return {code: math.log(max(p, 1e-40)) for code, p in _detector().rank(line)}


@dataclass(frozen=True)
class LanguageFilter:
    language: str
    accepted: frozenset[str]

    @classmethod
    def calibrate(cls, language: str, sample: Sequence[str]) -> "LanguageFilter | None":
        """None if the detector does not know the language, or does not recognize this text."""
        if language not in _detector().labels:
            return None
        judged = [_log_probabilities(line) for line in sample]
        own = [scores for scores in judged if next(iter(scores)) == language]
        if len(own) <= _LEAST_SHARE_RECOGNIZED * len(judged):
            return None
        confused = {
            code
            for code, count in Counter(next(iter(scores)) for scores in judged).items()
            if count > _SHARE_OF_A_CONFUSION * len(judged)
            and median(scores[language] - scores[code] for scores in own) < _CLOSE_LANGUAGE
        }
        return cls(language, frozenset({language, *confused}))

    def is_foreign(self, line: str) -> bool:
        if _detector().classify(line)[0] in self.accepted:
            return False
        scores = _log_probabilities(line)
        return max(scores.values()) - scores[self.language] > _CLEARLY_FOREIGN
