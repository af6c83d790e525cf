"""Walking a game's tree of chance, leaf by leaf. Each leaf is a run of the rules from the start.

Python runs this code, and the compiler compiles it. A node has a range of positions, which its
branches share equally. So a range of positions names a part of the tree, and that is a chunk.
"""

from typing import Any

from cardlab.sims.compiler.stdlib.primitives import attempt, outlined, reserved
from cardlab.sims.engine import streams
from cardlab.sims.engine.trial import run_rules
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.table import Table
from cardlab.sims.solvers.chance.bags import Bags
from cardlab.sims.solvers.chance.lazy import TreeDealer

UNIT = 1 << 30  # positions
MAX_DEPTH, MAX_FACTORS = 600, 48
# The state between two calls: these numbers, and then the path as pairs of branch and count.
START, STOP, LEAVES, ENTRIES, DEPTH, STATUS, MOST, PATH = range(8)
GOING, DONE, FAILED = range(3)
# Leaves with the same row and weight are counted in one entry of a table: count, length, numbers.
PLACES, ENTRY = 4096, 112
NO_END = (
    f"the tree of chance is more than {MAX_DEPTH} branchings deep, or has no end. "
    "Put `if table.capped(20): return` in the loop: the capped games' share then bounds the error"
)
TOLD_APART = (
    "cards with the same `symbol` played differently, so the fractions would be wrong. "
    "Let `symbol` tell them apart"
)


class Walk:
    def __init__(self, cell: Any) -> None:
        self.cell = cell
        self.bags = Bags(self, cell.likeness)
        self.choices, self.counts = reserved(MAX_DEPTH), reserved(MAX_DEPTH)
        self.lows, self.steps = reserved(MAX_DEPTH), reserved(MAX_DEPTH)
        # The leaf's row, and then its weight as factors. Those of the denominator are negative.
        self.leaf, self.factors, self.twin = reserved(ENTRY), reserved(ENTRY), reserved(ENTRY)
        self.above = self.below = self.depth = self.start = self.draws = 0

    def offer(self, left: list[int], groups: range) -> None:
        """The next branch is a card of one of these groups."""

    def branch(self, count: int) -> int:
        if count == 1:
            return 0
        self.depth += 1
        if self.depth > len(self.choices):
            self._add_node(count, -1)
        elif self.counts[self.depth - 1] != count:
            raise Mistake(TOLD_APART)
        return self.choices[self.depth - 1]

    def _add_node(self, count: int, choice: int) -> None:
        """A choice of -1 takes the first branch that reaches the chunk's start."""
        if len(self.choices) == MAX_DEPTH:
            raise Mistake(NO_END)
        low, step = (
            self.position(),
            (self.steps[-1] if self.steps else self.cell.units * UNIT) // count,
        )
        if choice < 0:
            choice = min((self.start - low) // step, count - 1) if step and self.start > low else 0
        self.choices.append(choice)
        self.counts.append(count)
        self.lows.append(low)
        self.steps.append(step)

    def position(self) -> int:
        return self.lows[-1] + self.choices[-1] * self.steps[-1] if self.choices else 0

    def weigh(self, above: int, below: int) -> None:
        self.above *= above
        self.below *= below
        if self.above >> 31 or self.below >> 31:
            if len(self.factors) >= MAX_FACTORS:
                raise Mistake(NO_END)
            self.factors.extend((self.above, -self.below))
            self.above = self.below = 1

    def any_twin(self, count: int) -> int:
        """Which of several alike cards. If `symbol` is true to the rules, no result depends on it."""
        if count == 1 or not self.cell.has_twins:
            return 0
        self.draws += 1
        return (streams.aside(self.start, self.draws) * count) >> 32

    def begin_set(self, left: list[int], groups: list[int], size: int) -> None:
        pass

    def end_set(self) -> None:
        pass

    @outlined
    def _run(self) -> None:
        def game() -> None:
            self.leaf.extend(run_rules(Table(self.cell, TreeDealer(self.cell, self))))

        self.leaf.clear()
        self.factors.clear()
        self.above, self.below, self.depth = 1, 1, 0
        if not attempt(game, KeyboardInterrupt):
            raise KeyboardInterrupt
        self.leaf.extend(self.factors)
        self.leaf.extend((self.above, -self.below))

    def play_leaf(self) -> None:
        self._run()
        if self.cell.has_twins:
            self.twin.clear()
            self.twin.extend(self.leaf)
            depth = self.depth
            self._run()
            if self.twin != self.leaf or self.depth != depth:
                raise Mistake(TOLD_APART)
        if self.depth != len(self.choices):
            raise Mistake(TOLD_APART)

    def _advance(self) -> bool:
        while self.choices and self.choices[-1] + 1 == self.counts[-1]:
            for part in (self.choices, self.counts, self.lows, self.steps):
                part.pop()
        if self.choices:
            self.choices[-1] += 1
        return len(self.choices) > 0

    def _count(self, found: Any) -> bool:
        """Whether it made a new entry."""
        key = 0
        for number in self.leaf:
            key = (key * 8191 + number) & 0xFFFFFFFFFFFF
        key = streams.blend(0, key)
        while True:
            key = (key + 1) % PLACES
            entry = key * ENTRY
            if not found[entry]:
                found[entry], found[entry + 1] = 1, len(self.leaf)
                for n, number in enumerate(self.leaf):
                    found[entry + 2 + n] = number
                return True
            if found[entry + 1] == len(self.leaf) and all(
                found[entry + 2 + n] == number for n, number in enumerate(self.leaf)
            ):
                found[entry] += 1
                return False

    def count_leaves(self, state: Any, found: Any) -> None:
        """Until the chunk ends, the table is half full, or `state[MOST]` leaves are counted.

        The path to the next leaf is kept in `state`, so that Python can play one that fails here.
        """
        self.start = int(state[START])
        for n in range(state[DEPTH]):
            self._add_node(int(state[PATH + 2 * n + 1]), int(state[PATH + 2 * n]))
        state[STATUS], most = FAILED, state[MOST]
        while most and 2 * state[ENTRIES] < PLACES:
            self.play_leaf()
            if (position := self.position()) >= state[STOP]:
                state[STATUS] = DONE
                return
            if position >= self.start:
                state[ENTRIES] += self._count(found)
                state[LEAVES] += 1
            kept = state[DEPTH]
            if not self._advance() or self.position() >= state[STOP]:
                state[STATUS] = DONE
                return
            self._save(state, min(kept, len(self.choices)) - 1)
            most -= 1
        state[STATUS] = GOING

    def _save(self, state: Any, unchanged: int) -> None:
        state[DEPTH] = len(self.choices)
        for n in range(max(unchanged, 0), len(self.choices)):
            state[PATH + 2 * n], state[PATH + 2 * n + 1] = self.choices[n], self.counts[n]
