"""One trial in plain Python: for replays, for debugging, and to explain a compiled failure."""

import bdb
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.errors import Mistake, TrialFailed, TrialOverdue, nearest
from cardlab.sims.kit.outcomes import (
    ENDLESS,
    FINISHED,
    LEFT_OUT,
    STATUSES,
    Label,
    Outcome,
    Reported,
    TeamScore,
    WinShare,
)
from cardlab.sims.kit.table import OWN_TEAMS, Table
from cardlab.sims.kit.transcript import in_play
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.determinism import set_order
from cardlab.sims.loading.guards import Overdue, timed

TIE = 1e-9  # so that 0.1 + 0.2 ties with 0.3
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
    dealer: PlainDealer

    @property
    def status(self) -> str:
        return STATUSES[self.row[0]]

    @property
    def outcomes(self) -> dict[str, float | str | None]:
        found: dict[str, float | str | None] = {}
        for (name, kind), value in zip(self.cell.outcomes.items(), self.row[1:], strict=True):
            if value == LEFT_OUT or not (kind.at_deal or self.row[0] == FINISHED):
                found[name] = None
            elif isinstance(kind, Label):
                found[name] = kind.words[value]
            else:
                found[name] = value if kind.scale == 1 else value / kind.scale
        return found

    @property
    def notes(self) -> list[str]:
        return self.table._transcript.notes

    @property
    def cycle(self) -> tuple[int, int] | None:
        """The lead-in and the period of an endless game that was played with notes."""
        return self.table._transcript.cycle if self.row[0] == ENDLESS else None

    @property
    def used_chance(self) -> bool:
        return self.dealer.stream.drawn_since_deal > 0 or self.dealer.took_any

    def lost_and_doubled(self) -> tuple[list[str], list[str]]:
        """Cards that lie in no pile at the end, and cards that lie in more than one place."""
        held = Counter(card for pile in self.table._transcript.piles for card in pile._cards)
        pack = self.dealer.pack if self.dealer.stock is not None else []
        return [repr(c) for c in pack if not held[c]], [repr(c) for c in pack if held[c] > 1]


def row_of(table: Table, out: object, reported: Sequence[Reported]) -> Iterator[int]:
    """The trial's columns as they are counted. Compiled code calls this too."""
    yield table._status
    for one in reported:
        if one.seat is not None:
            if isinstance(one.kind, WinShare):
                value = win_share(table, one.seat)
            elif isinstance(one.kind, TeamScore):
                value = team_score(table, one.seat)
            else:
                value = table._scores[one.seat]
            value = one.kind.accepted(one.name, value)
        elif one.name != "jokers":
            value = getattr(out, one.name)
        else:
            value = table._dealer.count_jokers(table._size)
        yield one.kind.counted(one.name, value, table._status)


def cell_at(table: Table) -> Cell:
    """The kit knows only a part of it."""
    return table._cell  # type: ignore[return-value]


def team_score(table: Table, seat: int) -> float:
    if table._teams == OWN_TEAMS:
        return table._scores[seat]
    total = 0.0
    for other, score in enumerate(table._scores):
        if table._team_of(seat) & (1 << other):
            total += score
    return total


def win_share(table: Table, seat: int) -> float:
    """Teams that tie split the win. A seat that takes no part in the game has none."""
    idle, mine, tied = cell_at(table).shape.idle & ~table._active, team_score(table, seat), 0
    beaten = idle >> seat & 1 == 1
    for other in range(len(table._scores)):
        leads = not table._team_of(other) & (1 << other) - 1  # each team is counted once
        if leads and not idle >> other & 1:
            theirs = team_score(table, other)
            beaten |= theirs > mine + TIE
            tied += theirs >= mine - TIE
    return 0.0 if beaten else 1 / tied


def play_rules(table: Table) -> Any:
    """Plays the game, and gives its outcomes."""
    cell = cell_at(table)
    if not cell.shape.changes_its_module:
        return play_by(cell.game.play, table)
    with cell.game.copies.borrowed() as module:
        return play_by(module.names["play"], table)


def play_by(play: Callable[..., object], table: Table) -> Outcomes:
    cell, before = cell_at(table), in_play.transcript
    out, in_play.transcript = Outcomes(cell.game.outcomes), table._transcript
    try:
        with timed():
            play(table, cell.rules, out)
    finally:
        in_play.transcript = before
    return out


def run_rules(table: Table) -> Iterator[int]:
    """Plays the game at once, and gives its row."""
    return row_of(table, play_rules(table), cell_at(table).reported)


def failure_of(cell: Cell, trial: int, error: BaseException, more: str = "") -> TrialFailed:
    kind = TrialOverdue if isinstance(error, Overdue) else TrialFailed
    return kind(trial, cell.source.blame(error) + more)


def play_with(dealer: PlainDealer, trial: int, notes: bool = False) -> Trial:
    table = Table(dealer.cell, dealer, notes)
    try:
        return Trial(dealer.cell, tuple(run_rules(table)), table, dealer)
    except bdb.BdbQuit:
        raise KeyboardInterrupt from None
    except (Exception, SystemExit, Overdue) as error:
        failure = failure_of(dealer.cell, trial, error)
        failure.notes = table._transcript.notes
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
    cell: Cell,
    trial: int,
    given: Sequence[Sequence[int]] = (),
    notes: bool = False,
    script: Sequence[int] | None = None,
) -> Trial:
    """From its stream or from `given` hands of card numbers. `script` has the players' picks."""
    return both_ways(
        lambda: play_with(PlainDealer(cell, trial, given, script), trial, notes), trial
    )
