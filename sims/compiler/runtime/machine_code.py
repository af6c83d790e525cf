"""Machine code with its input, and the memory in which a thread runs it."""

import ctypes
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cardlab.sims.compiler.runtime.clock import Clock
from cardlab.sims.compiler.runtime.host import FRAME_WORDS, LINE, SECONDS, Callback, Entry

SLACK = 1 << 17  # words past the frame's limit, for what a suspension saves


class Frame:
    """A thread has one for each role, so that one program can call another."""

    def __init__(self) -> None:
        self.words, self.clock = np.empty(FRAME_WORDS + SLACK, np.int64), Clock()
        self.user: Runnable | None = None


_frames = threading.local()


@dataclass(frozen=True, eq=False)
class Runnable:
    """`image` is the start of its frame. `lines` are the places that a failure can name."""

    entry: Entry  # type: ignore[valid-type]
    image: np.ndarray
    answer: Callback | None  # type: ignore[valid-type]
    lines: Sequence[tuple[str, int]]
    first_top: int = 0
    walks_through_sets: bool = False
    role: str = "game"

    def frame(self) -> Frame:
        """This thread's, made ready for this program."""
        frame: Frame = vars(_frames).get(self.role) or vars(_frames).setdefault(self.role, Frame())
        host = frame.clock.words
        if frame.user is not self:
            frame.user, host[:SECONDS] = self, 0
            host[0] = ctypes.cast(self.answer, ctypes.c_void_p).value or 0 if self.answer else 0
            frame.words[: len(self.image)] = self.image
        frame.clock.restart()
        host[LINE] = 0
        return frame

    def __call__(self, *args: int | np.ndarray) -> int:
        """Its status."""
        frame = self.frame()
        given = np.array(
            [a.ctypes.data if isinstance(a, np.ndarray) else a for a in args], np.int64
        )
        return int(self.entry(*(a.ctypes.data for a in (frame.words, given, frame.clock.words))))  # type: ignore[misc]

    def failed_line(self) -> tuple[str, int] | None:
        """Where this thread's last call ran out of time, or failed if the program traces."""
        number = int(vars(_frames)[self.role].clock.words[LINE])
        return self.lines[number - 1] if number else None
