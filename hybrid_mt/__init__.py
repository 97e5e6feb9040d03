"""Unsupervised machine translation: two files of unrelated text in, a translator out."""

import os
from importlib import import_module
from typing import Any

from hybrid_mt.runtime.errors import HybridMTError

__all__ = ["HybridMTError", "Translator", "Workspace"]

# torch's threads otherwise spin while they wait for each other, which makes training many times
# slower as soon as another program wants a core. It is read when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Imported on first use, so that `hybrid-mt --help` does not wait for Numba.
_HOMES = {
    "Translator": "hybrid_mt.pipeline.translator",
    "Workspace": "hybrid_mt.pipeline.workspace",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
