"""One trial in plain Python: for replays, for debugging, and to explain a compiled failure."""

import bdb
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from cardlab.sims.cell import Cell
from cardlab.sims.errors import TrialFailed, nearest
from cardlab.sims.outcomes import ENDLESS, FINISHED, MAX_COUNT, STATUSES, Label, Outcome
from cardlab.sims.table import Mistake, Table


class Outcomes:
    """What `play` fills in: `out.turns += 1`, `out.result = "won"`."""

    def __init__(self, kinds: Mapping[str, Outcome]) -> None:
        values = {name: None if isinstance(kind, Label) else 0 for name, kind in kinds.items()}
        self.__dict__.update(values, _kinds=kinds)

    def __getattr__(self, name: str) -> Any:
        raise Mistake(f"'{name}' is not in OUTCOMES. {nearest(name, self._kinds)}")

    def __setattr__(self, name: str, value: Any) -> None:
        kind = self._kinds.get(name) or getattr(self, name)
        if isinstance(kind, Label):
            if value not in kind.declared:
                raise Mistake(f"out.{name} cannot be {value!r}. {nearest(value, kind.declared)}")
        elif not isinstance(value, Integral) and type(value).__name__ != "bool":
            raise Mistake(f"out.{name} is a whole number, and cannot be {value!r}")
        elif abs(value := int(value)) > MAX_COUNT:
            raise Mistake(f"out.{name} is {value:,}, past the limit of {MAX_COUNT:,}")
        self.__dict__[name] = value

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
    def outcomes(self) -> dict[str, int | str | None]:
        kinds = self.cell.game.outcomes.items()
        return {
            name: kind.words[value]
            if isinstance(kind, Label)
            else (value if kind.at_deal or self.row[0] == FINISHED else None)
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
        return self.table._stream.drawn_since_deal > 0

    def lost_and_doubled(self) -> tuple[list[str], list[str]]:
        """Cards that lie in no pile at the end, and cards that lie in more than one place."""
        held = Counter(card for pile in self.table._piles for card in pile)
        pack = self.table._pack if self.table._stock is not None else []
        return [repr(c) for c in pack if not held[c]], [repr(c) for c in pack if held[c] > 1]


def play_trial(
    cell: Cell, trial: int, given: Sequence[Sequence[int]] = (), notes: bool = False
) -> Trial:
    """Play one trial, from its stream or from `given` hands of card numbers."""
    game = cell.game
    table, out = Table(cell, trial, given, notes), Outcomes(game.outcomes)
    try:
        game.play(table, cell.rules, out)
    except bdb.BdbQuit:
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        failure = TrialFailed(trial, game.source.blame(error))
        failure.notes = table._notes or []
        raise failure from error
    out.jokers = sum(card.is_joker for card in table._pack)
    status = table._status
    row = [status]
    for name, kind in game.outcomes.items():
        value = getattr(out, name)
        if not isinstance(kind, Label):
            row.append(value if status == FINISHED or kind.at_deal else 0)
        elif status == FINISHED and value is None:
            reason = f"the game ended without setting out.{name} to one of {kind.declared}"
            raise TrialFailed(trial, reason)
        else:
            row.append(kind.words.index(value if status == FINISHED else STATUSES[status]))
    return Trial(cell, tuple(row), table)
