"""How much work a game is. It is counted and never timed, so that every machine sets the same budgets."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from types import FrameType

from cardlab.sims.engine.trial import play_with
from cardlab.sims.engine.witness import Witness
from cardlab.sims.errors import TrialFailed
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.outcomes import CAPPED
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import Bot, Bots
from cardlab.sims.loading.cell import Cell

GAMES, MOST_LINES = 8, 400_000  # Once so many lines are counted, no further game begins.
# Seconds of a usual core: for a line of the rules, an event, and a network's decision and option.
LINE, EVENT, DECISION, OPTION = 2.5e-9, 2e-8, 2.5e-6, 5e-7


@dataclass(frozen=True)
class Work:
    """In one game, on average."""

    lines: float  # that the game's own code runs, with its facts
    events: float
    decisions: float  # with two options or more
    options: float  # at those
    capped: float  # the share of games that reach the cap

    @property
    def seconds(self) -> float:
        return LINE * self.lines + EVENT * self.events + 1e-6

    @property
    def network_seconds(self) -> float:
        """To make all its decisions."""
        return DECISION * self.decisions + OPTION * self.options


def _count(cell: Cell) -> Work:
    lines = events = decisions = options = capped = 0

    def on_line(frame: FrameType, event: str, _: object) -> Callable[..., object]:
        nonlocal lines
        lines += event == "line"
        return on_line

    def on_call(frame: FrameType, event: str, _: object) -> Callable[..., object] | None:
        return on_line if "__source__" in frame.f_globals else None

    def at_choice(table: Table, seat: int, offered: Options) -> None:
        nonlocal decisions, options
        if len(offered) > 1:
            decisions, options = decisions + 1, options + len(offered)

    games, tracer = 0, sys.gettrace()
    while games < GAMES and lines < MOST_LINES:
        witness = Witness(cell, games, at_choice=at_choice)
        sys.settrace(on_call)  # type: ignore[arg-type]
        try:
            with suppress(TrialFailed):  # the run will report it
                capped += play_with(witness, games).row[0] == CAPPED
        finally:
            sys.settrace(tracer)
        games, events = games + 1, events + len(witness.events)
    return Work(*(count / games for count in (lines, events, decisions, options, capped)))


@dataclass(frozen=True)
class _Table:
    identity: str
    cell: Cell = field(compare=False)


_counted = lru_cache(maxsize=64)(lambda table: _count(table.cell))


def work_of(cell: Cell, rule: str = "") -> Work:
    """Between random players, or else with this rule of thumb in every seat."""
    bots = Bots.of(Bot(rule, is_rule=True)) if rule else Bots()
    table = cell.rules_alone.with_seating(bots=bots)
    return _counted(_Table(table.identity, table))
