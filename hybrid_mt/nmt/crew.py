"""Threads that each work on their own sentences.

torch would instead split every operation between its threads. A small network's operations are too
short for that: the threads mostly wait for each other, and all stall if one loses its core.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")
_LEAST_TOKENS = 400  # with fewer each, the threads would mostly wait for the interpreter


def crew_size(device: torch.device, tokens: int) -> int:
    """How many threads should share that many tokens."""
    if device.type != "cpu":
        return 1
    threads = torch.get_num_threads()
    most = max(min(threads, tokens // _LEAST_TOKENS), 1)
    return max(range(1, most + 1), key=lambda size: (threads // size * size, size))


def crew_map(function: Callable[[T], R], items: Sequence[T], size: int = 0) -> list[R]:
    """On `size` threads, or one for each item. They divide torch's own threads between them."""
    size = size or len(items)
    if size == 1 or len(items) == 1:
        return list(map(function, items))
    return list(_pool(size, torch.get_num_threads()).map(function, items))


def shared_out(weights: Sequence[torch.Tensor]) -> list[list[int]]:
    """For each thread, the numbers of some weights, with about as many elements as the others'."""
    size = min(crew_size(weights[0].device, sum(map(torch.numel, weights))), len(weights))
    by_size = sorted(range(len(weights)), key=lambda number: -weights[number].numel())
    return [by_size[thread::size] for thread in range(size)]


@cache
def _pool(size: int, threads: int) -> ThreadPoolExecutor:
    """It lasts, because each thread keeps the kernels that it has generated."""
    pool, all_started = ThreadPoolExecutor(size), Barrier(size)

    def start(_: int) -> None:
        torch.get_num_threads()  # a thread's first call would undo the next line
        torch.set_num_threads(threads // size)
        all_started.wait()

    list(pool.map(start, range(size)))
    torch.set_num_threads(threads)  # the last call also sets the default of threads to come
    return pool
