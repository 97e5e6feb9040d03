"""Timing commands, and what the benchmarks share."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from hybrid_mt import Workspace
from hybrid_mt.pipeline.stage import last_finished

OURS = [sys.executable, "-m", "hybrid_mt"]
SHORT_SECONDS = 3
SET_BY_US = "OMP_WAIT_POLICY", "LRU_CACHE_CAPACITY"  # peers keep their own defaults
DRIVERS = Path(__file__).resolve().parent / "drivers"


class Timed(NamedTuple):
    seconds: float
    megabytes: int | None = None  # resident, in all of the command's processes together
    first_run: float | None = None
    stopped: bool = False


def timed(command, folder, output=os.devnull, patience=None, **variables):
    """`command` is a list, or a line for the shell. Standard error is shown if it fails."""
    line = command if isinstance(command, str) else f"exec {quoted(*command)}"
    with Path(output).open("wb") as out, (folder / "log").open("wb") as log:
        start, peak, ended = time.perf_counter(), [0], threading.Event()
        process = subprocess.Popen(
            ["bash", "-eo", "pipefail", "-c", line],
            stdout=out,
            stderr=log,
            cwd=folder,
            env={**{k: x for k, x in os.environ.items() if k not in SET_BY_US}, **variables},
            start_new_session=True,
        )

        def watch():
            while not ended.wait(0.1):
                with contextlib.suppress(psutil.Error):
                    root = psutil.Process(process.pid)
                    peak.append(sum(x.memory_info().rss for x in [root, *root.children(True)]))

        threading.Thread(target=watch).start()
        stop = threading.Timer(patience or 1e6, os.killpg, [process.pid, signal.SIGKILL])
        stop.start()
        code, seconds = process.wait(), time.perf_counter() - start
        ended.set()
        stop.cancel()
    stopped = bool(code and patience and seconds >= patience)
    if code and not stopped:
        sys.exit(f"{line} failed:\n{(folder / 'log').read_text(errors='replace')[-2000:]}")
    return Timed(seconds, max(peak) >> 20 or None, stopped=stopped)


def steady(run):
    """A short run is repeated, and the median one counts."""
    runs = [run()]
    if runs[0].seconds < SHORT_SECONDS:
        runs += [run() for _ in range(4)]
    return sorted(runs, key=lambda x: x.seconds)[len(runs) // 2]


def quoted(*words):
    return shlex.join(map(str, words))


def home_of(variable):
    return Path(os.environ[variable]).absolute() if os.environ.get(variable) else None


@dataclass(frozen=True)
class Bench:
    workspace: Workspace
    folder: Path
    threads: int
    first_run: bool
    patience: float

    def stage(self, name):
        homes = self.workspace.stages / name, self.workspace.systems / name
        return next(filter(None, map(last_finished, homes)), None) or sys.exit(
            f"Build {name} first."
        )

    def clone(self, *stages):
        """The arguments for a new workspace like the given one, with only these stages built."""
        shutil.rmtree(copy := self.folder / "workspace", ignore_errors=True)
        copy.mkdir()
        for path in self.workspace.folder.iterdir():
            if path.is_file():
                shutil.copy2(path, copy)
            elif path not in (self.workspace.stages, self.workspace.systems):
                (copy / path.name).symlink_to(path)
        for home in (x for name in stages for x in self.workspace.folder.glob(f"s*/{name}")):
            shutil.copytree(home, copy / home.relative_to(self.workspace.folder))
        return ["-w", copy, "--set", f"threads={self.threads}"]

    def ours(self, arguments, output=os.devnull):
        """`arguments` may be a function, which is called anew for each run."""

        def run(**variables):
            command = [*OURS, *(arguments() if callable(arguments) else arguments)]
            return self._timed(command, output, None, **variables)

        if not self.first_run:
            return steady(run)
        shutil.rmtree(cache := self.folder / "numba", ignore_errors=True)
        first = run(NUMBA_CACHE_DIR=str(cache)).seconds
        return steady(lambda: run(NUMBA_CACHE_DIR=str(cache)))._replace(first_run=first)

    def peer(self, command, output=os.devnull):
        return steady(lambda: self._timed(command, output, self.patience))

    def once(self, command):
        """Work whose time does not count."""
        self._timed(command, os.devnull, None)

    def _timed(self, command, output, patience, **variables):
        return timed(
            command, self.folder, output, patience, OMP_NUM_THREADS=str(self.threads), **variables
        )


def report(stage, ours, peer="", theirs=None):
    cells = [stage, f"{ours.seconds:.2f}", ours.megabytes, ours.first_run and round(ours.first_run)]
    if theirs:
        over = "over " * theirs.stopped
        ratio = f"{over}{theirs.seconds / ours.seconds:.1f}"
        cells += [peer, f"{over}{theirs.seconds:.2f}", theirs.megabytes, ratio]
    print("|", " | ".join(str(cell or "") for cell in [*cells, *[""] * 4][:8]), "|", flush=True)
