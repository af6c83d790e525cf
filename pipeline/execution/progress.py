"""A bar in a terminal, and plain lines anywhere else. All of it goes to standard error."""

import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

LINE_SECONDS, SILENT_SECONDS = 5.0, 2.0  # Nothing goes on for longer than that without a word.
WAITING = "Waiting for the first chunk. A game is compiled on its first use, and then cached."
BAR = "{l_bar}{bar}| {n_fmt}/{total_fmt} games [{elapsed}{postfix}]"


class Progress:
    """Unless `shown`, only warnings are printed."""

    def __init__(self, shown: bool = True) -> None:
        self.shown = shown
        self.foretells = True  # unless the games played say nothing of the time left
        self._bar: Any = None

    def say(self, text: str) -> None:
        with suppress(OSError):  # a closed terminal must not end a run
            if self._bar is not None:
                self._bar.write(text, file=sys.stderr)
            else:
                print(text, file=sys.stderr, flush=True)

    def tell(self, text: str) -> None:
        if self.shown:
            self.say(text)

    @contextmanager
    def silenced(self) -> Iterator[None]:
        shown, self.shown = self.shown, False
        try:
            yield
        finally:
            self.shown = shown

    @contextmanager
    def if_slow(self, text: str) -> Iterator[None]:
        """Says what is being done, unless that is soon over."""
        timer = threading.Timer(SILENT_SECONDS, self.tell, [text])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def start(self, done: int, total: int) -> None:
        self._start = self._last = (time.monotonic(), done)
        self._has_begun = False  # The first chunk may wait for the compiler.
        self._due = self._start[0] + SILENT_SECONDS
        if self.shown and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(
                initial=done, total=total, unit_scale=True, leave=False, bar_format=BAR
            )

    def update(self, done: int, total: int, seconds_left: float | None = None) -> None:
        now = time.monotonic()
        left = f"{duration(seconds_left)} left" if seconds_left and self.foretells else ""
        if self._bar is not None:
            with suppress(OSError):
                self._bar.total = total
                self._bar.set_postfix_str(left, refresh=False)
                self._bar.update(done - self._bar.n)
        if not self._has_begun and done > self._start[1]:
            self._has_begun, self._last, self._due = True, (now, done), now + SILENT_SECONDS
        elif not self._has_begun and total and now > self._due:
            self._due = math.inf
            self.tell(WAITING)
        elif self._bar is None and now > self._due and done < total:
            self._line(done, total, self._last, left)
            self._last, self._due = (now, done), now + LINE_SECONDS

    def end(self, done: int, total: int) -> None:
        if self._bar is not None:
            with suppress(OSError):
                self._bar.close()
            self._bar = None
        if done > self._start[1]:
            self._line(done, total, self._start)

    def _line(self, done: int, total: int, since: tuple[float, int], left: str = "") -> None:
        rate = (done - since[1]) / max(time.monotonic() - since[0], 1e-3)
        pace = f"{rate:,.0f} games/s" if self.foretells else ""
        share = f"{done:,} of {total:,} games ({100 * done // total}%)"
        self.tell(", ".join(filter(None, (share, pace, left))))


class Forecast:
    """For work that goes at an even pace, once its first part, which may wait for the compiler, is done."""

    def __init__(self, done: float) -> None:
        self._began = self._due = time.monotonic()
        self._before, self._notes = done, list[tuple[float, float]]()

    def note(self, done: float) -> None:
        if done > (self._notes[-1][1] if self._notes else self._before):
            self._notes.append((time.monotonic(), done))

    def is_due(self) -> bool:
        """Once in a while."""
        if is_due := time.monotonic() > self._due:
            self._due = time.monotonic() + LINE_SECONDS
        return is_due

    @property
    def seconds_so_far(self) -> float:
        return time.monotonic() - self._began

    @property
    def seconds_left(self) -> float | None:
        if not self._notes or self._notes[-1][1] < self._notes[0][1] + 0.15:
            return None
        (then, before), (now, done) = self._notes[len(self._notes) // 2 - 1], self._notes[-1]
        return (now - then) * (1 - done) / (done - before) if done > before else None


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"
