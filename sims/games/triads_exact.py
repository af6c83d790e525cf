"""Triads, solved: the game is longer than t turns when t random cards hold no triad.

Such hands are counted for each set of options that their Characteristic cards can show.
"""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np

from cardlab.sims.loading.cell import Cell


def _copies(cell: Cell) -> Counter[tuple[str, str]]:
    single = (face for face in cell.deck.faces if face.kind == "Characteristic")
    return Counter(option for face in single for option in face.attributes.items())


def steps(cell: Cell, jokers: int) -> int:
    return 2 ** len(_copies(cell)) * len(cell.deck) * 2


def solve(cell: Cell, jokers: int) -> dict[tuple[int], Fraction]:
    size, copies = cell.deck.size_with(jokers), _copies(cell)
    complete = [set(face.attributes.items()) for face in cell.deck.faces if face.kind == "Complete"]
    shapes: Counter[tuple[tuple[int, ...], int]] = Counter()
    for count in range(len(copies) + 1):
        for shown in map(set, itertools.combinations(copies, count)):
            harmless = size - copies.total() - sum(options <= shown for options in complete)
            shapes[tuple(sorted(copies[option] for option in shown)), harmless] += 1
    hands = np.zeros(size + 1, object)
    for (piles, harmless), times in shapes.items():
        ways = np.array([math.comb(harmless, n) for n in range(harmless + 1)], object)
        for cards in piles:  # at least one copy of each option that is shown
            ways = np.convolve(
                ways, np.array([0, *(math.comb(cards, n + 1) for n in range(cards))], object)
            )
        hands[: len(ways)] += times * ways
    longer = [Fraction(hands[turn], math.comb(size, turn)) for turn in range(size + 1)]
    return {(turn,): longer[turn - 1] - longer[turn] for turn in range(1, size + 1)}
