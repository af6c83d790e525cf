"""Playing from a solution, which is an automaton over what the seat has seen.

From each option of a position, edges lead to the next positions. An edge's label is a hash of all
that is seen on the way. So the player finds its position without a look at the game's variables.
"""

from dataclasses import replace
from functools import lru_cache
from importlib import import_module

from cardlab.sims.agents.job import Seat, Stop
from cardlab.sims.agents.player import Context, Player
from cardlab.sims.agents.strategies import Recipe, Strategy, strategy_for
from cardlab.sims.compiler.records import Array, Record, allocate, array_over, record_at
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.compiled.kernel import WATCHED
from cardlab.sims.engine.equivalence import classes_of
from cardlab.sims.engine.events import UNSEEN, Event, EventKind
from cardlab.sims.engine.port import HORIZON
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import MAX_SEATS
from cardlab.sims.loading.bots import Bot
from cardlab.sims.loading.cell import Cell

NO_LABEL, ON_THE_WAY = 0, -1


class Station(Record):
    """A position: a choice, a HORIZON, or CHANCE, whose one option is always taken."""

    seat: int
    first_option: int
    limit: int  # of a horizon, whose second option is taken past it


class Way(Record):
    label: int
    target: int


class Solution(Record):
    """Where seats know the same, all begin with option 0. Else each has that of its number."""

    is_shared: bool
    among_several: bool  # seats that choose
    stations: Array[Station]
    first_ways: Array[int]  # of each option, and then their number
    ways: Array[Way]
    options: int
    shares: Array[float]  # of each option, in each stage
    stage_starts: Array[int]  # the steps of `table.capped` from which each stage holds, falling


def evidence(event: Event, seat: int, among_several: bool, classes: Array[int]) -> int:
    """The event's part in a label. Among seats who know the same, each knows the others' options."""
    if event.kind is EventKind.OFFERED or (among_several and event.kind is EventKind.OPTIONS):
        return UNSEEN
    return event.key_for(seat, classes)


class Follower:
    """One seat's place in a solution: at a `station`, or on the way from an `option`."""

    def __init__(self) -> None:
        self.station = self.option = self.label = self.steps = 0

    def take(self, option: int) -> None:
        self.station, self.option, self.label = ON_THE_WAY, option, NO_LABEL

    @outlined
    def move_on(self, solution: Solution) -> None:
        """As far as what was seen leads."""
        way = solution.first_ways[self.option]
        while self.station == ON_THE_WAY and way < solution.first_ways[self.option + 1]:
            if solution.ways[way].label != self.label:
                way += 1
                continue
            self.station = solution.ways[way].target
            station = solution.stations[self.station]
            if station.seat == HORIZON:
                self.steps += 1
                self.take(station.first_option + (1 if self.steps > station.limit else 0))
            elif station.seat < 0:
                self.take(station.first_option)
            way = solution.first_ways[self.option]


@lru_cache(maxsize=8)
def _in_memory(strategy: Strategy) -> Solution:
    arrays = strategy.arrays
    solution = Solution(is_shared=strategy.about["is_shared"], options=arrays["shares"].shape[1])
    solution.stations = allocate(Station, len(arrays["seats"]))
    stations = solution.stations.numpy(len(arrays["seats"]))
    stations["seat"], stations["first_option"] = arrays["seats"], arrays["first_options"]
    stations["limit"][arrays["seats"] == HORIZON] = arrays["limits"]
    solution.among_several = strategy.about["among_several"]
    solution.ways = allocate(Way, len(arrays["targets"]))
    ways = solution.ways.numpy(len(arrays["targets"]))
    ways["label"], ways["target"] = arrays["labels"][arrays["way_labels"]], arrays["targets"]
    solution.first_ways = array_over(int, arrays["first_ways"].astype("int64"))
    solution.shares = array_over(float, arrays["shares"])
    solution.stage_starts = array_over(int, arrays["stage_starts"])
    return solution


class Solved(Player):
    HEARS_ALL = True

    @classmethod
    def checked(cls, cell: Cell) -> Cell:
        return replace(cell, classes=classes_of(cell.bare, WATCHED))

    @classmethod
    def recipe(cls, cell: Cell, bot: Bot) -> Recipe:
        return Recipe(cls.checked(replace(cell.bare, seed=0)), bot)

    @classmethod
    def make(cls, recipe: Recipe, so_far: Strategy | None, shard: int) -> Strategy:
        return import_module("cardlab.sims.solvers.best.solution").solve(recipe)

    @classmethod
    def equip(cls, cell: Cell, bot: Bot, seat: Seat, made: object) -> Solution:
        return _in_memory(strategy_for(cls.recipe(cell, bot)))

    def __init__(self, context: Context, seats: int) -> None:
        Player.__init__(self, context, seats & ((1 << context.state.seats) - 1))
        self.followers = [Follower() for _ in range(MAX_SEATS)]

    def _solution(self, seat: int) -> Solution:
        return record_at(Solution, self.context.job.seats[seat].equipment)

    def begin(self) -> None:
        for seat in range(self.state.seats):
            if self.seats & (1 << seat):
                solution, follower = self._solution(seat), self.followers[seat]
                follower.steps = 0
                follower.take(0 if solution.is_shared else seat)
                follower.move_on(solution)

    def hear(self) -> None:
        for seat in range(self.state.seats):
            if self.seats & (1 << seat):
                self._follow(seat, self._solution(seat), self.followers[seat])

    def _follow(self, seat: int, solution: Solution, follower: Follower) -> None:
        for event in self.state.events():
            if key := evidence(event, seat, solution.among_several, self.state.classes):
                if follower.station != ON_THE_WAY:  # Then this event is the pick that was due.
                    follower.take(solution.stations[follower.station].first_option + event.value)
                follower.label = blend(follower.label, key)
                follower.move_on(solution)

    def pick(self, seat: Seat) -> int:
        state, job = self.state, self.context.job
        solution, follower = self._solution(state.seat), self.followers[state.seat]
        self.context.statistics.picked(state.count)
        if follower.station == ON_THE_WAY:
            job.stop, job.line = Stop.UNSOLVED, state.port.line
            return 0
        stage = 0
        while solution.stage_starts[stage] > follower.steps:
            stage += 1
        first = stage * solution.options + solution.stations[follower.station].first_option
        rest, pick = self.context.dice.uniform(), 0
        for option in range(state.count):
            if rest >= 0 and solution.shares[first + option] > 0:
                pick = option
            rest -= solution.shares[first + option]
        return pick
