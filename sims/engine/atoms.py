"""Options, facts and what is shown, taken apart into numbers that are the same in every process."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Any

from cardlab.sims.compiler.records import Array, float_bits
from cardlab.sims.compiler.stdlib.primitives import is_users_object, number_of, sorted_fields
from cardlab.sims.engine.streams import blend
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.pile import Pile

DEPTH = 4  # to which tuples, lists and objects are opened
KEY_BITS = 2**62 - 1
NO_CARD = -1
Classes = Sequence[int] | Array[int]  # for each card, the first of its equivalence class


class AtomKind(Enum):
    """The order is part of the names of a stored network's inputs."""

    CARD = auto()
    NUMBER = auto()
    FRACTION = auto()
    WORD = auto()
    LENGTH = auto()  # of the tuple, list or pile whose items follow
    PILE = auto()


def atoms_of(
    thing: Any, path: int, depth: int, opens_piles: bool
) -> Iterator[tuple[AtomKind, int, int]]:
    """Each part's kind, path and value. A path is a hash of the places and names that lead to it."""
    if isinstance(thing, Card):
        yield AtomKind.CARD, path, index_of(thing)
    elif isinstance(thing, Enum):
        yield AtomKind.WORD, path, number_of(thing.name)
    elif isinstance(thing, int):
        yield AtomKind.NUMBER, path, int(thing)
    elif isinstance(thing, float):
        yield AtomKind.FRACTION, path, float_bits(thing)
    elif isinstance(thing, str):
        yield AtomKind.WORD, path, number_of(thing)
    elif thing is None:
        yield AtomKind.WORD, path, 1
    elif isinstance(thing, Pile) and not opens_piles:
        yield AtomKind.PILE, path, thing._number
    elif isinstance(thing, tuple | list | range | Pile):
        yield AtomKind.LENGTH, path, len(thing)
        if depth:
            for n, part in enumerate(thing):
                yield from atoms_of(part, blend(path, n), depth - 1, opens_piles)
    elif isinstance(thing, set | frozenset | dict):
        if depth:
            for part in sorted(thing.items() if isinstance(thing, dict) else thing, key=_order):
                yield from atoms_of(part, blend(path, -1), depth - 1, opens_piles)
    elif is_users_object(thing):
        yield AtomKind.WORD, path, number_of(type(thing).__name__)
        if depth:
            for name, part in sorted_fields(thing):
                yield from atoms_of(part, blend(path, number_of(name)), depth - 1, False)
    elif depth == DEPTH:
        raise Mistake(
            f"players know cards, numbers, words, your own objects and tuples of these, not {thing!r}"
        )


def _order(part: object) -> int:
    total = 0
    for kind, path, value in atoms_of(part, 0, 1, False):
        total = (total + blend(path + number_of(kind), value)) & KEY_BITS
    return total


def atom_key(kind: AtomKind, path: int, value: int, classes: Classes) -> int:
    """Copies of a card, and cards with one `symbol`, cannot be told apart."""
    if kind is AtomKind.CARD:
        value = classes[value]
    elif kind is AtomKind.FRACTION and value < 0:
        value = blend(1, value)  # `blend` drops the top bit, which is a fraction's sign.
    return blend(path + number_of(kind), value) & KEY_BITS


def identity_of(option: object, classes: Classes) -> tuple[int, int]:
    """Its key, and its first card or NO_CARD."""
    key, card = 0, NO_CARD
    for kind, path, value in atoms_of(option, 0, DEPTH, False):
        key = (key + atom_key(kind, path, value, classes)) & KEY_BITS
        if kind is AtomKind.CARD and card == NO_CARD:
            card = value
    return key, card
