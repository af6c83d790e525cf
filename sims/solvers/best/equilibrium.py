"""Two opposed seats with secrets, in sequence form (Koller, Megiddo and von Stengel, 1994).

A small game is a linear program. A large one is solved by discounted CFR (Brown and Sandholm, 2019).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

MOST_MENDED = 40
MOST_LINEAR, MOST_ITERATIONS, LOOK_EVERY = 4000, 20_000, 25  # the first is in sequences
CLOSED = 1e-11  # a share of all the payoffs, within which the two bounds are one value
TARGET, MOST_WORK = 2e-5, 4e9  # a share of the range of results; endings times iterations


@dataclass(frozen=True)
class Level:
    """Information sets of one seat that lie equally deep, with their sequences side by side."""

    sequences: np.ndarray
    starts: np.ndarray
    counts: np.ndarray
    parents: np.ndarray  # of each set


@dataclass(frozen=True, eq=False)
class SequenceForm:
    """Set n has the sequences from `firsts[n]`. `payoffs` are the first seat's, times chance."""

    seats: np.ndarray
    firsts: np.ndarray
    parents: np.ndarray  # of each sequence
    ends: np.ndarray  # [seat, ending]: its last sequence
    payoffs: np.ndarray

    @cached_property
    def levels(self) -> list[list[Level]]:
        counts, parents = np.diff(self.firsts), self.parents[self.firsts[:-1]]
        owner, depths = (
            np.append(-1, np.repeat(np.arange(len(counts)), counts)),
            np.zeros(len(counts), int),
        )
        while ((deeper := np.where(parents > 0, depths[owner[parents]] + 1, 0)) != depths).any():
            depths = deeper
        found: list[list[Level]] = [[], []]
        for seat, depth in sorted(set(zip(self.seats.tolist(), depths.tolist(), strict=True))):
            sets = (self.seats == seat) & (depths == depth)
            sequences = 1 + np.flatnonzero(np.repeat(sets, counts))
            starts = np.cumsum(counts[sets]) - counts[sets]
            found[seat].append(Level(sequences, starts, counts[sets], parents[sets]))
        return found

    def shares(self, weights: np.ndarray) -> np.ndarray:
        """In each information set, in proportion to the weights; evenly where all are 0."""
        counts = np.diff(self.firsts)
        totals = np.repeat(np.add.reduceat(weights, self.firsts[:-1]), counts)
        even = np.repeat(1 / counts, counts)
        return np.append(1.0, np.divide(weights[1:], totals, even, where=totals > 1e-300))

    def plan(self, seat: int, shares: np.ndarray) -> np.ndarray:
        """The chance that the seat makes all the picks of each of its sequences."""
        found = np.append(1.0, np.zeros(len(shares) - 1))
        for level in self.levels[seat]:
            reached = np.repeat(found[level.parents], level.counts)
            found[level.sequences] = reached * shares[level.sequences]
        return found

    def worths(self, seat: int, reach: np.ndarray, shares: np.ndarray | None = None) -> np.ndarray:
        """Of each sequence, if the other seat leads to each ending with `reach`, and this one goes
        on by `shares`, or else at its best. That of sequence 0 is the whole game's."""
        found = np.bincount(
            self.ends[seat], self.payoffs * reach * (1 - 2 * seat), len(self.parents)
        )
        for level in reversed(self.levels[seat]):
            own = found[level.sequences]
            if shares is None:
                values = np.maximum.reduceat(own, level.starts)
            else:
                values = np.add.reduceat(own * shares[level.sequences], level.starts)
            np.add.at(found, level.parents, values)
        return found

    def reaches(self, shares: np.ndarray) -> list[np.ndarray]:
        return [self.plan(seat, shares)[self.ends[seat]] for seat in (0, 1)]

    def bounds(self, reaches: list[np.ndarray]) -> tuple[float, float]:
        """On the game's value: what the first seat gets against the best reply, and by its own."""
        return -float(self.worths(1, reaches[0])[0]), float(self.worths(0, reaches[1])[0])

    def exploitability(self, reaches: list[np.ndarray]) -> float:
        """The mean of the two seats' gains from a best reply."""
        low, high = self.bounds(reaches)
        return max(0.0, (high - low) / 2)

    def value(self, reaches: list[np.ndarray]) -> float:
        return math.fsum(self.payoffs * reaches[0] * reaches[1])

    def best_reply(self, seat: int, reach: np.ndarray) -> np.ndarray:
        worths, counts = self.worths(seat, reach), np.diff(self.firsts)
        best = np.repeat(np.maximum.reduceat(worths, self.firsts[:-1]), counts)
        return self.shares(np.append(1.0, worths[1:] >= best - 1e-12 * abs(best)))

    def costs(self, advised: np.ndarray, solution: np.ndarray) -> np.ndarray:
        """For each information set, how much less exploitable a rule is once it plays the solution
        there. Each takes a best reply, so only the sets that look worst are tried."""
        counts, found = np.diff(self.firsts), np.zeros(len(self.seats))
        place = np.arange(1, len(self.parents)) - np.repeat(self.firsts[:-1], counts)
        shares = self.shares(np.append(1.0, np.repeat(advised, counts) == place))
        before, suspects = self.exploitability(self.reaches(shares)), self._regrets(shares)
        suspects *= np.add.reduceat(abs(shares - solution), self.firsts[:-1]) > 1e-6
        for one in np.argsort(-suspects, kind="stable")[: min(MOST_MENDED, (suspects > 0).sum())]:
            mended, options = shares.copy(), slice(*self.firsts[one : one + 2])
            mended[options] = solution[options]
            found[one] = max(0.0, before - self.exploitability(self.reaches(mended)))
        return found

    def _regrets(self, shares: np.ndarray) -> np.ndarray:
        """What a strategy loses in each information set, against the best reply to it."""
        found, reaches = np.zeros(len(self.seats)), self.reaches(shares)
        for seat in (0, 1):
            reply = self.plan(1 - seat, self.best_reply(1 - seat, reaches[seat]))
            worths = self.worths(seat, reply[self.ends[1 - seat]])
            lost = np.maximum.reduceat(worths, self.firsts[:-1])
            lost -= np.add.reduceat(worths * shares, self.firsts[:-1])
            found += lost * self.plan(seat, shares)[self.parents[self.firsts[:-1]]]
        return found

    def _constraints(self, seat: int) -> sparse.csr_array:
        """A plan's first sequence is 1, and each set's sequences add up to their parent."""
        sets, counts = np.flatnonzero(self.seats == seat), np.diff(self.firsts)
        own = 1 + np.flatnonzero(np.repeat(self.seats == seat, counts))
        rows = np.arange(1, len(sets) + 1)
        places = (
            np.concatenate([[0], np.repeat(rows, counts[sets]), rows]),
            np.concatenate([[0], own, self.parents[self.firsts[sets]]]),
        )
        signs = np.append(np.ones(1 + len(own)), -np.ones(len(sets)))
        return sparse.csr_array((signs, places), (len(sets) + 1, len(self.parents)))

    def by_linear_program(self) -> np.ndarray | None:
        """The first seat's plan is the solution, and the second's its dual.

        HiGHS's tolerances are absolute, so payoffs that are not near 1 are scaled to be.
        """
        size, (ours, theirs) = len(self.parents), map(self._constraints, (0, 1))
        payoffs = sparse.csr_array((self.payoffs, (self.ends[1], self.ends[0])), (size, size))
        sets, total = theirs.shape[0], abs(self.payoffs).sum()
        if total and not 1e-3 < total < 1e4:
            payoffs = payoffs * 2.0 ** -math.frexp(total)[1]
        found = linprog(
            -np.eye(1, size + sets, size)[0],
            sparse.hstack([-payoffs, theirs.T]),
            np.zeros(size),
            sparse.hstack([ours, sparse.csr_array((ours.shape[0], sets))]),
            np.eye(1, ours.shape[0])[0],
            [(0, None)] * size + [(None, None)] * sets,
            method="highs-ds",
        )
        if not found.success:
            return None
        is_second = np.append(False, np.repeat(self.seats == 1, np.diff(self.firsts)))
        plans = np.where(is_second, -found.ineqlin.marginals, found.x[:size])
        return self.shares(np.where(plans > 1e-11, plans, 0.0))

    def by_discounted_cfr(self, target: float) -> np.ndarray:
        """With the discounts 1.5, 0 and 2, until the exploitability is below the target."""
        regrets, mean = np.zeros(len(self.parents)), np.zeros(len(self.parents))
        counts = np.diff(self.firsts)
        for t in range(1, 1 + int(min(MOST_ITERATIONS, max(200, MOST_WORK / len(self.payoffs))))):
            for seat in (0, 1):
                shares = self.shares(regrets.clip(0))
                reach = self.plan(1 - seat, shares)[self.ends[1 - seat]]
                worths = self.worths(seat, reach, shares)
                values = np.repeat(np.add.reduceat(worths * shares, self.firsts[:-1]), counts)
                regrets[1:] += worths[1:] - values
                mean += t * t * self.plan(seat, shares)
            regrets *= np.where(regrets > 0, t * math.sqrt(t) / (t * math.sqrt(t) + 1), 0.5)
            if not t % LOOK_EVERY and self.exploitability(self.reaches(self.shares(mean))) < target:
                break
        return self.shares(mean)
