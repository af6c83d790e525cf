"""One trial in plain Python: for replays, for debugging, and to explain a compiled failure."""

import bdb
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cardlab.sims.compiler.stdlib.primitives import in_python
from cardlab.sims.errors import Mistake, TrialFailed, nearest
from cardlab.sims.kit.outcomes import (
    ENDLESS,
    FINISHED,
    STATUSES,
    Label,
    Outcome,
    Reported,
    WinShare,
)
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.rewriting import set_order

BY_ORDER = (
    "the result depends on the order of this set, which Python does not promise. "
    "Use `sorted(...)` on it, or a list"
)


class Outcomes:
    """What `play` fills in: `out.turns += 1`, `out.result = "won"`."""

    def __init__(self, kinds: Mapping[str, Outcome]) -> None:
        values = {name: None if isinstance(kind, Label) else 0 for name, kind in kinds.items()}
        self.__dict__.update(values, _kinds=kinds)

    def __getattr__(self, name: str) -> Any:
        raise Mistake(f"'{name}' is not in OUTCOMES. {nearest(name, self._kinds)}")

    def __setattr__(self, name: str, value: Any) -> None:
        kind = self._kinds.get(name) or getattr(self, name)
        self.__dict__[name] = kind.accepted(name, value)

    def __repr__(self) -> str:
        return f"Outcomes({ {name: getattr(self, name) for name in self._kinds} })"


@dataclass(frozen=True)
class Trial:
    """A played trial. `row` holds the cell's columns as they are counted."""

    cell: Cell
    row: tuple[int, ...]
    table: Table

    @property
    def status(self) -> str:
        return STATUSES[self.row[0]]

    @property
    def outcomes(self) -> dict[str, float | str | None]:
        kinds = self.cell.outcomes.items()
        return {
            name: kind.words[value]
            if isinstance(kind, Label)
            else (
                (value if kind.scale == 1 else value / kind.scale)
                if kind.at_deal or self.row[0] == FINISHED
                else None
            )
            for (name, kind), value in zip(kinds, self.row[1:], strict=True)
        }

    @property
    def notes(self) -> list[str]:
        return self.table._notes or []

    @property
    def cycle(self) -> tuple[int, int] | None:
        """The lead-in and the period of an endless game that was played with notes."""
        return self.table._cycle if self.row[0] == ENDLESS else None

    @property
    def used_chance(self) -> bool:
        return self.table._stream.drawn_since_deal > 0 or self.table._took_any

    def lost_and_doubled(self) -> tuple[list[str], list[str]]:
        """Cards that lie in no pile at the end, and cards that lie in more than one place."""
        held = Counter(card for pile in self.table._piles for card in pile._cards)
        pack = self.table._pack if self.table._stock is not None else []
        return [repr(c) for c in pack if not held[c]], [repr(c) for c in pack if held[c] > 1]


def row_of(table: Table, out: Any, reported: Sequence[Reported]) -> Iterator[int]:
    """The trial's columns as they are counted. Compiled code calls this too."""
    yield table._status
    for one in reported:
        if one.seat is not None:
            value = one.kind.accepted(one.name, _of_seat(table._scores, one.seat, one.kind))
        elif one.name != "jokers":
            value = getattr(out, one.name)
        elif in_python():
            value = sum(table._cell.deck.faces[card._index].joker for card in table._pack)
        else:
            value = table._size - table._cell.deck.plain_size
        yield one.kind.counted(one.name, value, table._status)


def _of_seat(scores: list[float], seat: int, kind: Outcome) -> float:
    if not isinstance(kind, WinShare):
        return scores[seat]
    best = max(scores) - 1e-9  # so that 0.1 + 0.2 ties with 0.3
    return (scores[seat] >= best) / sum(score >= best for score in scores)


def new_outcomes(cell: Cell, reported: Sequence[Reported]) -> Any:
    return Outcomes(cell.game.outcomes)


def play_at(table: Table, trial: int) -> Trial:
    cell = table._cell
    out = new_outcomes(cell, cell.reported)
    try:
        cell.game.play(table, cell.rules, out)
        return Trial(cell, tuple(row_of(table, out, cell.reported)), table)
    except bdb.BdbQuit:
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        failure = TrialFailed(trial, cell.source.blame(error))
        failure.notes = table._notes or []
        raise failure from error


def both_ways(play: Callable[[], Trial], trial: int) -> Trial:
    """A trial that goes through a set is played again, from the other end of each in turn."""
    set_order.uses.clear()
    played = play()
    for place in list(set_order.uses):
        set_order.backwards = {place}
        try:
            same = play().row == played.row
        finally:
            set_order.backwards = set()
        if not same:
            raise TrialFailed(trial, f"{played.cell.source.place(place[1], place[0])}\n{BY_ORDER}")
    return played


def play_trial(
    cell: Cell, trial: int, given: Sequence[Sequence[int]] = (), notes: bool = False
) -> Trial:
    """One trial without searching players, from its stream or from `given` hands of card numbers."""
    return both_ways(lambda: play_at(Table(cell, trial, given, notes), trial), trial)
