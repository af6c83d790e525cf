"""What the simulations have found. A node is all that a seat has seen when it must choose."""

import math
from typing import NamedTuple

from cardlab.sims.agents.maths import Dice
from cardlab.sims.compiler.hash_table import ABSENT, hash_table
from cardlab.sims.compiler.records import Record, allocate
from cardlab.sims.kit.dealer import NO_ADVICE
from cardlab.sims.kit.pile import MAX_SEATS

MAX_EDGES, MAX_NODES = 1 << 20, 1 << 18
TRUSTED = 2  # visits, from which an option can be the favourite
BASE_VISITS = 24
EXPLORATION, DOUBT = 0.5, 0.25  # in units of the range of scores seen


class Edge(Record):
    visits: int
    total: float


class Descent(NamedTuple):
    """One step of a simulation: the edge that a seat took, among those of its node."""

    edge: int
    first: int
    options: int
    seat: int


class Tree:
    """A node's edges lie side by side, one for each option. The root's come first."""

    def __init__(self) -> None:
        self.nodes = hash_table(MAX_NODES)  # the first edge of each
        self.edges, self.edge_count = allocate(Edge, MAX_EDGES), 0
        self.path: list[Descent] = []
        self.values = [0.0] * MAX_SEATS  # what each seat's earlier steps learn from it
        self.lows, self.highs = [0.0] * MAX_SEATS, [0.0] * MAX_SEATS
        self.width = self.simulations = 0
        self.taught = 0  # the edges below this were learnt from what a spectator knows
        self.left = 0  # the seats, as bits, that have left the tree in this simulation

    def clear(self, budget: int, width: int) -> None:
        self.nodes.clear()
        self.nodes.most = min(MAX_NODES, 8 << budget.bit_length())
        self.edge_count = self.simulations = self.taught = 0
        self.width = width
        self._add_edges(width)

    def _add_edges(self, count: int) -> None:
        self._forget(self.edge_count, count)
        self.edge_count += count

    def _forget(self, first: int, count: int) -> None:
        for edge in range(first, first + count):
            self.edges[edge].visits, self.edges[edge].total = 0, 0.0

    def edges_of(self, key: int, count: int) -> int:
        """The node's first edge. It is added if it is new; ABSENT if there is no room."""
        first = self.nodes.get(key)
        if first == ABSENT and not self.nodes.is_full and self.edge_count + count <= MAX_EDGES:
            self.nodes.put(key, first := self.edge_count)
            self._add_edges(count)
        return first

    def set_out(self, option: int, seat: int) -> None:
        """Begins a simulation."""
        self.path.clear()
        self.path.append(Descent(option, 0, self.width, seat))
        self.left = 0

    def guess(self, seat: int, first: int, count: int, dice: Dice) -> int:
        """At a taught node: each option as often as it may be the best (Thompson), or else -1."""
        best, highest, spread = -1, -math.inf, (self.highs[seat] - self.lows[seat]) or 1.0
        for edge in range(first, first + count):
            if not self.edges[edge].visits:
                return -1
            noise = (
                (dice.uniform() + dice.uniform() - 1) * spread / math.sqrt(self.edges[edge].visits)
            )
            if self.mean(edge) + noise > highest:
                best, highest = edge - first, self.mean(edge) + noise
        return best

    def keep_what_was_taught(self) -> None:
        self.taught, self.simulations = self.edge_count, 0
        self._forget(0, self.width)

    def descend(self, seat: int, first: int, count: int, advised: int, dice: Dice) -> int:
        """An untried option if there is one, and else that with the highest upper bound.

        As in Bernstein's bound, `doubt` keeps a few unlucky tries from shutting an option out.
        A seat that has a base follows it, until its move there is well known.
        """
        if first < self.taught and (guessed := self.guess(seat, first, count, dice)) >= 0:
            return guessed
        visits = untried = 0
        for edge in range(first, first + count):
            visits += self.edges[edge].visits
            if not self.edges[edge].visits:
                untried += 1
        best = 0
        if advised != NO_ADVICE and self.edges[first + advised].visits < BASE_VISITS:
            best = advised
            self.left |= 1 << seat
        elif untried:
            skip = dice.below(untried)
            while skip or self.edges[first + best].visits:
                if not self.edges[first + best].visits:
                    skip -= 1
                best += 1
            self.left |= 1 << seat
        else:
            spread = (self.highs[seat] - self.lows[seat]) or 1.0
            reach, doubt = (
                EXPLORATION * spread * math.sqrt(_log(visits)),
                DOUBT * spread * _log(visits),
            )
            highest = -math.inf
            for option in range(count):
                tries = self.edges[first + option].visits
                bound = (self.edges[first + option].total + doubt) / tries + reach / math.sqrt(
                    tries
                )
                if bound > highest:
                    best, highest = option, bound
        self.path.append(Descent(first + best, first, count, seat))
        return best

    def learn(self, scores: list[float], seats: int) -> None:
        """A seat that tried something out at a later step would really play its favourite there.
        So its earlier steps learn the favourite's worth, and plans are not blamed for the trials."""
        is_later = self.simulations + self.taught > 0
        for seat in range(seats):
            self.values[seat] = score = scores[seat]
            self.lows[seat] = min(self.lows[seat], score) if is_later else score
            self.highs[seat] = max(self.highs[seat], score) if is_later else score
        self.simulations += 1
        for edge, first, count, seat in reversed(self.path):
            favourite = self._favourite(first, count) if first else -1
            self.edges[edge].visits += 1
            self.edges[edge].total += self.values[seat]
            if favourite >= 0 and favourite != edge:
                self.values[seat] = self.mean(favourite)

    def _favourite(self, first: int, count: int) -> int:
        best = -1
        for edge in range(first, first + count):
            if self.edges[edge].visits >= TRUSTED and (
                best < 0 or self.mean(edge) > self.mean(best)
            ):
                best = edge
        return best

    def mean(self, option: int) -> float:
        return (
            self.edges[option].total / self.edges[option].visits
            if self.edges[option].visits
            else -math.inf
        )


def _log(n: int) -> float:
    """Near the natural logarithm, and the same on every machine."""
    power = n.bit_length() - 1
    return 0.693 * (power + n / (1 << power) - 1) + 0.04
