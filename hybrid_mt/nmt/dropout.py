"""Dropout. On a CPU, drawing a number for each element would take a tenth of an update.

So a mask is a stretch of one long random mask, from a random place.
"""

import threading
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_PLACES = 1 << 20


class _OwnRandom(threading.local):
    """By thread, so that the order in which threads run changes nothing."""

    def __init__(self) -> None:
        self.generator = np.random.default_rng(0)


_random = _OwnRandom()


def seed_dropout(*numbers: int) -> None:
    """For this thread. On a GPU, dropout follows torch's own seed."""
    _random.generator = np.random.default_rng(numbers)


def dropout(x: Tensor, rate: float, training: bool, added_to: Tensor | None = None) -> Tensor:
    if not training or rate == 0 or x.is_cuda:
        x = functional.dropout(x, rate, training)
        return x if added_to is None else added_to + x
    start, size = int(_random.generator.integers(_PLACES)), x.numel()
    mask = _long_mask(rate, x.dtype, -(-size // _PLACES))[start : start + size].view(x.shape)
    return x * mask if added_to is None else torch.addcmul(added_to, x, mask)


@cache
def _long_mask(rate: float, dtype: torch.dtype, millions: int) -> Tensor:
    # bfloat16 rounds the scale, so the rate follows that: the mean has to stay 1.
    scale = torch.tensor(1 / (1 - rate), dtype=dtype)
    draws = np.random.default_rng(0).random((millions + 1) * _PLACES, np.float32)
    return torch.from_numpy(draws < 1 / float(scale)) * scale
