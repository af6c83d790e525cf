"""Exact answers: from a game's solver, or by playing every distinct deal once."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np

from cardlab.sims.cell import Cell, View
from cardlab.sims.errors import BadInput, TrialFailed
from cardlab.sims.outcomes import FINISHED
from cardlab.sims.tally import Counts, Tally
from cardlab.sims.trial import play_trial

MAX_DEALS = 2_000_000_000
MAX_SOLVER_STEPS = 500_000_000
USES_CHANCE = "the game uses chance after the deal, so playing every deal does not solve it"


def joker_fractions(cell: Cell) -> dict[int, Fraction]:
    """The joker probability as it was written: 0.1 is one tenth."""
    chance = Fraction(str(cell.deck.joker_probability))
    return {n: chance if n == cell.deck.jokers else 1 - chance for n in cell.deck.joker_chances}


def _orders_of(counts: Sequence[int]) -> int:
    return math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))


@dataclass(frozen=True)
class Deals:
    """The distinct deals with one number of jokers: trials `first` to `first + count`."""

    kinds: list[list[int]]  # the cards that the game cannot tell apart
    first: int
    count: int
    weight: int

    def order(self, trial: int) -> list[int]:
        """The kind of card at each place. Deals are numbered in dictionary order."""
        left, skip, ways, order = (
            [len(kind) for kind in self.kinds],
            trial - self.first,
            self.count,
            [],
        )
        for size in range(sum(left), 0, -1):
            for kind, cards in enumerate(left):
                if skip < ways * cards // size:
                    order.append(kind)
                    ways, left[kind] = ways * cards // size, cards - 1
                    break
                skip -= ways * cards // size
        return order

    def deck(self, trial: int) -> list[int]:
        cards = [iter(kind) for kind in self.kinds]
        return [next(cards[kind]) for kind in self.order(trial)]


@lru_cache(maxsize=64)
def all_deals(cell: Cell) -> list[Deals]:
    groups, chances = [], []
    for jokers, chance in joker_fractions(cell).items():
        kinds: dict[int, list[int]] = {}
        for card in range(cell.deck.size_with(jokers)):
            kinds.setdefault(cell.likeness[card], []).append(card)
        groups.append((list(kinds.values()), _orders_of([len(kind) for kind in kinds.values()])))
        chances.append(chance / groups[-1][1])
    scale = math.lcm(*(chance.denominator for chance in chances))
    return [
        Deals(kinds, sum(count for _, count in groups[:n]), count, int(chances[n] * scale))
        for n, (kinds, count) in enumerate(groups)
    ]


def solver_steps(cell: Cell) -> int | None:
    solver = cell.game.companion("exact")
    return sum(solver.steps(cell, jokers) for jokers in cell.deck.joker_chances) if solver else None


def deals_to_play(cell: Cell) -> int:
    """0 where a solver gives the answer. Refuses at once where neither way can finish."""
    steps, reasons = solver_steps(cell), []
    if steps is not None:
        if steps <= MAX_SOLVER_STEPS:
            return 0
        reasons.append(
            f"its solver would take {Decimal(steps):.2g} steps (limit {MAX_SOLVER_STEPS:,})"
        )
    deals = all_deals(cell)
    count = sum(group.count for group in deals)
    if count > MAX_DEALS:
        reasons.append(f"there are {Decimal(count):.2g} distinct deals (limit {MAX_DEALS:,})")
    elif any(_uses_chance(cell, deals)):
        reasons.append(f"there are {count:,} distinct deals, but {USES_CHANCE}")
    else:
        return count
    raise BadInput(
        f"game={cell.game.name} on deck={cell.deck.name} has no exact answer: "
        f"{', and '.join(reasons)}. Use method=sample, or a smaller deck."
    )


def _uses_chance(cell: Cell, deals: list[Deals]) -> Iterator[bool]:
    """A quick look at some deals. The kernel checks every one."""
    choose = random.Random(0)
    for group in deals * 30:
        with suppress(TrialFailed):  # the run will report it
            yield play_trial(
                cell, 0, [group.deck(group.first + choose.randrange(group.count))]
            ).used_chance


def solve(cell: Cell, views: Sequence[View]) -> Tally:
    """The solver's fractions, as counts over their common denominator."""
    solver = cell.game.companion("exact")
    assert solver is not None
    chances: dict[tuple[int, ...], Fraction] = {}
    for jokers, weight in joker_fractions(cell).items():
        found: Mapping[tuple[int, ...], Fraction] = solver.solve(cell, jokers)
        chances |= {(FINISHED, *row, jokers): weight * p for row, p in found.items() if p}
    scale = math.lcm(*(chance.denominator for chance in chances.values()))
    joint = Counts(
        np.array(list(chances)), np.array([int(p * scale) for p in chances.values()], object)
    )
    return Tally(0, {view: joint.columns(0, *map(cell.columns.index, view)) for view in views})


def stacked(cell: Cell, trial: int) -> list[list[int]]:
    """The stacked deck of an enumerated trial. A sampled trial has none."""
    groups = all_deals(cell) if cell.method == "exact" else []
    return [deals.deck(trial) for deals in groups if 0 <= trial - deals.first < deals.count]
