"""Which way leads to a cell's exact answer, and how long it is. Refuses at once where none does."""

import math
import random
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from decimal import Decimal
from functools import cache
from io import StringIO

from cardlab.sims.engine.compiled.kernel import SAMPLE, compares_cards
from cardlab.sims.engine.equivalence import classes_of
from cardlab.sims.errors import BadInput, Mistake
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.chance.compiled import WALKING
from cardlab.sims.solvers.chance.deals import MAX_DEALS, all_deals, uses_chance
from cardlab.sims.solvers.chance.walk import NoEnd, Walk

MAX_LEAVES, MAX_SOLVER_STEPS = 2_000_000_000, 500_000_000
PROBES, TWIN_PROBES, FEW_DEALS, QUICK_SOLVER = 200, 1500, 2_000_000, 5_000_000
CHANCE = (
    "coin",
    "pick",
    "roll",
    "chance",
    "shuffle",
    "draw_any",
    "choose",
    "choose_some",
    "sorted_deck",
)
SHRINK = (
    "To shrink it, give alike cards one `symbol`, draw hands with `draw_set`, or take a smaller "
    "deck. Or use method=sample."
)


class _TooLarge(BaseException):
    pass


class _Probe(Walk):
    """One path at random. The product of its branchings estimates the leaves (Knuth, 1975).

    Half of the paths take a card as often as it has copies, which suits games that go through a
    whole deck. The two halves are combined by the balance heuristic (Veach and Guibas, 1995).
    """

    def __init__(self, cell: Cell, most: float) -> None:
        super().__init__(cell)
        self.random, self.most = random.Random(0), most
        self.size, self.in_set, self.side = 1.0, False, None
        self.copies: list[int] = []  # behind each branch of the next card
        self.by_copies, self.odds = False, 1.0  # of this path, by copies against evenly

    def offer(self, left: list[int], groups: range) -> None:
        self.copies = [left[group] for group in groups if left[group]]

    def _add_node(self, count: int, choice: int) -> None:
        copies = self.copies if len(self.copies) == count else [1]
        self.copies, is_even = [], len(set(copies)) == 1
        if self.side is not None:
            choice = self.side % count
        elif self.by_copies and not is_even:
            choice = self.random.choices(range(count), copies)[0]
        else:
            choice = self.random.randrange(count)
        super()._add_node(count, choice)
        if not self.in_set:
            self.size *= count
            self.odds *= 1 if is_even else copies[choice] * count / sum(copies)
        if min(self.size, self.size / self.odds) > self.most and self.side is None:
            raise _TooLarge

    def begin_set(self, left: list[int], groups: list[int], size: int) -> None:
        """The branches of a set are far from even, so its sets are counted instead."""
        if self.depth == len(self.choices):
            self.size *= _sets(tuple(left[group] for group in groups), size)
            self.in_set = True

    def end_set(self) -> None:
        self.in_set = False

    side: int | None

    def leaves(self, side: int | None = None) -> float:
        for part in (self.choices, self.counts, self.lows, self.steps):
            part.clear()
        self.size, self.odds, self.side = 1.0, 1.0, side
        self.play_leaf()
        return self.size


@cache
def _sets(counts: tuple[int, ...], size: int) -> int:
    ways = [1] + [0] * size
    for count in counts:
        ways = [sum(ways[max(n - count, 0) : n + 1]) for n in range(size + 1)]
    return ways[size]


def tree_size(cell: Cell, most: float = 1e300, probes: int = PROBES) -> float:
    """Infinite past `most`. Raises Mistake if the tree has no end, or `symbol` is wrong."""
    probe = _Probe(cell.with_counting(way="tree", units=1), most)
    even: list[float] = []
    mixed: list[float] = []
    with redirect_stdout(StringIO()):
        try:
            for probe.by_copies in (False, True):
                for n in range(1, probes + 1):
                    mixed.append(2 * (size := probe.leaves()) / (1 + probe.odds))
                    even += [] if probe.by_copies else [size]
                    if sum(mixed) > 1000 * probes * MAX_LEAVES and n >= 10:
                        return sum(mixed) / len(mixed)
            for side in (0, -1):  # a loop that waits for luck mostly lies along one of these
                probe.leaves(side)
        except (_TooLarge, OverflowError):
            return math.inf
    # The size is part of a checkpoint's name, so the estimate of format 2 stands where it is near.
    first, better = sum(even) / len(even), sum(mixed) / len(mixed)
    return first if better / 1.5 < first < 1.5 * better else better


def solver_steps(cell: Cell) -> int | None:
    solver = cell.game.companion("exact")
    return sum(solver.steps(cell, jokers) for jokers in cell.deck.joker_chances) if solver else None


def _refusal(cell: Cell, reason: str) -> BadInput:
    return BadInput(f"game={cell.game.name} on deck={cell.deck.name} has no exact answer: {reason}")


def solvable(cell: Cell, by_deals: bool = False, by_classes: bool = False) -> tuple[Cell, int]:
    """The cell with its way, and the units of work: 0 for a solver, or deals, or about leaves.

    `by_deals` takes that way wherever it is open, as it was when some stored runs were made.
    `by_classes` branches only on what the game asks of a card.
    """
    if any(cell.bots.scripted):
        raise _refusal(
            cell, "a player that searches or learns has no tree of chance. Use method=sample."
        )
    steps = solver_steps(cell)
    if steps is not None and steps <= MAX_SOLVER_STEPS:
        return cell.with_counting(way="solver"), 0
    groups = all_deals(cell)
    deals = sum(group.count for group in groups)
    trusted = (
        by_deals
        or cell.source.built_in
        or not (cell.game.calls(*CHANCE) or cell.game.imports("random"))
    )
    whole = cell
    if cell.deck.has_copies and not cell.source.built_in and cell.game.calls("draw_set"):
        cell = cell.with_counting(orders_copies=compares_cards(cell, SAMPLE))
    trusted = trusted and not cell.counting.orders_copies  # the deals take all copies for one
    dealt = deals <= MAX_DEALS and trusted and not any(uses_chance(cell, groups))
    if by_classes and not cell.counting.orders_copies and not (dealt and deals <= FEW_DEALS):
        cell = replace(cell, classes=classes_of(cell, WALKING))
    try:
        checked = cell.has_twins and not cell.source.built_in
        leaves = (
            tree_size(cell, probes=TWIN_PROBES if checked else PROBES)
            if checked or not dealt or deals > FEW_DEALS
            else deals
        )
    except Mistake as error:
        if not (dealt and isinstance(error, NoEnd)):
            raise _refusal(cell, f"{cell.source.blame(error)}. Or use method=sample.") from None
        leaves = math.inf
    except Exception as error:
        raise BadInput(cell.source.blame(error)) from None
    if dealt and (by_deals or deals <= max(FEW_DEALS, 10 * leaves)):
        return whole.with_counting(way="deals"), deals
    if leaves > MAX_LEAVES:
        slow = f"its solver would take {Decimal(steps):.2g} steps, and " if steps else ""
        size = f"about {leaves:.1e}" if leaves < math.inf else "more than 1e+300"
        raise _refusal(
            cell, f"{slow}its tree of chance has {size} leaves (limit {MAX_LEAVES:,}). {SHRINK}"
        )
    units = math.ceil(float(f"{leaves:.2g}"))
    return cell.with_counting(way="tree", units=units), units


def is_as_quick(cell: Cell, trials: int) -> bool:
    """Whether the exact answer would take no longer than this many games."""
    if cell.bots.search or cell.bots.human:
        return False
    if (steps := solver_steps(cell)) is not None:
        return steps <= QUICK_SOLVER
    with suppress(Exception):  # the run itself will report a mistake
        return tree_size(cell, most=100.0 * trials, probes=30) <= trials
    return False
