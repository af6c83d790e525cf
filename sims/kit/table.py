"""The table that a game's `play` function handles. Python runs this, and the compiler compiles it.

Tables for searching players and for exact answers replace the methods under "Chance and sight".
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from numbers import Integral, Real
from typing import Any

from cardlab.sims.compiler.stdlib.primitives import in_python, tuple_of
from cardlab.sims.engine import streams
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.outcomes import CAPPED, ENDLESS, FINISHED
from cardlab.sims.kit.pile import EVERYONE, MAX_PILES, MAX_SEATS, MAX_SIDES, Pile, within
from cardlab.sims.loading.cell import Cell

MAX_NOTES = 200_000


class Dealt(BaseException):
    """Ends a trial of which only the hands were wanted."""


def stream_of(cell: Cell, trial: int) -> Any:
    return streams.Stream(cell.stream_key, trial)


def index_of(card: Card) -> int:
    """Its place in the unshuffled deck."""
    return card._index


class Table:
    """One trial: its deck, its piles, its dice, its players and its end."""

    WATCHED = False  # whether it matters who sees what
    LAZY = False  # whether comparing two cards may decide them

    def __init__(
        self, cell: Cell, trial: int, given: Sequence[Sequence[int]] = (), notes: bool = False
    ) -> None:
        self._cell, self._stream = cell, stream_of(cell, trial)
        self._status, self._steps, self._looks, self._pile_count = FINISHED, 0, 0, 0
        self._opened, self._saved_draws = False, -1
        self._saved: list[Any] = []
        self._scores = [0.0] * cell.seats
        self._size = cell.deck.plain_size + self._jokers()
        if in_python():
            self._pack = [Card(cell, index) for index in range(self._size)]
            self._given = [[Card(cell, index) for index in hand] for hand in given]
            if given:
                self._pack = [card for hand in self._given for card in hand]
                self._size = len(self._pack)
            self._piles: list[Pile] = []
            self._stock: Pile | None = None
            self._drawn: list[Card] = []
            self._hands: list[list[Card]] = []
            self._notes: list[str] | None = [] if notes else None
            self._only_deal = self._took_any = False
            self._seen: dict[object, int] = {}
            self._cycle: tuple[int, int] | None = None
            self._seats_met = 0

    @property
    def size(self) -> int:
        """The number of cards in this game, with its jokers if it has them."""
        return self._size

    @property
    def top_rank(self) -> int:
        """The highest rank in the deck, jokers aside."""
        return self._cell.deck.top_rank

    def deck(self) -> Pile:
        """The shuffled deck. A game takes it once."""
        stock = self._open()
        self._fill(stock)
        return stock

    def sorted_deck(self, points: Mapping[str, int]) -> Pile:
        """The deck unshuffled, most points on top, for a game that uses `draw_any` on it."""
        stock = self._open()
        self._fill_sorted(stock, self._cell.by_points(points))
        return stock

    def _open(self) -> Pile:
        if self._opened:
            raise Mistake("there is one deck, and it was taken already. Keep it in a variable")
        stock, self._opened = self.pile(), True
        if in_python():
            self._stock = stock
        return stock

    def pile(self, limit: int = -1) -> Pile:
        """A new, empty pile. With a `limit`, holding more cards is an error."""
        if self._pile_count == MAX_PILES:
            raise Mistake(
                f"a game has at most {MAX_PILES} piles. Make them before the loop, or use lists"
            )
        limit = (
            self._size if limit == -1 else min(within("the limit", limit, 0, MAX_SIDES), self._size)
        )
        made = Pile(self, limit, self._pile_count)
        self._pile_count += 1
        if in_python():
            self._piles.append(made)
        return made

    def piles(self, count: int) -> tuple[Pile, ...]:
        """Several new piles."""
        return tuple_of(within("the count", count, 0, MAX_PILES), lambda _: self.pile())

    def coin(self) -> bool:
        return self._coin()

    def pick(self, n: int) -> int:
        """A number from 0 to n - 1, at random."""
        return self._below(within("the number to pick from", n, 1, MAX_SIDES))

    def roll(self, sides: int) -> int:
        """A die: from 1 to `sides`."""
        return self.pick(sides) + 1

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        if not 0 <= probability <= 1:
            raise Mistake(f"a probability is from 0 to 1, and this one is {probability}")
        return self._chance(probability)

    def choose(self, seat: int, options: Any, secret: bool = False, **rules_of_thumb: Any) -> Any:
        """The option that the seat's player picks. All see the pick, unless it is secret.

        Each further argument names a rule of thumb, and is its pick or a function that gives it.
        """
        if not isinstance(options, Pile | list | tuple | range):
            raise Mistake(f"the options are a pile, list, tuple or range, and not {options!r}")
        if not len(options):
            raise Mistake("there is nothing to choose from. Ask `if options:` first")
        seat, advised = self._seat(seat), -1
        for name, rule in rules_of_thumb.items():
            if name == self._cell.bots.names[seat] and self._takes_advice():
                advised = _position_of(rule() if callable(rule) else rule, options, name)
        return options[self._decide(seat, options, bool(secret), advised)]

    def score(self, seat: int, points: float) -> None:
        """Add to what this seat's player tries to make large."""
        if not isinstance(points, Real):
            raise Mistake(f"points are a number, and not {points!r}")
        if self._seat(seat) >= len(self._scores):
            raise Mistake(
                f"seat {seat} scores too rarely for cardlab to know of it. "
                f"Begin the game with table.score({seat}, 0)"
            )
        self._scores[seat] += points

    def _seat(self, seat: Any) -> int:
        number = within("the seat", seat, 0, MAX_SEATS - 1)
        if in_python():
            self._seats_met = max(self._seats_met, number + 1)
        return number

    def show(self, cards: Any, to: int | None = None) -> None:
        """A card, several cards, or an earlier secret pick, are seen by all or by one seat."""
        self._show(cards, EVERYONE if to is None else 1 << within("the seat", to, 0, MAX_SEATS - 1))

    def capped(self, limit: int) -> bool:
        """Count a step. After `limit` steps this is True, and the game counts as `capped`."""
        self._steps += 1
        if self._steps > limit:
            self._status = CAPPED
        return self._steps > limit

    def repeats(self, *position: Any) -> bool:
        """True once this position is proved to recur; the game then counts as `endless`.

        Pass all that decides the rest of the game: its piles, and numbers such as whose turn it
        is. Brent's method compares with the position at the last power of two. A position
        counts as new after any random draw.
        """
        if in_python() and self._notes is not None and self._cycle is None:
            first = self._seen.setdefault((self._draws(), *self._picture(position)), self._looks)
            if first < self._looks:
                self._cycle = (first, self._looks - first)
        self._looks += 1
        if self._saved_draws == self._draws() and self._is_saved(position):
            self._status = ENDLESS
            return True
        if self._looks & (self._looks - 1) == 0:
            self._saved.clear()
            self._saved.extend(self._picture(position))
            self._saved_draws = self._draws()
        return False

    def _is_saved(self, position: Any) -> bool:
        at = 0
        for part in self._picture(position):
            if at == len(self._saved) or self._saved[at] != part:
                return False
            at += 1
        return at == len(self._saved)

    def _picture(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, Pile | tuple | list):
            yield -1 - len(thing)
            for part in thing:
                yield from self._picture(part)
        elif isinstance(thing, Card):
            yield self._cell.likeness[index_of(thing)]
        elif isinstance(thing, Integral | str | Enum | None):
            yield thing
        else:
            raise Mistake(f"a position is made of piles, cards and whole numbers, not {thing!r}")

    def note(self, text: str) -> None:
        """A line for `play` and `replay`. Compiled code leaves the call out, so it is free."""
        if self._notes is not None and self._cycle is None and len(self._notes) <= MAX_NOTES:
            full = len(self._notes) == MAX_NOTES
            self._notes.append("(later moves are not shown)" if full else str(text))

    # Chance and sight

    def _card(self, index: int) -> Card:
        return self._pack[index]

    def _jokers(self) -> int:
        deck = self._cell.deck
        return (
            deck.jokers
            if deck.jokers and self._stream.chance(deck.joker_probability, streams.JOKERS)
            else 0
        )

    def _fill(self, stock: Pile) -> None:
        for index in range(self._size):
            stock._cards.append(self._card(index))
        if not (in_python() and self._given):
            self._stream.shuffle(stock._cards, streams.DEAL)

    def _fill_sorted(self, stock: Pile, order: Sequence[int]) -> None:
        if in_python() and self._given:
            order, self._took_any = range(self._size), True
        for index in order:
            if index < self._size:
                stock._cards.append(self._card(index))

    def _shuffle(self, pile: Pile) -> None:
        self._stream.shuffle(pile._cards)

    def _any_of(self, pile: Pile) -> int:
        if in_python() and pile is self._stock and self._given:
            self._took_any = True
            return 0
        return self._below(len(pile))

    def _put_in_order(self, pile: Pile) -> None:
        copies = self._cell.deck.first_copies
        pile.sort(key=lambda card: copies[index_of(card)] * len(copies) + index_of(card))

    def _coin(self) -> bool:
        return self._stream.coin()

    def _below(self, n: int) -> int:
        return self._stream.below(n)

    def _chance(self, probability: float) -> bool:
        return self._stream.chance(probability)

    def _draws(self) -> int:
        return self._stream.drawn_since_deal

    def _takes_advice(self) -> bool:
        return True

    def _decide(self, seat: int, options: Any, secret: bool, advised: int) -> int:
        return advised if advised >= 0 else self._below(len(options))

    def _read(self, card: Card) -> Card:
        """The rules get hold of this card."""
        return card

    def _moved(self, pile: Pile, card: Card, arrives: bool) -> None:
        if in_python() and pile is self._stock and not arrives:
            self._drawn.append(card)

    def _show(self, thing: Any, seats: int, in_a_pile: bool = False) -> None:
        pass

    # Deals that are written down, which only Python plays

    def _deal_given(self, pile: Pile, hands: Sequence[Pile], dealing_all: bool) -> bool:
        if pile is not self._stock or self._drawn or len(self._given) < 2:
            return False
        if len(self._given) not in (len(hands), len(hands) + (not dealing_all)):
            raise Mistake(f"--deal gives {len(self._given)} hands, and the game deals {len(hands)}")
        for hand, given in zip(hands, self._given, strict=False):
            for _ in given:
                hand._lay(pile._lift(0))
        self._dealt(pile, hands)
        return True

    def _dealt(self, pile: Pile, hands: Sequence[Pile]) -> None:
        if pile is self._stock and len(self._drawn) == sum(map(len, hands)) and not self._hands:
            self._hands = [list(hand._cards) for hand in hands]
            self._drawn.clear()
            if self._only_deal:
                raise Dealt


def _position_of(pick: Any, options: Any, rule: str) -> int:
    for position, option in enumerate(options):
        if option == pick:
            return position
    raise Mistake(f"the rule of thumb '{rule}' picks {pick!r}, which is not among the options")
