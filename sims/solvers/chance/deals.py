"""Every distinct deal, played once: for small decks, in games without chance after the deal."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from cardlab.sims.engine.trial import play_trial
from cardlab.sims.errors import TrialFailed
from cardlab.sims.loading.cell import Cell

MAX_DEALS = 2_000_000_000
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


def uses_chance(cell: Cell, deals: list[Deals]) -> Iterator[bool]:
    """A quick look at some deals. The kernel checks every one."""
    choose = random.Random(0)
    for group in deals * 30:
        with suppress(TrialFailed):  # the run will report it
            yield play_trial(
                cell, 0, [group.deck(group.first + choose.randrange(group.count))]
            ).used_chance


def stacked(cell: Cell, trial: int) -> list[list[int]]:
    """The stacked deck of an enumerated trial. A sampled trial has none."""
    groups = all_deals(cell) if cell.counting.way == "deals" else []
    return [deals.deck(trial) for deals in groups if 0 <= trial - deals.first < deals.count]
