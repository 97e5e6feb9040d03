"""Stored files: written whole or not at all, and never pickled."""

import gc
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hybrid_mt.runtime.errors import HybridMTError

FORMAT_VERSION = 1
SCRATCH = "scratch"  # in a stage's folder: what it needs only to carry on after an interruption


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds."""
    temporary = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def build_once(folder: Path, write: Callable[[Path], object]) -> Path:
    """Have `write` fill a folder that then becomes `folder`, unless that is already there."""
    if not folder.exists():
        temporary = _hidden_beside(folder)
        temporary.mkdir(parents=True)
        try:
            write(temporary)
            temporary.rename(folder)
        except OSError:
            if not folder.exists():  # else a worker that was given up for dead has finished it
                raise
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
    return folder


def discard(folder: Path) -> None:
    """Delete a folder so that no interruption leaves a part of it under its name."""
    if folder.exists():
        doomed = _hidden_beside(folder)
        rename_folder(folder, doomed)
        shutil.rmtree(doomed)


def _hidden_beside(folder: Path) -> Path:
    return folder.with_name(f".{os.getpid()}.{uuid.uuid4().hex}")


def rename_folder(folder: Path, to: Path) -> None:
    try:
        folder.rename(to)
    except PermissionError:  # Windows refuses while a file inside is mapped, even by garbage
        gc.collect()
        folder.rename(to)


def remove_leftovers(folder: Path) -> None:
    """The temporary files and folders that killed processes left in `folder`."""
    for path in sorted(folder.rglob(".[0-9]*.*"), reverse=True):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode())


def write_json(path: Path, content: dict[str, Any], indent: int | None = 1) -> None:
    """Large files are written much faster without `indent`."""
    stamped = {"format": FORMAT_VERSION, **content}
    write_text(path, json.dumps(stamped, ensure_ascii=False, indent=indent) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise HybridMTError(f"{path} is damaged: {error}.") from None
    check_format(content.pop("format", FORMAT_VERSION), path)
    return content


def check_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise HybridMTError(f"{path} was written by a newer hybrid-mt; upgrade to open it.")


def stamp_of(path: Path) -> list[int]:
    """What changes when a file is written to."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def digest(path: Path) -> str:
    """The SHA-256 of a file's contents."""
    sha = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            sha.update(block)
    return sha.hexdigest()


def relative(path: Path, folder: Path) -> str:
    """`path` as seen from `folder`, written the same way on every platform."""
    return Path(os.path.relpath(path, folder)).as_posix()
