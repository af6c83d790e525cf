"""A part of a tree of chance as a tally, and the whole tree's as fractions in their lowest terms."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cardlab.sims.compiler.hash_table import hash_table
from cardlab.sims.engine.trial import BY_ORDER
from cardlab.sims.errors import Failure
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.determinism import set_order
from cardlab.sims.sampling.tally import Counts, Tally, with_capped_apart
from cardlab.sims.solvers.chance import walk
from cardlab.sims.solvers.chance.deals import MAX_DEALS, all_deals
from cardlab.sims.solvers.chance.walk import Progress

Walker = Callable[[walk.Tour], object]  # compiled `count_leaves`
Chances = dict[tuple[int, ...], Fraction]


class _PlainWalk(walk.Walk):
    def play_leaf(self) -> None:
        set_order.uses.clear()
        super().play_leaf()
        leaf = list(self.leaf)
        for file, line in list(set_order.uses):
            set_order.backwards = {(file, line)}
            try:
                self._run()
            finally:
                set_order.backwards = set()
            if self.leaf != leaf:
                raise Failure(f"{self.cell.source.place(line, file)}\n{BY_ORDER}")


def chances_in(
    cell: Cell, start: int, stop: int, compiled: Walker | None, notices: Counter[str]
) -> Chances:
    tour = walk.Tour(start=start * walk.UNIT, stop=stop * walk.UNIT)
    tour.places, width = hash_table(walk.MOST_LEAVES), len(cell.columns)
    weights: Counter[tuple[tuple[int, ...], int]] = Counter()  # by row and denominator
    while tour.progress is not Progress.DONE:
        tour.most, tour.progress = -1, Progress.FAILED
        if compiled:
            compiled(tour)
            tour.most = 1
        if tour.progress is Progress.FAILED:
            notices["handed_back"] += bool(compiled)
            try:
                _PlainWalk(cell).count_leaves(tour)
            except Exception as error:
                raise Failure(f"the tree of chance: {cell.source.blame(error)}") from error
        if tour.places.is_full or tour.progress is Progress.DONE:
            for leaf in (tour.leaves[n] for n in range(tour.places.count)):
                numbers = leaf.numbers.numpy(leaf.length).tolist()
                factors = numbers[width:]
                key = (tuple(numbers[:width]), math.prod(-factor for factor in factors[1::2]))
                weights[key] += leaf.times * math.prod(factors[::2])
            tour.places.clear()
    notices["leaves"] += tour.played
    chances: Chances = {}
    for (row, below), above in weights.items():
        chances[row] = chances.get(row, 0) + Fraction(above, below)
    return chances


def tally_of(cell: Cell, chances: Chances, units: int) -> Tally:
    parts = math.lcm(*(chance.denominator for chance in chances.values()))
    rows = np.array(list(chances), np.int64).reshape(-1, len(cell.columns))
    joint = Counts(rows, np.array([int(p * parts) for p in chances.values()], object))
    tables = {view: joint.columns(0, *map(cell.columns.index, view)) for view in cell.views}
    return with_capped_apart(cell, Tally(units, tables, parts=parts))


def completed(cell: Cell, tally: Tally) -> Tally:
    """Counts that owe nothing to chunks. Where every deal could be played, they are the same."""
    groups = all_deals(replace(cell, classes=()))  # the tree's own classes must move no digest
    deals = sum(group.count * group.weight for group in groups)
    tables = {}
    for view, table in tally.tables.items():
        if sum(table.counts) != tally.parts:
            raise Failure(
                "the tree's chances do not add up to 1. Does the game keep state outside `play`?"
            )
        common = math.gcd(*table.counts)
        tables[view] = Counts(table.keys, table.counts // common)
    few = sum(group.count for group in groups) <= MAX_DEALS
    for view, table in tables.items():
        fits = all(
            deals % sum(t.counts) == 0 for v, t in tables.items() if len(v) == 1 or v == view
        )
        tables[view] = table.times(deals // sum(table.counts)) if few and fits else table
    return replace(tally, trials=0, tables=tables, parts=1)
