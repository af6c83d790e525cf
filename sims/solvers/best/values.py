"""Values of a graph of positions, by backward induction.

Where positions recur, they are iterated until a bound on the error is met (Quatmann and Katoen,
2018), or else found by policy iteration. Over `table.capped`, it inducts backwards from the cap.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.sparse.linalg import spsolve

from cardlab.sims.compiler.runtime.jit import kernel

PRECISION, TIE = 1e-12, 1e-11  # as shares of the values at hand
MOST_SWEEPS, MOST_SOLVED, MOST_WORK = 2000, 300_000, 2e10  # The last is arcs times steps.
SURE = 1 - 1e-13  # A chance of going on that is above this is one.
BEST, AT_RANDOM = -2, -1  # in place of an option that a seat is held to
NO_HORIZON = -1


class Endless(Exception):
    """Play can go on for ever, and it matters."""


class TooSlow(Exception):
    pass


@kernel
def _iterate(
    order: np.ndarray,
    starts: np.ndarray,
    firsts: np.ndarray,
    edges: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
    rewards: np.ndarray,
    signs: np.ndarray,
    held: np.ndarray,
    waits: np.ndarray,
    later: np.ndarray,
    values: np.ndarray,
    worths: np.ndarray,
    stay: np.ndarray,
) -> bool:
    """Gauss and Seidel's method, on each strongly connected part. False if one does not settle.

    `stay` bounds the chance that play is still in the part after as many sweeps. A position that
    `waits` goes on to the `later` values.
    """
    for part in range(len(starts) - 1):
        nodes = order[starts[part] : starts[part + 1]]
        for node in nodes:
            stay[node] = 1.0
        staying, horizon = 1.0, np.inf
        for sweep in range(1, MOST_SWEEPS + 2):
            change, size, watches, most = 0.0, 0.0, staying > 0.5, 0.0
            for node in nodes:
                best, total, longest = -np.inf, 0.0, 0.0
                source = later if waits[node] else values
                for option in range(firsts[node], firsts[node + 1]):
                    worth = rewards[option]
                    for edge in range(edges[option], edges[option + 1]):
                        worth += chances[edge] * source[targets[edge]]
                    worths[option], best = worth, max(best, signs[node] * worth)
                    total += worth
                    is_open = held[node] < 0 or held[node] == option - firsts[node]
                    if watches and is_open and not waits[node]:
                        chance = 0.0
                        for edge in range(edges[option], edges[option + 1]):
                            chance += chances[edge] * stay[targets[edge]]
                        longest = max(longest, chance)
                value = signs[node] * best
                if held[node] == AT_RANDOM:
                    value = total / (firsts[node + 1] - firsts[node])
                elif held[node] >= 0:
                    value = worths[firsts[node] + held[node]]
                change, size = max(change, abs(value - values[node])), max(size, abs(value))
                values[node] = value
                if watches:
                    stay[node], most = longest, max(most, longest)
            if watches and most < 1 - 1e-9:
                staying, horizon = most, sweep / (1 - most)
            if (staying == 0 and sweep == 1) or (
                staying < 1 and change * horizon <= PRECISION * size
            ):
                break
            if sweep > MOST_SWEEPS or (sweep > 200 and staying == 1):
                return False
        for node in nodes:
            stay[node] = 0.0
    return True


@kernel
def _visits(
    order: np.ndarray,
    starts: np.ndarray,
    firsts: np.ndarray,
    edges: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
    shares: np.ndarray,
    visits: np.ndarray,
) -> None:
    """How often each position comes up, if each option is taken with its share."""
    waiting = np.zeros(len(visits))
    waiting[0] = 1.0
    for part in range(len(starts) - 2, -1, -1):
        for _ in range(10_000):
            moved = 0.0
            for node in order[starts[part] : starts[part + 1]][::-1]:
                mass, waiting[node] = float(waiting[node]), 0.0
                visits[node] += mass
                moved += mass
                for option in range(firsts[node], firsts[node + 1]):
                    for edge in range(edges[option], edges[option + 1]):
                        waiting[targets[edge]] += mass * shares[option] * chances[edge]
            if moved < 1e-12:
                break


class Layer(NamedTuple):
    """The values that hold once `table.capped` has counted these steps, and up to the next layer's."""

    steps: int
    values: np.ndarray
    worths: np.ndarray  # of each option


@dataclass(frozen=True, eq=False)
class PositionGraph:
    """Each node's options begin at `firsts`, and each option's edges at `edges`. Node 0 begins the
    game. Rewards are the first seat's, and `signs` is -1 where its rival chooses. A node that has a
    limit is a horizon, and takes its second option once the steps are past that."""

    firsts: np.ndarray
    edges: np.ndarray
    targets: np.ndarray
    chances: np.ndarray
    rewards: np.ndarray
    signs: np.ndarray
    limits: np.ndarray

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.firsts)

    @cached_property
    def horizons(self) -> np.ndarray:
        return np.flatnonzero(self.limits != NO_HORIZON)

    def _parts(self, without: np.ndarray) -> tuple[np.ndarray, ...]:
        """Without the edges of these options. SciPy numbers the parts so that each leads to lower ones."""
        size, kept = len(self.signs), np.ones(len(self.rewards), bool)
        kept[without] = False
        weights = np.repeat(kept, np.diff(self.edges))
        links = sparse.csr_array(
            (weights, self.targets, self.edges[self.firsts]), (size, size), copy=True
        )
        links.eliminate_zeros()
        labels = connected_components(links, connection="strong")[1]
        if (labels[links.indices] > np.repeat(labels, np.diff(links.indptr))).any():
            labels = np.zeros(size, int)
        order = size - 1 - np.argsort(labels[::-1], kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(labels)))
        indices = (order, starts, self.firsts, self.edges, self.targets)
        # Numba tests every signed index for being negative.
        return *(array.astype(np.uint32) for array in indices), self.chances

    @cached_property
    def _parts_of_a_layer(self) -> tuple[np.ndarray, ...]:
        return self._parts(self.firsts[self.horizons])

    def _layer(self, steps: int, held: np.ndarray, later: np.ndarray | None) -> Layer:
        """Without `later` values it is the last layer, in which all the limits are past."""
        size = len(self.signs)
        held, waits = held.copy(), np.zeros(size, bool)
        held[self.horizons], waits[self.horizons] = (
            steps >= self.limits[self.horizons],
            later is not None,
        )
        later = np.zeros(size) if later is None else later
        values, worths = later.copy(), np.zeros(len(self.rewards))
        given = (self.rewards, self.signs, held, waits, later, values, worths, np.zeros(size))
        if not _iterate(*self._parts_of_a_layer, *given):
            values, worths = self._by_policy_iteration(held, waits, later)
        return Layer(steps, values, worths)

    def layers(self, held: np.ndarray | None = None) -> Iterator[Layer]:
        """From the last step to step 0. Those in which nothing changes any more are passed over."""
        held = np.full(len(self.signs), BEST) if held is None else held
        limits = sorted({0, *self.limits[self.horizons].tolist()})
        layer, work = self._layer(limits.pop(), held, None), 0
        yield layer
        while layer.steps:
            if (work := work + len(self.targets) + 10_000) > MOST_WORK:
                raise TooSlow
            later, layer = layer, self._layer(layer.steps - 1, held, layer.values)
            left = layer.steps - limits[-1]  # No later change is larger than this one.
            if abs(layer.values - later.values).max() * left <= PRECISION * abs(layer.values).max():
                layer = layer._replace(steps=limits.pop())
            yield layer

    def value(self, held: np.ndarray) -> float:
        *_, first = self.layers(held)
        return float(first.values[0])

    # Policy iteration

    def _following(self, held: np.ndarray) -> np.ndarray:
        """Each option's share, where seats that are not held to one pick at random."""
        each, place = np.repeat(held, self.counts), np.arange(len(self.rewards))
        place -= np.repeat(self.firsts[:-1], self.counts)
        return np.where(each < 0, np.repeat(1 / self.counts, self.counts), each == place)

    def _by_policy_iteration(
        self, held: np.ndarray, waits: np.ndarray, later: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of Hoffman and Karp (1966), over the ways to play that end."""
        size, options = len(self.signs), len(self.rewards)
        if size > MOST_SOLVED:
            raise TooSlow
        moves = sparse.csr_array((self.chances, self.targets, self.edges), (options, size))
        waiting = np.repeat(waits, self.counts)
        rewards = self.rewards + np.where(waiting, moves @ later, 0.0)
        moves = sparse.diags_array(np.where(waiting, 0.0, 1.0)) @ moves
        shares, is_free = self._following(held), held == BEST
        has_rivals = len(set(self.signs[is_free & (self.counts > 1)].tolist())) > 1
        if has_rivals and self._can_go_on_for_ever(moves, shares > 0):
            raise Endless
        while True:
            policy = sparse.csr_array((shares, np.arange(options), self.firsts), (size, options))
            values = _values_of_a_chain(policy @ moves, policy @ rewards)
            worths = rewards + moves @ values
            regrets = self.regrets(worths)
            can_gain = is_free & (policy @ regrets > PRECISION * abs(values).max())
            if (can_gain & (self.signs < 0)).any():
                can_gain &= self.signs < 0
            if not can_gain.any():
                return values, worths
            shares = np.where(np.repeat(can_gain, self.counts), self._evenly(regrets == 0), shares)

    def _can_go_on_for_ever(self, moves: sparse.csr_array, is_open: np.ndarray) -> bool:
        staying = np.ones(len(self.signs), bool)
        while True:
            stays = is_open & (moves @ staying.astype(float) > SURE)
            if ((fewer := np.logical_or.reduceat(stays, self.firsts[:-1])) == staying).all():
                return bool(staying.any())
            staying = fewer

    # Strategies

    def regrets(self, worths: np.ndarray) -> np.ndarray:
        """What each option loses, for the seat that chooses."""
        own = worths * np.repeat(self.signs, self.counts)
        return np.repeat(np.maximum.reduceat(own, self.firsts[:-1]), self.counts) - own

    def _evenly(self, taken: np.ndarray) -> np.ndarray:
        return taken / np.repeat(
            np.add.reduceat(taken.astype(float), self.firsts[:-1]), self.counts
        )

    def best_shares(self, worths: np.ndarray) -> np.ndarray:
        """Options that tie share their position, so that no round of free moves goes on for ever."""
        sizes = np.repeat(np.maximum.reduceat(abs(worths), self.firsts[:-1]), self.counts)
        shares = self._evenly(self.regrets(worths) <= TIE * sizes)
        shares[self.firsts[self.horizons]], shares[self.firsts[self.horizons] + 1] = 1.0, 0.0
        return shares

    def visits(self, shares: np.ndarray) -> np.ndarray:
        """As if there were no cap."""
        _visits(
            *self._parts(self.firsts[self.horizons] + 1), shares, found := np.zeros(len(self.signs))
        )
        return found

    def costs(self, advised: np.ndarray, worths: np.ndarray) -> np.ndarray:
        """What a game loses at each position, as if there were no cap. Where `advised` is BEST, the
        seat plays its best."""
        held = advised.copy()
        held[self.horizons] = 0
        is_free = np.repeat(held == BEST, self.counts)
        shares = np.where(is_free, self.best_shares(worths), self._following(held))
        lost = np.add.reduceat(self.regrets(worths) * shares, self.firsts[:-1])
        lost[self.horizons] = 0.0
        return lost * self.visits(shares)


def _values_of_a_chain(moves: sparse.csr_array, rewards: np.ndarray) -> np.ndarray:
    """Raises Endless unless the end can be reached from every position."""
    size = len(rewards)
    ends = sparse.csr_array((moves.sum(axis=1) <= SURE)[None, :])
    backwards = sparse.vstack([(moves > 0).T, ends], format="csr")
    backwards.resize(size + 1, size + 1)
    if len(breadth_first_order(backwards, size, return_predecessors=False)) <= size:
        raise Endless
    return np.atleast_1d(spsolve(sparse.csc_array(sparse.eye_array(size) - moves), rewards))
