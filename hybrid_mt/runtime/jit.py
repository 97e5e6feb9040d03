"""The ways in which this package compiles functions with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def _compiled(function: F, **options: Any) -> F:
    return cast(F, njit(nogil=True, error_model="numpy", **options)(function))


def kernel(function: F) -> F:
    """Compile a function that may allocate arrays."""
    return _compiled(function, cache=True, _nrt=True)


def loop(function: F) -> F:
    """Compile a function that only works on the arrays that it is given.

    It counts no references. Counting is atomic, so threads that share a model would spend more
    time on that than on their work.
    """
    return _compiled(function, cache=True, _nrt=False)


def inline(function: F) -> F:
    """Like `loop`, for a small function that only compiled code calls."""
    return _compiled(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)
