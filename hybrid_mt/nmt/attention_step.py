"""Attention for one step of a search on a CPU.

torch would first copy all keys and values into order, which takes longer than the rest of the step.
"""

from math import exp
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.jit import inline, summing_loop


def attend_in_place(queries: Tensor, table: Tensor, places: Tensor, bias: Tensor | None) -> Tensor:
    """[B, T, heads, size] queries of the [B, S] `places` in a table of keys and values."""
    mixed = np.zeros(queries.shape, np.float32)
    shifts = np.zeros(places.shape, np.float32) if bias is None else bias.numpy()
    _attend(
        _numbers(queries),
        _numbers(table),
        places.numpy(),
        shifts.reshape(places.shape),
        np.empty((queries.shape[2], places.shape[1]), np.float32),
        mixed,
    )
    return torch.from_numpy(mixed)


def _numbers(x: Tensor) -> Array:
    """NumPy has no bfloat16, so that goes as its bits."""
    return (x.view(torch.int16) if x.dtype == torch.bfloat16 else x).numpy()


@inline
def _float(number: Any) -> Any:
    if isinstance(number, np.int16):
        return np.int32(number << 16).view(np.float32)
    return number


@summing_loop
def _attend(
    queries: Array, table: Array, places: Array, bias: Array, weights: Array, mixed: Array
) -> None:
    rows, hypotheses, heads, size = queries.shape
    scale = np.float32(size**-0.5)
    for row in range(rows):
        for own in range(hypotheses):
            for at, place in enumerate(places[row]):
                for head in range(heads):
                    query, key = queries[row, own, head], table[place, head * size :]
                    product = np.float32(0)
                    for i in range(size):
                        product += _float(query[i]) * _float(key[i])
                    weights[head, at] = scale * product + bias[row, at]
            for head in range(heads):
                _softmax(weights[head])
            for at, place in enumerate(places[row]):
                for head in range(heads):
                    result, value = mixed[row, own, head], table[place, (heads + head) * size :]
                    weight = weights[head, at]
                    for i in range(size):
                        result[i] += weight * _float(value[i])


@inline
def _softmax(logits: Array) -> None:
    most, total = logits[0], np.float32(0)
    for logit in logits:
        most = max(most, logit)
    for at in range(len(logits)):
        logits[at] = exp(logits[at] - most)
        total += logits[at]
    for at in range(len(logits)):
        logits[at] /= total
