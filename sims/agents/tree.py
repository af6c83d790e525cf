"""What the simulations have found. A node is all that a seat has seen when it must choose."""

import math

from cardlab.sims.agents.maths import Dice
from cardlab.sims.compiler.stdlib.primitives import reserved
from cardlab.sims.kit.pile import MAX_SEATS

MAX_EDGES, MAX_NODES = 1 << 20, 1 << 19
TRUSTED = 2  # visits, from which an option can be the favourite
BASE_VISITS = 24
EXPLORATION, DOUBT = 0.5, 0.25  # in units of the range of scores seen


class Tree:
    """A node's edges lie side by side, one for each option. The root's come first."""

    def __init__(self) -> None:
        self.keys, self.firsts = reserved(MAX_NODES), reserved(MAX_NODES)
        self.visits, self.totals = reserved(MAX_EDGES), reserved(MAX_EDGES)
        self.path = reserved(MAX_EDGES)  # each step's edge, node, width and seat
        self.values = [0.0] * MAX_SEATS  # what each seat's earlier steps learn from it
        self.lows, self.highs = [0.0] * MAX_SEATS, [0.0] * MAX_SEATS
        self.nodes = self.width = self.simulations = 0
        self.taught = 0  # the edges below this were learnt from what a spectator knows
        self.left = 0  # the seats, as bits, that have left the tree in this simulation

    def clear(self, budget: int, width: int) -> None:
        self.keys.clear()
        self.firsts.clear()
        self.visits.clear()
        self.totals.clear()
        for _ in range(min(MAX_NODES, 16 << budget.bit_length())):
            self.keys.append(0)
            self.firsts.append(-1)
        self.nodes = self.simulations = self.taught = 0
        self.width = width
        self._add_edges(width)

    def _add_edges(self, count: int) -> None:
        for _ in range(count):
            self.visits.append(0)
            self.totals.append(0.0)

    def edges_of(self, key: int, count: int) -> int:
        """The node's first edge. It is added if it is new; -1 if there is no room."""
        place = key & (len(self.keys) - 1)
        while self.firsts[place] >= 0:
            if self.keys[place] == key:
                return self.firsts[place]
            place = (place + 1) & (len(self.keys) - 1)
        if 2 * self.nodes >= len(self.keys) or len(self.visits) + count > MAX_EDGES:
            return -1
        self.nodes += 1
        self.keys[place], self.firsts[place] = key, len(self.visits)
        self._add_edges(count)
        return self.firsts[place]

    def set_out(self, option: int, seat: int) -> None:
        """Begins a simulation."""
        self.path.clear()
        self.path.append((option, 0, self.width, seat))
        self.left = 0

    def guess(self, seat: int, first: int, count: int, dice: Dice) -> int:
        """At a taught node: each option as often as it may be the best (Thompson), or else -1."""
        best, highest, spread = -1, -math.inf, (self.highs[seat] - self.lows[seat]) or 1.0
        for edge in range(first, first + count):
            if not self.visits[edge]:
                return -1
            noise = (dice.uniform() + dice.uniform() - 1) * spread / math.sqrt(self.visits[edge])
            if self.mean(edge) + noise > highest:
                best, highest = edge - first, self.mean(edge) + noise
        return best

    def keep_what_was_taught(self) -> None:
        self.taught, self.simulations = len(self.visits), 0
        for option in range(self.width):
            self.visits[option], self.totals[option] = 0, 0.0

    def descend(self, seat: int, first: int, count: int, advised: int, dice: Dice) -> int:
        """An untried option if there is one, and else that with the highest upper bound.

        As in Bernstein's bound, `doubt` keeps a few unlucky tries from shutting an option out.
        A seat that has a base follows it, until its move there is well known.
        """
        if first < self.taught and (guessed := self.guess(seat, first, count, dice)) >= 0:
            return guessed
        visits = untried = 0
        for edge in range(first, first + count):
            visits += self.visits[edge]
            untried += self.visits[edge] == 0
        best = 0
        if advised >= 0 and self.visits[first + advised] < BASE_VISITS:
            best, self.left = advised, self.left | 1 << seat
        elif untried:
            skip = dice.below(untried)
            while skip or self.visits[first + best]:
                skip -= self.visits[first + best] == 0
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
                tries = self.visits[first + option]
                bound = (self.totals[first + option] + doubt) / tries + reach / math.sqrt(tries)
                if bound > highest:
                    best, highest = option, bound
        self.path.append((first + best, first, count, seat))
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
            self.visits[edge] += 1
            self.totals[edge] += self.values[seat]
            if favourite >= 0 and favourite != edge:
                self.values[seat] = self.mean(favourite)

    def _favourite(self, first: int, count: int) -> int:
        best = -1
        for edge in range(first, first + count):
            if self.visits[edge] >= TRUSTED and (best < 0 or self.mean(edge) > self.mean(best)):
                best = edge
        return best

    def mean(self, option: int) -> float:
        return self.totals[option] / self.visits[option] if self.visits[option] else -math.inf


def _log(n: int) -> float:
    """Near the natural logarithm, and the same on every machine."""
    power = n.bit_length() - 1
    return 0.693 * (power + n / (1 << power) - 1) + 0.04
