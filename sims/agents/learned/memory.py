"""A summary of the events of one game, so that no decision has to read them all again.

Each entry has the seats that saw it, and a seat's features come from those alone.
"""

from typing import Any

from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine import port as p
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

MOST_ENTRIES, MOST_RECENT, MOST_LEAVES = 256, 10, 96
NOBODY = -1
# The layout: for each pile its line, role and owner; for each card its word, rank and numbers; and
# a hash table from the key of an option to its meaning, which is a face or a number.
COLUMNS, MEANINGS, MEANINGS_SIZE, PILES = range(4)
FACES, FACE_SIZE, MOST_COLUMNS = PILES + 3 * 64, 12, 8
WORD, RANK, IS_LOWEST, NUMBERS = range(4)
A_STACK = -1  # the role of a pile whose place among the others changes from game to game
NO_MEANING, FIRST_NUMBER = -1, 1 << 20
Leaf = tuple[int, int, int, int, int, int]  # seats, line, tag, path of its list, place there, value


def meaning_of(layout: Any, key: int) -> int:
    size = layout[MEANINGS_SIZE]
    slot = key & size - 1
    while layout[at := layout[MEANINGS] + 2 * slot] != -1:
        if layout[at] == key:
            return layout[at + 1]
        slot = slot + 1 & size - 1
    return NO_MEANING


class Memory:
    def __init__(self) -> None:
        # Picks, and cards that were shown: seats, actor, line, face or -1, key, count.
        self.tallies: list[tuple[int, int, int, int, int, int]] = []
        self.recent: list[tuple[int, int, int, int, int]] = []  # the same, without a count
        self.numbers: list[tuple[int, int, int, int]] = []  # seats, actor, line, its last number
        self.shown: list[Leaf] = []  # the latest of each line, and the latest dice
        self.facts: list[Leaf] = []
        self.turns = [0] * MAX_SEATS  # each seat's picks so far
        self.parent = self.length = self.place = 0  # of the list whose leaves are coming

    def clear(self) -> None:
        self.tallies.clear()
        self.recent.clear()
        self.numbers.clear()
        self.shown.clear()
        self.facts.clear()
        self.length = 0
        for seat in range(MAX_SEATS):
            self.turns[seat] = 0

    def become(self, other: "Memory", seat: int) -> None:
        """The part of the other that this seat has seen."""
        self.clear()
        self.tallies.extend(entry for entry in other.tallies if entry[0] >> seat & 1)
        self.recent.extend(entry for entry in other.recent if entry[0] >> seat & 1)
        self.numbers.extend(entry for entry in other.numbers if entry[0] >> seat & 1)
        self.shown.extend(entry for entry in other.shown if entry[0] >> seat & 1)
        for n in range(MAX_SEATS):
            self.turns[n] = other.turns[n]

    @outlined
    def hear(self, state: State, layout: Any) -> None:
        """The events since the last pick."""
        for n in range(state.port[p.EVENTS]):
            head, first, second = state.event(n)
            kind, seats, actor, line = head & 255, head >> 8 & 255, head >> 16 & 255, head >> 24
            if kind == p.PICKED:
                self.facts.clear()
                self.turns[actor] += 1
                meaning = state.likeness[second] if second >= 0 else meaning_of(layout, first)
                self._picked(seats, actor, line, meaning, first)
            elif kind == p.CARD and first < 0 and not actor:
                self._picked(seats, NOBODY, line, state.likeness[second], 0)
            elif kind == p.FACT:
                self._leaf(self.facts, (EVERYONE, 0, actor), first, second)
            elif seats and kind in (p.VALUE, p.DIE):
                if kind == p.DIE or first == line:
                    self._forget(seats, line)
                tag, path = (p.A_NUMBER, line) if kind == p.DIE else (actor, first)
                self._leaf(self.shown, (seats, line, tag), path, second)

    def _leaf(self, leaves: list[Leaf], about: tuple[int, int, int], path: int, value: int) -> None:
        seats, line, tag = about
        is_item = self.place < self.length and path == blend(self.parent, self.place)
        if len(leaves) < MOST_LEAVES:
            place = self.length << 8 | self.place if is_item and self.length < 256 else -1
            leaves.append((seats, line, tag, self.parent if place >= 0 else path, place, value))
        self.place += is_item
        if tag == p.A_LENGTH:
            self.parent, self.length, self.place = path, value, 0

    def _forget(self, seats: int, line: int) -> None:
        kept = 0
        for leaf in self.shown:
            self.shown[kept] = leaf
            kept += leaf[0] != seats or leaf[1] != line
        del self.shown[kept:]

    def _picked(self, seats: int, actor: int, line: int, meaning: int, key: int) -> None:
        face = meaning if meaning < FIRST_NUMBER // 2 else -1
        key = face if face >= 0 else key
        if len(self.recent) == MOST_RECENT:
            del self.recent[0]
        self.recent.append((seats, actor, line, face, key))
        if meaning >= FIRST_NUMBER // 2:
            at = 0
            while at < len(self.numbers) and self.numbers[at][:3] != (seats, actor, line):
                at += 1
            if at == len(self.numbers):
                self.numbers.append((0, 0, 0, 0))
            self.numbers[at] = (seats, actor, line, meaning - FIRST_NUMBER)
        for at, (old_seats, old_actor, old_line, _, old_key, count) in enumerate(self.tallies):
            if (old_key == key) & (old_actor == actor) & (old_line == line) & (old_seats == seats):
                self.tallies[at] = (seats, actor, line, face, key, count + 1)
                return
        if len(self.tallies) < MOST_ENTRIES:
            self.tallies.append((seats, actor, line, face, key, 1))
