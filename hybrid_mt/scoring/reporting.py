"""The scores that are reported: sacreBLEU's, on ordinary cased text."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str


class Compared(NamedTuple):
    score: float
    interval: float  # half of the 95% one
    p_value: float | None  # against the baseline


def compare(
    outputs: Mapping[str, Sequence[str]], baseline: str, references: Sequence[str]
) -> tuple[dict[str, dict[str, Compared]], dict[str, str]]:
    """By paired bootstrap: the results by system and metric, and each metric's signature."""
    from sacrebleu.significance import PairedTest

    names = [baseline, *(name for name in outputs if name != baseline)]
    metrics = {
        "BLEU": BLEU(force=True, references=[references]),
        "chrF": CHRF(references=[references]),
    }
    logging.getLogger("sacrebleu").setLevel(logging.ERROR)
    test = PairedTest([(x, outputs[x]) for x in names], metrics, None, "bs", n_samples=1000)
    signatures, found = test()
    by_system = dict(zip(names, zip(*(found[x] for x in signatures), strict=True), strict=True))
    rows = {
        name: {
            metric: Compared(x.score, x.ci, x.p_value)
            for metric, x in zip(metrics, by_system[name], strict=True)
        }
        for name in outputs
    }
    return rows, dict(zip(metrics, map(str, signatures.values()), strict=True))


def corpus_bleu(translations: Sequence[str], references: Sequence[str]) -> float:
    return float(BLEU(force=True).corpus_score(translations, [references]).score)


def corpus_scores(translations: Sequence[str], references: Sequence[str]) -> Scores:
    metrics = BLEU(force=True), CHRF()
    bleu, chrf = (metric.corpus_score(translations, [references]).score for metric in metrics)
    return Scores(bleu, chrf, *(str(metric.get_signature()) for metric in metrics))
