"""An observation as sparse inputs. Each is named by a hash, and gets its weights when first met.

Seats are counted from the chooser, so that what is learnt in one seat serves in all.
"""

import math
from typing import Any

from cardlab.sims.agents.learned import memory as m
from cardlab.sims.agents.learned.memory import Leaf, Memory, meaning_of
from cardlab.sims.agents.maths import ln
from cardlab.sims.compiler.ir.nodes import LANES
from cardlab.sims.compiler.stdlib.primitives import bits_float, float_bits, outlined, words_at
from cardlab.sims.engine import port as p
from cardlab.sims.engine.leaves import leaf_key
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

# A network's header has these addresses and counts. Its table has pairs of a name and a row.
TABLE, WEIGHTS, LAYOUT, USED, GROWS, HEADER_SIZE = range(6)
MOST_ROWS, TABLE_SIZE, ROW = 1 << 16, 1 << 17, 4 * LANES  # a row, in bytes
MOST_INPUTS = 1 << 22
STATE_NORM, MOST_GAPS, MOST_STEPS, MOST_OFFERED, FEW_CARDS = 3.0, 6, 14, 40, 5
# The kinds of inputs. The first five are also the numbers that written rules may ask about.
FACT, SIZE, STACK, PICKED, TURN, LEAD, BASIC, CONTENT, SUM, RECENT, GAP, SHOWN, OPTION = range(13)
ATTRIBUTE, RELATION, VALUE = range(13, 16)


def name_of(kind: int, first: int, second: int) -> int:
    return blend(first, second * 16 + kind)


class Features:
    """`inputs` has pairs of a row's offset and a value, up to `end`."""

    def __init__(self, state: State, inputs: Any) -> None:
        self.state, self.inputs, self.end = state, inputs, 0
        self.network = self.table = self.layout = self.seat = self.line = self.rows = 0
        self.options_at = 0
        self.logs = [0.5 * ln(1.0 + n) for n in range(256)]
        self.copies = [0] * state.cards
        self.sums = [0] * (m.MOST_COLUMNS * (MAX_SEATS + 1))
        self.singles: list[tuple[int, int]] = []  # cards that others are held against, by name
        self.words: list[tuple[int, int]] = []
        self.own: list[tuple[int, int]] = []  # the chooser's numbers, whose gaps may matter
        self.open_piles: list[tuple[int, int, int]] = []  # name, place in the view, size
        self.hands: list[tuple[int, int, int]] = []
        self.said: list[tuple[int, int]] = []  # the numbers that others have picked
        self.numbers: list[tuple[int, int, int, int]] = []  # kind, two parts of its name, value

    def use(self, network: int) -> None:
        header = words_at(network)
        self.network, self.table, self.layout = network, header[TABLE], header[LAYOUT]

    def face(self, card: int, field: int) -> int:
        return words_at(self.layout)[m.FACES + m.FACE_SIZE * card + field]

    def squashed(self, number: int) -> float:
        size = self.logs[abs(number)] if -256 < number < 256 else 0.5 * ln(1.0 + abs(number + 0.0))
        return size if number >= 0 else -size

    @outlined
    def add(self, name: int, value: float) -> None:
        table, slot = words_at(self.table), 2 * (name & TABLE_SIZE - 1)
        while table[slot] != name:
            if table[slot] == -1:
                header = words_at(self.network)
                if not header[GROWS] or header[USED] + 2 > MOST_ROWS:
                    return
                table[slot], table[slot + 1] = name, header[USED] * ROW
                header[USED] += self.rows
            else:
                slot = slot + 2 & 2 * TABLE_SIZE - 1
        if self.end < MOST_INPUTS:
            self.inputs[self.end], self.inputs[self.end + 1] = table[slot + 1], float_bits(value)
            self.end += 2

    def _add_number(self, name: int, number: int) -> None:
        """The exact value can carry a threshold, and the logarithm a trend."""
        self.add(blend(name, max(-200, min(number, 200))), 1.0)
        if number:
            self.add(name, self.squashed(number))

    def _add_named(self, kind: int, first: int, second: int, number: int) -> None:
        self.numbers.append((kind, first, second, number))
        self._add_number(name_of(kind, first, second), number)

    def relative(self, seat: int) -> int:
        return seat if seat < 0 else seat - self.seat + self.state.seats * (seat < self.seat)

    @outlined
    def of_state(self, memory: Memory) -> None:
        state, first = self.state, self.end
        self.seat, self.line, self.rows = state.seat, state.port[p.PLACE], 1
        self.singles.clear()
        self.words.clear()
        self.own.clear()
        self.open_piles.clear()
        self.hands.clear()
        self.said.clear()
        self.numbers.clear()
        self.add(name_of(BASIC, self.line, self.seat), 1.0)
        self._add_named(TURN, 0, 0, memory.turns[self.seat])
        for option in range(min(state.count, MOST_OFFERED)):
            self.add(name_of(BASIC, state.key(option), MAX_SEATS + self.line), self.logs[1])
        self._of_piles()
        self._of_scores()
        self._of_picks(memory)
        for leaf in memory.facts:
            self._of_leaf(leaf, FACT)
        for leaf in memory.shown:
            if leaf[0] >> self.seat & 1:
                self._of_leaf(leaf, SHOWN)
        for later in range(1, min(len(self.own), MOST_GAPS)):
            for earlier in range(later):
                (one, a), (other, b) = self.own[earlier], self.own[later]
                self._add_number(name_of(GAP, one, other), a - b)
        squares = 0.0  # states of any size get one length, so that one step size suits all games
        for at in range(first + 1, self.end, 2):
            squares += bits_float(self.inputs[at]) * bits_float(self.inputs[at])
        scale = STATE_NORM / math.sqrt(squares + 1e-9)
        for at in range(first + 1, self.end, 2):
            self.inputs[at] = float_bits(bits_float(self.inputs[at]) * scale)

    def _of_piles(self) -> None:
        port, layout, at, empty = self.state.port, words_at(self.layout), p.VIEW, 0
        for number in range(port[p.PILES]):
            line, owner, seats, size = port[at], port[at + 1], port[at + 2], port[at + 3]
            known = m.PILES + 3 * number
            role = layout[known + 1] if layout[known] == line else line
            owner = layout[known + 2] if owner < 0 and layout[known] == line else owner
            visible, at = size * (seats >> self.seat & 1), at + 4
            if role != m.A_STACK:
                self._add_named(SIZE, role, self.relative(owner), size)
                if visible:
                    self._of_cards(name_of(CONTENT, role, self.relative(owner)), at, size, seats)
            elif visible:
                self._add_named(STACK, self.state.likeness[port[at]], 0, size)
            else:
                empty += not size
            at += visible
        self.options_at = at
        if empty:
            self._add_number(name_of(STACK, -1, 0), empty)

    def _of_cards(self, name: int, first: int, size: int, seats: int) -> None:
        port, likeness = self.state.port, self.state.likeness
        columns = words_at(self.layout)[m.COLUMNS]
        for at in range(first, first + size):
            self.copies[likeness[port[at]]] += 1
        for column in range(columns):
            self.sums[column] = 0
        for at in range(first, first + size):
            face = likeness[port[at]]
            if copies := self.copies[face]:
                self.copies[face] = 0
                self.add(blend(name, face), self.squashed(copies))
                for column in range(columns):
                    self.sums[column] += copies * self.face(face, m.NUMBERS + column)
        for column in range(columns):
            if self.sums[column]:
                self.add(name_of(SUM, name, column), self.squashed(self.sums[column]))
        if size <= FEW_CARDS and seats != EVERYONE:  # an option may name a place in it
            self.hands.append((name, first, size))
        if self.face(port[first], m.RANK):
            self.open_piles.append((name, first, size))
            if seats == EVERYONE:
                self.singles.append((name, port[first]))

    def _of_scores(self) -> None:
        port, best = self.state.port, -math.inf
        for seat in range(self.state.seats):
            score = bits_float(port[p.SCORES + seat])
            best = best if seat == self.seat else max(best, score)
            if score:
                self._add_number(name_of(LEAD, 1, self.relative(seat)), round(score))
        if (mine := bits_float(port[p.SCORES + self.seat])) or (self.state.seats > 1 and best):
            self._add_named(LEAD, 0, 0, round(mine - best if self.state.seats > 1 else mine))
            self.own.append((LEAD, round(mine)))

    def _of_picks(self, memory: Memory) -> None:
        seats, columns = self.state.seats, words_at(self.layout)[m.COLUMNS]
        for n in range(m.MOST_COLUMNS * (seats + 1)):
            self.sums[n] = 0
        for seers, actor, line, face, key, count in memory.tallies:
            if seers >> self.seat & 1:
                who = self.relative(actor)
                if not who:
                    self.numbers.append((PICKED, key, line, count))
                self.add(name_of(PICKED, key, line * 16 + who), self.squashed(count))
                for column in range(columns * (face >= 0)):
                    amount = count * self.face(face, m.NUMBERS + column)
                    self.sums[(who + 1) * m.MOST_COLUMNS + column] += amount
        for who in range(-1, seats):  # where points count only at the end, these show the lead
            for column in range(columns):
                total = self.sums[(who + 1) * m.MOST_COLUMNS + column]
                if total:
                    self.add(name_of(SUM, column, who), self.squashed(total))
                if who > 0 and (lead := self.sums[m.MOST_COLUMNS + column] - total):
                    self._add_number(name_of(GAP, column, who), lead)
        age = 0
        for seers, actor, line, face, key in reversed(memory.recent):
            if seers >> self.seat & 1 and age < max(seats - 1, 2):
                where = (line * 16 + age) * 16 + self.relative(actor)
                self.add(name_of(RECENT, key, where), 0.5)
                if face >= 0 and self.face(face, m.RANK):
                    self.singles.append((name_of(RECENT, line, age), face))
                age += 1
        for seers, actor, line, number in memory.numbers:
            if seers >> self.seat & 1:
                self._add_number(name := name_of(RECENT, -line, self.relative(actor)), number)
                (self.own if actor == self.seat else self.said).append((name, number))

    def _of_leaf(self, leaf: Leaf, kind: int) -> None:
        """A list with an item for each seat is turned, so that the chooser's comes first."""
        _, _, tag, path, place, value = leaf
        is_by_seat = place >> 8 == self.state.seats > 1
        place = self.relative(place & 255) if is_by_seat else place & 255 if place >= 0 else -1
        name = name_of(kind, path, place)
        if tag in (p.A_NUMBER, p.A_FRACTION, p.A_LENGTH):
            number = round(max(-1e9, min(bits_float(value), 1e9))) if tag == p.A_FRACTION else value
            if kind == FACT:
                self._add_named(FACT, path, place, number)
                if tag != p.A_LENGTH and (place < 0 or (is_by_seat and not place)):
                    self.own.append((name, number))
            else:
                self._add_number(name, number)
        elif tag == p.A_CARD:
            self.add(blend(name, self.state.likeness[value]), 1.0)
            self.singles.append((name, value))
        else:
            self.add(blend(name, value), 1.0)
            self.words.append((name, value))
            for pile, first, size in self.open_piles:  # a hand's cards of the word that is trumps
                for at in range(first, first + size * (size < 20)):
                    if self.face(card := self.state.port[at], m.WORD) == value:
                        self.add(name_of(RELATION, name + pile, self.face(card, m.RANK)), 0.7)

    def of_value(self) -> None:
        """The state's value is worked out like the score of one more option."""
        self.rows = 2
        self.add(name_of(VALUE, 0, 0), 1.0)
        self.add(name_of(VALUE, self.line, 0), 1.0)

    @outlined
    def of_option(self, memory: Memory, option: int) -> int:
        """Options must come in their order. Returns its meaning, or that of its first such part."""
        port, likeness, found = self.state.port, self.state.likeness, m.NO_MEANING
        first, leaves = self.options_at + 1, port[self.options_at]
        self.options_at += 1 + 3 * leaves
        self.add(name_of(OPTION, self.line, 0), 1.0)
        self.add(name_of(OPTION, self.state.key(option), self.line), 1.0)
        for at in range(first, first + 3 * leaves, 3):
            tag, path, value = port[at], port[at + 1], port[at + 2]
            name, meaning = name_of(ATTRIBUTE, path, self.line), m.NO_MEANING
            if tag == p.A_CARD:
                meaning = likeness[value]
            elif tag == p.A_WORD:
                meaning = meaning_of(words_at(self.layout), leaf_key(tag, 0, value, likeness))
            if leaves > 1:
                self.add(blend(name, meaning if meaning >= 0 else value), 1.0)
            if meaning >= 0:
                self._of_card(name, meaning)
            elif tag == p.A_NUMBER:
                self._of_number(memory, name, value)
                meaning = m.FIRST_NUMBER + max(-1000, min(value, 1 << 40))
            found = meaning if found == m.NO_MEANING else found
        return found

    def _add_steps(self, name: int, level: int) -> None:
        """One input for each step up to it, so that neighbours share what they learn."""
        for step in range(min(level, MOST_STEPS)):
            self.add(name_of(ATTRIBUTE, name, step), 0.5)

    def _of_number(self, memory: Memory, name: int, number: int) -> None:
        """It may be an amount, a seat, or a place in a list that the chooser knows."""
        self._add_steps(name, number)
        self.add(name_of(SUM, name, 0), self.squashed(number))
        if 0 <= number < self.state.seats:
            self.add(name_of(RELATION, name, self.relative(number)), 1.0)
        for n in range(min(len(self.own), MOST_GAPS)):
            one, amount = self.own[n]
            self.add(name_of(GAP, name + one, max(-8, min(number - amount, 8))), 0.5)
        for one, amount in self.said:
            self.add(name_of(RECENT, name + one, (number > amount) - (number < amount)), 1.0)
        for pile, first, size in self.hands:
            if 0 <= number < size:
                card = self.state.likeness[self.state.port[first + number]]
                self.add(name_of(CONTENT, name + pile, self.face(card, m.RANK) or ~card), 1.0)
        for leaves in (memory.facts, memory.shown):
            for seats, _, tag, path, place, value in leaves:
                if place >= 0 and seats >> self.seat & 1 and tag == p.A_NUMBER:
                    if place & 255 == number:
                        self.add(name_of(SHOWN, name + path, max(-30, min(value, 30))), 1.0)
                    if value == number:
                        self.add(name_of(FACT, name + path, 0), 1.0)

    def _of_card(self, name: int, card: int) -> None:
        for column in range(words_at(self.layout)[m.COLUMNS]):
            if number := self.face(card, m.NUMBERS + column):
                self.add(name_of(SUM, name, column + 1), self.squashed(number))
        word, rank, lowest = (self.face(card, field) for field in (m.WORD, m.RANK, m.IS_LOWEST))
        for other, value in self.words:
            self.add(name_of(RELATION, name + other, value == word), 1.0)
        if not rank:
            return
        self._add_steps(name, rank)
        for other, single in self.singles:
            how = (self.face(single, m.WORD) == word) + 2 * (rank > self.face(single, m.RANK))
            how += 4 * lowest + 8 * self.face(single, m.IS_LOWEST)  # an ace may well be high
            self.add(name_of(RELATION, name + other, how), 1.0)
        for pile, first, size in self.open_piles:  # what beats it, and what is gone
            higher = lower = 0
            for at in range(first, first + size):
                other = self.state.port[at]
                if self.face(other, m.WORD) == word:
                    higher += self.face(other, m.RANK) > rank
                    lower += self.face(other, m.RANK) < rank
            self.add(name_of(CONTENT, name + pile, (higher * 64 + lower) * 2 + lowest), 1.0)
