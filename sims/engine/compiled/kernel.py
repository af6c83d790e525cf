"""A game's loop, compiled once for all the cells that it fits, and bound to one of them."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from cardlab.sims.agents.diary import Diary
from cardlab.sims.agents.plain import Advice, Adviser
from cardlab.sims.agents.record import Record
from cardlab.sims.agents.search import Search
from cardlab.sims.agents.tree import Tree
from cardlab.sims.compiler.frontend.statements import Fault
from cardlab.sims.compiler.ir.types import INT, RAW32, RAW64, Type, packed, static
from cardlab.sims.compiler.program import NotCompiled, Program, Runnable
from cardlab.sims.compiler.runtime.host import Misfit
from cardlab.sims.engine.compiled import loops
from cardlab.sims.engine.compiled.dialect import CardCompiler, Given, Kit, room_for, usual_switches
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.game import Game
from cardlab.sims.solvers.chance.bags import Bags
from cardlab.sims.solvers.chance.lazy import TreeTable
from cardlab.sims.solvers.chance.walk import Walk

ROWS = (INT, INT, INT, RAW32, INT, RAW64)  # backwards, first, count, rows, their width, done


@dataclass(frozen=True, eq=False)
class Loop:
    """Its function gets the cell, the game's `play` and its outcomes, and then what it `takes`."""

    function: Callable[..., Any]
    takes: Sequence[Type]
    kit: Kit


SAMPLE = Loop(loops.sample, ROWS, Kit())
STACKED = Loop(loops.stacked, (*ROWS, RAW32, INT), Kit())
SEARCHING = Loop(loops.searching, (*ROWS, RAW64, RAW64), Kit((Search, Record, Tree, Diary)))
WALKING = Loop(
    loops.walking, (INT, RAW64, RAW64), Kit((Walk, Bags), TreeTable._look, TreeTable._same)
)
_programs: WeakKeyDictionary[Game, dict[object, list[Program]]] = WeakKeyDictionary()
_lock = threading.Lock()


def loop_for(cell: Cell) -> Loop:
    if cell.way:
        return WALKING if cell.way == "tree" else STACKED
    return SEARCHING if cell.bots.search or cell.diary else SAMPLE


def bound(cell: Cell, loop: Loop) -> Runnable:
    """Raises NotCompiled, with every line at fault."""
    with _lock:
        known = _programs.setdefault(cell.game, {}).setdefault(
            (loop, cell.columns, room_for(cell), usual_switches(cell)), []
        )
        for program in known:
            try:
                return program.bind(cell)
            except Misfit:
                continue
        first = [static(Given()), static(cell.game.play), packed(list(map(static, cell.reported)))]
        try:
            known.append(Program(CardCompiler(cell, loop.kit), loop.function, first, loop.takes))
        except Misfit:
            fault = Fault(
                "", 0, "one of the constants of this file", "Use lists, dicts and numbers."
            )
            raise NotCompiled([fault]) from None
        return known[-1].bind(cell)


def play_rows(
    code: Runnable,
    first: int,
    rows: np.ndarray,
    hand_back: Callable[[int], Any],
    decks: np.ndarray | None = None,
    more: Sequence[Any] = (),
) -> int:
    """Fill a column of `rows` for each trial. Returns how many `hand_back` had to play."""

    def fill(rows: np.ndarray, backwards: bool) -> list[int]:
        start, done, failed = 0, np.zeros(1, np.int64), []
        while start < rows.shape[1]:
            done[0] = 0
            given = () if decks is None else (decks[start:], decks.shape[1])
            code(
                backwards,
                first + start,
                rows.shape[1] - start,
                rows[:, start:],
                rows.strides[0] // 4,
                done,
                *given,
                *more,
            )
            start += int(done[0])
            if start < rows.shape[1]:
                rows[:, start] = -2 if backwards else hand_back(first + start)
                failed.append(start)
                start += 1
        return failed

    failed = fill(rows, backwards=False)
    if code.program.walks_through_sets:
        other = np.empty_like(rows)
        fill(other, backwards=True)
        for n in sorted(set(np.flatnonzero((other != rows).any(0)).tolist()) - set(failed)):
            rows[:, n] = hand_back(first + n)  # which names the line, if the order does matter
            failed.append(n)
    return len(failed)


def compiled_adviser(code: Runnable, otherwise: Adviser) -> Adviser:
    def advise(trial: int, script: Sequence[int]) -> Advice:
        done, report = np.zeros(1, np.int64), np.zeros(2 + 2 * loops.MOST_REPORTED, np.int64)
        code(False, trial, 1, done, 0, done, report, np.array([len(script), *script], np.int64))
        if not done[0]:
            return otherwise(trial, script)
        visits, means = report[2 : 2 + 2 * report[1]].reshape(-1, 2).T
        return Advice(int(report[0]), visits.tolist(), (means / 1e6).tolist())

    return advise
