"""The scores that are reported: sacreBLEU's, on ordinary cased text."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str


def corpus_bleu(translations: Sequence[str], references: Sequence[str]) -> float:
    return float(BLEU(force=True).corpus_score(translations, [references]).score)


def corpus_scores(translations: Sequence[str], references: Sequence[str]) -> Scores:
    metrics = BLEU(force=True), CHRF()
    bleu, chrf = (metric.corpus_score(translations, [references]).score for metric in metrics)
    return Scores(bleu, chrf, *(str(metric.get_signature()) for metric in metrics))
