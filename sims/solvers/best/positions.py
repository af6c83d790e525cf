"""The graph of positions, for one seat or for two who know the same. These are drivers.

A position is a belief: the worlds that fit what has been seen, with their probabilities. Positions
with equal facts are merged, and `check` tests on random games that they do behave alike.
"""

from typing import Any

from cardlab.sims.agents.maths import Dice
from cardlab.sims.agents.solved import PositionKeys
from cardlab.sims.compiler.stdlib.primitives import (
    bits_float,
    float_bits,
    move_words,
    outlined,
    words_at,
)
from cardlab.sims.engine import port as p
from cardlab.sims.engine.state import STORE, STORE_SIZE, WANTS_WINS, State
from cardlab.sims.engine.streams import blend
from cardlab.sims.solvers.best import work as w

# A position in the output: its key, seat, line, advised option, first option and first word.
KEY, SEAT, LINE, ADVISED, FIRST_OPTION, FIRST_WORD, NODE_SIZE = range(7)
OPTION_KEY, FIRST_EDGE, REWARD, OPTION_SIZE = range(4)
TABLE_SIZE, MERGE_SIZE, MOST_FACTS = 1 << 23, 1 << 20, 24
# A group is the worlds that look alike after a move. In the store it is followed by its facts,
# and a belief by its worlds too: a size, a probability, and then a copy.
G_KEY, G_SEAT, G_LINE, G_ADVISED, G_COUNT, G_FACTS, G_SIZE = range(7)
FEWEST_CHECKED = 3000  # positions, for which the check may take ten times its steps
WORK = 1 << 24  # words of the store for one move; the rest holds the beliefs that wait


class Expander:
    """Plays one option in each world of a belief, through all chance, to the next choices."""

    def __init__(self, state: State, task: Any, merged: Any) -> None:
        self.state, self.task, self.keys, self.merged = state, task, PositionKeys(), merged
        self.stamp = self.free = self.next = 0
        self.reward = 0.0
        self.points: list[float] = []  # of the first seat, in each world
        self.waiting: list[tuple[int, float, int, int, int, int]] = []  # at chance
        self.worlds: list[tuple[int, int, float, int]] = []  # copy, size, probability, the next
        self.groups: list[tuple[int, float, int]] = []  # place, probability, first world

    def _slot(self, key: int) -> int:
        """In a table that lasts for one move: three words for a key, its stamp and its item.

        The first try is in a corner that the processor's cache holds, which is enough for most moves.
        """
        slot, later = key & 255, key >> 8
        while self.merged[3 * slot + 1] == self.stamp and self.merged[3 * slot] != key:
            slot, later = later & MERGE_SIZE - 1, later + 1
        if self.merged[3 * slot + 1] != self.stamp:
            self.merged[3 * slot], self.merged[3 * slot + 1] = key, self.stamp
            self.merged[3 * slot + 2] = -1
        return 3 * slot + 2

    @outlined
    def _arrive(self, chance: float) -> None:
        state, keys, task = self.state, self.keys, self.task
        keys.hear(state)
        task[w.STEPS] += 1
        items = len(self.waiting) + len(self.worlds) + len(self.groups)
        if (
            task[w.STEPS] > task[w.MOST_STEPS]
            or self.free + 2 * w.ROOM > WORK
            or 2 * items > MERGE_SIZE
        ):
            task[w.VERDICT] = w.TOO_LARGE
        elif keys.has_secrets:
            task[w.VERDICT] = w.SECRETS
        elif state.is_over:
            self.reward += chance * state.result(0)
        elif state.seat == p.CHANCE:
            self._wait_for_chance(chance)
        else:
            self.points.append(state.result(0) * (not state.link[WANTS_WINS]))
            self.reward += chance * self.points[-1]
            self._join_a_group(chance)

    def _wait_for_chance(self, chance: float) -> None:
        """Worlds in the same state, of which the same was seen, go on as one."""
        state, keys, copy = self.state, self.keys, self.free
        size = state.save(copy, w.ROOM)
        slot = self._slot(blend(state.digest(copy), keys.news + keys.facts) if self.waiting else 0)
        if (item := self.merged[slot]) >= self.next:
            copy, before, news, facts, first, count = self.waiting[item]
            self.waiting[item] = (copy, before + chance, news, facts, first, count)
            return
        self.merged[slot] = len(self.waiting)
        self.waiting.append((copy, chance, keys.news, keys.facts, copy + size, state.count))
        for outcome in range(state.count):
            state.store[copy + size + outcome] = state.key(outcome)
        self.free += size + state.count

    def _join_a_group(self, chance: float) -> None:
        state, store, slot = self.state, self.state.store, self._slot(blend(self.keys.observed, 1))
        if self.merged[slot] < 0:
            self.merged[slot] = len(self.groups)
            self.groups.append((self.free, 0.0, -1))
            self._write_group()
        place, before, first = self.groups[self.merged[slot]]
        if store[place + G_KEY] != self.keys.position:
            self.task[w.VERDICT] = w.SECRETS if state.seats > 1 else w.FALSE_FACT
            self.task[w.SPLIT] = state.port[p.PLACE]
        self.groups[self.merged[slot]] = (place, before + chance, len(self.worlds))
        size = state.save(self.free, w.ROOM)
        self.worlds.append((self.free, size, chance, first))
        self.free += size

    def _write_group(self) -> None:
        state, store, place = self.state, self.state.store, self.free
        store[place + G_KEY], store[place + G_SEAT] = self.keys.position, state.seat
        store[place + G_LINE], store[place + G_ADVISED] = state.port[p.PLACE], state.port[p.ADVISED]
        store[place + G_COUNT], at = state.count, place + G_SIZE
        for option in range(state.count):
            store[at + option] = state.key(option)
        at, facts = at + state.count, 0
        for n in range(state.port[p.EVENTS]):
            head, store[at + 1], store[at + 2] = state.event(n)
            if head & 255 == p.FACT and facts < MOST_FACTS:
                store[at], at, facts = head >> 16 & 255, at + 3, facts + 1
        store[place + G_FACTS], self.free = facts, at

    def head_size(self, place: int) -> int:
        store = self.state.store
        return G_SIZE + store[place + G_COUNT] + 3 * store[place + G_FACTS]

    @outlined
    def expand(self, belief: int, option: int) -> None:
        """With a belief of -1, the game begins. `reward` is the first seat's gain."""
        state, keys, store = self.state, self.keys, self.state.store
        self.waiting.clear()
        self.worlds.clear()
        self.points.clear()
        self.groups.clear()
        self.stamp, self.free, self.next, self.reward = self.stamp + 1, 0, 0, 0.0
        position = store[belief + G_KEY] if belief >= 0 else 0
        if belief < 0:
            w.begin(state, keys, self.task)
            self._arrive(1.0)
        else:
            at = belief + self.head_size(belief) + 1
            self.reward -= bits_float(store[at - 1])
            while store[at] and not self.task[w.VERDICT]:
                state.restore(at + 2)
                keys.position, keys.news, keys.facts = position, 0, 0
                state.apply(option)
                self._arrive(bits_float(store[at + 1]))
                at += 2 + store[at]
        while self.next < len(self.waiting) and not self.task[w.VERDICT]:
            copy, chance, news, facts, first, count = self.waiting[self.next]
            self.next += 1
            for outcome in range(count * (not self.task[w.VERDICT])):
                state.restore(copy)
                keys.position, keys.news, keys.facts = position, news, facts
                state.apply(outcome)
                self._arrive(chance * bits_float(store[first + outcome]))

    def size_of(self, group: int) -> int:
        place, _, world = self.groups[group]
        size = self.head_size(place) + 2
        while world >= 0:
            size, world = size + 2 + self.worlds[world][1], self.worlds[world][3]
        return size

    def keep(self, group: int, at: int) -> None:
        """As a belief, with the points that the first seat has in it."""
        store, base = self.state.store, self.state.link[STORE]
        place, total, world = self.groups[group]
        move_words(base + 8 * at, base + 8 * place, self.head_size(place))
        at += self.head_size(place) + 1
        points, first = 0.0, at
        while world >= 0:
            copy, size, chance, later = self.worlds[world]
            store[at], store[at + 1] = size, float_bits(chance / total)
            move_words(base + 8 * (at + 2), base + 8 * copy, size)
            points, at, world = points + chance / total * self.points[world], at + 2 + size, later
        store[first - 1], store[at] = float_bits(points), 0


def slot_of(table: Any, key: int) -> int:
    """Pairs of a key, with its lowest bit set, and a word."""
    slot = key >> 1 & TABLE_SIZE - 1
    while table[2 * slot] and table[2 * slot] != key | 1:
        slot = slot + 1 & TABLE_SIZE - 1
    return 2 * slot


def _share(number: int) -> float:
    return 1 + (number >> 20 & 0xFFFFFF) / 0x1000000


def _openings(expander: Expander, dice: Dice, at: int, room: int) -> list[int]:
    """Where the first positions are kept: as many as there is room for, in a random order."""
    expander.expand(-1, 0)
    groups, end = list(range(len(expander.groups))), at + room
    places: list[int] = []
    while groups and not expander.task[w.VERDICT]:
        n = dice.below(len(groups))
        group, groups[n] = groups[n], groups[-1]
        groups.pop()
        if at + (size := expander.size_of(group)) < end:
            expander.keep(group, at)
            places.append(at)
            at += size
    return places


def check(link: Any, task: Any, merged: Any, table: Any, visits: Any, failed: Any) -> None:
    """On random games, until the steps are used up. A position's signature sums up where each of
    its options leads. Where two differ, `failed` gets the group. `visits` has each key's count."""
    expander, dice = Expander(State(link), task, merged), Dice()
    store, steps, room = expander.state.store, task[w.MOST_STEPS], (link[STORE_SIZE] - WORK) // 4
    task[w.MOST_STEPS], length, checked = 20 * steps, 0, 0
    openings = _openings(expander, dice, WORK + 2 * room, 2 * room)
    here, there, task[w.STEPS] = 0, WORK, 0
    while (
        openings
        and not task[w.VERDICT]
        and task[w.STEPS] < steps * (1 if checked > FEWEST_CHECKED else 10)
        and task[w.NODES] <= w.MOST_POSITIONS
        and checked < 100 * task[w.NODES] + FEWEST_CHECKED
    ):
        here = here if length else openings[dice.below(len(openings))]
        count, signature, goes_on = store[here + G_COUNT], 0.0, False
        chosen, is_even = dice.below(count), dice.below(2) == 0
        for option in range(count):
            expander.expand(here, option)
            signature += _share(blend(option, 7)) * expander.reward
            weights, group = 0.0, -1
            for n, (place, chance, _) in enumerate(expander.groups):
                signature += _share(blend(store[place + G_KEY], option)) * chance
                weights += 1.0 if is_even else chance
                group = n if dice.uniform() * weights <= (1.0 if is_even else chance) else group
            if option == chosen and group >= 0 and expander.size_of(group) < room:
                expander.keep(group, there)
                goes_on = True
        if not task[w.VERDICT]:
            slot = slot_of(table, store[here + G_KEY])
            if not table[slot]:
                table[slot], table[slot + 1] = store[here + G_KEY] | 1, float_bits(signature)
                task[w.NODES] += 1
            elif abs(bits_float(table[slot + 1]) - signature) > 1e-9 * (1 + abs(signature)):
                task[w.VERDICT] = w.TOO_FEW_FACTS
                for n in range(min(expander.head_size(here), w.ROOM)):
                    failed[n] = store[here + n]
            visits[slot >> 1] += 1
        length = length + 1 if goes_on and length < 10_000 else 0
        here, there, checked = there, WORK + room * (there == WORK), checked + 1


class Graph:
    """Breadth first. The beliefs that wait lie from `head` to `tail`, each after its size."""

    def __init__(self, expander: Expander, table: Any, nodes: Any, edges: Any, words: Any) -> None:
        self.expander, self.task, self.store = expander, expander.task, expander.state.store
        self.table, self.nodes, self.edges, self.words = table, nodes, edges, words
        self.head = self.tail = WORK

    def _add(self, group: int) -> None:
        expander, task, store = self.expander, self.task, self.store
        size, place = expander.size_of(group) + 1, expander.groups[group][0]
        if (
            self.tail + size > expander.state.link[STORE_SIZE]
            or task[w.VERDICT]
            or task[w.NODES] == w.MOST_POSITIONS
            or task[w.WORDS] > w.MOST_WORDS
        ):
            task[w.VERDICT] = task[w.VERDICT] or w.TOO_LARGE
            return
        store[self.tail] = size
        expander.keep(group, self.tail + 1)
        self.tail += size
        at = NODE_SIZE * task[w.NODES]
        for field in range(ADVISED + 1):
            self.nodes[at + field] = store[place + field]
        self.nodes[at + FIRST_WORD] = task[w.WORDS]
        for n in range(3 * store[place + G_FACTS]):
            self.words[task[w.WORDS] + n] = store[place + G_SIZE + store[place + G_COUNT] + n]
        task[w.WORDS] += 3 * store[place + G_FACTS]
        task[w.NODES] += 1

    def drop_head(self) -> None:
        """Now and then the rest move to the front, since fresh memory is slow to get."""
        self.head += self.store[self.head]
        link, waiting = self.expander.state.link, self.tail - self.head
        if self.head - WORK > min(2 * waiting, link[STORE_SIZE] - self.tail):
            move_words(link[STORE] + 8 * WORK, link[STORE] + 8 * self.head, waiting)
            self.head, self.tail = WORK, WORK + waiting

    @outlined
    def add_option(self, options: Any, belief: int, option: int) -> None:
        expander, task, edges = self.expander, self.task, self.edges
        expander.expand(belief, option)
        if task[w.OPTIONS] == w.MOST_OPTIONS or task[w.EDGES] + len(expander.groups) > w.MOST_EDGES:
            task[w.VERDICT] = w.TOO_LARGE
        if task[w.VERDICT]:
            return
        at = OPTION_SIZE * task[w.OPTIONS]
        options[at + OPTION_KEY] = self.store[belief + G_SIZE + option] if belief >= 0 else 0
        options[at + FIRST_EDGE], options[at + REWARD] = task[w.EDGES], float_bits(expander.reward)
        task[w.OPTIONS] += 1
        for group, (place, chance, _) in enumerate(expander.groups):
            slot = slot_of(self.table, key := self.store[place + G_KEY])
            if not self.table[slot]:
                self.table[slot], self.table[slot + 1] = key | 1, task[w.NODES]
                self._add(group)
            edges[2 * task[w.EDGES]] = self.table[slot + 1]
            edges[2 * task[w.EDGES] + 1] = float_bits(chance)
            task[w.EDGES] += 1


def build(link: Any, task: Any, merged: Any, table: Any, arrays: Any) -> None:
    """`arrays` has the addresses of the nodes, edges, words and options. Option 0 is the start."""
    expander, options = Expander(State(link), task, merged), words_at(arrays[3])
    graph = Graph(expander, table, words_at(arrays[0]), words_at(arrays[1]), words_at(arrays[2]))
    graph.add_option(options, -1, 0)
    node, store = 0, graph.store
    while node < task[w.NODES] and not task[w.VERDICT]:
        graph.nodes[NODE_SIZE * node + FIRST_OPTION] = task[w.OPTIONS]
        for option in range(store[graph.head + 1 + G_COUNT]):
            graph.add_option(options, graph.head + 1, option)
        graph.drop_head()
        node += 1


SINGLES = (Expander, Graph, PositionKeys, Dice)
