"""How Numba compiles the tuned kernels, and how their code is cached without ever being stale."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

from cardlab.sims.cache import cache_folder, fingerprint_of, prune

_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
INLINE = {"forceinline": True, **_NO_WRAPPERS}
_lock = threading.Lock()


def inline(function: Callable[..., object]) -> Any:
    """A part of a kernel that melts into its caller."""
    return numba.njit(**INLINE)(function)


def part(function: Callable[..., object]) -> Any:
    """A part of a kernel that is called."""
    return numba.njit(**_NO_WRAPPERS)(function)


@cache
def _folder() -> Path:
    """Numba's own cache misses edits to other files, so each version of ours has a folder."""
    sims = Path(__file__).parents[2]
    parts = (
        fingerprint_of(sims / name)[:12] for name in ("sampling/native", "games", "solvers/best")
    )
    folder = cache_folder("kernels") / "".join(parts)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        prune(folder.parent, keep=4)
    return folder


def kernel(function: Callable[..., object]) -> Callable[..., Any]:
    """A function that Python calls, that runs without the GIL, and that is cached on disk."""
    with _lock:
        callers, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_folder())
        try:
            writable = os.access(_folder(), os.W_OK)
            return numba.njit(nogil=True, no_cfunc_wrapper=True, cache=writable)(function)
        finally:
            numba.config.CACHE_DIR = callers
