"""The stage mechanism: a stage turns finished stages and its settings into a folder.

A stage's home holds a folder for each fingerprint that was ever built, and a file `current` that
names the last one. Old results therefore stay whole, with everything that they point to.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hybrid_mt.runtime.files import (
    SCRATCH,
    discard,
    read_json,
    remove_leftovers,
    rename_folder,
    write_json,
    write_text,
)
from hybrid_mt.runtime.progress import note

RECORD_FILE, _CURRENT_FILE = "stage.json", "current"
PARTIAL = ".partial"


@dataclass(frozen=True, eq=False)
class Stage:
    home: Path
    settings: dict[str, Any]  # all that the result depends on, the digests of input files included
    needs: tuple["Stage", ...]
    build: Callable[[Path], None]  # may find the files of an interrupted try in the folder
    check: Callable[[], None] = lambda: None  # raises if a tool that `build` needs is missing
    after: Callable[["Stage"], None] = lambda _: None  # says what each run should know of it
    version: int = 1  # raise it when the same settings start to give another result

    @property
    def name(self) -> str:
        return self.home.name

    @cached_property
    def fingerprint(self) -> str:
        needs = [stage.fingerprint for stage in self.needs]
        text = json.dumps([self.version, self.settings, needs], sort_keys=True, default=asdict)
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    @property
    def folder(self) -> Path:
        return self.home / self.fingerprint


def in_order(goals: Iterable[Stage]) -> list[Stage]:
    """The goals and all that they need, each once and after its own needs."""
    ordered: dict[Path, Stage] = {}

    def visit(stage: Stage) -> None:
        if stage.folder not in ordered:
            for needed in stage.needs:
                visit(needed)
            ordered[stage.folder] = stage

    for goal in goals:
        visit(goal)
    return list(ordered.values())


def check_tools(goals: Iterable[Stage]) -> None:
    """So that a missing tool is reported before any work, not after a week of it."""
    for stage in in_order(goals):
        if not stage.folder.exists():
            stage.check()


def finish(stage: Stage) -> bool:
    """Build a stage whose needs are finished, unless it is itself. True if it had to be built."""
    missing = not stage.folder.exists()
    if missing:
        note(f"{stage.name} ...")
        unfinished = stage.folder.with_suffix(PARTIAL)
        unfinished.mkdir(parents=True, exist_ok=True)
        remove_leftovers(unfinished)
        if not (unfinished / RECORD_FILE).exists():
            _build(stage, unfinished)
        discard(unfinished / SCRATCH)
        rename_folder(unfinished, stage.folder)
    if last_finished(stage.home) != stage.folder:
        write_text(stage.home / _CURRENT_FILE, stage.fingerprint)
    stage.after(stage)
    return missing


def _build(stage: Stage, folder: Path) -> None:
    started = time.monotonic()
    stage.build(folder)
    record = {
        "settings": json.loads(json.dumps(stage.settings, default=asdict)),
        "needs": {needed.name: needed.fingerprint for needed in stage.needs},
        "seconds": round(time.monotonic() - started, 1),
        "release": version("hybrid-mt"),
    }
    write_json(folder / RECORD_FILE, record)
    note(f"{stage.name} took {record['seconds']} s")


def last_finished(home: Path) -> Path | None:
    pointer = home / _CURRENT_FILE
    folder = home / pointer.read_text(encoding="ascii").strip() if pointer.exists() else None
    return folder if folder and folder.exists() else None


def last_record(home: Path) -> dict[str, Any]:
    """The settings, needs and time of the last finished build; empty if there is none."""
    folder = last_finished(home)
    return read_json(folder / RECORD_FILE) if folder else {}
