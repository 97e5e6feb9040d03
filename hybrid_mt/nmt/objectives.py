"""Batches and their losses, as means over the predicted subwords."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from hybrid_mt.nmt.batches import Pairs, padded
from hybrid_mt.nmt.hardware import fast_kernels
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.text.symbols import PAD, START

_LOGITS_PER_CHUNK = {"cpu": 1 << 21, "cuda": 1 << 27}
_ALL = slice(None)


class Batch(Protocol):
    @property
    def size(self) -> int:
        """The number of rows."""

    @property
    def tokens(self) -> int: ...

    def loss(self, network: Transformer, rows: slice = _ALL) -> Tensor:
        """What those rows add to the whole batch's loss."""


@dataclass(frozen=True)
class TranslationBatch:
    pairs: Pairs
    smoothing: float
    weight: float = 1.0

    @property
    def size(self) -> int:
        return self.pairs.target.size

    @property
    def tokens(self) -> int:
        return self.size * int(max(x.lengths.max() + 1 for x in self.pairs[:2]))

    def loss(self, network: Transformer, rows: slice = _ALL) -> Tensor:
        pairs = self.pairs.take(np.arange(self.size)[rows])
        source, target = padded(pairs.source, network.device), padded(pairs.target, network.device)
        languages = _ids(network, pairs.source_languages), _ids(network, pairs.target_languages)
        shifted = torch.cat([torch.full_like(target[:, :1], START), target[:, :-1]], dim=1)
        with fast_kernels(network):
            hidden = network.decode(shifted, network.start_decoding(source, *languages))
            wanted = (target != PAD).flatten().nonzero()[:, 0]
            hidden = hidden.flatten(0, 1).index_select(0, wanted)
            total = _word_loss(network, hidden, target.take(wanted), self.smoothing)
        return total * (self.weight / (len(self.pairs.target.values) + self.size))


@dataclass(frozen=True)
class MaskedBatch:
    streams: Array
    spoiled: Array
    chosen: Array
    languages: Array

    @property
    def size(self) -> int:
        return len(self.streams)

    @property
    def tokens(self) -> int:
        return self.streams.size

    def loss(self, network: Transformer, rows: slice = _ALL) -> Tensor:
        streams, spoiled = _ids(network, self.streams[rows]), _ids(network, self.spoiled[rows])
        wanted = _ids(network, np.flatnonzero(self.chosen[rows]))
        with fast_kernels(network):
            hidden = network.encode(spoiled, _ids(network, self.languages[rows]), wanted)
            total = _word_loss(network, hidden, streams.take(wanted), 0)
        return total / int(self.chosen.sum())


def _ids(network: Transformer, array: Array) -> Tensor:
    return torch.as_tensor(array).long().to(network.device)


def _word_loss(network: Transformer, hidden: Tensor, words: Tensor, smoothing: float) -> Tensor:
    loss: Tensor = _CrossEntropy.apply(  # type: ignore[no-untyped-call]
        hidden, network.words.weight, network.output_bias, words, smoothing
    )
    return loss


class _CrossEntropy(torch.autograd.Function):
    """The output layer and its summed loss, with the gradient worked out a chunk of rows at a time.

    The logits are by far the largest tensor in training. This way they stay in the CPU's cache.
    """

    @staticmethod
    def forward(
        context: Any, hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor, smoothing: float
    ) -> Tensor:
        loss, by_hidden = torch.zeros((), device=hidden.device), []
        # The smoothed target's even part is the same for all rows, and needs no logits.
        even, sum_of_states = smoothing / len(weight), hidden.sum(0).float()
        mean_word, by_weight = weight.mean(0), (-even * sum_of_states).to(weight.dtype)
        by_bias = torch.full_like(bias, -even * len(words), dtype=torch.float32)
        loss -= smoothing * ((sum_of_states * mean_word).sum() + len(words) * bias.float().mean())
        size = max(_LOGITS_PER_CHUNK[hidden.device.type] // len(weight), 256)
        for states, wanted in zip(hidden.split(size), words.split(size), strict=True):
            logits = torch.nn.functional.linear(states, weight, bias)
            # On a CPU, softmax is eight times as fast as log_softmax and exp.
            error = logits.softmax(1)
            cells = torch.arange(len(wanted), device=wanted.device), wanted
            p, own = error[cells].float(), logits[cells].float()
            # The mean of log p is the wanted word's, shifted as the logits are.
            loss -= (p.clamp(min=1e-35).log() - smoothing * own).sum()
            # d loss / d logits = p - the smoothed one-hot target
            error[cells] = (p + (smoothing - 1)).to(error.dtype)
            by_bias += error.sum(0)
            error = error.to(logits.dtype)
            by_hidden.append(error @ weight - smoothing * mean_word)
            by_weight = torch.addmm(by_weight, error.T, states)
        context.save_for_backward(torch.cat(by_hidden).to(hidden.dtype), by_weight, by_bias)
        return loss

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * outer[0] for gradient in context.saved_tensors), None, None)
