"""What a small game is worth, by plain recursion over all its histories.

It runs the game's own text on a table of its own, and shares no code with cardlab.
"""

import itertools
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog


class Open(Exception):
    """The script has run out, at a point with this many branches."""


class Card(NamedTuple):
    rank: int
    suit: str


class Pile(list):
    def __init__(self, table, cards=(), seen_by=()):
        super().__init__(cards)
        self.table, self.seers = table, seen_by

    def draw(self):
        if self.table.order:
            return self.pop(0)
        return self.pop(self.table.branch([1 / len(self)] * len(self)))

    def deal(self, seats, each):
        hands = [Pile(self.table, seen_by=seat) for seat in range(seats)]
        for _, hand in itertools.product(range(each), hands):
            hand.append(card := self.draw())
            self.table.tell(("card", card), hand.seers)
        return hands


class Table:
    """`seen[seat]` is all that the seat has observed. With `order`, the deck is known."""

    def __init__(self, script, seats, cards, order=False):
        self.script, self.cards, self.order = iter(script), cards, order
        self.seen, self.scores = [()] * seats, [0.0] * seats
        self.odds, self.picks, self.steps, self.teams = 1.0, [], 0, []
        self.is_capped, self.next_facts, self.told = False, {}, []

    def branch(self, chances):
        if (taken := next(self.script, None)) is None:
            raise Open(len(chances))
        self.odds *= chances[taken]
        return taken

    def tell(self, event, seats=None):
        seats = range(len(self.seen)) if seats is None else np.atleast_1d(seats)
        for seat in seats:
            self.seen[seat] += (event,)

    def deck(self):
        return Pile(self, self.cards)

    def roll(self, sides, seen_by=None):
        self.tell(("die", result := self.branch([1 / sides] * sides) + 1), seen_by)
        return result

    def chance(self, probability, seen_by=None):
        self.tell(("chance", result := self.branch([1 - probability, probability])), seen_by)
        return bool(result)

    def show(self, thing, to=None):
        self.tell(("shown", thing), to)

    def choose(self, seat, options, secret=False):
        self.tell(("options", tuple(options)), seat)
        self.told.append((seat, self.seen[seat], tuple(self.next_facts.items())))
        self.next_facts = {}
        pick = self.branch([1] * len(options))
        self.picks.append((seat, self.seen[seat], pick, len(options)))
        self.tell(("pick", seat, options[pick]), seat if secret else None)
        return options[pick]

    def score(self, seat, points):
        self.scores[seat] += points

    def team(self, *seats):
        self.teams.append(seats)

    def facts(self, **facts):
        self.next_facts |= facts

    def capped(self, limit):
        self.steps += 1
        self.is_capped |= self.steps > limit
        return self.steps > limit

    def result(self, wants_wins):
        """Of the first seat."""
        if wants_wins:
            return (self.scores[0] == max(self.scores)) / self.scores.count(max(self.scores))
        team = next((team for team in self.teams if 0 in team), [0])
        return sum(self.scores[seat] for seat in team)


class Out:
    pass


def endings(play, *setting, script=()):
    table = Table(script, *setting)
    table.out = Out()
    try:
        play(table, None, table.out)
    except Open as point:
        for branch in range(point.args[0]):
            yield from endings(play, *setting, script=(*script, branch))
    else:
        yield table


def facts_leak(ends):
    """Whether a seat that has seen the same can be told different facts."""
    told = {entry for end in ends for entry in end.told}
    return len(told) > len({(seat, seen) for seat, seen, _ in told})


def random_score(ends):
    """The first seat's mean, where all pick at random."""
    return sum(end.odds * end.scores[0] / np.prod([p[3] for p in end.picks]) for end in ends)


def value(ends, rivals, wants_wins=False):
    """For the first seat, by the linear program in sequence form (Koller, Megiddo and von Stengel).

    All seats but the `rivals` are its partners, who must have no secrets from each other.
    """
    sequences, sets, payoffs = [{None: 0}, {None: 0}], [{}, {}], defaultdict(float)
    for end in ends:
        last = [0, 0]
        for seat, seen, pick, count in end.picks:
            side = int(seat in rivals)
            known = sequences[side]
            own = [known.setdefault((seat, seen, n), len(known)) for n in range(count)]
            assert sets[side].setdefault((seat, seen), (last[side], own))[0] == last[side]
            last[side] = own[pick]
        payoffs[tuple(last)] += end.odds * end.result(wants_wins)
    flows = [np.zeros((len(sets[side]) + 1, len(sequences[side]))) for side in (0, 1)]
    for flow, listed in zip(flows, sets, strict=True):
        flow[0, 0] = 1
        for row, (parent, own) in enumerate(listed.values(), 1):
            flow[row, parent], flow[row, own] = -1, 1
    ours, theirs = flows
    gains = np.zeros((ours.shape[1], theirs.shape[1]))
    for place, gain in payoffs.items():
        gains[place] = gain
    found = linprog(
        -np.eye(len(gains) + len(theirs))[len(gains)],
        A_ub=np.hstack([-gains.T, theirs.T]),
        b_ub=np.zeros(theirs.shape[1]),
        A_eq=np.hstack([ours, np.zeros((len(ours), len(theirs)))]),
        b_eq=np.eye(len(ours))[0],
        bounds=[(0, None)] * len(gains) + [(None, None)] * len(theirs),
    )
    return -found.fun
