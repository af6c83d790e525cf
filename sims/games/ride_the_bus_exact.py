"""Ride the Bus, solved for any deck and draw rule.

The pile shrinks by at most one card a turn, so the hitting-time theorem applies: it first empties
at turn t with probability start / t times the chance that t random cards draw t - start in all.
Games that empty the deck instead are counted by walking through the sets of cards turned so far.
"""

import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np

from cardlab.sims.loading.cell import Cell

Rows = dict[tuple[int, int, int], Fraction]


def _deck(cell: Cell, jokers: int) -> tuple[int, Counter[int], int]:
    """The size, the number of cards with each number of draws, and the draws that empty it."""
    size = cell.deck.size_with(jokers)
    draws = Counter(face.points(cell.rules.draws) for face in cell.deck.faces[:size])
    del draws[0]
    return size, draws, size - cell.rules.start


def steps(cell: Cell, jokers: int) -> int:
    """About how many additions `solve` makes."""
    size, draws, room = _deck(cell, jokers)
    most = sum(value * cards for value, cards in draws.items())
    work = draws.total() ** 2 * max(min(most, room), 0) // 2
    if 0 < room <= most:
        sets = np.zeros(room, object)
        sets[0] = 1
        for value, cards in draws.items():
            before = sets.copy()
            for drawn in range(value, min(value * cards + 1, room), value):
                sets[drawn:] += before[:-drawn]
        work += int(sets.sum()) * (len(draws) + 1) * size
    return work


def solve(cell: Cell, jokers: int) -> Rows:
    """The probability of each (dealt, turned, emptied)."""
    (size, draws, room), start = _deck(cell, jokers), cell.rules.start
    if start == 0 or room <= 0:
        return {(min(start, size), 0, int(room <= 0)): Fraction(1)}
    most = sum(value * cards for value, cards in draws.items())
    rows = _pile_empties(size, draws, start, min(most + 1, room))
    return rows | _deck_empties(size, draws, start) if most >= room else rows


def _pile_empties(size: int, draws: Counter[int], start: int, sums: int) -> Rows:
    ways = np.zeros((draws.total() + 1, sums), object)  # sets of k drawing cards with each sum
    ways[0, 0] = 1
    for known, value in enumerate(sorted(draws.elements()), 1):
        if value < sums:
            ways[1 : known + 1, value:] = ways[1 : known + 1, value:] + ways[:known, :-value]
    plain, rows = size - draws.total(), {}
    for turn in range(start, start + sums):
        column = ways[: turn + 1, turn - start]
        hands = sum(n * math.comb(plain, turn - k) for k, n in enumerate(column) if n)
        rows[turn, turn, 0] = Fraction(start * hands, turn * math.comb(size, turn))
    return rows


def _deck_empties(size: int, draws: Counter[int], start: int) -> Rows:
    sets: list[tuple[tuple[int, ...], int, int]] = [((), start, 1)]  # cards turned, dealt, orders
    for value, cards in draws.items():
        sets = [
            ((*turned, n), dealt + n * value, orders * math.perm(cards, n))
            for turned, dealt, orders in sets
            for n in range(min(cards, (size - 1 - dealt) // value) + 1)
        ]
    place = {turned: n for n, (turned, _, _) in enumerate(sets)}
    moves: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    endings = np.zeros(len(sets), object)  # ways to name the cards so far, and one that ends it
    for n, (turned, _, orders) in enumerate(sets):
        for kind, cards in enumerate(draws.values()):
            after = (*turned[:kind], turned[kind] + 1, *turned[kind + 1 :])
            if after in place:
                moves[kind].append((n, place[after]))
            else:
                endings[n] += orders * (cards - turned[kind])
    arrows = [np.array(pairs).T for pairs in moves.values()]
    drawing, dealt = np.array([(sum(turned), dealt) for turned, dealt, _ in sets]).T
    plain, last, rows = size - draws.total(), np.flatnonzero(endings), {}
    plain_orders = np.array([math.perm(plain, n) for n in range(size + 1)], object)
    paths = np.zeros(len(sets), object)  # sequences of kinds that keep the pile alive
    paths[0] = 1
    for turn in range(size):
        ways = paths[last] * endings[last] * plain_orders[np.maximum(turn - drawing[last], 0)]
        rows[size, turn + 1, 1] = Fraction(int(ways.sum()), math.perm(size, turn + 1))
        before, paths = paths, paths.copy()
        for source, target in arrows:
            paths[target] += before[source]
        paths[(dealt <= turn + 1) | (turn + 1 - drawing > plain)] = 0
    return rows
