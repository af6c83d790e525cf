"""The tally of a built-in game that has a solver of its own."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from cardlab.sims.kit.outcomes import FINISHED
from cardlab.sims.loading.cell import Cell, View
from cardlab.sims.sampling.tally import Counts, Tally
from cardlab.sims.solvers.chance.deals import joker_fractions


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
