"""Threads that each work on their own sentences.

torch would instead split every operation between its threads. A small network's operations are too
short for that: the threads mostly wait for each other, and all stall if one loses its core.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")


def crew_size(device: torch.device, shares: int) -> int:
    """How many threads to use for work that is worth up to that many shares."""
    if device.type != "cpu":
        return 1
    threads = torch.get_num_threads()
    most = max(min(threads, shares), 1)
    return max(range(1, most + 1), key=lambda size: (threads // size * size, size))


def crew_map(function: Callable[[T], R], items: Sequence[T], size: int = 0) -> list[R]:
    """On `size` threads, or one for each item. They divide torch's own threads between them."""
    size = size or len(items)
    if size == 1 or len(items) == 1:
        return list(map(function, items))
    return list(_pool(size, torch.get_num_threads(), os.getpid()).map(function, items))


def shared_out(weights: Sequence[torch.Tensor]) -> list[list[int]]:
    """For each thread, the numbers of some weights, with about as many elements as the others'."""
    size = crew_size(weights[0].device, len(weights))
    by_size = sorted(range(len(weights)), key=lambda number: -weights[number].numel())
    return [by_size[thread::size] for thread in range(size)]


@cache
def _pool(size: int, threads: int, _process: int) -> ThreadPoolExecutor:
    """It lasts, because setting up a thread for torch is slow. A forked process needs its own."""
    pool, all_started = ThreadPoolExecutor(size), Barrier(size)

    def start(_: int) -> None:
        torch.get_num_threads()  # a thread's first call would undo the next line
        torch.set_num_threads(threads // size)
        all_started.wait()

    list(pool.map(start, range(size)))
    torch.set_num_threads(threads)  # the last call also sets the default of threads to come
    return pool
