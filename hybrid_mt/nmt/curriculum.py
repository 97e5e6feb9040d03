"""What each update trains on. Both trainers ask for the batches of an update, and do the rest."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch

from hybrid_mt.nmt import search
from hybrid_mt.nmt.batches import BatchStream, Pairs
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.noise import add_noise, mask_tokens
from hybrid_mt.nmt.objectives import Batch, MaskedBatch, TranslationBatch
from hybrid_mt.nmt.settings import NMTSettings, PretrainSettings, Schedule, TrainingSettings
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.symbols import END


class Curriculum(Protocol):
    def batch(self, network: Transformer, update: int, part: int) -> Batch:
        """One of the update's batches. It depends only on the network and these numbers."""


def learning_rate(settings: TrainingSettings, update: int) -> float:
    step, warmup = update + 1, max(settings.warmup, 1)
    factor = min(step / warmup, 1)
    if settings.decay == "inverse-sqrt":
        factor = min(factor, (warmup / step) ** 0.5)
    elif settings.decay == "linear":
        factor = min(factor, (settings.updates - update) / max(settings.updates - warmup, 1))
    return settings.learning_rate * factor


def _seeded(*numbers: int) -> np.random.Generator:
    """Seed torch, for dropout and sampling, and return a generator for noise."""
    random = np.random.default_rng(numbers)
    torch.manual_seed(int(random.integers(2**62)))
    return random


class MaskedLM:
    """Streams of running text, half of them in each language (section 4.1 of the paper)."""

    def __init__(self, texts: Sequence[Ragged], settings: PretrainSettings, seed: int) -> None:
        self._texts = [np.insert(text.values, text.offsets[1:], END) for text in texts]
        self._settings, self._seed = settings, seed

    def batch(self, network: Transformer, update: int, part: int) -> Batch:
        random, settings = _seeded(self._seed, update, part), self._settings
        languages = (np.arange(settings.streams) + update) % 2
        window = np.arange(settings.stream_tokens)
        texts = [self._texts[language] for language in languages]
        streams = np.stack([t.take(random.integers(len(t)) + window, mode="wrap") for t in texts])
        spoiled, chosen = mask_tokens(streams, len(network.output_bias), random, settings)
        return MaskedBatch(streams, spoiled, chosen, languages)


class Translation:
    """Online back-translation, taking turns with phrase-based data or denoising (4.2 and 4.3)."""

    def __init__(
        self,
        texts: Sequence[Ragged],
        bitexts: Sequence[Pairs],
        denoising: bool,
        settings: NMTSettings,
        positions: int,
        seed: int,
        parts: range,
    ) -> None:
        """`parts` are this process's batches of each update, out of `parts.stop`."""
        self._settings, self._seed, self._parts = settings, seed, parts
        self._has_bitext = bool(bitexts)
        monolingual = [
            Pairs(text, text, *np.full((2, text.size), language, np.int8))
            for language, text in enumerate(texts)
        ]
        self._online = BatchStream(monolingual, settings.batch_tokens, positions, seed)
        self._other = BatchStream(
            bitexts or monolingual, settings.batch_tokens, positions, seed + 1
        )
        if not len(self._online) or not len(self._other):
            raise HybridMTError(f"No sentence is shorter than model.positions ({positions}).")
        share = settings.bitext_share if bitexts else settings.denoising_share
        shares = self._values(share).clip(0, 1) * (self._has_bitext or denoising)
        # How many of the updates before each one are not back-translation.
        self._others_before = np.floor(np.append(0, np.cumsum(shares)) + 0.5).astype(int)
        self._denoising_weight = self._values(settings.denoising_weight)
        self._generated: dict[tuple[int, int], Pairs] = {}

    def is_online(self, update: int) -> bool:
        return bool(self._others_before[update + 1] == self._others_before[update])

    def batch(self, network: Transformer, update: int, part: int) -> Batch:
        settings, weight = self._settings, 1.0
        if self.is_online(update) and (update, part) not in self._generated:
            self._back_translate(network, update)
        random = _seeded(self._seed, update, part)
        if self.is_online(update):
            pairs = self._generated.pop((update, part))
        else:
            pairs = self._other[self._others_before[update] * self._parts.stop + part]
            if self._has_bitext:
                noise = settings.bitext_shuffle, settings.bitext_drop, 0.0
            else:
                noise = settings.shuffle, settings.drop, settings.mask
                weight = float(self._denoising_weight[update])
            pairs = pairs._replace(source=add_noise(pairs.source, random, *noise))
        return TranslationBatch(pairs, settings.label_smoothing, weight)

    def _back_translate(self, network: Transformer, first: int) -> None:
        """For several updates at once, which is faster, but never past the next checkpoint."""
        settings = self._settings
        ends = [(first // n + 1) * n for n in (settings.generate_every, settings.validate_every)]
        wanted = {
            (update, part): self._online[
                (update - self._others_before[update]) * self._parts.stop + part
            ]
            for update in range(first, min(settings.updates, *ends))
            for part in self._parts
            if self.is_online(update)
        }
        _seeded(self._seed, first, self._parts.stop + self._parts.start)
        text = Ragged.concatenate([pairs.target for pairs in wanted.values()])
        languages = np.concatenate([1 - pairs.target_languages for pairs in wanted.values()])
        sources = search.translate(
            network, text, languages, temperature=settings.temperature, longest=settings.longest
        )
        start = 0
        for key, pairs in wanted.items():
            end = start + pairs.target.size
            self._generated[key] = pairs._replace(
                source=sources.slice(start, end), source_languages=languages[start:end]
            )
            start = end

    def _values(self, schedule: Schedule) -> Array:
        done = np.arange(self._settings.updates) / self._settings.updates
        return np.asarray(np.interp(done, *np.array(sorted(schedule)).T))
