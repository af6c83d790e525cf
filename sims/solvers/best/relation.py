"""Whose side each seat is on. There is a best play only for partners, or for two opposed sides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.trial import play_rules, team_score, win_share
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.best.graph import Relations, WorldGraph

PROBES = 12


class Unrelated(BadInput):
    pass


def _refusal(cell: Cell) -> Unrelated:
    source = cell.source
    name = source.name if source.built_in else f"./{source.name}.py"
    hint = " If both want to win, add goal=wins." if cell.seats == 2 else ""
    return Unrelated(
        f"game={source.name} cannot be solved: its {cell.seats} seats are neither partners, nor two "
        f"sides whose results add up to a constant, so there is no one best play.{hint}\n"
        f"For a strong player instead: cardlab learn game={name}"
    )


def _sign(found: Relations, seat: int) -> float:
    if not found.not_partners & (1 << seat):
        return 1.0
    return 0.0 if found.not_rivals & (1 << seat) else -1.0


@dataclass(frozen=True)
class Sides:
    """A seat's result is its constant, plus its sign times the first seat's. A sign of 0 is unknown."""

    signs: list[float]
    constants: list[float]

    @staticmethod
    def of(cell: Cell, graph: WorldGraph) -> "Sides":
        """From all the endings."""
        found, seats = graph.relations, range(cell.seats)
        signs = [_sign(found, seat) for seat in seats]
        if any(not signs[seat] and graph.deciders & (1 << seat) for seat in seats):
            raise _refusal(cell)
        return Sides(
            signs, [found.first_results[n] - signs[n] * found.first_results[0] for n in seats]
        )

    def values(self, first: float) -> list[float | None]:
        return [
            c + sign * first if sign else None
            for sign, c in zip(self.signs, self.constants, strict=True)
        ]


class _Noting(PlainDealer):
    deciders: frozenset[int] = frozenset()

    def decide(self, table: Table, seat: int, options: Options, secret: bool, advised: int) -> int:
        self.deciders |= {seat} if len(options) > 1 else set()
        return super().decide(table, seat, options, secret, advised)


def _random_games(cell: Cell) -> Iterator[tuple[Table, _Noting]]:
    for trial in range(PROBES if cell.seats > 1 else 0):
        table = Table(cell, dealer := _Noting(cell, trial))
        try:
            play_rules(table)
        except Exception:  # The solver will report it.
            continue
        yield table, dealer


def first_team(cell: Cell) -> list[int] | None:
    """The seats whose scores make up the first seat's. None if they differ from game to game."""
    teams = {table._team_of(0) | 1 for table, _ in _random_games(cell)} or {1}
    return (
        None if len(teams) > 1 else [seat for seat in range(cell.seats) if min(teams) & (1 << seat)]
    )


def refuse_if_unrelated(cell: Cell) -> None:
    """At once, where some random games show that it is so. They can never show the opposite."""
    cell, results, deciders = cell.bare, [], set[int]()
    result = win_share if cell.wants_wins else team_score
    for table, dealer in _random_games(cell):
        results.append([result(table, seat) for seat in range(cell.seats)])
        deciders |= dealer.deciders
    for seat in (seat for seat in deciders if seat < cell.seats):
        first, own = np.transpose(results)[[0, seat]]
        if min(np.ptp(own - first), np.ptp(own + first)) > 1e-9 * np.abs(results).max():
            raise _refusal(cell)
