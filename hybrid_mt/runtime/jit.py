"""The ways in which this package compiles functions with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

F = TypeVar("F", bound=Callable[..., Any])


class _QuickCache(FunctionCache):
    """Numba's own first imports all of its compiler and SciPy, which cached code does not need.

    Code that calls NumPy's mathematics, such as `cumsum`, still imports that part as it loads.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


def _compiled(function: F, cache: bool = False, **options: Any) -> F:
    compiled: Any = njit(nogil=True, error_model="numpy", **options)(function)
    if cache:
        compiled._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile a function that may allocate arrays."""
    return _compiled(function, cache=True, _nrt=True)


def loop(function: F) -> F:
    """Compile a function that only works on the arrays that it is given.

    It counts no references. Counting is atomic, so threads that share a model would spend more
    time on that than on their work.
    """
    return _compiled(function, cache=True, _nrt=False)


def summing_loop(function: F) -> F:
    """Like `loop`, but free to add floats in any order, and so a vector of them at a time."""
    return _compiled(function, cache=True, _nrt=False, fastmath={"reassoc", "contract"})


def inline(function: F) -> F:
    """Like `loop`, for a small function that only compiled code calls."""
    return _compiled(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)
