"""Walking a game's tree of chance, leaf by leaf. Each leaf is a run of the rules from the start.

Python runs this code, and the compiler compiles it. A node has a range of positions, which its
branches share equally. So a range of positions names a part of the tree, and that is a chunk.
"""

from enum import Enum, auto

from cardlab.sims.compiler.hash_table import ABSENT, HashTable
from cardlab.sims.compiler.records import Array, Record, inline
from cardlab.sims.compiler.stdlib.primitives import attempt, outlined, reserved
from cardlab.sims.engine import streams
from cardlab.sims.engine.trial import run_rules
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.chance.bags import Bags
from cardlab.sims.solvers.chance.lazy import TreeDealer

UNIT = 1 << 30  # positions
MAX_DEPTH, MAX_FACTORS = 600, 48
MAX_NUMBERS, MOST_LEAVES = 112, 2048  # of a leaf; and different leaves, in one call
TOLD_APART = (
    "cards with the same `symbol` played differently, so the fractions would be wrong. "
    "Let `symbol` tell them apart"
)


class NoEnd(Mistake):
    def __str__(self) -> str:
        return (
            f"the tree of chance is more than {MAX_DEPTH} branchings deep, or has no end. Put "
            "`if table.capped(20): return` in the loop: the capped games' share then bounds the error"
        )


class Progress(Enum):
    GOING = auto()
    DONE = auto()
    FAILED = auto()


class Branching(Record):
    choice: int
    count: int


class Leaf(Record):
    """All leaves with one row and one weight."""

    times: int
    length: int
    numbers: Array[int] = inline(MAX_NUMBERS)


class Tour(Record):
    """A chunk of the tree, between two calls. `path` leads to its next leaf."""

    start: int
    stop: int
    most: int  # leaves to play in this call, or -1
    progress: Progress
    played: int
    depth: int
    path: Array[Branching] = inline(MAX_DEPTH)
    places: HashTable  # in `leaves`
    leaves: Array[Leaf] = inline(MOST_LEAVES)


class Walk:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.bags = Bags(self, cell.likeness)
        self.choices, self.counts = reserved(MAX_DEPTH), reserved(MAX_DEPTH)
        self.lows, self.steps = reserved(MAX_DEPTH), reserved(MAX_DEPTH)
        # The leaf's row, and then its weight as factors. Those of the denominator are negative.
        self.leaf, self.factors, self.twin = (
            reserved(MAX_NUMBERS),
            reserved(MAX_NUMBERS),
            reserved(MAX_NUMBERS),
        )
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
            raise NoEnd
        low, step = (
            self.position(),
            (self.steps[-1] if self.steps else self.cell.counting.units * UNIT) // count,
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
                raise NoEnd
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

    def _count(self, tour: Tour) -> None:
        key = 0
        for number in self.leaf:
            key = (key * 8191 + number) & 0xFFFFFFFFFFFF
        key = streams.blend(0, key)
        while (place := tour.places.get(key)) != ABSENT:
            leaf = tour.leaves[place]
            is_same = leaf.length == len(self.leaf)
            if is_same and all(leaf.numbers[n] == number for n, number in enumerate(self.leaf)):
                leaf.times += 1
                return
            key = streams.blend(key, 0)
        leaf = tour.leaves[tour.places.count]
        leaf.times, leaf.length = 1, len(self.leaf)
        for n, number in enumerate(self.leaf):
            leaf.numbers[n] = number
        tour.places.put(key, tour.places.count)

    def count_leaves(self, tour: Tour) -> None:
        """Until the chunk ends, the tour has no more room, or `most` leaves are counted.

        The path is kept in the tour, so that Python can play a leaf that fails in compiled code.
        """
        self.start = tour.start
        for n in range(tour.depth):
            self._add_node(tour.path[n].count, tour.path[n].choice)
        tour.progress, most = Progress.FAILED, tour.most
        while most and not tour.places.is_full:
            self.play_leaf()
            if self.start <= self.position() < tour.stop:
                self._count(tour)
                tour.played += 1
            if self.position() >= tour.stop or not self._advance() or self.position() >= tour.stop:
                tour.progress = Progress.DONE
                return
            for n in range(max(min(tour.depth, len(self.choices)) - 1, 0), len(self.choices)):
                tour.path[n].choice, tour.path[n].count = self.choices[n], self.counts[n]
            tour.depth = len(self.choices)
            most -= 1
        tour.progress = Progress.GOING
