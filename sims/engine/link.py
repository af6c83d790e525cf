"""Python's side of a State: the memory that a thread lends it, and the programs that drive one."""

import ctypes
import json
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from cardlab.sims.cache import fingerprint_of
from cardlab.sims.compiler.frontend.builder import Dialect
from cardlab.sims.compiler.ir.types import RAW64
from cardlab.sims.compiler.llvm import machine
from cardlab.sims.compiler.program import Program
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.engine import port as p
from cardlab.sims.engine import state as s
from cardlab.sims.engine.compiled import dialect, kernel
from cardlab.sims.engine.plain import PlainEngine, PlainWatcher
from cardlab.sims.engine.trial import failure_of
from cardlab.sims.errors import Failure
from cardlab.sims.loading.cell import Cell

STORE_SIZE = 1 << 25  # words of addresses, of which most games touch a few thousand
IMAGINED = "\n(This may be in a deal that a player imagined.)"
_memory, _lock = threading.local(), threading.Lock()


class HandedBack(Exception):
    """Compiled code has met something that only plain Python can do."""


def own_port() -> np.ndarray:
    if not hasattr(_memory, "port"):
        _memory.port, _memory.store = (
            np.zeros(p.PORT_SIZE, np.int64),
            np.empty(STORE_SIZE, np.int64),
        )
    return _memory.port


@cache
def _sources() -> str:
    return fingerprint_of(Path(__file__).parents[1])


@cache
def _driver(function: Callable[..., object], singles: tuple[type, ...]) -> Runnable:
    """It depends on no game, so even its syntax is read only once for each version of cardlab."""

    def compiled() -> bytes:
        takes = [RAW64] * function.__code__.co_argcount
        program = Program(function, [], takes, Dialect(singles=(s.State, *singles), traces=True))
        assert not program.built.questions, "a driver cannot ask Python"
        head = json.dumps([program.image(None).tolist(), list(program.built.lines)])
        return head.encode() + b"\n" + machine.optimised(program.text)

    key = (function.__module__, function.__name__, _sources(), machine.target())
    head, _, code = machine.cached("players", key, compiled).partition(b"\n")
    image, lines = json.loads(head)
    return Runnable(machine.load(code), np.array(image, np.int64), None, lines, role="driver")


class Link:
    """A cell's game, for a driver: a function that gets the link and further arrays.

    Without `code` it is played in plain Python.
    """

    def __init__(
        self,
        cell: Cell,
        code: Runnable | None,
        given: Sequence[Sequence[int]] = (),
        watcher: type[PlainWatcher] = PlainWatcher,
        store: np.ndarray | None = None,
    ) -> None:
        self.cell, self.code, self.given, self.watcher = cell, code, given, watcher
        self.store = store
        self.words = words = np.zeros(s.LINK_SIZE, np.int64)
        words[s.LIKENESS : s.LIKENESS + len(cell.deck)] = cell.likeness
        words[[s.SEATS, s.CARDS, s.COLUMNS]] = cell.seats, len(cell.deck), len(cell.columns)
        words[s.WANTS_WINS], words[s.LINK_ADDRESS] = cell.wants_wins, words.ctypes.data

    def drive(
        self,
        function: Callable[..., object],
        singles: tuple[type, ...],
        *arrays: np.ndarray,
        backwards: bool = False,
    ) -> None:
        with _lock:
            driver = _driver(function, singles)
        words, port = self.words, own_port()
        port[: p.OPTION_KEYS] = 0
        port[p.BACKWARDS], words[s.GAME_FAILED] = backwards, 0
        store = _memory.store if self.store is None else self.store
        words[[s.PORT, s.STORE, s.STORE_SIZE]] = port.ctypes.data, store.ctypes.data, len(store)
        game = self.code or PlainEngine(self.cell, port, self.given, self.watcher)
        words[s.ENTRY] = ctypes.cast(game.entry, ctypes.c_void_p).value or 0
        if isinstance(game, PlainEngine):
            words[s.FRAME] = game.frame.ctypes.data
        else:
            frame = game.frame()
            words[[s.FRAME, s.HOST]] = frame.words.ctypes.data, frame.clock.words.ctypes.data
            words[s.ARGUMENTS], words[s.FIRST_TOP] = words.ctypes.data + 8 * s.PORT, game.first_top
            words[[s.FIRST_PILE, s.PILE_WORDS]] = dialect.FIRST_PILE, dialect.pile_words(self.cell)
        finished = driver(words, *arrays)
        if isinstance(game, PlainEngine):
            game.close()
        if not finished:
            raise self._failure(game, driver, int(port[p.TRIAL]), bool(port[p.IMAGINED]))

    def _failure(
        self, game: Runnable | PlainEngine, driver: Runnable, trial: int, imagined: bool
    ) -> BaseException:
        if not self.words[s.GAME_FAILED]:
            file, line = driver.failed_line() or ("", 0)
            return Failure(
                f"trial {trial}: the game is too large for this player, which keeps a million words "
                f"of a state and {p.MAX_EVENTS:,} events ({Path(file).name}, line {line})"
            )
        if not isinstance(game, PlainEngine):
            kernel.check_not_overdue(game, self.cell, trial)
            return HandedBack()
        assert game.error is not None
        if isinstance(game.error, KeyboardInterrupt):
            return game.error
        return failure_of(self.cell, trial, game.error, IMAGINED * imagined)
