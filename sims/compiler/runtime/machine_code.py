"""Machine code with its input, and the memory in which a thread runs it."""

import ctypes
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cardlab.sims.compiler.ir.nodes import FRAME_WORDS
from cardlab.sims.compiler.records import View
from cardlab.sims.compiler.runtime.clock import Clock
from cardlab.sims.compiler.runtime.host import CACHE_LINES, Callback, Entry
from cardlab.sims.compiler.stack_maps import StackMaps

SLACK = 1 << 17  # words past the frame's limit, for what a suspension saves


class Frame:
    """A thread has one for each role, so that one program can call another."""

    def __init__(self) -> None:
        self.words, self.clock = np.empty(FRAME_WORDS + SLACK, np.int64), Clock()
        self.user: Runnable | None = None


_frames = threading.local()


def _as_word(argument: int | np.ndarray | View) -> int:
    if isinstance(argument, np.ndarray):
        return int(argument.ctypes.data)
    return argument.address if isinstance(argument, View) else argument


@dataclass(frozen=True, eq=False)
class Runnable:
    """`image` is the start of its frame. `lines` are the places that a failure can name."""

    entry: Entry  # type: ignore[valid-type]
    image: np.ndarray
    answer: Callback | None  # type: ignore[valid-type]
    lines: Sequence[tuple[str, int]]
    first_top: int = 0
    walks_through_sets: bool = False
    maps: StackMaps | None = None
    role: str = "game"

    def frame(self) -> Frame:
        """This thread's, made ready for this program."""
        frame: Frame = vars(_frames).get(self.role) or vars(_frames).setdefault(self.role, Frame())
        host = frame.clock.host
        if frame.user is not self:
            frame.user = self
            host.answers.numpy(CACHE_LINES)["question"] = 0
            host.callback = (
                ctypes.cast(self.answer, ctypes.c_void_p).value or 0 if self.answer else 0
            )
            frame.words[: len(self.image)] = self.image
        frame.clock.restart()
        host.line = 0
        return frame

    def __call__(self, *args: int | np.ndarray | View) -> int:
        """Its status."""
        frame = self.frame()
        given = np.array(list(map(_as_word, args)), np.int64)
        return int(self.entry(frame.words.ctypes.data, given.ctypes.data, frame.clock.host.address))  # type: ignore[misc]

    def failed_line(self) -> tuple[str, int] | None:
        """Where this thread's last call ran out of time, or failed if the program traces."""
        number = vars(_frames)[self.role].clock.host.line
        return self.lines[number - 1] if number else None
