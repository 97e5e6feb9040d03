"""Checks during training, which keep the best network."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from hybrid_mt.nmt.curriculum import MaskedLM
from hybrid_mt.nmt.file_names import MODEL_FILE, TRAINING_LOG
from hybrid_mt.nmt.hardware import working_copy
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.search import GREEDY
from hybrid_mt.nmt.settings import PretrainSettings
from hybrid_mt.nmt.storage import save_network
from hybrid_mt.nmt.text_model import TextModel
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.files import read_json, write_json
from hybrid_mt.runtime.progress import note
from hybrid_mt.scoring.reporting import corpus_bleu
from hybrid_mt.scoring.unsupervised import Judge
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.subwords import Subwords
from hybrid_mt.text.verbatim import Verbatim

Figures = dict[str, float]


@dataclass(frozen=True)
class Reviewer:
    """Logs a network's figures, and saves it if its `score` is the best or there is none."""

    folder: Path
    measure: Callable[[Transformer], Figures]

    def __call__(self, update: int, loss: float, network: Transformer) -> None:
        log = [entry for entry in self._log() if entry["update"] != update]
        figures = {"loss": loss, **self.measure(network)}
        best = max((entry.get("score", -math.inf) for entry in log), default=-math.inf)
        if figures.get("score", math.inf) >= best:
            save_network(network, self.folder / MODEL_FILE)
        write_json(
            self.folder / TRAINING_LOG, {"validations": [*log, {"update": update, **figures}]}
        )
        shown = (f"{name} {value:.2f}" for name, value in figures.items() if name != "score")
        note(f"  update {update}: {', '.join(shown)}")

    def last_update(self) -> float:
        return max((entry["update"] for entry in self._log()), default=0)

    def _log(self) -> list[Figures]:
        path = self.folder / TRAINING_LOG
        return list(read_json(path)["validations"]) if path.exists() else []


def masked_lm_figures(
    network: Transformer, dev: Sequence[Ragged] | None, settings: PretrainSettings
) -> Figures:
    if dev is None:
        return {}
    task = MaskedLM(dev, replace(settings, streams=8), seed=0)
    network.eval()
    with torch.no_grad():
        loss = float(np.mean([float(task.batch(network, n, 0).loss(network)) for n in range(16)]))
    network.train()
    return {"perplexity": math.exp(min(loss, 50)), "score": -loss}


class TranslationFigures:
    """Quality, and the two ways that unsupervised training fails: copying, the wrong language."""

    def __init__(
        self,
        subwords: Subwords,
        codecs: Sequence[Codec],
        texts: Sequence[Ragged],
        dev: Sequence[list[str] | Judge],
        verbatim: Sequence[Verbatim | None],
    ) -> None:
        """Everything is by language. `dev` has parallel lines, or judges of output in it."""
        self._subwords, self._codecs, self._dev, self._verbatim = subwords, codecs, dev, verbatim
        self._sources = [
            own.real_target if isinstance(own, Judge) else codec.encode(own)
            for codec, own in zip(codecs, dev, strict=True)
        ]
        counts = np.stack([np.bincount(text.values, minlength=len(subwords)) + 1 for text in texts])
        self._log_frequency = np.log(counts / counts.sum(axis=1, keepdims=True))

    def __call__(self, network: Transformer) -> Figures:
        model = TextModel(working_copy(network), self._subwords, GREEDY)
        figures, copied, wrong = {}, [], []
        for to in (1, 0):
            there, back = (
                partial(model.translate, to=x, verbatim=self._verbatim[1 - x]) for x in (to, 1 - to)
            )
            output, dev, codec = there(self._sources[1 - to]), self._dev[to], self._codecs[to]
            if isinstance(dev, Judge):
                figures[f"criterion into {codec.language}"] = dev.score(output, back)
            else:
                figures[f"BLEU into {codec.language}"] = corpus_bleu(codec.decode(output), dev)
            copied.append(copy_rate(self._sources[1 - to], output))
            ids = self._subwords.encode(output)
            preference = self._log_frequency[to] - self._log_frequency[1 - to]
            wrong.append(np.mean(Ragged(preference[ids.values], ids.offsets).sums() < 0))
        score = float(np.mean(list(figures.values())))
        rates = {"copy rate": float(np.mean(copied)), "wrong language": float(np.mean(wrong))}
        return {**figures, **rates, "score": score}


def copy_rate(source: Corpus, output: Corpus) -> float:
    """The share of output words, leaving numbers and punctuation aside, that the source has too."""
    copied = [
        word in given
        for given, written in zip(map(set, source), output, strict=True)
        for word in written
        if word.isalpha()
    ]
    return sum(copied) / max(len(copied), 1)
