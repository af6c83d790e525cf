"""What a table leaves to its dealer: all chance, all picks, and telling who sees what.

The rules of a game never meet a dealer. Sampling, exact answers and players each bring their own.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.setting import Setting

if TYPE_CHECKING:
    from cardlab.sims.kit.pile import Pile
    from cardlab.sims.kit.table import Table

    Options = Pile | Sequence[Any]
else:
    Options = Sequence[Any]
NO_ADVICE = -1


class Dealer:
    """`seats` are bits: those who see something. By default nobody's sight matters."""

    LAZY = False  # whether comparing two cards may decide them
    cell: Setting

    def seated_at(self, table: Table) -> None:
        pass

    # Chance

    def count_cards(self) -> int:
        """How many cards this game has. It is asked once, at the start."""
        raise NotImplementedError

    def count_jokers(self, cards: int) -> int:
        return cards - self.cell.deck.plain_size

    def card(self, index: int) -> Card:
        raise NotImplementedError

    def fill(self, stock: Pile, size: int) -> None:
        """With the deck, shuffled."""
        raise NotImplementedError

    def lay_out(self, stock: Pile, first: int, stop: int) -> None:
        """With these cards of the deck, in their order."""
        for index in range(first, stop):
            stock._cards.append(self.card(index))

    def fill_sorted(self, stock: Pile, order: Sequence[int], size: int) -> None:
        for index in order:
            if index < size:
                stock._cards.append(self.card(index))

    def shuffle(self, pile: Pile) -> None:
        raise NotImplementedError

    def any_of(self, pile: Pile) -> int:
        return self.below(len(pile), 0)

    def first_with(self, pile: Pile, word: str) -> int:
        for position, card in enumerate(pile):
            if card.has(word):
                return position
        raise Mistake(f"no card of this pile has '{word}'")

    def about_to_take(self, pile: Pile, name: str) -> None:
        """The first card of this name will be searched for, and removed before all else."""

    def put_in_order(self, pile: Pile) -> None:
        copies = self.cell.deck.first_copies
        pile.sort(key=lambda card: copies[index_of(card)] * len(copies) + index_of(card))

    def coin(self, seats: int) -> bool:
        return self.below(2, seats) == 1

    def below(self, n: int, seats: int) -> int:
        raise NotImplementedError

    def roll(self, sides: int, seats: int) -> int:
        return self.below(sides, seats) + 1

    def chance(self, probability: float, seats: int) -> bool:
        raise NotImplementedError

    def fraction(self) -> float:
        """From 0 up to 1, seen by nobody."""
        return (self.below(1 << 26, 0) * (1 << 27) + self.below(1 << 27, 0)) / float(1 << 53)

    def draws(self) -> int:
        """A number that grows with each use of chance after the deal."""
        raise NotImplementedError

    def deals(self, pile: Pile, hands: Sequence[Pile], dealing_all: bool) -> bool:
        """True if it has dealt these hands in its own way."""
        return False

    def is_past(self, table: Table, limit: int) -> bool:
        """Whether the game has taken more steps than this."""
        return table._steps > limit

    # Picks

    def follows(self, seat: int, rule: str) -> bool:
        return rule == self.cell.rules_by_seat[seat]

    def may_go_unadvised(self, seat: int) -> bool:
        """Whether the seat can be where its rule of thumb would never have led it."""
        return False

    def decide(self, table: Table, seat: int, options: Options, secret: bool, advised: int) -> int:
        """The position of the pick. `advised` is that of the seat's rule of thumb, or NO_ADVICE."""
        return advised if advised >= 0 else self.below(len(options), 0)

    # Sight

    def look(self, pile: Pile, position: int) -> Card:
        """The rules get hold of this card."""
        return pile._cards[position]

    def settle(self, pile: Pile) -> None:
        """The pile is about to be searched for a card."""

    def turned_over(self, pile: Pile) -> None:
        pass

    def made(self, pile: Pile) -> None:
        pass

    def arrived(self, pile: Pile, position: int) -> None:
        pass

    def left(self, pile: Pile, card: Card) -> None:
        pass

    def dealt(self, pile: Pile, hands: Sequence[Pile]) -> None:
        pass

    def exposed(self, pile: Pile, before: int) -> None:
        """Its order has changed, or those who see it, who were `before`."""

    def shown(self, thing: object, seats: int) -> None:
        pass

    def listens(self) -> bool:
        """Whether `told` does anything. If not, compiled code need not work out the facts."""
        return False

    def ask(self, question: str) -> None:
        pass

    def told(self, name: str, fact: object) -> None:
        pass

    def goes_on(self, picked: int) -> None:
        """The next pick is of the same choice as the last, so its question and facts still hold."""

    def weighs_options(self, seat: int) -> bool:
        """Whether `told_of_option` does anything before this seat's choice."""
        return False

    def told_of_option(self, position: int, name: str, fact: object) -> None:
        pass
