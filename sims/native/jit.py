"""How functions are compiled, and how compiled code is cached without ever being stale."""

import contextlib
import hashlib
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

from cardlab.sims.game import sims_fingerprint

_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
INLINE = {"forceinline": True, **_NO_WRAPPERS}
_lock = threading.Lock()


def inline(function: Callable[..., Any]) -> Any:
    """A part of a kernel that melts into its caller."""
    return numba.njit(**INLINE)(function)


def part(function: Callable[..., Any]) -> Any:
    """A part of a kernel that is called."""
    return numba.njit(**_NO_WRAPPERS)(function)


class _ForgivingCache(FunctionCache):
    """A damaged or unwritable cache costs a compilation, and nothing more."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, data)


def renamed(function: Any, tag: str, names: dict[str, Any]) -> FunctionType:
    copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__)
    copy.__qualname__ = f"{function.__name__}_{tag}"
    return copy


def kernel(function: Callable[..., Any], salt: str = "", **names: Any) -> Any:
    """A function that Python calls, that runs without the GIL, and that is cached on disk.

    Numba's own cache misses edits to other files. It files code by the function's name, so the
    name here carries a hash of everything that the code can depend on. `names` become globals.
    """
    with _lock:
        target = cpu_target.target_context.codegen().magic_tuple()
        depends = repr((sims_fingerprint(), salt, numba.__version__, target))
        tag = hashlib.sha256(depends.encode()).hexdigest()[:24]
        copy = renamed(
            function, tag, function.__globals__ | names if names else function.__globals__
        )
        dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True)(copy)
        with contextlib.suppress(RuntimeError):  # no folder can be written
            dispatcher._cache = _ForgivingCache(copy)
        return dispatcher
