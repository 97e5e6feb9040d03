"""Work on all cores, with the results in order."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from threading import Thread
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


def even_spans(total: int, threads: int, least: int) -> list[tuple[int, int]]:
    """One for each thread, if they can have `least` each. Even nothing makes one span."""
    return spans(total, max(-(-total // cores(threads)), least)) or [(0, 0)]


def thread_map(
    function: Callable[[T], R], items: Iterable[T], threads: int = 0, ahead: int = 16
) -> Iterator[R]:
    """For functions that release the GIL, as all compiled ones here do.

    At most `ahead` results wait for the caller, besides those being made.
    """
    pool = ThreadPoolExecutor(cores(threads))
    try:
        futures = (pool.submit(function, item) for item in items)
        yield from ordered_results(futures, lambda: cores(threads) + ahead)
    finally:
        pool.shutdown(cancel_futures=True)


def ordered_results(futures: Iterator["Future[R]"], window: Callable[[], int]) -> Iterator[R]:
    """Draws on `futures` only to keep `window()` of them pending."""
    pending: deque[Future[R]] = deque()
    while True:
        pending.extend(islice(futures, max(window() - len(pending), 0)))
        if not pending:
            return
        yield pending.popleft().result()


def process_map(function: Callable[[T], R], items: Iterable[T], workers: int = 0) -> Iterator[R]:
    """For pure Python. Items are drawn as they are needed, so they can be larger than memory."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2 or cores(workers) == 1:  # not worth starting workers for
        yield from map(function, chain(first, remaining))
        return
    # Its workers are spawned, not forked, and need no `__main__` guard in users' scripts.
    from joblib.externals.loky import get_reusable_executor

    pool = get_reusable_executor(cores(workers), initializer=_end_with_parent)
    futures = (pool.submit(function, item) for item in chain(first, remaining))
    yield from ordered_results(futures, lambda: cores(workers) + 1)


def _end_with_parent() -> None:
    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    Thread(target=watch, args=[os.getppid()], daemon=True).start()
