"""The kit in plain Python: the cards, piles and table that a game's `play` function handles.

`native/` holds the compiled twin, and the conformance test holds the two equal.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from cardlab.sims import streams
from cardlab.sims.errors import nearest
from cardlab.sims.outcomes import CAPPED, ENDLESS, FINISHED

if TYPE_CHECKING:
    from cardlab.sims.cell import Cell

MAX_PILES = 64
MAX_SIDES = 2**31
MAX_NOTES = 200_000


class Mistake(Exception):
    """The rules asked for something that cannot be done with cards."""


class Dealt(Exception):
    """Ends a trial of which only the hands were wanted."""


def _within(what: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise Mistake(f"{what} is {value}, and must be a whole number from {low} to {high}")
    return int(value)


class Card:
    """One physical card. `a == b` only if they are the very same card."""

    __slots__ = ("_cell", "_face", "_index")

    def __init__(self, cell: Cell, index: int) -> None:
        self._cell, self._index, self._face = cell, index, cell.deck.faces[index]

    def __repr__(self) -> str:
        return self._cell.symbols[self._index]

    @property
    def rank(self) -> int:
        """Its place in the order: ace 1, king 13, jokers above all."""
        if not self._cell.deck.ordered:
            raise Mistake(f"deck={self._cell.deck.name} has no order, so cards have no rank")
        return self._face.rank

    @property
    def is_joker(self) -> bool:
        return self._face.joker

    @property
    def attributes(self) -> int:
        """How many attributes it shows."""
        return len(self._face.attributes)

    def has(self, word: str) -> bool:
        """Whether the word describes it: `"hearts"`, `"K"`, `"Filled"`, `"colour=red"`."""
        if word.casefold() not in self._cell.known_words:
            known = sorted(w for w in self._cell.deck.words if "=" not in w)
            raise Mistake(f"no card of this deck has '{word}'. {nearest(word, known)}")
        return word.casefold() in self._face.words

    def same(self, other: Card, attribute: str) -> bool:
        """Whether both cards show the same `"suit"`, `"colour"` or other attribute."""
        known = self._cell.deck.attributes
        if attribute.casefold() not in known:
            raise Mistake(f"this deck has no attribute '{attribute}'. {nearest(attribute, known)}")
        mine, theirs = (c._face.attributes.get(attribute.casefold()) for c in (self, other))
        return mine is not None and mine == theirs

    def alike(self, other: Card) -> bool:
        """Whether the game cannot tell them apart: copies, or cards with the same `symbol`."""
        return self._cell.likeness[self._index] == self._cell.likeness[other._index]

    def related(self, other: Card, relation: str | None = None) -> bool:
        """Whether the two go together, by the deck's default relation or a named one."""
        return bool(self._cell.deck.related(relation)[self._index, other._index])

    def points(self, points: Mapping[str, int]) -> int:
        """Its worth under a `Points` option."""
        return self._face.points(points)


class Pile:
    """Cards in order. Position 0 is the top. `len`, `if pile:`, `pile[i]` and `for` all work."""

    __slots__ = ("_cards", "_limit", "_table")

    def __init__(self, table: Table, limit: int) -> None:
        self._table, self._limit = table, limit
        self._cards: deque[Card] = deque()

    def __repr__(self) -> str:
        return " ".join(map(repr, self._cards)) or "nothing"

    def __len__(self) -> int:
        return len(self._cards)

    def __getitem__(self, position: int) -> Card:
        if not self._cards:
            raise Mistake("the pile is empty. Ask `if pile:` first")
        return self._cards[_within("the position", position, -len(self), len(self) - 1)]

    def __iter__(self) -> Iterator[Card]:
        position = 0
        while position < len(self):
            yield self[position]
            position += 1

    @property
    def top(self) -> Card:
        """The top card, left where it is."""
        return self[0]

    def take(self, position: int) -> Card:
        """Remove and return the card at a position."""
        card = self[position]
        del self._cards[position]
        if self is self._table._stock:
            self._table._drawn.append(card)
        return card

    def draw(self) -> Card:
        """Remove and return the top card."""
        return self.take(0)

    def draw_any(self) -> Card:
        """Remove and return a card at random. From a deck that `--deal` stacked, the top one."""
        if not self or (self is self._table._stock and self._table._given):
            return self.draw()
        return self.take(self._table.pick(len(self)))

    def put_under(self, cards: Card | Pile, *more: Card) -> None:
        """Put one or more cards, or all of another pile, at the bottom in their order."""
        for each in (cards, *more):
            self._cards.extend(self._accept(each))

    def put_on_top(self, cards: Card | Pile) -> None:
        """Put a card, or all of another pile in its order, on top."""
        self._cards.extendleft(reversed(self._accept(cards)))

    def _accept(self, cards: Card | Pile) -> list[Card]:
        if cards is self or not isinstance(cards, Card | Pile):
            raise Mistake(f"a pile takes a card or another pile, and was given {cards!r}")
        moved = [cards] if isinstance(cards, Card) else [cards.draw() for _ in range(len(cards))]
        if len(self) + len(moved) > self._limit:
            raise Mistake(
                f"the pile is overfilled: it holds at most {self._limit} cards. "
                "Was a card put down without being drawn?"
            )
        return moved

    def shuffle(self) -> None:
        cards = list(self._cards)
        self._table._stream.shuffle(cards)
        self._cards = deque(cards)

    def sort(self) -> None:
        """Highest rank on top. Equal ranks keep their order."""
        self._cards = deque(sorted(self._cards, key=lambda card: -card.rank))

    def reverse(self) -> None:
        """Turn the pile over."""
        self._cards.reverse()

    def deal(self, players: int, each: int = -1) -> tuple[Pile, ...]:
        """Deal round the table into new piles: `each` cards a player, or else all of them."""
        table = self._table
        hands = table.piles(_within("the number of players", players, 1, MAX_PILES))
        cards = len(self) if each == -1 else _within("the hand", each, 0, MAX_SIDES) * players
        first_deal = self is table._stock and not table._drawn
        if first_deal and len(table._given) > 1:
            seats = table._given_seats(players, dealing_all=each == -1)
        elif cards > len(self):
            raise Mistake(f"{cards} cards cannot be dealt from a pile of {len(self)}")
        else:
            seats = [turn % players for turn in range(cards)]
        for seat in seats:
            hands[seat].put_under(self.draw())
        if first_deal:
            table._hands = [list(hand) for hand in hands]
            table._drawn.clear()
            if table._only_deal:
                raise Dealt
        return hands


class Table:
    """One trial: its deck, its piles, its dice and its end."""

    def __init__(
        self, cell: Cell, trial: int, given: Sequence[Sequence[int]] = (), notes: bool = False
    ) -> None:
        self._cell, self._stream = cell, streams.Stream(cell.stream_key, trial)
        self._given = [[Card(cell, index) for index in hand] for hand in given]
        deck = cell.deck
        if given:
            self._pack = [card for hand in self._given for card in hand]
        else:
            jokers = deck.jokers * self._stream.chance(deck.joker_probability, streams.JOKERS)
            self._pack = [Card(cell, index) for index in range(deck.size_with(jokers))]
        self._piles: list[Pile] = []
        self._stock: Pile | None = None
        self._drawn: list[Card] = []
        self._hands: list[list[Card]] = []
        self._notes: list[str] | None = [] if notes else None
        self._status, self._steps, self._looks = FINISHED, 0, 0
        self._only_deal = False
        self._saved: object = None
        self._seen: dict[object, int] = {}
        self._cycle: tuple[int, int] | None = None

    @property
    def size(self) -> int:
        """The number of cards in this game, with its jokers if it has them."""
        return len(self._pack)

    @property
    def top_rank(self) -> int:
        """The highest rank in the deck, jokers aside."""
        return self._cell.deck.top_rank

    def deck(self) -> Pile:
        """The shuffled deck. A game takes it once."""
        cards = list(self._pack)
        if not self._given:
            self._stream.shuffle(cards, streams.DEAL)
        return self._open(cards)

    def sorted_deck(self, points: Mapping[str, int]) -> Pile:
        """The deck unshuffled, most points on top, for a game that uses `draw_any` on it."""
        if self._given:
            return self.deck()
        return self._open(sorted(self._pack, key=lambda card: -card.points(points)))

    def _open(self, cards: Iterable[Card]) -> Pile:
        if self._stock is not None:
            raise Mistake("there is one deck, and it was taken already. Keep it in a variable")
        self._stock = self.pile()
        self._stock._cards.extend(cards)
        return self._stock

    def _given_seats(self, players: int, dealing_all: bool) -> list[int]:
        if len(self._given) not in (players, players + (not dealing_all)):
            raise Mistake(f"--deal gives {len(self._given)} hands, and the game deals {players}")
        return [seat for seat in range(players) for _ in self._given[seat]]

    def pile(self, limit: int = -1) -> Pile:
        """A new, empty pile. With a `limit`, holding more cards is an error."""
        if len(self._piles) == MAX_PILES:
            raise Mistake(f"a game has at most {MAX_PILES} piles. Make them before the loop")
        limit = self.size if limit == -1 else _within("the limit", limit, 0, MAX_SIDES)
        self._piles.append(Pile(self, min(limit, self.size)))
        return self._piles[-1]

    def piles(self, count: int) -> tuple[Pile, ...]:
        """Several new piles."""
        return tuple(self.pile() for _ in range(_within("the count", count, 0, MAX_PILES)))

    def coin(self) -> bool:
        return self._stream.coin()

    def pick(self, n: int) -> int:
        """A number from 0 to n - 1, at random."""
        return self._stream.below(_within("the number to pick from", n, 1, MAX_SIDES))

    def roll(self, sides: int) -> int:
        """A die: from 1 to `sides`."""
        return self.pick(sides) + 1

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        if not 0 <= probability <= 1:
            raise Mistake(f"a probability is from 0 to 1, and this one is {probability}")
        return self._stream.chance(probability)

    def capped(self, limit: int) -> bool:
        """Count a step. After `limit` steps this is True, and the game counts as `capped`."""
        self._steps += 1
        if self._steps > limit:
            self._status = CAPPED
        return self._steps > limit

    def repeats(self, *position: Pile | Sequence[Pile] | int) -> bool:
        """True once this position is proved to recur; the game then counts as `endless`.

        Pass all that decides the rest of the game: its piles, and numbers such as whose turn it
        is. Brent's method compares with the position at the last power of two. A position
        counts as new after any random draw.
        """
        now = (self._stream.drawn_since_deal, self._picture(position))
        if self._notes is not None and self._cycle is None:
            first = self._seen.setdefault(now, self._looks)
            if first < self._looks:
                self._cycle = (first, self._looks - first)
        self._looks += 1
        if now == self._saved:
            self._status = ENDLESS
            return True
        if self._looks & (self._looks - 1) == 0:
            self._saved = now
        return False

    def _picture(self, thing: Any) -> object:
        if isinstance(thing, Pile):
            return tuple(self._cell.likeness[card._index] for card in thing._cards)
        if isinstance(thing, Card):
            return self._cell.likeness[thing._index]
        if isinstance(thing, tuple):
            return tuple(map(self._picture, thing))
        if not isinstance(thing, Integral | str):
            raise Mistake(f"a position is made of piles, cards and whole numbers, not {thing!r}")
        return thing

    def note(self, text: str) -> None:
        """A line for `play` and `replay`. Compiled code leaves the call out, so it is free."""
        if self._notes is not None and self._cycle is None and len(self._notes) <= MAX_NOTES:
            full = len(self._notes) == MAX_NOTES
            self._notes.append("(later moves are not shown)" if full else str(text))
