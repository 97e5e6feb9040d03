"""Where the shards of a stage run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.parallel import cores, ordered_results, thread_map

T = TypeVar("T")
R = TypeVar("R")
DEFAULT_MEMORY = 2.0
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    threads: int = 0
    memory: float = DEFAULT_MEMORY  # in GB, for the working data of all local tasks together
    scheduler: str = ""

    @property
    def cores(self) -> int:
        return cores(self.threads)

    def records_per_task(self, bytes_per_record: int) -> int:
        # One more task's result waits to be written.
        return max(int(self.memory * 2**30 / (self.cores + 1) / bytes_per_record), 1)

    def map(
        self,
        task: Callable[[T], R],
        items: Iterable[T],
        locally: Callable[[Callable[[T], R], Iterable[T], int], Iterator[R]] | None = None,
    ) -> Iterator[R]:
        """The results in order, by default from threads.

        On a cluster a task is pickled, and is run again if its worker dies.
        """
        if self.scheduler:
            return self._on_cluster(task, items)
        return (locally or partial(thread_map, ahead=1))(task, items, self.threads)

    def check(self) -> None:
        if self.scheduler:
            self._connect().close()

    def _on_cluster(self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        with self._connect() as client:
            yield from ordered_results(
                (client.submit(partial(task, item), pure=False) for item in items),
                lambda: 2 * sum(client.nthreads().values()) + 2,  # workers may come and go
            )

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise HybridMTError("--scheduler needs Dask: install the extra `cluster`.") from None
        try:
            return Client(self.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise HybridMTError(f"No Dask scheduler answers at {self.scheduler}.") from None


def one_by_one(task: Callable[[T], R], items: Iterable[T], _: int) -> Iterator[R]:
    """For tasks that use all cores themselves."""
    return map(task, items)
