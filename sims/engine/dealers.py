"""Dealers whose chance is a trial's stream, or a deal that is given."""

from collections.abc import Iterable, Sequence
from typing import Any

from cardlab.sims.engine import streams
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.dealer import Dealer
from cardlab.sims.kit.pile import Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell


class Dealt(BaseException):
    """Ends a trial of which only the hands were wanted."""


def stream_of(cell: Cell, trial: int) -> Any:
    return streams.Stream(cell.stream_key, trial)


class StreamDealer(Dealer):
    cell: Cell
    pack: list[Card]

    def __init__(self, cell: Cell, trial: int) -> None:
        self.cell, self.stream = cell, stream_of(cell, trial)

    def count_cards(self) -> int:
        deck = self.cell.deck
        has_jokers = deck.jokers and self.stream.chance(deck.joker_probability, streams.JOKERS)
        return deck.plain_size + (deck.jokers if has_jokers else 0)

    def card(self, index: int) -> Card:
        return self.pack[index]

    def fill(self, stock: Pile, size: int) -> None:
        self.lay_out(stock, 0, size)
        self.stream.shuffle(stock._cards, streams.DEAL)

    def shuffle(self, pile: Pile) -> None:
        self.stream.shuffle(pile._cards)

    def coin(self, seats: int) -> bool:
        return self.stream.coin()

    def below(self, n: int, seats: int) -> int:
        return self.stream.below(n)

    def chance(self, probability: float, seats: int) -> bool:
        return self.stream.chance(probability)

    def draws(self) -> int:
        return self.stream.drawn_since_deal


class PlainDealer(StreamDealer):
    """For plain Python. It can deal `given` hands of card numbers, and notes what was dealt.

    Players that are no rule and not random make the picks of the `script`, if there is one.
    """

    def __init__(
        self,
        cell: Cell,
        trial: int,
        given: Sequence[Sequence[int]] = (),
        script: Iterable[int] | None = None,
    ) -> None:
        super().__init__(cell, trial)
        self.given = [[Card(cell, index) for index in hand] for hand in given]
        self.script, self.decisions = None if script is None else iter(script), 0
        self.stock: Pile | None = None
        self.drawn: list[Card] = []
        self.order: list[Card] = []  # the stock's at the start, for as long as no chance upsets it
        self.hands: list[list[Card]] = []
        self.only_deal = self.took_any = False

    def count_cards(self) -> int:
        whole = [Card(self.cell, index) for index in range(super().count_cards())]
        self.pack = [card for hand in self.given for card in hand] or whole
        return len(self.pack)

    def count_jokers(self, cards: int) -> int:
        return sum(card.is_joker for card in self.pack)

    def fill(self, stock: Pile, size: int) -> None:
        self.stock = stock
        if self.given:
            stock._cards.extend(self.pack)
        else:
            super().fill(stock, size)
        self.order = list(stock._cards)

    def fill_sorted(self, stock: Pile, order: Sequence[int], size: int) -> None:
        self.stock, self.took_any = stock, bool(self.given)
        super().fill_sorted(stock, range(size) if self.given else order, size)

    def any_of(self, pile: Pile) -> int:
        stacked = pile is self.stock and bool(self.given)
        self.took_any |= stacked
        self._upset(pile)
        return 0 if stacked else super().any_of(pile)

    def shuffle(self, pile: Pile) -> None:
        self._upset(pile)
        super().shuffle(pile)

    def _upset(self, pile: Pile) -> None:
        if pile is self.stock:
            self.order = []

    def draws(self) -> int:
        return super().draws() + self.decisions * self.cell.watched

    def may_go_unadvised(self, seat: int) -> bool:
        return self.cell.bots.scripted[seat]

    def decide(self, table: Table, seat: int, options: Any, secret: bool, advised: int) -> int:
        self.decisions += 1
        if self.script is None or not self.cell.bots.scripted[seat]:
            return super().decide(table, seat, options, secret, advised)
        pick = next(self.script, -1) if len(options) > 1 else 0
        if not 0 <= pick < len(options):
            raise Mistake(
                "the game does not replay to the same point. Keep no state outside `play`"
            )
        return pick

    def left(self, pile: Pile, card: Card) -> None:
        if pile is self.stock:
            self.drawn.append(card)

    def deals(self, pile: Pile, hands: Sequence[Pile], dealing_all: bool) -> bool:
        if pile is not self.stock or self.drawn or len(self.given) < 2:
            return False
        if len(self.given) not in (len(hands), len(hands) + (not dealing_all)):
            raise Mistake(f"--deal gives {len(self.given)} hands, and the game deals {len(hands)}")
        for hand, given in zip(hands, self.given, strict=False):
            for _ in given:
                hand._lay(pile._lift(0))
        return True

    def dealt(self, pile: Pile, hands: Sequence[Pile]) -> None:
        if pile is self.stock and len(self.drawn) == sum(map(len, hands)) and not self.hands:
            self.hands = [list(hand._cards) for hand in hands]
            self.drawn.clear()
            if self.only_deal:
                raise Dealt
