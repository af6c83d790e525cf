"""The positions of one seat, or of seats who know the same. This is a driver.

A position is a belief: the worlds that fit all that has been seen, with their probabilities. This
is the subset construction for automata, with the events as its letters. So no pick can depend on
anything but the seat's observation history.
"""

from typing import NamedTuple

from cardlab.sims.agents.solved import NO_LABEL, evidence
from cardlab.sims.compiler.hash_table import ABSENT, hash_table
from cardlab.sims.compiler.records import Array, Record, float_bits, record_at
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.events import UNSEEN
from cardlab.sims.engine.link import Driver
from cardlab.sims.engine.port import CHANCE, HORIZON
from cardlab.sims.engine.state import Link
from cardlab.sims.engine.streams import blend
from cardlab.sims.solvers.best.graph import END, NONE, Positions, Verdict, World

MOST_AT_ONCE = 300_000  # possibilities, in one belief or one move
NEGLIGIBLE, MOST_PASSES = 1e-18, 100_000  # for chance that goes round unseen
LOST_BITS = 10  # of a probability, so that rounding does not keep equal beliefs apart
KEY_BITS = 2**63 - 1


class Possibility(NamedTuple):
    """A world that the game is on its way to, with the events that are yet to be seen on it."""

    chance: float
    world: int
    event: int
    end_event: int

    @property
    def has_arrived(self) -> bool:
        return self.event == self.end_event

    @property
    def place(self) -> int:
        """A key for all but its chance."""
        return blend(blend(self.world, self.event), self.end_event)


class Kept(Record):
    """A possibility of a position that waits to be expanded."""

    chance: float
    world: int
    event: int
    end_event: int
    position: int


KEPT = Array[Kept]


def _ask_the_same(one: World, other: World) -> bool:
    if one.seat == HORIZON:
        return other.seat == HORIZON and one.limit == other.limit
    return one.seat == other.seat and one.options_key == other.options_key


class Believer:
    """The store holds the kept possibilities, in a ring from `head` to `tail`."""

    def __init__(self, link: Link, found: Positions) -> None:
        self.found, self.graph, self.worlds = found, found.graph, found.graph.worlds
        self.sure = found.spare  # for each world, the position in which it is the only one
        self.keys = found.spare.starting_at(found.graph.world_count)  # of the events
        for world in range(found.graph.world_count):
            self.sure[world] = NONE
        for event in range(found.graph.event_count):
            seen = found.graph.events[event]
            self.keys[event] = evidence(seen, found.viewer, found.among_several, link.classes)
        self.kept = record_at(KEPT, link.store.address)
        self.head, self.tail, self.room = 0, 0, link.store_size // Kept.WORDS
        self.places = hash_table(MOST_AT_ONCE)
        self.moving: list[Possibility] = []  # through the action in hand
        self.unrolled: list[Possibility] = []  # those that wait for chance
        self.group: list[Possibility] = []  # those of which the same is seen
        self.lasts: list[int] = []  # of each group, in `moving`
        self.earlier: list[int] = []  # for each of `moving`, the one before it in its group
        self.told: list[int] = []
        self.source, self.label, self.reward = 0, NO_LABEL, 0.0

    @property
    def _goes_on(self) -> bool:
        return self.found.verdict is Verdict.DONE

    def build(self) -> None:
        found = self.found
        found.add(CHANCE, 0, NONE)
        self._keep(Possibility(1.0, 0, 0, 0))
        while self.source < found.position_count and self._goes_on:
            position, first = found.positions[self.source], self.head
            position.first_option = found.action_count
            while (
                self.head < self.tail and self.kept[self.head % self.room].position == self.source
            ):
                self.head += 1
            world = self.worlds[position.world]
            for pick in range(1 if position.seat == CHANCE else world.count):
                self._set_out(first, NONE if position.seat == CHANCE else pick)
                self._add_action()
            if found.among_several and position.seat >= 0:
                self._check_twin_options(first)
            self.source += 1

    def _keep(self, one: Possibility) -> None:
        if self.tail - self.head + MOST_AT_ONCE >= self.room:
            self.found.verdict = Verdict.TOO_LARGE
        kept = self.kept[self.tail % self.room]
        kept.chance, kept.world, kept.event, kept.end_event = one
        kept.position = self.found.position_count - 1
        self.tail += 1

    def _check_twin_options(self, first: int) -> None:
        """To pick one of two options that look alike, and lead apart, is a secret."""
        for place in range(first, self.head):
            world = self.worlds[self.kept[place % self.room].world]
            self.places.clear()
            for pick in range(world.count):
                transition = self.graph.transitions[world.first + pick]
                if transition.target != END:
                    key = self.keys[transition.first_event]
                    if self.places.get(key) not in (ABSENT, transition.target):
                        self.found.verdict = Verdict.SECRETS
                    self.places.put(key, transition.target)

    # One action

    def _passing_unseen(self, chance: float, world: int, event: int, end: int) -> Possibility:
        while event < end and self.keys[event] == UNSEEN:
            event += 1
        return (
            Possibility(chance, world, event, end)
            if event < end
            else Possibility(chance, world, 0, 0)
        )

    def _follow(self, chance: float, number: int) -> None:
        """A possibility moves along this transition."""
        way = self.graph.transitions[number]
        self.reward += chance * way.chance * way.reward
        if way.target != END:
            ahead = self._passing_unseen(
                chance * way.chance, way.target, way.first_event, way.end_event
            )
            self.moving.append(ahead)

    def _set_out(self, first: int, pick: int) -> None:
        self.moving.clear()
        self.told.clear()
        self.label, self.reward = NO_LABEL, 0.0
        for place in range(first, self.head):
            one = self.kept[place % self.room]
            if pick == NONE:
                self.moving.append(Possibility(one.chance, one.world, one.event, one.end_event))
            else:
                self._follow(one.chance, self.worlds[one.world].first + pick)

    def _next_key(self, one: Possibility) -> int:
        return UNSEEN if one.has_arrived else self.keys[one.event]

    def _hear_what_all_share(self, some: list[Possibility]) -> None:
        while some and (key := self._next_key(some[0])) != UNSEEN:
            if any(self._next_key(one) != key for one in some):
                return
            self.label = blend(self.label, key)
            self.told.append(some[0].event)
            for n, one in enumerate(some):
                some[n] = self._passing_unseen(one.chance, one.world, one.event + 1, one.end_event)

    def _merge(self, some: list[Possibility]) -> None:
        if len(some) < 2:
            return
        self.places.clear()
        for one in some:
            key = one.place
            if (place := self.places.get(key)) == ABSENT:
                some[self.places.count] = one
                self.places.put(key, self.places.count)
            else:
                some[place] = one._replace(chance=some[place].chance + one.chance)
        del some[self.places.count :]

    def _roll_the_dice(self) -> None:
        """Until each possibility has something to be seen, or waits for a seat or at a horizon."""
        moving, unrolled, settled = self.moving, self.unrolled, 0
        for passes in range(MOST_PASSES + 1):
            unrolled.clear()
            for n in range(settled, len(moving)):
                if moving[n].has_arrived and self.worlds[moving[n].world].seat == CHANCE:
                    unrolled.append(moving[n])
                else:
                    moving[settled] = moving[n]
                    settled += 1
            del moving[settled:]
            if not unrolled or (passes > 1000 and sum(one.chance for one in unrolled) < NEGLIGIBLE):
                return
            self._merge(unrolled)
            for one in unrolled:
                world = self.worlds[one.world]
                if len(moving) + world.count > MOST_AT_ONCE:
                    self._merge(moving)
                    settled = 0
                    if len(moving) + world.count > MOST_AT_ONCE * 3 // 4:
                        self.found.verdict = Verdict.TOO_LARGE
                        return
                for number in range(world.first, world.first + world.count):
                    self._follow(one.chance, number)
        self.found.verdict = Verdict.TOO_LARGE

    def _sort_into_groups(self) -> None:
        """By what is seen next. Those that wait must be all there are."""
        self.places.clear()
        self.lasts.clear()
        self.earlier.clear()
        for n, one in enumerate(self.moving):
            if (group := self.places.get(self._next_key(one))) == ABSENT:
                self.places.put(self._next_key(one), group := len(self.lasts))
                self.lasts.append(NONE)
            self.earlier.append(self.lasts[group])
            self.lasts[group] = n
        if len(self.lasts) > 1 and self.places.get(UNSEEN) != ABSENT:
            self.found.verdict = Verdict.SECRETS

    @outlined
    def _add_action(self) -> None:
        found = self.found
        self._hear_what_all_share(self.moving)
        self._roll_the_dice()
        if self._goes_on:
            self._sort_into_groups()
        is_full = found.position_count + len(self.lasts) > found.most_positions
        is_full |= found.link_count + len(self.lasts) > found.most_links
        if is_full or found.action_count == found.most_actions:
            found.verdict = Verdict.TOO_LARGE
        if not self._goes_on:
            return
        action = found.actions[found.action_count]
        action.first_edge, action.reward = found.link_count, self.reward
        found.action_count += 1
        label, told = self.label, len(self.told)
        for last in self.lasts:
            self.group.clear()
            while last != NONE:
                self.group.append(self.moving[last])
                last = self.earlier[last]
            self.label = label
            del self.told[told:]
            self._hear_what_all_share(self.group)
            self._merge(self.group)
            arc = found.arcs[found.link_count]
            arc.label, arc.chance = (
                found.label_number(self.label),
                sum((p.chance for p in self.group), 0.0),
            )
            arc.target = self._position_of_the_group(arc.chance)
            found.link_count += 1

    def _position_of_the_group(self, total: float) -> int:
        found, first = self.found, self.group[0]
        if len(self.group) == 1 and first.has_arrived:
            if self.sure[first.world] == NONE:
                self.sure[first.world] = self._add_position(total)
            return self.sure[first.world]
        key = 0
        for one in self.group:
            key = (key + blend(one.place, float_bits(one.chance / total) >> LOST_BITS)) & KEY_BITS
        if (number := found.places.get(key)) == ABSENT:
            found.places.put(key, number := self._add_position(total))
        return number

    @outlined
    def _add_position(self, total: float) -> int:
        found, first = self.found, self.worlds[self.group[0].world]
        waits = all(one.has_arrived and self.worlds[one.world].seat != CHANCE for one in self.group)
        position = found.add(first.seat if waits else CHANCE, self.group[0].world, self.source)
        for event in self.told:
            found.tell(event)
        for one in self.group:
            self._keep(one._replace(chance=one.chance / total))
            world = self.worlds[one.world]
            if waits and world.seat >= 0:
                found.also_has(position, world)
            if waits and not _ask_the_same(world, first):
                found.verdict = Verdict.SECRETS
        return found.position_count - 1


def believe(link: Link, found: Positions) -> None:
    Believer(link, found).build()


BELIEVING = Driver(believe, (Believer,))
