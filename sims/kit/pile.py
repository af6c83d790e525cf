"""A pile of cards. Python runs this code, and the compiler compiles it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import Any

from cardlab.sims.compiler.stdlib.primitives import in_python, is_below, tuple_of
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card

MAX_PILES, MAX_SEATS, MAX_SIDES = 64, 8, 2**31
EVERYONE = ALL_SEATS = 2**MAX_SEATS - 1  # seats are bits


def within(what: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise Mistake(f"{what} is {value}, and must be a whole number from {low} to {high}")
    return int(value)


def seats_named(seats: int | Iterable[int] | None) -> int:
    """One seat or several, as bits. None means all."""
    if seats is None:
        return EVERYONE
    if isinstance(seats, Integral):
        return 1 << within("the seat", seats, 0, MAX_SEATS - 1)
    if not isinstance(seats, list | tuple | range | set | frozenset):
        raise Mistake(f"this takes a seat, several seats, or () for nobody, and not {seats!r}")
    bits = 0
    for seat in seats:
        bits |= 1 << within("the seat", seat, 0, MAX_SEATS - 1)
    return bits


def piles_of(count: int, make: Callable[[int], Pile]) -> list[Pile]:
    """Compiled, this is a tuple in registers, unless the game uses it as only a list can be used."""
    return list(tuple_of(count, make))


class Pile:
    """Cards in order. Position 0 is the top. `len`, `if`, `in`, `for` and slices work as for a list."""

    __slots__ = ("_cards", "_limit", "_line", "_name", "_number", "_owner", "_seats", "_table")

    def __init__(self, table: Any, limit: int, number: int, owner: int, name: str | None) -> None:
        self._table, self._limit, self._number = table, limit, number
        self._owner, self._seats, self._line = owner, 0, 0
        if in_python():
            self._name = name
        self._make_room()

    def _make_room(self) -> None:
        self._cards: deque[Card] = deque()

    def __repr__(self) -> str:
        return " ".join(map(repr, self._cards)) or "nothing"

    def __len__(self) -> int:
        return len(self._cards)

    def _place(self, position: int) -> int:
        size = len(self._cards)
        place = within("the position", position, -MAX_SIDES, MAX_SIDES)
        if is_below(place + size if place < 0 else place, size):
            return place + size if place < 0 else place
        if not size:
            raise Mistake("the pile is empty. Ask `if pile:` first")
        raise Mistake(f"the position is {place}, and must be from {-size} to {size - 1}")

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self._table._dealer.look(self, n) for n in range(len(self))[position]]
        return self._table._dealer.look(self, self._place(position))

    def __iter__(self) -> Iterator[Card]:
        position = 0
        while position < len(self._cards):
            yield self._table._dealer.look(self, position)
            position += 1

    @property
    def top(self) -> Card:
        """The top card, left where it is."""
        return self[0]

    def _lift(self, place: int) -> Card:
        card = self._cards[place]
        del self._cards[place]
        self._table._dealer.left(self, card)
        return card

    def _check_room(self, more: int) -> None:
        if len(self._cards) + more > self._limit:
            raise Mistake(
                f"the pile is overfilled: it holds at most {self._limit} cards. "
                "Was a card put down without being drawn?"
            )

    def _lay(self, card: Any, on_top: bool = False) -> None:
        if not isinstance(card, Card):
            raise Mistake(f"a pile takes cards or another pile, and was given {card!r}")
        self._check_room(1)
        if on_top:
            self._cards.appendleft(card)
        else:
            self._cards.append(card)
        self._table._dealer.arrived(self, 0 if on_top else len(self._cards) - 1)

    def take(self, position: int) -> Card:
        """Remove and return the card at a position."""
        self._table._dealer.look(self, place := self._place(position))
        return self._lift(place)

    def draw(self) -> Card:
        """Remove and return the top card."""
        return self.take(0)

    def draw_any(self) -> Card:
        """Remove and return a card at random. From a deck that `--deal` stacked, the top one."""
        return self.take(self._table._dealer.any_of(self) if self else 0)

    def draw_set(self, count: int) -> Pile:
        """The top cards as a new pile in the deck's own order, so that only the set matters."""
        drawn = self._table.pile()
        for _ in range(within("the size of the set", count, 0, len(self))):
            drawn._lay(self._lift(0))
        self._table._dealer.put_in_order(drawn)
        return drawn

    def pull(self, word: str) -> Card:
        """Remove and return the first card that has this name or word."""
        return self.take(self._table._dealer.first_with(self, word))

    def _about_to_take(self, name: str) -> None:
        self._table._dealer.about_to_take(self, name)

    def index(self, card: Card) -> int:
        self._table._dealer.settle(self)
        for position, other in enumerate(self._cards):
            if other == card:
                return position
        raise Mistake(f"{card!r} is not in this pile")

    def remove(self, card: Card) -> None:
        """Take this card out."""
        if in_python() or self._table._dealer.LAZY or not isinstance(card, Card):
            self._lift(self.index(card))
            return
        self._table._dealer.settle(self)
        self._cards.remove(card)
        self._table._dealer.left(self, card)

    def put_under(self, *cards: Any) -> None:
        """Put cards, a list of them, or all of another pile at the bottom, in their order."""
        if len(cards) == 2 and isinstance(cards[0], Card) and isinstance(cards[1], Card):
            self._check_room(2)  # a won pair, in one step
            self._cards.extend(cards)
            self._table._dealer.arrived(self, len(self._cards) - 2)
            self._table._dealer.arrived(self, len(self._cards) - 1)
        else:
            for each in cards:
                self._put_under(each)

    def _put_under(self, cards: Any) -> None:
        if isinstance(cards, Pile) and cards is not self:
            while cards:
                self._lay(cards._lift(0))
        elif isinstance(cards, list | tuple):
            for card in cards:
                self._lay(card)
        else:
            self._lay(cards)

    def put_on_top(self, cards: Any) -> None:
        """Put a card, a list of them, or all of another pile on top, in their order."""
        if isinstance(cards, Pile) and cards is not self:
            self._take_over(cards)
        elif isinstance(cards, list | tuple):
            for card in reversed(cards):
                self._lay(card, True)
        else:
            self._lay(cards, True)

    def _take_over(self, other: Pile) -> None:
        self._check_room(count := len(other))
        for position in range(count - 1, -1, -1):
            self._cards.appendleft(other._cards[position])
        other._cards.clear()
        for position in range(count):
            self._table._dealer.left(other, self._cards[position])
        for position in range(count - 1, -1, -1):
            self._table._dealer.arrived(self, position)

    def shuffle(self) -> None:
        self._table._dealer.shuffle(self)
        self._table._dealer.exposed(self, self._seats)

    def sort(self, key: Callable[[Card], Any] | None = None, reverse: bool = False) -> None:
        """As for a list. Without a key, the highest rank is on top."""
        order = sorted(self, key=_high_first if key is None else key, reverse=reverse)
        for position, card in enumerate(order):
            self._cards[position] = card
        self._table._dealer.exposed(self, self._seats)

    def reverse(self) -> None:
        """Turn the pile over."""
        self._cards.reverse()
        self._table._dealer.turned_over(self)

    def deal(self, players: int, each: int = -1, seen_by: str = "owner") -> list[Pile]:
        """Deal round the table into new piles: `each` cards a player, or else all of them.

        A hand is seen by its "owner", by the "others", by "nobody" or by "all".
        """
        if seen_by not in ("owner", "others", "nobody", "all"):
            raise Mistake(f'seen_by is "owner", "others", "nobody" or "all", and not {seen_by!r}')
        hands = self._table.piles(within("the number of players", players, 1, MAX_PILES))
        cards = len(self) if each == -1 else within("the hand", each, 0, MAX_SIDES) * players
        for seat in range(players):
            own = 1 << seat if seat < MAX_SEATS else 0
            hands[seat]._owner = seat if own else -1
            hands[seat]._seats = own if seen_by in ("owner", "all") else 0
            if seen_by in ("others", "all"):
                hands[seat]._seats |= EVERYONE ^ own
        if not self._table._dealer.deals(self, hands, each == -1):
            if cards > len(self):
                raise Mistake(f"{cards} cards cannot be dealt from a pile of {len(self)}")
            self._deal_round(hands, cards)
        self._table._dealer.dealt(self, hands)
        return hands

    def _deal_round(self, hands: list[Pile], cards: int) -> None:
        """The cards move hand by hand, which is quicker, and the dealer hears of them in turn."""
        players, seat, position = len(hands), 0, 0
        for first, hand in enumerate(hands):
            while first < cards:
                hand._cards.append(self._cards[first])
                first += players
        for _ in range(cards):
            self._lift(0)
            self._table._dealer.arrived(hands[seat], position)
            seat, position = (0, position + 1) if seat + 1 == players else (seat + 1, position)

    def face_up(self) -> Pile:
        """All seats see its cards, now and later."""
        return self._shown_to(EVERYONE)

    def face_down(self) -> Pile:
        """Nobody sees the cards that come to it. What was seen before is remembered."""
        return self._shown_to(0)

    def seen_by(self, *seats: int) -> Pile:
        """These seats, and no others, see its cards."""
        return self._shown_to(seats_named(seats))

    def _shown_to(self, seats: int) -> Pile:
        before, self._seats = self._seats, seats
        self._table._dealer.exposed(self, before)
        return self


def _high_first(card: Card) -> int:
    return -card.rank
