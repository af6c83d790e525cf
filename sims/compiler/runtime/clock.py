"""The time limit of a trial. One thread counts the seconds, for compiled code and for plain Python.

It counts ticks and not the time of day, so a process that was stopped or asleep is not overdue.
"""

import threading
import time
from functools import cache
from weakref import WeakSet

import numpy as np

from cardlab.sims.compiler.runtime.host import HOST_WORDS, LIMIT, SECONDS

TRIAL_SECONDS = 30
OVERDUE: set["Clock"] = set()  # those of plain Python, whose loops ask only whether this is empty
_clocks: WeakSet["Clock"] = WeakSet()
_lock = threading.Lock()


class Clock:
    """A host's words. Its seconds count up from the negative limit, and at 0 the time is over."""

    def __init__(self, is_plain: bool = False) -> None:
        self.words, self.is_plain = np.zeros(HOST_WORDS, np.int64), is_plain
        self.running = False
        self.restart()
        with _lock:
            _clocks.add(self)
            _start_ticking()

    def restart(self) -> None:
        self.words[SECONDS] = self.words[LIMIT] = -TRIAL_SECONDS
        OVERDUE.discard(self)

    def tick(self) -> None:
        self.words[SECONDS] += 1
        if self.is_plain and self.running and self.words[SECONDS] >= 0:
            OVERDUE.add(self)


@cache
def _start_ticking() -> None:
    def tick() -> None:
        while True:
            time.sleep(1)
            with _lock:
                for clock in _clocks:
                    clock.tick()

    threading.Thread(target=tick, daemon=True).start()
