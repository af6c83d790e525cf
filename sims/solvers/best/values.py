"""Values of a graph of positions: backward induction, and value iteration where they recur."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from cardlab.sims.compiler.runtime.jit import kernel
from cardlab.sims.errors import BadInput

TOLERANCE, MOST_SWEEPS, TIE = 1e-13, 100_000, 1e-10
BEST, AT_RANDOM = -2, -1  # in place of an option that a seat is held to


@kernel
def _iterate(order, starts, firsts, edges, targets, chances, rewards, signs, held, values, worths):  # type: ignore[no-untyped-def]
    """Gauss and Seidel's method, on each strongly connected part. False if one does not settle."""
    for part in range(len(starts) - 1):
        for sweep in range(MOST_SWEEPS + 1):
            change = 0.0
            for node in order[starts[part] : starts[part + 1]]:
                best, total = -np.inf, 0.0
                for option in range(firsts[node], firsts[node + 1]):
                    worth = rewards[option]
                    for edge in range(edges[option], edges[option + 1]):
                        worth += chances[edge] * values[targets[edge]]
                    worths[option], best = worth, max(best, signs[node] * worth)
                    total += worth
                value = signs[node] * best
                if held[node] == AT_RANDOM:
                    value = total / (firsts[node + 1] - firsts[node])
                elif held[node] >= 0:
                    value = worths[firsts[node] + held[node]]
                change = max(change, abs(value - values[node]) / (1 + abs(value)))
                values[node] = value
            if change < TOLERANCE:
                break
            if sweep == MOST_SWEEPS:
                return False
    return True


@kernel
def _visits(order, starts, firsts, edges, targets, chances, shares, visits):  # type: ignore[no-untyped-def]
    """How often each position comes up, if each option is taken with its share."""
    waiting = np.zeros(len(visits))
    for edge in range(edges[0], edges[1]):
        waiting[targets[edge]] += chances[edge]
    for part in range(len(starts) - 2, -1, -1):
        for _ in range(1000):
            moved = 0.0
            for node in order[starts[part] : starts[part + 1]]:
                mass, waiting[node] = waiting[node], 0.0
                visits[node], moved = visits[node] + mass, moved + mass
                for option in range(firsts[node], firsts[node + 1]):
                    for edge in range(edges[option], edges[option + 1]):
                        waiting[targets[edge]] += mass * shares[option] * chances[edge]
            if moved < 1e-12:
                break


@dataclass(frozen=True, eq=False)
class PositionGraph:
    """Each node's options begin at `firsts`, and each option's edges at `edges`. Option 0 begins
    the game. Rewards are the first seat's, and `signs` is -1 where its opponent chooses."""

    firsts: np.ndarray
    edges: np.ndarray
    targets: np.ndarray
    chances: np.ndarray
    rewards: np.ndarray
    signs: np.ndarray

    @cached_property
    def _parts(self) -> tuple[np.ndarray, ...]:
        """SciPy numbers the parts so that each leads only to lower ones."""
        size, rows = len(self.signs), self.edges[self.firsts]
        links = (
            np.ones(len(self.targets) - rows[0], bool),
            self.targets[rows[0] :],
            rows - rows[0],
        )
        labels = connected_components(csr_matrix(links, (size, size)), connection="strong")[1]
        sources = np.repeat(labels, np.diff(rows))
        if (labels[self.targets[rows[0] :]] > sources).any():
            labels = np.zeros(size, int)
        order = size - 1 - np.argsort(labels[::-1], kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(labels)))
        indices = (order, starts, self.firsts, self.edges, self.targets)
        # Numba tests every signed index for being negative.
        return *(array.astype(np.uint32) for array in indices), self.chances

    def solve(self, held: np.ndarray | None = None) -> tuple[float, np.ndarray]:
        """The game's value, and each option's."""
        held = np.full(len(self.signs), BEST) if held is None else held
        values, worths = np.zeros(len(self.signs)), np.zeros(len(self.rewards))
        if not _iterate(*self._parts, self.rewards, self.signs, held, values, worths):
            raise BadInput(
                "The values of this game do not settle: a seat can gain for ever. Give it an end."
            )
        start = slice(self.edges[0], self.edges[1])
        return float(
            self.rewards[0] + (self.chances[start] * values[self.targets[start]]).sum()
        ), worths

    def regrets(self, worths: np.ndarray) -> np.ndarray:
        """What each option loses, for the seat that chooses."""
        counts = np.diff(self.firsts)
        own = worths[1:] * np.repeat(self.signs, counts)
        return np.append(0, np.repeat(np.maximum.reduceat(own, self.firsts[:-1] - 1), counts) - own)

    def best_shares(self, worths: np.ndarray) -> np.ndarray:
        """Options that tie share their position, so that no round of free moves goes on for ever."""
        ties = (self.regrets(worths) < TIE * (1 + abs(worths))).astype(float)
        ties[1:] /= np.repeat(np.add.reduceat(ties, self.firsts[:-1]), np.diff(self.firsts))
        return ties

    def visits(self, shares: np.ndarray) -> np.ndarray:
        _visits(*self._parts, shares, found := np.zeros(len(self.signs)))
        return found
