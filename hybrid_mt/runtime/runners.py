"""Running outside tools. A runner shows them the workspace at a path with no odd characters."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO

from hybrid_mt.runtime.errors import HybridMTError

Argument = str | int | float | Path
Poll = Callable[[], int | None]  # a tool's exit code, or None while it runs
_LINES_QUOTED = 8


class Runner(ABC):
    def __init__(self, workspace: Path, seen_at: str) -> None:
        self.workspace, self._seen_at = workspace, seen_at

    def path(self, path: Path) -> str:
        """A path inside the workspace, as the tools see it."""
        return f"{self._seen_at}/{path.resolve().relative_to(self.workspace).as_posix()}"

    def run(
        self,
        name: str,
        command: Sequence[Argument],
        folder: Path,
        log: Path,
        environment: Mapping[str, str] | None = None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> None:
        """Run `command` in `folder`, and add its standard error to `log`.

        `meanwhile` is called again and again. If it raises, or on Ctrl-C, the tool is stopped.
        """
        words = [self.path(word) if isinstance(word, Path) else str(word) for word in command]
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab", buffering=0) as file:
            file.write(f"$ {shlex.join(words)}\n".encode())
            with self._started(words, self.path(folder), dict(environment or {}), file) as poll:
                pause = 0.005
                while (code := poll()) is None:
                    meanwhile()
                    time.sleep(pause)
                    pause = min(1.5 * pause, 0.2)
        if code:
            last = log.read_bytes()[-4000:].decode(errors="replace").splitlines()[-_LINES_QUOTED:]
            quoted = "".join(f"\n  {line}" for line in last)
            raise HybridMTError(
                f"{name} failed with exit code {code}; its log, {log}, ends:{quoted}"
            )

    @abstractmethod
    def missing(self, programs: Sequence[str]) -> list[str]:
        """Those of the programs, named by path or on the PATH, that cannot be run."""

    @abstractmethod
    def _started(
        self, command: list[str], folder: str, environment: dict[str, str], log: IO[bytes]
    ) -> AbstractContextManager[Poll]:
        """Start a tool. When the block ends, nothing of it may be left running."""


class LocalRunner(Runner):
    def __init__(self, workspace: Path) -> None:
        # Moses' Perl scripts paste paths into shell lines, so they get a plainly named link.
        links = Path(tempfile.mkdtemp(prefix="hybrid-mt-", dir="/tmp"))
        (links / "workspace").symlink_to(workspace)
        weakref.finalize(self, shutil.rmtree, links, ignore_errors=True)
        super().__init__(workspace, str(links / "workspace"))

    def missing(self, programs: Sequence[str]) -> list[str]:
        return [program for program in programs if not shutil.which(program)]

    @contextmanager
    def _started(
        self, command: list[str], folder: str, environment: dict[str, str], log: IO[bytes]
    ) -> Iterator[Poll]:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **environment, "PWD": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,  # so that a script's children can be stopped with it
        )
        try:
            yield process.poll
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
