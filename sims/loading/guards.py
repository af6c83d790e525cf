"""What a game's loops call in plain Python, so that no trial runs for ever."""

import itertools
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cardlab.sims.compiler.frontend.statements import MAX_PASSES
from cardlab.sims.compiler.runtime import clock

FIX = "Does it ever end? To count such games, put `if table.capped(10_000): return` in it"
_threads = threading.local()


class Spinning(Exception):
    """A loop went round more often than any game needs."""

    def __str__(self) -> str:
        return f"this loop went round {MAX_PASSES:,} times. {FIX}"


class Overdue(BaseException):
    """No `except Exception` of a game's can catch it."""

    def __str__(self) -> str:
        return f"the trial has run for {clock.TRIAL_SECONDS} s, and is still in this loop. {FIX}"


def own_clock() -> clock.Clock:
    if not hasattr(_threads, "clock"):
        _threads.clock = clock.Clock(is_plain=True)
    return _threads.clock


@contextmanager
def timed() -> Iterator[None]:
    ours = own_clock()
    ours.restart()
    before, ours.running = ours.running, True
    try:
        yield
    finally:
        ours.running = before
        ours.restart()


def check_clock() -> bool:
    """Called only while some thread is overdue. A game that waits in a debugger is not."""
    if (
        own_clock() in clock.OVERDUE
        and type(getattr(sys.gettrace(), "__self__", 0)).__name__ != "Pdb"
    ):
        raise Overdue
    return True


def watched(items: object) -> Any:
    """An endless iterator that is handed to a built-in function would never meet a guard."""
    if not isinstance(items, itertools.count | itertools.cycle | itertools.repeat):
        return items
    return (item for item in items if not clock.OVERDUE or check_clock())
