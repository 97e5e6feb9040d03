"""Stored files: written whole or not at all, and never pickled."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hybrid_mt.runtime.errors import HybridMTError

FORMAT_VERSION = 1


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


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode())


def write_json(path: Path, content: dict[str, Any]) -> None:
    stamped = {"format": FORMAT_VERSION, **content}
    write_text(path, json.dumps(stamped, ensure_ascii=False, indent=1) + "\n")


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
