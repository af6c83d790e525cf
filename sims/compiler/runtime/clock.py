"""The time limit of a trial. One thread counts the seconds, for compiled code and for plain Python.

It counts ticks and not the time of day, so a process that was stopped or asleep is not overdue.
"""

import threading
import time
from functools import cache
from weakref import WeakSet

from cardlab.sims.compiler.runtime.host import Host

TRIAL_SECONDS = 30
OVERDUE: set["Clock"] = set()  # those of plain Python, whose loops ask only whether this is empty
_clocks: WeakSet["Clock"] = WeakSet()
_lock = threading.Lock()


class Clock:
    """Counts the seconds of one host."""

    def __init__(self, is_plain: bool = False) -> None:
        self.host, self.is_plain = Host(), is_plain
        self.running = False
        self.restart()
        with _lock:
            _clocks.add(self)
            _start_ticking()

    def restart(self) -> None:
        self.host.seconds = self.host.limit = -TRIAL_SECONDS
        OVERDUE.discard(self)

    def tick(self) -> None:
        self.host.seconds += 1
        if self.is_plain and self.running and self.host.seconds >= 0:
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
