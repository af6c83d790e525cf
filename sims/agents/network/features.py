"""An observation as sparse inputs. Each is named by a hash, and gets its weights when first met.

Seats are counted from the chooser, so that what is learnt in one seat serves in all.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

from cardlab.sims.agents.maths import ln
from cardlab.sims.agents.network.memory import NO_PLACE, Memory, Note
from cardlab.sims.agents.network.model import (
    A_STACK,
    FIRST_NUMBER,
    MOST_COLUMNS,
    MOST_INPUTS,
    MOST_ROWS,
    NO_MEANING,
    ROW,
    Input,
    Model,
    Traits,
)
from cardlab.sims.compiler.hash_table import ABSENT
from cardlab.sims.compiler.records import Array, bits_float, record_at
from cardlab.sims.compiler.stdlib.primitives import number_of, outlined
from cardlab.sims.engine.atoms import NO_CARD, AtomKind, atom_key
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

STATE_NORM, MOST_GAPS, MOST_STEPS, MOST_OFFERED, FEW_CARDS = 3.0, 6, 14, 40, 5
OWN_SCORE = 5  # the name of that number, among the chooser's own


class Topic(Enum):
    """What an input is about. The order is part of a stored network's names."""

    FACT = auto()
    SIZE = auto()
    STACK = auto()
    PICKED = auto()
    TURN = auto()
    LEAD = auto()
    BASIC = auto()
    CONTENT = auto()
    SUM = auto()
    RECENT = auto()
    GAP = auto()
    SHOWN = auto()
    OPTION = auto()
    ATTRIBUTE = auto()
    RELATION = auto()
    VALUE = auto()


class Named(NamedTuple):
    """A number, a word or a card, with the name of where it was met."""

    name: int
    value: int


class Cards(NamedTuple):
    """Those of one pile, in the port."""

    name: int
    first: int
    size: int


class Reading(NamedTuple):
    """A number that written rules may ask about."""

    topic: Topic
    first: int
    second: int
    value: int


def name_of(topic: Topic, first: int, second: int) -> int:
    return blend(first, second * 16 + number_of(topic))


class Features:
    """It writes `inputs`, up to `end`."""

    def __init__(self, state: State, inputs: Array[Input]) -> None:
        self.state, self.inputs, self.end = state, inputs, 0
        self.model = record_at(Model, 0)
        self.seat = self.line = 0
        self.rows = 1  # that a new input gets: one for the state, and two for an option
        self.logs = [0.5 * ln(1.0 + n) for n in range(256)]
        self.copies = [0] * state.cards
        self.sums = [0] * (MOST_COLUMNS * (MAX_SEATS + 1))
        self.singles: list[Named] = []  # cards that others are held against
        self.words: list[Named] = []
        self.own: list[Named] = []  # the chooser's numbers, whose gaps may matter
        self.said: list[Named] = []  # the numbers that others have picked
        self.open_piles: list[Cards] = []
        self.hands: list[Cards] = []
        self.readings: list[Reading] = []

    def traits(self, card: int) -> Traits:
        return self.model.layout.cards[card]

    def _sees(self, seats: int) -> bool:
        return seats & (1 << self.seat) != 0

    def _relative(self, seat: int) -> int:
        if seat < 0:
            return seat
        return seat - self.seat + (self.state.seats if seat < self.seat else 0)

    def _squashed(self, number: int) -> float:
        size = self.logs[abs(number)] if -256 < number < 256 else 0.5 * ln(1.0 + abs(number + 0.0))
        return size if number >= 0 else -size

    @outlined
    def _add(self, name: int, value: float) -> None:
        model = self.model
        if (row := model.rows.get(name)) == ABSENT:
            if not model.grows or model.used + 2 > MOST_ROWS:
                return
            model.rows.put(name, row := model.used * ROW)
            model.used += self.rows
        if self.end < MOST_INPUTS:
            self.inputs[self.end].row, self.inputs[self.end].value = row, value
            self.end += 1

    def _add_number(self, name: int, number: int) -> None:
        """The exact value can carry a threshold, and the logarithm a trend."""
        self._add(blend(name, max(-200, min(number, 200))), 1.0)
        if number:
            self._add(name, self._squashed(number))

    def _add_reading(self, topic: Topic, first: int, second: int, number: int) -> None:
        self.readings.append(Reading(topic, first, second, number))
        self._add_number(name_of(topic, first, second), number)

    # The state

    @outlined
    def of_state(self, memory: Memory) -> None:
        state, first = self.state, self.end
        self.seat, self.line, self.rows = state.seat, state.port.line, 1
        for found in (self.singles, self.words, self.own, self.said, self.open_piles, self.hands):
            found.clear()
        self.readings.clear()
        self._add(name_of(Topic.BASIC, self.line, self.seat), 1.0)
        self._add_reading(Topic.TURN, 0, 0, memory.turns[self.seat])
        for option in range(min(state.count, MOST_OFFERED)):
            self._add(name_of(Topic.BASIC, state.key(option), MAX_SEATS + self.line), self.logs[1])
        self._of_piles()
        if not state.port.hides_scores:
            self._of_scores()
        self._of_tallies(memory)
        self._of_recent_picks(memory)
        for note in memory.facts:
            self._of_note(note, Topic.FACT)
        for note in memory.shown:
            if self._sees(note.seats):
                self._of_note(note, Topic.SHOWN)
        for later in range(1, min(len(self.own), MOST_GAPS)):
            for earlier in range(later):
                one, other = self.own[earlier], self.own[later]
                self._add_number(name_of(Topic.GAP, one.name, other.name), one.value - other.value)
        self._normalise(first)

    def _normalise(self, first: int) -> None:
        """States of any size get one length, so that one step size suits all games."""
        squares = 0.0
        for n in range(first, self.end):
            squares += self.inputs[n].value * self.inputs[n].value
        scale = STATE_NORM / math.sqrt(squares + 1e-9)
        for n in range(first, self.end):
            self.inputs[n].value *= scale

    def _of_piles(self) -> None:
        port, empty = self.state.port, 0
        for number in range(port.pile_count):
            pile, known = port.piles[number], self.model.layout.piles[number]
            role, owner = pile.line, pile.owner
            if known.line == pile.line or port.hides_lines:
                role, owner = known.role, known.owner if owner < 0 else owner
            is_visible = pile.size > 0 and self._sees(pile.seats)
            if role != A_STACK:
                self._add_reading(Topic.SIZE, role, self._relative(owner), pile.size)
                if is_visible:
                    name = name_of(Topic.CONTENT, role, self._relative(owner))
                    self._of_cards(Cards(name, pile.first_card, pile.size), pile.seats == EVERYONE)
            elif is_visible:
                top = self.state.classes[port.cards[pile.first_card]]
                self._add_reading(Topic.STACK, top, 0, pile.size)
            elif not pile.size:
                empty += 1
        if empty:
            self._add_number(name_of(Topic.STACK, -1, 0), empty)

    def _of_cards(self, pile: Cards, is_public: bool) -> None:
        cards, classes = self.state.port.cards.starting_at(pile.first), self.state.classes
        columns = self.model.layout.columns
        for n in range(pile.size):
            self.copies[classes[cards[n]]] += 1
        for column in range(columns):
            self.sums[column] = 0
        for n in range(pile.size):
            face = classes[cards[n]]
            if copies := self.copies[face]:
                self.copies[face] = 0
                self._add(blend(pile.name, face), self._squashed(copies))
                for column in range(columns):
                    self.sums[column] += copies * self.traits(face).numbers[column]
        for column in range(columns):
            if self.sums[column]:
                self._add(name_of(Topic.SUM, pile.name, column), self._squashed(self.sums[column]))
        if pile.size <= FEW_CARDS and not is_public:  # An option may name a place in it.
            self.hands.append(pile)
        if self.traits(cards[0]).rank:
            self.open_piles.append(pile)
            if is_public:
                self.singles.append(Named(pile.name, cards[0]))

    def _of_scores(self) -> None:
        scores, has_rivals, best = self.state.port.scores, self.state.seats > 1, -math.inf
        for seat in range(self.state.seats):
            if seat != self.seat:
                best = max(best, scores[seat])
            if scores[seat]:
                self._add_number(name_of(Topic.LEAD, 1, self._relative(seat)), round(scores[seat]))
        if (mine := scores[self.seat]) or (has_rivals and best):
            self._add_reading(Topic.LEAD, 0, 0, round(mine - best if has_rivals else mine))
            self.own.append(Named(OWN_SCORE, round(mine)))

    def _of_tallies(self, memory: Memory) -> None:
        """Where points count only at the end, the sums of the cards picked show the lead."""
        seats, columns = self.state.seats, self.model.layout.columns
        for n in range(MOST_COLUMNS * (seats + 1)):
            self.sums[n] = 0
        for pick in memory.tallies:
            if not self._sees(pick.seats):
                continue
            who = self._relative(pick.actor)
            if not who:
                self.readings.append(Reading(Topic.PICKED, pick.key, pick.line, pick.times))
            name = name_of(Topic.PICKED, pick.key, pick.line * 16 + who)
            self._add(name, self._squashed(pick.times))
            if pick.card != NO_CARD:
                for column in range(columns):
                    amount = pick.times * self.traits(pick.card).numbers[column]
                    self.sums[(who + 1) * MOST_COLUMNS + column] += amount
        for who in range(-1, seats):
            for column in range(columns):
                if total := self.sums[(who + 1) * MOST_COLUMNS + column]:
                    self._add(name_of(Topic.SUM, column, who), self._squashed(total))
                if who > 0 and (lead := self.sums[MOST_COLUMNS + column] - total):
                    self._add_number(name_of(Topic.GAP, column, who), lead)

    def _of_recent_picks(self, memory: Memory) -> None:
        age = 0
        for pick in reversed(memory.recent):
            if self._sees(pick.seats) and age < max(self.state.seats - 1, 2):
                where = (pick.line * 16 + age) * 16 + self._relative(pick.actor)
                self._add(name_of(Topic.RECENT, pick.key, where), 0.5)
                if pick.card != NO_CARD and self.traits(pick.card).rank:
                    self.singles.append(Named(name_of(Topic.RECENT, pick.line, age), pick.card))
                age += 1
        for seats, actor, line, number in memory.numbers:
            if self._sees(seats):
                self._add_number(
                    name := name_of(Topic.RECENT, -line, self._relative(actor)), number
                )
                (self.own if actor == self.seat else self.said).append(Named(name, number))

    def _of_note(self, note: Note, topic: Topic) -> None:
        """A list with an item for each seat is turned, so that the chooser's comes first."""
        is_by_seat = note.length == self.state.seats > 1
        place = self._relative(note.place) if is_by_seat else note.place
        name, value = name_of(topic, note.path, place), note.value
        if note.kind is AtomKind.CARD:
            self._add(blend(name, self.state.classes[value]), 1.0)
            self.singles.append(Named(name, value))
        elif note.kind is AtomKind.WORD or note.kind is AtomKind.PILE:
            self._of_word(name, value)
        else:
            if note.kind is AtomKind.FRACTION:
                value = round(max(-1e9, min(bits_float(value), 1e9)))
            if topic is not Topic.FACT:
                return self._add_number(name, value)
            self._add_reading(topic, note.path, place, value)
            is_own = place == NO_PLACE or (is_by_seat and place == 0)
            if is_own and note.kind is not AtomKind.LENGTH:
                self.own.append(Named(name, value))

    def _of_word(self, name: int, word: int) -> None:
        self._add(blend(name, word), 1.0)
        self.words.append(Named(name, word))
        for pile in self.open_piles:  # It may name trumps, so a hand's cards of that suit count.
            for at in range(pile.first, pile.first + (pile.size if pile.size < 20 else 0)):
                card = self.traits(self.state.port.cards[at])
                if card.word == word:
                    self._add(name_of(Topic.RELATION, name + pile.name, card.rank), 0.7)

    # The options

    def of_value(self) -> None:
        """The state's value is worked out like the score of one more option."""
        self.rows = 2
        self._add(name_of(Topic.VALUE, 0, 0), 1.0)
        self._add(name_of(Topic.VALUE, self.line, 0), 1.0)

    @outlined
    def of_option(self, memory: Memory, option: int) -> int:
        """Returns its meaning, or that of its first part that has one."""
        port, classes, found = self.state.port, self.state.classes, NO_MEANING
        offer = port.options[option]
        self._add(name_of(Topic.OPTION, self.line, 0), 1.0)
        self._add(name_of(Topic.OPTION, offer.key, self.line), 1.0)
        for at in range(offer.first_atom, offer.end_atom):
            kind, value, meaning = port.atoms[at].kind, port.atoms[at].value, NO_MEANING
            name = name_of(Topic.ATTRIBUTE, port.atoms[at].path, self.line)
            if kind is AtomKind.CARD:
                meaning = classes[value]
            elif kind is AtomKind.WORD:
                meaning = self.model.meanings.get(atom_key(kind, 0, value, classes))
            if offer.end_atom - offer.first_atom > 1:
                self._add(blend(name, value if meaning == NO_MEANING else meaning), 1.0)
            if meaning != NO_MEANING:
                self._of_card(name, meaning)
            elif kind is AtomKind.NUMBER:
                self._of_number(memory, name, value)
                meaning = FIRST_NUMBER + max(-1000, min(value, 1 << 40))
            if found == NO_MEANING:
                found = meaning
        return found

    def _add_steps(self, name: int, level: int) -> None:
        """One input for each step up to it, so that neighbours share what they learn."""
        for step in range(min(level, MOST_STEPS)):
            self._add(name_of(Topic.ATTRIBUTE, name, step), 0.5)

    def _of_number(self, memory: Memory, name: int, number: int) -> None:
        """It may be an amount, a seat, or a place in a list that the chooser knows."""
        self._add_steps(name, number)
        self._add(name_of(Topic.SUM, name, 0), self._squashed(number))
        if 0 <= number < self.state.seats:
            self._add(name_of(Topic.RELATION, name, self._relative(number)), 1.0)
        for n in range(min(len(self.own), MOST_GAPS)):
            gap = max(-8, min(number - self.own[n].value, 8))
            self._add(name_of(Topic.GAP, name + self.own[n].name, gap), 0.5)
        for said in self.said:
            sign = (number > said.value) - (number < said.value)
            self._add(name_of(Topic.RECENT, name + said.name, sign), 1.0)
        for hand in self.hands:
            if 0 <= number < hand.size:
                card = self.state.classes[self.state.port.cards[hand.first + number]]
                which = self.traits(card).rank or ~card
                self._add(name_of(Topic.CONTENT, name + hand.name, which), 1.0)
        for notes in (memory.facts, memory.shown):
            for note in notes:
                if (
                    note.place != NO_PLACE
                    and self._sees(note.seats)
                    and note.kind is AtomKind.NUMBER
                ):
                    if note.place == number:
                        there = max(-30, min(note.value, 30))
                        self._add(name_of(Topic.SHOWN, name + note.path, there), 1.0)
                    if note.value == number:
                        self._add(name_of(Topic.FACT, name + note.path, 0), 1.0)

    def _of_card(self, name: int, number: int) -> None:
        card = self.traits(number)
        for column in range(self.model.layout.columns):
            if amount := card.numbers[column]:
                self._add(name_of(Topic.SUM, name, column + 1), self._squashed(amount))
        for word in self.words:
            self._add(name_of(Topic.RELATION, name + word.name, word.value == card.word), 1.0)
        if not card.rank:
            return
        self._add_steps(name, card.rank)
        for single in self.singles:
            other = self.traits(single.value)
            # The four answers are the bits of a number. The lowest card, an ace, may well be high.
            how = (other.word == card.word) | (card.rank > other.rank) << 1
            how |= card.is_lowest << 2 | other.is_lowest << 3
            self._add(name_of(Topic.RELATION, name + single.name, how), 1.0)
        for pile in self.open_piles:  # What beats it, and what is gone.
            higher = lower = 0
            for at in range(pile.first, pile.first + pile.size):
                other = self.traits(self.state.port.cards[at])
                if other.word == card.word:
                    higher += other.rank > card.rank
                    lower += other.rank < card.rank
            how = (higher * 64 + lower) * 2 + card.is_lowest
            self._add(name_of(Topic.CONTENT, name + pile.name, how), 1.0)
