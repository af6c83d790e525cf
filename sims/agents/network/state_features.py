"""What a seat knows at its choice, as inputs.

Seats are counted from the chooser, so that what is learnt in one seat serves in all.
"""

import math
from typing import NamedTuple

from cardlab.sims.agents.network.groups import NO_GROUP, Groups, likeness
from cardlab.sims.agents.network.inputs import Inputs, Topic, name_of
from cardlab.sims.agents.network.memory import NO_PLACE, Memory, Note
from cardlab.sims.agents.network.model import (
    A_STACK,
    FIRST_SUIT,
    MOST_COLUMNS,
    Traits,
    means_card,
    means_suit,
)
from cardlab.sims.compiler.records import bits_float
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.atoms import AtomKind, atom_key
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.dealer import NO_ADVICE
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

STATE_NORM, MOST_GAPS, MOST_OFFERED, FEW_CARDS, LARGEST_HAND = 3.0, 6, 16, 5, 20
OWN_SCORE = 5  # the name of that number, among the chooser's own


class Named(NamedTuple):
    """A number or a card, with the name of where it was met."""

    name: int
    value: int


class Hand(NamedTuple):
    """The cards of a pile that the chooser sees and not all do, in the port."""

    name: int
    first: int
    size: int
    group: int


class Reading(NamedTuple):
    """A number that written rules may ask about."""

    topic: Topic
    first: int
    second: int
    value: int


def whole(kind: AtomKind, value: int) -> int:
    if kind is AtomKind.FRACTION:
        return round(max(-1e9, min(bits_float(value), 1e9)))
    return value


class StateFeatures:
    def __init__(self, state: State, inputs: Inputs) -> None:
        self.state, self.inputs, self.groups = state, inputs, Groups(inputs, state.cards)
        self.seat = self.line = 0
        self.copies = [0] * state.cards
        self.sums = [0] * (MOST_COLUMNS * (MAX_SEATS + 1))
        self.picked_by = [NO_GROUP] * (MAX_SEATS + 1)
        self.singles: list[Named] = []  # cards that others are held against
        self.suits: list[Named] = []  # such as trumps, each as one of its cards
        self.own: list[Named] = []  # the chooser's numbers, whose gaps may matter
        self.said: list[Named] = []  # the numbers that others have picked
        self.hands: list[Hand] = []
        self.readings: list[Reading] = []

    def traits(self, card: int) -> Traits:
        return self.inputs.model.layout.cards[card]

    def sees(self, seats: int) -> bool:
        return seats & (1 << self.seat) != 0

    def relative(self, seat: int) -> int:
        if seat < 0:
            return seat
        return seat - self.seat + (self.state.seats if seat < self.seat else 0)

    @outlined
    def _read(self, topic: Topic, first: int, second: int, number: int) -> None:
        self.readings.append(Reading(topic, first, second, number))
        self.inputs.add_number(name_of(topic, first, second), number)

    @outlined
    def write(self, memory: Memory) -> None:
        state, inputs, first = self.state, self.inputs, self.inputs.end
        self.seat, self.line, inputs.are_of_options = state.seat, state.port.line, False
        for found in (self.singles, self.suits, self.own, self.said):
            found.clear()
        self.hands.clear()
        self.readings.clear()
        self.groups.clear()
        inputs.add(name_of(Topic.BASIC, self.line, self.seat), 1.0)
        self._read(Topic.TURN, 0, 0, memory.turns[self.seat])
        for option in range(state.count if state.count <= MOST_OFFERED else 0):
            inputs.add(name_of(Topic.BASIC, state.key(option), MAX_SEATS + self.line), 0.35)
        if inputs.model.trust and state.port.advised != NO_ADVICE:
            inputs.add(name_of(Topic.ADVICE, state.key(state.port.advised), self.line), 1.0)
        self._of_piles()
        if not state.port.hides_scores:
            self._of_scores()
        self._of_tallies(memory)
        self._of_recent_picks(memory)
        for note in memory.facts:
            self._of_note(note, Topic.FACT)
        for note in memory.shown:
            if self.sees(note.seats):
                self._of_note(note, Topic.SHOWN)
        self._of_links(memory)
        self._of_chosen(memory)
        self.groups.add_the_rest()
        for hand in self.hands:
            self._of_hand(hand)
        for later in range(1, min(len(self.own), MOST_GAPS)):
            for earlier in range(later):
                one, other = self.own[earlier], self.own[later]
                inputs.add_number(name_of(Topic.GAP, one.name, other.name), one.value - other.value)
        self._normalise(first)

    def _normalise(self, first: int) -> None:
        """States of any size get one length, so that one step size suits all games."""
        written, squares = self.inputs.written, 0.0
        for n in range(first, self.inputs.end):
            squares += written[n].value * written[n].value
        scale = STATE_NORM / math.sqrt(squares + 1e-9)
        for n in range(first, self.inputs.end):
            written[n].value *= scale

    # Cards

    def _of_piles(self) -> None:
        port, empty = self.state.port, 0
        for number in range(port.pile_count):
            pile, known = port.piles[number], self.inputs.model.layout.piles[number]
            role, owner = pile.line, pile.owner
            if known.line == pile.line or port.hides_lines:
                role, owner = known.role, known.owner if owner < 0 else owner
            is_visible = pile.size > 0 and self.sees(pile.seats)
            if role == A_STACK:
                if is_visible:
                    top = self.state.classes[port.cards[pile.first_card]]
                    self._read(Topic.STACK, top, 0, pile.size)
                empty += not pile.size
            elif pile.size:
                self._read(Topic.SIZE, role, self.relative(owner), pile.size)
                if is_visible:
                    name = name_of(Topic.CONTENT, role, self.relative(owner))
                    self._of_cards(name, pile.first_card, pile.size, pile.seats == EVERYONE)
        if empty:
            self.inputs.add_number(name_of(Topic.STACK, -1, 0), empty)

    def _of_cards(self, name: int, first: int, size: int, is_public: bool) -> None:
        cards, classes, inputs = (
            self.state.port.cards.starting_at(first),
            self.state.classes,
            self.inputs,
        )
        columns, group = inputs.model.layout.columns, self.groups.new(name, is_public)
        weight = 0.5 if is_public and not inputs.model.layout.has_copies else 1.0
        for n in range(size):
            self.copies[classes[cards[n]]] += 1
        for column in range(columns):
            self.sums[column] = 0
        for n in range(size):
            face = classes[cards[n]]
            if copies := self.copies[face]:
                self.copies[face] = 0
                self.groups.put(group, face, copies)
                inputs.add(blend(name, face), weight * inputs.squashed(copies))
                for column in range(columns):
                    self.sums[column] += copies * self.traits(face).numbers[column]
        for column in range(columns):
            if self.sums[column]:
                inputs.add(name_of(Topic.SUM, name, column), inputs.squashed(self.sums[column]))
        if not is_public:
            self.hands.append(Hand(name, first, size, group))
        elif self.traits(cards[0]).rank:
            self.singles.append(Named(name, cards[0]))

    def card_of(self, hand: Hand, position: int) -> int:
        return self.state.classes[self.state.port.cards[hand.first + position]]

    def _of_hand(self, hand: Hand) -> None:
        """How its cards go with each other, with trumps, and with the cards that stand out."""
        inputs, groups = self.inputs, self.groups
        if hand.group == NO_GROUP or not self.traits(self.card_of(hand, 0)).rank:
            return
        for position in range(hand.size if hand.size <= LARGEST_HAND else 0):
            face = self.card_of(hand, position)
            inputs.add(name_of(Topic.COMPANY, hand.name, groups.company(hand.group, face)), 0.5)
            inputs.add(name_of(Topic.ORDER, hand.name, self.traits(face).rank), 0.5)
            if hand.size <= FEW_CARDS and inputs.model.layout.has_copies:
                self._of_place(name_of(Topic.PLACE, hand.name, position), face)
        for suit in self.suits:
            self.hold_against(hand, suit)
        for single in self.singles:
            company = groups.company(hand.group, single.value)
            inputs.add(name_of(Topic.COMPANY, hand.name + single.name, company), 1.0)

    def _of_place(self, name: int, face: int) -> None:
        """In a small hand, where an option or a hint may name a card by its place."""
        card = self.traits(face)
        self.inputs.add(blend(name, card.rank), 0.7)
        self.inputs.add(blend(name, -1 - card.suit), 0.7)
        self.hold_beside_public_cards(name, face)

    @outlined
    def hold_beside_public_cards(self, name: int, face: int) -> None:
        """Whether each group has this card, and the one below it."""
        for number, group in enumerate(self.groups.groups):
            if group.is_public:
                near = (self.groups.company(number, face) & 0b00110) + self.traits(face).is_lowest
                self.inputs.add(name_of(Topic.COMPANY, name + group.name, near), 1.0)

    @outlined
    def hold_against(self, hand: Hand, suit: Named) -> None:
        """Inputs for what a hand is worth if this suit is trumps."""
        named, same, others = self.traits(suit.value), 0, 0
        for position in range(hand.size if hand.size <= LARGEST_HAND else 0):
            card = self.traits(self.card_of(hand, position))
            how = 8 * card.rank + likeness(card, named)
            self.inputs.add(name_of(Topic.RELATION, hand.name + suit.name, how), 0.7)
            if card.suit == named.suit:
                same += 1
            else:
                others |= 1 << card.suit
        shape = 16 * same + others.bit_count()
        self.inputs.add(name_of(Topic.SIZE, hand.name + suit.name, shape), 1.0)

    # Scores and picks

    def _of_scores(self) -> None:
        scores, has_rivals, best = self.state.port.scores, self.state.seats > 1, -math.inf
        for seat in range(self.state.seats):
            if seat != self.seat:
                best = max(best, scores[seat])
            if scores[seat]:
                name = name_of(Topic.LEAD, 1, self.relative(seat))
                self.inputs.add_number(name, round(scores[seat]))
        if (mine := scores[self.seat]) or (has_rivals and best):
            self._read(Topic.LEAD, 0, 0, round(mine - best if has_rivals else mine))
            self.own.append(Named(OWN_SCORE, round(mine)))

    def _of_tallies(self, memory: Memory) -> None:
        """Where points count only at the end, the sums of the cards picked show the lead."""
        inputs, seats, layout = self.inputs, self.state.seats, self.inputs.model.layout
        for n in range(MOST_COLUMNS * (seats + 1) if layout.columns else 0):
            self.sums[n] = 0
        for n in range(seats + 1):
            self.picked_by[n] = NO_GROUP
        for pick in memory.tallies:
            if not self.sees(pick.seats):
                continue
            who = self.relative(pick.actor)
            if not who:
                self.readings.append(Reading(Topic.PICKED, pick.key, pick.line, pick.times))
            if means_suit(pick.meaning):
                self.suits.append(
                    Named(name_of(Topic.PICKED, pick.line, -1), pick.meaning - FIRST_SUIT)
                )
            if means_card(pick.meaning):
                self._of_picked_card(who, pick.meaning, pick.times)
            if layout.has_copies or not means_card(pick.meaning):
                name = name_of(Topic.PICKED, pick.key, pick.line * 16 + who)
                inputs.add(name, inputs.squashed(pick.times))
        for who in range(-1, seats if layout.columns else -1):
            for column in range(layout.columns):
                if total := self.sums[(who + 1) * MOST_COLUMNS + column]:
                    inputs.add(name_of(Topic.SUM, column, who), inputs.squashed(total))
                if who > 0 and (lead := self.sums[MOST_COLUMNS + column] - total):
                    inputs.add_number(name_of(Topic.GAP, column, who), lead)

    def _of_picked_card(self, who: int, face: int, times: int) -> None:
        layout = self.inputs.model.layout
        for column in range(layout.columns):
            self.sums[(who + 1) * MOST_COLUMNS + column] += (
                times * self.traits(face).numbers[column]
            )
        if not layout.has_copies:
            if self.picked_by[who + 1] == NO_GROUP:
                self.picked_by[who + 1] = self.groups.new(name_of(Topic.PICKED, who, -2), True)
            self.groups.put(self.picked_by[who + 1], face, times)

    def _of_recent_picks(self, memory: Memory) -> None:
        age = 0
        for pick in reversed(memory.recent):
            if self.sees(pick.seats) and age < max(self.state.seats - 1, 2):
                where = (pick.line * 16 + age) * 16 + self.relative(pick.actor)
                self.inputs.add(name_of(Topic.RECENT, pick.key, where), 0.5)
                if means_card(pick.meaning) and self.traits(pick.meaning).rank:
                    self.singles.append(Named(name_of(Topic.RECENT, where, -1), pick.meaning))
                age += 1
        for seats, actor, line, number in memory.numbers:
            if self.sees(seats):
                name = name_of(Topic.RECENT, -line, self.relative(actor))
                self.inputs.add_number(name, number)
                (self.own if actor == self.seat else self.said).append(Named(name, number))

    def _of_chosen(self, memory: Memory) -> None:
        if memory.chosen:
            self._read(Topic.TURN, 1, 0, len(memory.chosen))
            self.own.insert(0, Named(name_of(Topic.TURN, 1, 0), len(memory.chosen)))
            group = self.groups.new(name_of(Topic.TURN, 2, 0), False)
            for meaning in memory.chosen:
                if means_card(meaning):
                    self.groups.put(group, meaning, 1)

    # Facts, and what was shown

    def path_of(self, note: Note) -> int:
        """With its age, and its row in a list of lists."""
        if note.row == NO_PLACE:
            return note.path + note.age
        row = self.relative(note.row) if note.rows == self.state.seats else note.row
        return blend(note.path + note.age, row)

    @outlined
    def _of_note(self, note: Note, topic: Topic) -> None:
        """A list with an item for each seat is turned, so that the chooser's comes first."""
        is_by_seat = note.length == self.state.seats > 1 and note.kind is not AtomKind.CARD
        place = self.relative(note.place) if is_by_seat else note.place
        name, value = name_of(topic, self.path_of(note), place), note.value
        if note.kind is AtomKind.CARD:
            self.inputs.add(blend(name, self.state.classes[value]), 0.5)
            self.inputs.add(blend(name, -self.traits(value).rank), 0.7)
            self.singles.append(Named(name, value))
            if place == NO_PLACE:  # It may be turned up for trumps.
                self.suits.append(Named(name, value))
        elif note.kind is AtomKind.WORD or note.kind is AtomKind.PILE:
            self.inputs.add(blend(name, value), 1.0)
            key = atom_key(note.kind, 0, value, self.state.classes)
            if means_suit(meaning := self.inputs.model.layout.meanings.get(key)):
                self.suits.append(Named(name, meaning - FIRST_SUIT))
        elif topic is Topic.FACT:
            self._read(topic, self.path_of(note), place, whole(note.kind, value))
            is_own = place == NO_PLACE or (is_by_seat and place == 0)
            if is_own and note.kind is not AtomKind.LENGTH and note.row == NO_PLACE:
                self.own.append(Named(name, whole(note.kind, value)))
            if place == NO_PLACE and note.kind is AtomKind.NUMBER and 0 <= value < self.state.seats:
                self.inputs.add(name_of(Topic.LINK, name, self.relative(value)), 1.0)
        else:
            self.inputs.add_number(name, whole(note.kind, value))

    def _of_links(self, memory: Memory) -> None:
        for link in memory.links:
            if self.sees(link.seats):
                name = name_of(Topic.LINK, link.shown, self.relative(link.named))
                self.inputs.add(name, self.inputs.squashed(link.times))
        for seat in memory.named:
            self.of_seat(memory, name_of(Topic.LINK, 0, 0), seat)

    @outlined
    def of_seat(self, memory: Memory, name: int, seat: int) -> None:
        """Inputs for a number that may name a seat: who that is, and what is known of it."""
        inputs, is_own = self.inputs, seat == self.seat
        inputs.add(name_of(Topic.RELATION, name, self.relative(seat)), 1.0)
        for link in memory.links:
            if link.named == seat and self.sees(link.seats):
                how = 2 * min(link.times, 3) + is_own
                inputs.add(name_of(Topic.LINK, name + link.shown, how), 1.0)
        for note in memory.shown:
            is_secret = self.sees(note.seats) and note.seats != EVERYONE
            if is_secret and note.kind is AtomKind.NUMBER and note.value == seat:
                inputs.add(name_of(Topic.SHOWN, name + note.path, is_own), 1.0)
