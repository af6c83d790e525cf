"""The tree of a game between two rivals with secrets, in sequence form. This is a driver.

A position is an information set. It is known by its seat's last action, and by all that the seat has
seen since.
"""

from typing import NamedTuple

from cardlab.sims.agents.solved import NO_LABEL, evidence
from cardlab.sims.compiler.hash_table import ABSENT
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.link import Driver
from cardlab.sims.engine.port import CHANCE
from cardlab.sims.engine.state import Link
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.dealer import NO_ADVICE
from cardlab.sims.solvers.best.graph import END, MOST_TOLD, Positions, Transition, Verdict

DEEPEST = 20_000


class Side(NamedTuple):
    """One seat's part in a history."""

    action: int
    label: int
    reach: float  # how often its rule of thumb makes all those picks


class OpenBranch(NamedTuple):
    """A world on the way, with the history up to it."""

    world: int
    first_action: int
    chance: float
    reward: float
    sides: tuple[Side, Side]


class Walker:
    def __init__(self, link: Link, found: Positions) -> None:
        self.found, self.graph, self.classes = found, found.graph, link.classes
        start = Side(0, NO_LABEL, 1.0)
        self.stack = [OpenBranch(0, 0, 1.0, 0.0, (start, start))]
        self.picks = [-1]  # the one that is being followed at each

    def build(self) -> None:
        self.found.action_count = 1
        while self.stack and self.found.verdict is Verdict.DONE:
            self.picks[-1] += 1
            if self.picks[-1] < self.graph.worlds[self.stack[-1].world].count:
                self._step(self.stack[-1], self.picks[-1])
            else:
                self.stack.pop()
                self.picks.pop()

    def _after(self, here: OpenBranch, pick: int, seat: int, way: Transition) -> Side:
        (action, label, reach), world = here.sides[seat], self.graph.worlds[here.world]
        if world.seat == seat:
            action, label = here.first_action + pick, NO_LABEL
            if world.advised == NO_ADVICE:
                reach *= 1 / world.count
            elif pick != world.advised:
                reach = 0.0
        for event in range(way.first_event, way.end_event):
            if key := evidence(self.graph.events[event], seat, False, self.classes):
                label = blend(label, key)
        return Side(action, label, reach)

    def _step(self, here: OpenBranch, pick: int) -> None:
        found, way = self.found, self.graph.transitions[self.graph.worlds[here.world].first + pick]
        sides = (self._after(here, pick, 0, way), self._after(here, pick, 1, way))
        chance, reward = here.chance * way.chance, here.reward + way.reward
        if found.link_count == found.most_links or len(self.stack) == DEEPEST:
            found.verdict = Verdict.TOO_LARGE
        elif way.target == END:
            ending = found.endings[found.link_count]
            ending.chance, ending.result = chance, reward
            for seat, side in enumerate(sides):
                ending.sequences[seat], ending.reaches[seat] = side.action, side.reach
            found.link_count += 1
        else:
            seat = self.graph.worlds[way.target].seat
            first = 0 if seat == CHANCE else self._first_action(way.target, sides[seat])
            self.stack.append(OpenBranch(way.target, first, chance, reward, sides))
            self.picks.append(-1)

    @outlined
    def _first_action(self, number: int, side: Side) -> int:
        """Of the information set of this world's seat."""
        found, world = self.found, self.graph.worlds[number]
        key = blend(blend(side.action, side.label), world.seat)
        if (known := found.places.get(key)) != ABSENT:
            found.also_has(found.positions[known], world)
            return found.positions[known].first_option
        is_full = found.position_count == found.most_positions
        if is_full or found.action_count + world.count > found.most_actions:
            found.verdict = Verdict.TOO_LARGE
            return 0
        found.places.put(key, found.position_count)
        position = found.add(world.seat, number, side.action)
        position.first_option, position.label = found.action_count, found.label_number(side.label)
        found.action_count += world.count
        if found.position_count <= MOST_TOLD:
            self._tell(world.seat)
        return position.first_option

    def _tell(self, seat: int) -> None:
        for n, pick in enumerate(self.picks):
            way = self.graph.transitions[self.graph.worlds[self.stack[n].world].first + pick]
            for event in range(way.first_event, way.end_event):
                if self.graph.events[event].is_seen_by(seat):
                    self.found.tell(event)


def walk(link: Link, found: Positions) -> None:
    Walker(link, found).build()


WALKING_HISTORIES = Driver(walk, (Walker,))
