"""The tree of a game with secrets, in sequence form. This is a driver.

A sequence is a seat's last pick in an information set; sequence 0 is that of no pick.
"""

from typing import Any

from cardlab.sims.agents.solved import PositionKeys
from cardlab.sims.compiler.stdlib.primitives import bits_float, float_bits, outlined, words_at
from cardlab.sims.engine import port as p
from cardlab.sims.engine.state import STORE_SIZE, State
from cardlab.sims.solvers.best import work as w
from cardlab.sims.solvers.best.positions import (
    ADVISED,
    FIRST_OPTION,
    FIRST_WORD,
    KEY,
    LINE,
    NODE_SIZE,
    SEAT,
    slot_of,
)

# An ending: both sequences, its chance, both results, and how often each seat's rule leads there.
SEQUENCES, CHANCE, RESULTS, REACHES, ENDING_SIZE = 0, 2, 3, 5, 7
OPTION_KEY, PARENT, OPTION_SIZE = range(3)
MOST_TOLD = 20_000  # information sets whose events are kept, to be put into words
Way = tuple[float, int, int, float, float]  # chance, sequences and reaches so far


class Walker:
    def __init__(self, state: State, task: Any, table: Any, arrays: Any) -> None:
        self.state, self.task, self.table, self.keys = state, task, table, PositionKeys()
        self.nodes, self.endings = words_at(arrays[0]), words_at(arrays[1])
        self.words, self.options = words_at(arrays[2]), words_at(arrays[3])
        self.story: list[tuple[int, int, int]] = []
        # Of each open node: its copy, its outcomes, seat, count, advice, first sequence and story.
        self.stack: list[tuple[int, int, int, int, int, int, int]] = []
        self.ways: list[tuple[Way, int, int, int]] = []  # with both histories, and the next pick

    def _information_set(self, way: Way) -> int:
        """Its first sequence."""
        state, task, seat = self.state, self.task, self.state.seat
        slot, at = slot_of(self.table, key := self.keys.seen[seat]), NODE_SIZE * task[w.NODES]
        if self.table[slot]:
            return self.table[slot + 1]
        self.table[slot], self.table[slot + 1] = key | 1, task[w.OPTIONS]
        self.nodes[at + KEY], self.nodes[at + SEAT] = key, seat
        self.nodes[at + LINE], self.nodes[at + ADVISED] = state.port[p.PLACE], state.port[p.ADVISED]
        self.nodes[at + FIRST_OPTION], self.nodes[at + FIRST_WORD] = task[w.OPTIONS], task[w.WORDS]
        task[w.NODES] += 1
        for option in range(state.count):
            self.options[OPTION_SIZE * task[w.OPTIONS] + OPTION_KEY] = state.key(option)
            self.options[OPTION_SIZE * task[w.OPTIONS] + PARENT] = way[2] if seat else way[1]
            task[w.OPTIONS] += 1
        for n in range(min(len(self.story), 200 * (task[w.NODES] <= MOST_TOLD))):
            head, first, second = self.story[n]
            if head >> 8 + seat & 1 or head & 255 == p.FACT:
                self.words[task[w.WORDS]], self.words[task[w.WORDS] + 1] = head, first
                self.words[task[w.WORDS] + 2] = second
                task[w.WORDS] += 3
        return self.table[slot + 1]

    @outlined
    def arrive(self, way: Way, free: int) -> None:
        state, task = self.state, self.task
        self.keys.hear(state)
        for n in range(state.port[p.EVENTS]):
            self.story.append(state.event(n))
        full = task[w.EDGES] == w.MOST_ENDINGS or task[w.NODES] == w.MOST_POSITIONS
        if (
            full
            or task[w.OPTIONS] + state.count > w.MOST_OPTIONS
            or free + 2 * w.ROOM > state.link[STORE_SIZE]
        ):
            task[w.VERDICT] = w.TOO_LARGE
        elif state.is_over:
            at = ENDING_SIZE * task[w.EDGES]
            self.endings[at + SEQUENCES], self.endings[at + SEQUENCES + 1] = way[1], way[2]
            for n, x in enumerate((way[0], state.result(0), state.result(1), way[3], way[4])):
                self.endings[at + CHANCE + n] = float_bits(x)
            task[w.EDGES] += 1
        else:
            outcomes, seat = free + state.save(free, w.ROOM), state.seat
            for outcome in range(state.count):
                state.store[outcomes + outcome] = state.key(outcome)
            first = 0 if seat == p.CHANCE else self._information_set(way)
            advised = state.port[p.ADVISED]
            self.stack.append((free, outcomes, seat, state.count, advised, first, len(self.story)))
            self.ways.append((way, self.keys.seen[0], self.keys.seen[1], 0))

    def step(self) -> None:
        copy, outcomes, seat, count, advised, first, told = self.stack[-1]
        way, self.keys.seen[0], self.keys.seen[1], pick = self.ways.pop()
        if pick == count:
            self.stack.pop()
            return
        self.ways.append((way, self.keys.seen[0], self.keys.seen[1], pick + 1))
        chance, sequence, other, reach, others = way
        share = 1 / count if advised < 0 else float(pick == advised)
        if seat == p.CHANCE:
            chance *= bits_float(self.state.store[outcomes + pick])
        elif seat == 0:
            sequence, reach = first + pick, reach * share
        else:
            other, others = first + pick, others * share
        while len(self.story) > told:
            self.story.pop()
        self.state.restore(copy)
        self.state.apply(pick)
        self.arrive((chance, sequence, other, reach, others), outcomes + count)


def build(link: Any, task: Any, table: Any, arrays: Any) -> None:
    """`arrays` has the addresses of the information sets, endings, words and sequences."""
    walker = Walker(State(link), task, table, arrays)
    task[w.OPTIONS] = 1
    w.begin(walker.state, walker.keys, task)
    walker.arrive((1.0, 0, 0, 1.0, 1.0), 0)
    while walker.stack and not task[w.VERDICT]:
        walker.step()


SINGLES = (Walker, PositionKeys)
