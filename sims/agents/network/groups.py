"""The groups of cards that a seat knows of, and how one card stands to each of them."""

from typing import NamedTuple

from cardlab.sims.agents.network.inputs import Inputs, Topic, name_of
from cardlab.sims.agents.network.model import MOST_SUITS, MOST_WORDS, Traits
from cardlab.sims.compiler.stdlib.primitives import outlined

MOST_GROUPS = 16
NO_GROUP = -1


class Group(NamedTuple):
    """A pile, the cards that a seat has picked, or those that were not seen."""

    name: int
    is_public: bool


def likeness(one: Traits, other: Traits) -> int:
    """A bit for each word that they share, such as their suit and their colour."""
    return sum(1 << n for n in range(MOST_WORDS) if one.words[n] == other.words[n])


class Groups:
    def __init__(self, inputs: Inputs, cards: int) -> None:
        self.inputs, self.cards = inputs, cards
        self.groups: list[Group] = []
        self.ranks = [0] * (MOST_GROUPS * MOST_SUITS)  # of each suit, as bits
        self.copies = [0] * (MOST_GROUPS * cards)  # of each class
        self.counted: list[int] = []  # the places in `copies` that are not 0

    def clear(self) -> None:
        self.groups.clear()
        for place in self.counted:
            self.copies[place] = 0
        self.counted.clear()

    @outlined
    def new(self, name: int, is_public: bool) -> int:
        if (number := len(self.groups)) == MOST_GROUPS:
            return NO_GROUP
        self.groups.append(Group(name, is_public))
        for suit in range(MOST_SUITS):
            self.ranks[number * MOST_SUITS + suit] = 0
        return number

    def put(self, group: int, face: int, copies: int) -> None:
        layout = self.inputs.model.layout
        if group != NO_GROUP:
            card = layout.cards[face]
            self.ranks[group * MOST_SUITS + card.suit] |= 1 << card.rank
            if layout.has_copies:
                self.copies[group * self.cards + face] += copies
                self.counted.append(group * self.cards + face)

    def add_the_rest(self) -> None:
        """A group of the cards that are in no other."""
        layout, known = self.inputs.model.layout, len(self.groups)
        if layout.has_copies or (rest := self.new(0, False)) == NO_GROUP:
            return
        for suit in range(layout.suits):
            ranks = layout.ranks[suit]
            for group in range(known):
                ranks &= ~self.ranks[group * MOST_SUITS + suit]
            self.ranks[rest * MOST_SUITS + suit] = ranks

    @outlined
    def company(self, group: int, face: int) -> int:
        """Its cards of the same rank in other suits, and which neighbours in its suit it has."""
        layout, first = self.inputs.model.layout, group * MOST_SUITS
        card, equals = layout.cards[face], 0
        for suit in range(layout.suits):
            if suit != card.suit:
                equals += (self.ranks[first + suit] >> card.rank) & 1
        near = ((self.ranks[first + card.suit] << 2) >> card.rank) & 0b11111
        return 32 * equals + near

    def _order(self, group: int, face: int) -> int:
        """How many of its suit are above it and below it, and whether the lowest is among them."""
        layout = self.inputs.model.layout
        card = layout.cards[face]
        ranks, every = self.ranks[group * MOST_SUITS + card.suit], layout.ranks[card.suit]
        lowest = ranks & every & -every
        above = (ranks >> (card.rank + 1)).bit_count()
        below = ((ranks ^ lowest) & ((1 << card.rank) - 1)).bit_count()
        return ((min(above, 4) * 8 + min(below, 4)) * 2 + (lowest != 0)) * 2 + card.is_lowest

    @outlined
    def relate(self, name: int, face: int) -> None:
        """Inputs for a card against each group."""
        inputs, layout = self.inputs, self.inputs.model.layout
        for number, group in enumerate(self.groups):
            if layout.has_copies:
                copies = min(self.copies[number * self.cards + face], 8)
                inputs.add(name_of(Topic.COPIES, name + group.name, 16 * face + copies), 1.0)
            if layout.cards[face].rank:
                inputs.add(
                    name_of(Topic.COMPANY, name + group.name, self.company(number, face)), 1.0
                )
                inputs.add(name_of(Topic.ORDER, name + group.name, self._order(number, face)), 0.7)
