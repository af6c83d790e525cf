"""The dealer of a tree of chance. Whatever is left to chance asks the walk for a branch."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from cardlab.sims.kit.card import Card
from cardlab.sims.kit.dealer import Dealer
from cardlab.sims.kit.pile import Pile
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.chance.uniform import Bounds, Uniform

FINEST = 10**9


def as_fraction(probability: float, part: int) -> int:
    """The numerator or the denominator of a probability as it was meant: 0.1 is one tenth."""
    meant = Fraction(probability).limit_denominator(FINEST)
    if abs(meant - Fraction(probability)) > 1e-15:
        raise ValueError(
            f"the chance {probability} is no simple fraction, so it has no exact answer"
        )
    return meant.as_integer_ratio()[part]


class LazyCard(Card):
    __slots__ = ("_dealer", "_token")

    def __init__(self, dealer: "TreeDealer", token: int) -> None:
        self._cell, self._dealer, self._token = dealer.cell, dealer, token

    @property
    def _index(self) -> int:  # type: ignore[override]
        return self._dealer.index_of(self)

    @property
    def _face(self) -> Any:  # type: ignore[override]
        return self._cell.deck.faces[self._index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LazyCard) and self._dealer.same_card(self, other)

    def __hash__(self) -> int:
        return 0  # anything better would have to look at the card


def token_of(card: Card) -> int:
    return card._token


class TreeDealer(Dealer):
    LAZY = True
    cell: Cell

    def __init__(self, cell: Cell, walk: Any) -> None:
        self.cell, self.walk, self.bags, self.luck = cell, walk, walk.bags, 0

    def count_cards(self) -> int:
        deck = self.cell.deck
        has_jokers = deck.jokers and self.chance(deck.joker_probability, 0)
        self.bags.begin(size := deck.plain_size + (deck.jokers if has_jokers else 0))
        return size

    def card(self, index: int) -> Card:
        return LazyCard(self, index)

    def index_of(self, card: Card) -> int:
        """A negative token is no card of a pile, and only shows a face."""
        token = token_of(card)
        return ~token if token < 0 else self.bags.cards[self.bags.slot(token)]

    def same_card(self, a: Card, b: Card) -> bool:
        return self.bags.are_one_card(token_of(a), token_of(b))

    def look(self, pile: Pile, position: int) -> Card:
        self.bags.hold(token_of(card := pile._cards[position]))
        return card

    def fill(self, stock: Pile, size: int) -> None:
        Dealer.lay_out(self, stock, 0, size)

    def lay_out(self, stock: Pile, first: int, stop: int) -> None:
        for index in range(first, stop):
            self.bags.lay_out(index, index)
            stock._cards.append(self.card(index))

    def first_with(self, pile: Pile, word: str) -> int:
        self._bring_to_the_top(pile, lambda card: card.has(word))
        return Dealer.first_with(self, pile, word)

    def about_to_take(self, pile: Pile, name: str) -> None:
        self._bring_to_the_top(pile, lambda card: card.name == name)

    def _bring_to_the_top(self, pile: Pile, is_sought: Callable[[Card], bool]) -> None:
        """A card that is about to be taken from a shuffled pile may as well lie on top.

        It must be the only such card: to pass over cards in search of one of several tells of them.
        """
        bags, tokens = self.bags, [token_of(card) for card in pile._cards]
        if not tokens or not bags.are_free(tokens):
            return
        bag = bags.bag_of(tokens[0])
        groups = [
            group
            for group in bags.groups_of(bag)
            if bags.left[group] and is_sought(self.card(~bags.cards[bags.first_slot[group]]))
        ]
        if bags.undecided[bag] == len(tokens) and len(groups) == 1 and bags.left[groups[0]] == 1:
            bags.take_known(tokens[0], groups[0])

    def fill_sorted(self, stock: Pile, order: Sequence[int], size: int) -> None:
        for index in order:
            if index < size:
                self.bags.lay_out(len(stock), index)
                stock._cards.append(self.card(len(stock)))

    def shuffle(self, pile: Pile) -> None:
        tokens = [token_of(card) for card in pile._cards]
        self.luck += len(tokens) > 1
        if len(tokens) > 1 and not self.bags.are_free(tokens):
            first = self.bags.reshuffle(tokens)
            for position in range(len(tokens)):
                pile._cards[position] = self.card(first + position)

    def any_of(self, pile: Pile) -> int:
        """Neighbours that nothing tells apart are one branch."""
        tokens = [token_of(card) for card in pile._cards]
        starts = [
            n
            for n in range(len(tokens))
            if not n or not self.bags.are_alike(tokens[n - 1], tokens[n])
        ]
        starts.append(len(tokens))
        run = self.walk.branch(len(starts) - 1)
        self.walk.weigh(starts[run + 1] - starts[run], len(tokens))
        self.luck += 1
        return starts[run] + self.walk.any_twin(starts[run + 1] - starts[run])

    def put_in_order(self, pile: Pile) -> None:
        tokens = [token_of(card) for card in pile._cards]
        is_fresh = len(tokens) > 0 and self.bags.are_free(tokens)
        if is_fresh:
            self.bags.decide_as_set(tokens)
            if not self.cell.has_twins and not self.cell.deck.has_copies:
                return  # they were decided in the deck's order
        Dealer.put_in_order(self, pile)
        if self.cell.counting.orders_copies and (self.luck or not is_fresh):
            self._order_copies(pile)

    def _order_copies(self, pile: Pile) -> None:
        """Copies lie in the deck's order, which matters if the rules have met one of them before."""
        copies = self.cell.deck.first_copies
        faces = [copies[self.index_of(card)] for card in pile._cards]
        places = [
            self.bags.place_among_copies(token_of(card)) if faces.count(face) > 1 else 0
            for card, face in zip(pile._cards, faces, strict=True)
        ]
        order = sorted(range(len(faces)), key=lambda n: (faces[n], places[n]))
        for position, card in enumerate([pile._cards[n] for n in order]):
            pile._cards[position] = card

    def below(self, n: int, seats: int) -> int:
        self.luck += 1
        self.walk.weigh(1, n)
        return self.walk.branch(n)

    def chance(self, probability: float, seats: int) -> bool:
        self.luck += 1
        if probability in (0, 1):
            return probability == 1
        ways, of = as_fraction(probability, 0), as_fraction(probability, 1)
        happens = self.walk.branch(2) == 1
        self.walk.weigh(ways if happens else of - ways, of)
        return happens

    def fraction(self) -> Any:
        return Uniform(Bounds(self), 0.0, 1.0)

    def draws(self) -> int:
        return self.luck
