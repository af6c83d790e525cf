"""The table of a tree of chance. Whatever is left to chance asks the walk for a branch."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from cardlab.sims.kit.card import Card
from cardlab.sims.kit.pile import Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell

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
    __slots__ = ("_table", "_token")

    def __init__(self, table: "TreeTable", token: int) -> None:
        self._cell, self._table, self._token = table._cell, table, token

    @property
    def _index(self) -> int:  # type: ignore[override]
        return self._table._look(self)

    @property
    def _face(self) -> Any:  # type: ignore[override]
        return self._cell.deck.faces[self._index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LazyCard) and self._table._same(self, other)

    def __hash__(self) -> int:
        return 0  # anything better would have to look at the card


def token_of(card: Any) -> int:
    return card._token


class TreeTable(Table):
    LAZY = True

    def __init__(self, cell: Cell, walk: Any) -> None:
        self._walk, self._bags, self._luck = walk, walk.bags, 0
        Table.__init__(self, cell, 0)
        self._bags.begin(self._size)

    def _card(self, index: int) -> Card:
        return LazyCard(self, index)

    def _look(self, card: Card) -> int:
        return self._bags.cards[self._bags.slot(token_of(card))]

    def _same(self, a: Card, b: Card) -> bool:
        return self._bags.are_one_card(token_of(a), token_of(b))

    def _read(self, card: Card) -> Card:
        self._bags.hold(token_of(card))
        return card

    def _jokers(self) -> int:
        deck = self._cell.deck
        return deck.jokers if deck.jokers and self._chance(deck.joker_probability) else 0

    def _fill(self, stock: Pile) -> None:
        for token in range(self._size):
            stock._cards.append(self._card(token))

    def _fill_sorted(self, stock: Pile, order: Sequence[int]) -> None:
        for index in order:
            if index < self._size:
                self._bags.lay_out(len(stock), index)
                stock._cards.append(self._card(len(stock)))

    def _shuffle(self, pile: Pile) -> None:
        tokens = [token_of(card) for card in pile._cards]
        self._luck += len(tokens) > 1
        if len(tokens) > 1 and not self._bags.are_free(tokens):
            first = self._bags.reshuffle(tokens)
            for position in range(len(tokens)):
                pile._cards[position] = self._card(first + position)

    def _any_of(self, pile: Pile) -> int:
        """Neighbours that nothing tells apart are one branch."""
        tokens = [token_of(card) for card in pile._cards]
        starts = [
            n
            for n in range(len(tokens))
            if not n or not self._bags.are_alike(tokens[n - 1], tokens[n])
        ]
        starts.append(len(tokens))
        run = self._walk.branch(len(starts) - 1)
        self._walk.weigh(starts[run + 1] - starts[run], len(tokens))
        self._luck += 1
        return starts[run] + self._walk.any_twin(starts[run + 1] - starts[run])

    def _put_in_order(self, pile: Pile) -> None:
        tokens = [token_of(card) for card in pile._cards]
        if tokens and self._bags.are_free(tokens):
            self._bags.decide_as_set(tokens)
            if not self._cell.has_twins and not self._cell.deck.has_copies:
                return  # they were decided in the deck's order
        Table._put_in_order(self, pile)

    def _coin(self) -> bool:
        return self._below(2) == 1

    def _below(self, n: int) -> int:
        self._luck += 1
        self._walk.weigh(1, n)
        return self._walk.branch(n)

    def _chance(self, probability: float) -> bool:
        self._luck += 1
        if probability in (0, 1):
            return probability == 1
        ways, of = as_fraction(probability, 0), as_fraction(probability, 1)
        happens = self._walk.branch(2) == 1
        self._walk.weigh(ways if happens else of - ways, of)
        return happens

    def _draws(self) -> int:
        return self._luck
