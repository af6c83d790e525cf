"""A card, as a game's rules see it. Compiled code reads tables that are made from these methods."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cardlab.sims.errors import Mistake, nearest
from cardlab.sims.kit.setting import Setting


class Card:
    """One physical card. `a == b` only if they are the very same card."""

    __slots__ = ("_cell", "_face", "_index")

    def __init__(self, cell: Setting, index: int) -> None:
        self._cell, self._index, self._face = cell, index, cell.deck.faces[index]

    def __repr__(self) -> str:
        return self._cell.symbols[self._index]

    def __lt__(self, other: object) -> bool:
        raise Mistake(
            "cards have no order of their own. Compare `card.rank`, or give "
            "`key=lambda card: card.rank` to `sorted`, `min` or `max`"
        )

    __le__ = __gt__ = __ge__ = __lt__

    def __deepcopy__(self, memo: object = None) -> Card:
        """A copy of a hand holds the very same cards."""
        return self

    __copy__ = __deepcopy__

    def __getattr__(self, name: str) -> Any:
        """`card.suit`, `card.cost`: a number, a word, or None if this card does not show it."""
        if name.startswith("_"):
            raise AttributeError(name)
        return self._shown(name)

    def _shown(self, name: str) -> Any:
        deck = self._cell.deck
        if name not in deck.columns:
            known = [*deck.columns, *(n for n in dir(Card) if n[0] != "_")]
            raise AttributeError(
                f"no card of deck={deck.name} has '{name}'. {nearest(name, known)}"
            )
        return deck.columns[name][self._index]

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


def index_of(card: Card) -> int:
    """Its place in the unshuffled deck."""
    return card._index
