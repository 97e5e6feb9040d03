"""The losses, as means over the predicted subwords."""

from typing import Any

import torch
from torch import Tensor

from hybrid_mt.nmt.batches import Pairs, padded
from hybrid_mt.nmt.hardware import mixed_precision
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.text.symbols import PAD, START

_LOGITS_PER_CHUNK = {"cpu": 1 << 20, "cuda": 1 << 27}


def translation_loss(network: Transformer, pairs: Pairs, smoothing: float) -> Tensor:
    source, target = padded(pairs.source, network.device), padded(pairs.target, network.device)
    languages = (_ids(network, pairs.source_languages), _ids(network, pairs.target_languages))
    shifted = torch.cat([torch.full_like(target[:, :1], START), target[:, :-1]], dim=1)
    with mixed_precision(network.device):
        hidden = network.decode(shifted, network.start_decoding(source, *languages))
        return _word_loss(network, hidden, target, target != PAD, smoothing)


def masked_loss(
    network: Transformer, streams: Array, spoiled: Array, chosen: Array, languages: Array
) -> Tensor:
    with mixed_precision(network.device):
        hidden = network.encode(_ids(network, spoiled), _ids(network, languages))
        return _word_loss(network, hidden, _ids(network, streams), _ids(network, chosen) > 0, 0.0)


def _ids(network: Transformer, array: Array) -> Tensor:
    return torch.as_tensor(array).long().to(network.device)


def _word_loss(
    network: Transformer, hidden: Tensor, words: Tensor, counted: Tensor, smoothing: float
) -> Tensor:
    rows = counted.flatten().nonzero()[:, 0]
    hidden, words = hidden.flatten(0, 1).index_select(0, rows), words.flatten()[rows]
    loss: Tensor = _CrossEntropy.apply(  # type: ignore[no-untyped-call]
        hidden, network.words.weight, network.output_bias, words, smoothing
    )
    return loss


class _CrossEntropy(torch.autograd.Function):
    """The output layer and its loss, with the gradient worked out a chunk of rows at a time.

    The logits are by far the largest tensor in training. This way they stay in the CPU's cache.
    """

    @staticmethod
    def forward(
        context: Any, hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor, smoothing: float
    ) -> Tensor:
        loss = torch.zeros((), device=hidden.device)
        by_hidden, by_weight, by_bias = [], torch.zeros_like(weight), torch.zeros_like(bias)
        size = max(_LOGITS_PER_CHUNK[hidden.device.type] // len(weight), 256)
        for states, wanted in zip(hidden.split(size), words[:, None].split(size), strict=True):
            logits = torch.nn.functional.linear(states, weight, bias)
            # On a CPU, softmax is eight times as fast as log_softmax and exp.
            p, own = logits.softmax(1, dtype=torch.float32), logits.gather(1, wanted).float()
            # The mean of log p is the wanted word's, shifted as the logits are.
            above_mean = own - logits.mean(1, keepdim=True, dtype=torch.float32)
            loss -= (p.gather(1, wanted).clamp(min=1e-35).log() - smoothing * above_mean).sum()
            # d loss / d logits = p - the smoothed one-hot target
            error = p.sub_(smoothing / len(weight))
            error.scatter_add_(1, wanted, torch.full_like(error[:, :1], smoothing - 1))
            by_bias += error.sum(0)
            error = error.to(logits.dtype)
            by_hidden.append(error @ weight)
            by_weight += error.T @ states
        context.save_for_backward(torch.cat(by_hidden).to(hidden.dtype), by_weight, by_bias)
        return loss / len(words)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        scale = outer[0] / len(context.saved_tensors[0])
        return (*(gradient * scale for gradient in context.saved_tensors), None, None)
