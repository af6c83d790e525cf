"""A bar in a terminal, and plain lines anywhere else. All of it goes to standard error."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

LINE_SECONDS, FIRST_CHUNK_SECONDS = 5.0, 3.0
RECENT_LINES = 6  # the rate is a recent one, since a grid's cells may differ much in speed
WAITING = "Waiting for the first chunk. A game is compiled on its first use, and then cached."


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

    def start(self, done: int, total: int) -> None:
        self._start = (time.monotonic(), done)
        # It starts after the first chunk, which may wait for the compiler.
        self._recent: deque[tuple[float, int]] = deque(maxlen=RECENT_LINES)
        self._due = self._start[0] + FIRST_CHUNK_SECONDS
        if self.shown and sys.stderr.isatty():
            from tqdm import tqdm

            form = None if self.foretells else "{l_bar}{bar}| {n_fmt}/{total_fmt} games [{elapsed}]"
            self._bar = tqdm(
                initial=done,
                total=total,
                unit=" games",
                unit_scale=True,
                leave=False,
                bar_format=form,
            )

    def update(self, done: int, total: int, last: bool = False) -> None:
        now = time.monotonic()
        if not self._recent and done > self._start[1]:
            self._recent.append((now, done))
            self._due = now + LINE_SECONDS
        elif not self._recent and total and now > self._due:
            self._due = float("inf")
            self.tell(WAITING)
        if self._bar is not None:
            with suppress(OSError):
                self._bar.total = total
                self._bar.update(done - self._bar.n)
                if last:
                    self._bar.close()
                    self._bar = None
        if self._bar is None and self._recent and (last or (now > self._due and done < total)):
            since, before = self._start if last else self._recent[0]
            self._recent.append((now, done))
            self._due, rate = now + LINE_SECONDS, (done - before) / max(now - since, 1e-3)
            left = f", {duration((total - done) / rate)} left" if rate and not last else ""
            pace = f", {rate:,.0f} games/s{left}" if self.foretells else ""
            self.tell(f"{done:,} of {total:,} games ({100 * done // total}%){pace}")


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"
