"""Which side to take, by a table of each side's result against each other."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cardlab.pipeline.analysis.findings import Estimate, total

UNUSED = 1e-4  # a share of the mix
Table = list[list[Estimate]]


def best_mix(gains: np.ndarray) -> np.ndarray:
    """Of the mixes that no side gains against, that with the most entropy (Nash averaging)."""
    from scipy.optimize import minimize
    from scipy.special import logsumexp, softmax

    gains = gains / (abs(gains).max() or 1)

    def dual(prices: np.ndarray) -> tuple[float, np.ndarray]:
        return logsumexp(-prices @ gains), -gains @ softmax(-prices @ gains)

    options = {"ftol": 1e-15, "gtol": 1e-10, "maxiter": 10_000}
    prices = minimize(
        dual, np.zeros(len(gains)), jac=True, bounds=[(0, 1e7)] * len(gains), options=options
    ).x
    mix = softmax(-prices @ gains)
    return np.where(mix > UNUSED, mix, 0) / mix[mix > UNUSED].sum()


def shortest_circle(beats: list[list[bool]]) -> list[int]:
    paths = [[side] for side in range(len(beats))]
    for path in paths:
        if len(path) > 2 and beats[path[-1]][path[0]]:
            return path
        reached = {other[-1] for other in paths if other[0] == path[0]}
        paths += [[*path, n] for n in range(len(beats)) if beats[path[-1]][n] and n not in reached]
    return []


@dataclass(frozen=True)
class Choice:
    """`table[a][b]` is a's own result against b. Only what is clear counts, so noise picks no side."""

    table: Table
    are_opposed: bool  # whether the two results of a game always add up to the same

    @property
    def sides(self) -> range:
        return range(len(self.table))

    def lead(self, a: int, b: int) -> Estimate:
        return (self.table[a][b] - self.table[b][a]).scaled(0.5) if a != b else Estimate(0, 0)

    @cached_property
    def beats(self) -> list[list[bool]]:
        pairs = math.comb(len(self.table), 2)
        leads = ([self.lead(a, b) for b in self.sides] for a in self.sides)
        return [[e.value > 0 and e.differs_from(0, pairs) for e in row] for row in leads]

    def does_better(self, a: int, b: int, against: int) -> bool:
        gap = self.table[a][against] - self.table[b][against]
        return gap.value > 0 and gap.differs_from(0, math.comb(len(self.table), 2))

    @cached_property
    def _clear_mix(self) -> np.ndarray:
        gains = np.zeros((len(self.table), len(self.table)))
        for a, b in itertools.product(self.sides, repeat=2):
            if self.beats[a][b]:
                gains[a, b], gains[b, a] = self.lead(a, b).value, -self.lead(a, b).value
        return best_mix(gains)

    @cached_property
    def never_worth(self) -> list[int]:
        """Sides that lose to the best mix; or, for a side's own points, that another dominates."""
        if not self.are_opposed:
            return [
                b
                for b in self.sides
                if any(all(self.does_better(a, b, c) for c in self.sides) for a in self.sides)
            ]
        mix = self._clear_mix
        found = {a: total([self.lead(a, b).scaled(mix[b]) for b in self.sides]) for a in self.sides}
        losing = (a for a, e in found.items() if e.value < 0 and e.differs_from(0, len(found)))
        return [a for a in losing if not mix[a]]

    @cached_property
    def best(self) -> list[int]:
        """The sides that a good player may take."""
        if self.are_opposed:
            return [
                int(n) for n in np.argsort(-self._clear_mix, kind="stable") if self._clear_mix[n]
            ]
        return [side for side in self.sides if side not in self.never_worth]

    @cached_property
    def mix(self) -> list[float] | None:
        """None where the best sides tie, or where the best one depends on the other player's."""
        if len(self.best) == 1:
            return [float(side in self.best) for side in self.sides]
        is_needed = any(self.beats[a][b] for a, b in itertools.product(self.best, repeat=2))
        return self._clear_mix.tolist() if self.are_opposed and is_needed else None

    @property
    def circle(self) -> list[int]:
        return shortest_circle(self.beats) if self.are_opposed else []
