"""Python's side of a State: the memory that a thread lends it, and the programs that drive one."""

import ctypes
import json
import threading
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from cardlab.sims.cache import cached, fingerprint_of
from cardlab.sims.compiler.frontend.builder import Dialect
from cardlab.sims.compiler.frontend.records import declared_type
from cardlab.sims.compiler.ir.nodes import StateHeader
from cardlab.sims.compiler.ir.types import packed, static
from cardlab.sims.compiler.llvm import machine
from cardlab.sims.compiler.program import Program
from cardlab.sims.compiler.records import Array, Record, array_over, record_at
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.engine.compiled import dialect, kernel
from cardlab.sims.engine.plain import PlainEngine, PlainWatcher
from cardlab.sims.engine.port import MAX_EVENTS, Port
from cardlab.sims.engine.state import Link, State
from cardlab.sims.engine.trial import failure_of
from cardlab.sims.errors import Failure
from cardlab.sims.loading.cell import Cell

STORE_SIZE = 1 << 25  # words of addresses, of which most games touch a few thousand
IMAGINED = "\n(This may be in a deal that a player imagined.)"
_memory, _lock = threading.local(), threading.Lock()


class HandedBack(Exception):
    """Compiled code has met something that only plain Python can do."""


def _own_port() -> Port:
    """This thread's, with its short fields cleared."""
    if not hasattr(_memory, "port"):
        _memory.port, _memory.store = Port(), np.empty(STORE_SIZE, np.int64)
    record_at(Array[int], _memory.port.address).numpy(Port.FIELDS["piles"].offset)[:] = 0
    return _memory.port


@cache
def _sources() -> str:
    return fingerprint_of(Path(__file__).parents[1])


@dataclass(frozen=True)
class Driver:
    """A program that plays any game through a State.

    Its `function` gets the `constants`, a Link, and a record of its own. Of each class of `singles`
    it makes one object. `outside` is any source of its own that lies outside `sims/`.
    """

    function: Callable[..., object]
    singles: tuple[type, ...]
    constants: tuple[tuple[object, ...], ...] = ()
    outside: str = ""

    def _compiled(self) -> bytes:
        *_, link, own, _ = typing.get_type_hints(self.function).values()
        takes, first = (
            [declared_type(link), declared_type(own)],
            [packed(list(map(static, one))) for one in self.constants],
        )
        taught = Dialect(singles=(State, *self.singles), traces=True)
        program = Program(self.function, first, takes, taught)
        assert not program.built.questions, "a driver cannot ask Python"
        head = json.dumps([program.image(None).tolist(), list(program.built.lines)])
        return head.encode() + b"\n" + machine.optimised(program.text)

    @cached_property
    def code(self) -> Runnable:
        """It depends on no game, so even its syntax is read only once for each version of cardlab."""
        name = (self.function.__module__, self.function.__name__, repr(self.constants))
        key = (name, _sources(), self.outside, machine.target())
        head, _, code = cached("players", key, self._compiled).partition(b"\n")
        image, lines = json.loads(head)
        return Runnable(machine.load(code), np.array(image, np.int64), None, lines, role="driver")


class LinkedGame:
    """A cell's game, ready for a driver. Without `code` it is played in plain Python."""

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
        self.link = Link(seats=cell.seats, cards=len(cell.deck), columns=len(cell.columns))
        self.link.wants_wins = cell.wants_wins
        self.link.classes.numpy(len(cell.deck))[:] = cell.likeness

    def drive(self, driver: Driver, own: Record, backwards: bool = False) -> None:
        with _lock:
            program = driver.code
        link, port = self.link, _own_port()
        store = _memory.store if self.store is None else self.store
        link.port, link.store, link.store_size = port, array_over(int, store), len(store)
        port.backwards, link.game_failed = backwards, False
        game = self.code or PlainEngine(self.cell, port, self.given, self.watcher)
        link.entry = ctypes.cast(game.entry, ctypes.c_void_p).value or 0
        if isinstance(game, PlainEngine):
            link.frame = record_at(Array[int], game.frame.address)
        else:
            frame = game.frame()
            link.frame, link.host = array_over(int, frame.words), frame.clock.host.address
            link.first_top, link.first_pile = game.first_top, dialect.FIRST_PILE
            link.pile_words = dialect.pile_words(self.cell)
            if game.maps:
                link.maps = game.maps
        link.header = record_at(StateHeader, link.frame.starting_at(link.first_top).address)
        finished = program(link, own)
        if isinstance(game, PlainEngine):
            game.close()
        if not finished:
            raise self._failure(game, program, port.trial, port.imagined)

    def _failure(
        self, game: Runnable | PlainEngine, driver: Runnable, trial: int, imagined: bool
    ) -> BaseException:
        if not self.link.game_failed:
            file, line = driver.failed_line() or ("", 0)
            return Failure(
                f"trial {trial}: the game is too large for this player, which keeps a million words "
                f"of a state and {MAX_EVENTS:,} events ({Path(file).name}, line {line})"
            )
        if not isinstance(game, PlainEngine):
            kernel.check_not_overdue(game, self.cell, trial)
            return HandedBack()
        assert game.error is not None
        if isinstance(game.error, KeyboardInterrupt):
            return game.error
        return failure_of(self.cell, trial, game.error, IMAGINED * imagined)
