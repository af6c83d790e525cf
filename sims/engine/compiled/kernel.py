"""A game, compiled once for all the cells that it fits, and bound to one of them."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from cardlab.sims.compiler.frontend.builder import Fault
from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.compiler.ir.types import INT, RAW32, Pointer, static
from cardlab.sims.compiler.program import Program
from cardlab.sims.compiler.records import Array
from cardlab.sims.compiler.runtime.host import TypeMismatch
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.engine.compiled import loops
from cardlab.sims.engine.compiled.dialect import (
    COMPARES_CARDS,
    CardHooks,
    GameEntry,
    Given,
    room_for,
    usual_switches,
)
from cardlab.sims.engine.port import Port
from cardlab.sims.errors import TrialOverdue
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.game import Game
from cardlab.sims.loading.guards import Overdue

NUMBERS = Pointer(Array, int)
ROWS = (INT, INT, INT, NUMBERS, INT, NUMBERS)  # backwards, first, count, rows, their width, done
SAMPLE = GameEntry(loops.sample, ROWS, restores_constants=True)
STACKED = GameEntry(loops.stacked, (*ROWS, RAW32, INT), restores_constants=True)
WATCHED = GameEntry(loops.watched, (Pointer(Port),))
KEYED = GameEntry(loops.keyed, (Pointer(Port),), has_keys=True)
_programs: WeakKeyDictionary[Game, dict[object, list[Program]]] = WeakKeyDictionary()
_lock = threading.Lock()


def _compiled(cell: Cell, entry: GameEntry) -> Program:
    def program(changing_piles: bool) -> Program:
        dialect = CardHooks(cell, entry, changing_piles).dialect()
        return Program(entry.function, [static(Given())], entry.takes, dialect)

    try:
        return program(changing_piles=False)
    except NotCompiled:
        if not cell.game.calls("deal", "piles"):
            raise
        return program(changing_piles=True)
    except TypeMismatch:
        fault = Fault("", 0, "one of the constants of this file", "Use lists, dicts and numbers.")
        raise NotCompiled([fault]) from None


def program_for(cell: Cell, entry: GameEntry) -> Program:
    """Raises NotCompiled, with every line at fault."""
    key = (entry, cell.columns, room_for(cell), usual_switches(cell))
    with _lock:
        known = _programs.setdefault(cell.game, {}).setdefault(key, [])
        if not (fitting := next((program for program in known if program.fits(cell)), None)):
            known.append(fitting := _compiled(cell, entry))
        return fitting


def bound(cell: Cell, entry: GameEntry) -> Runnable:
    program = program_for(cell, entry)
    with _lock:
        return program.bind(cell)


def compiled(cell: Cell, entry: GameEntry) -> Runnable | None:
    """None for a cell that is played in plain Python. The launch has said why."""
    with suppress(NotCompiled):
        return None if cell.plain else bound(cell, entry)
    return None


def compares_cards(cell: Cell, entry: GameEntry) -> bool:
    """Whether the rules may ask if two cards are the very same. Only their types can rule it out."""
    try:
        return COMPARES_CARDS in program_for(cell, entry).built.remarks
    except NotCompiled:
        return True


def check_not_overdue(code: Runnable, cell: Cell, trial: int) -> None:
    """After a failure. Plain Python would only take as long again."""
    if place := code.failed_line():
        raise TrialOverdue(trial, f"{cell.source.place(place[1], place[0])}\n{Overdue()}")


def play_rows(
    cell: Cell,
    code: Runnable,
    first: int,
    rows: np.ndarray,
    hand_back: Callable[[int], Sequence[int]],
    decks: np.ndarray | None = None,
) -> int:
    """Fill a column of `rows` for each trial. Returns how many `hand_back` had to play."""

    def fill(rows: np.ndarray, backwards: bool) -> list[int]:
        start, done, failed = 0, np.zeros(1, np.int64), []
        while start < rows.shape[1]:
            done[0], left, width = 0, rows.shape[1] - start, rows.strides[0] // 8
            given = () if decks is None else (decks[start:], decks.shape[1])
            code(backwards, first + start, left, rows[:, start:], width, done, *given)
            start += int(done[0])
            if start < rows.shape[1]:
                check_not_overdue(code, cell, first + start)
                rows[:, start] = -2 if backwards else hand_back(first + start)
                failed.append(start)
                start += 1
        return failed

    failed = fill(rows, backwards=False)
    if code.walks_through_sets:
        other = np.empty_like(rows)
        fill(other, backwards=True)
        for n in sorted(set(np.flatnonzero((other != rows).any(0)).tolist()) - set(failed)):
            rows[:, n] = hand_back(first + n)  # which names the line, if the order does matter
            failed.append(n)
    return len(failed)
