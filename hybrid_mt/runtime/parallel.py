"""Work on all cores, with the results in order."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores(wanted: int = 0) -> int:
    """`wanted`, or for 0 the number of cores that this process may use."""
    if wanted:
        return wanted
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(total)` into (start, end) pieces of at most `size`."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def thread_map(function: Callable[[T], R], items: Iterable[T], threads: int = 0) -> Iterator[R]:
    """For functions that release the GIL, as all compiled ones here do."""
    pool = ThreadPoolExecutor(cores(threads))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def process_map(function: Callable[[T], R], items: Iterable[T], workers: int = 0) -> Iterator[R]:
    """For pure Python. Items are drawn as they are needed, so they can be larger than memory."""
    from joblib import Parallel, delayed  # its workers need no `__main__` guard in users' scripts

    remaining = iter(items)
    while batch := list(islice(remaining, 8 * cores(workers))):
        if len(batch) == 1:  # not worth starting workers for
            yield function(batch[0])
            continue
        yield from Parallel(cores(workers), batch_size=1)(delayed(function)(x) for x in batch)
