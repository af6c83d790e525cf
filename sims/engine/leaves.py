"""Options, facts and what is shown, as numbers that are the same in every process and deal."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any

from cardlab.sims.compiler.stdlib.primitives import (
    float_bits,
    is_users_object,
    number_of,
    sorted_fields,
)
from cardlab.sims.engine.port import A_CARD, A_FRACTION, A_LENGTH, A_NUMBER, A_PILE, A_WORD
from cardlab.sims.engine.streams import blend
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.pile import Pile

DEPTH = 4  # to which tuples, lists and objects are opened
KEY_BITS = 2**62 - 1


def leaves_of(
    thing: Any, path: int, depth: int, opens_piles: bool
) -> Iterator[tuple[int, int, int]]:
    """(tag, path, value) for each part. A path is a hash of the places and names that lead to it."""
    if isinstance(thing, Card):
        yield A_CARD, path, index_of(thing)
    elif isinstance(thing, Enum):
        yield A_WORD, path, number_of(thing.name)
    elif isinstance(thing, int):
        yield A_NUMBER, path, int(thing)
    elif isinstance(thing, float):
        yield A_FRACTION, path, float_bits(thing)
    elif isinstance(thing, str):
        yield A_WORD, path, number_of(thing)
    elif thing is None:
        yield A_WORD, path, 1
    elif isinstance(thing, Pile) and not opens_piles:
        yield A_PILE, path, thing._number
    elif isinstance(thing, tuple | list | range | Pile):
        yield A_LENGTH, path, len(thing)
        if depth:
            for n, part in enumerate(thing):
                yield from leaves_of(part, blend(path, n), depth - 1, opens_piles)
    elif isinstance(thing, set | frozenset | dict):
        if depth:
            for part in sorted(thing.items() if isinstance(thing, dict) else thing, key=_order):
                yield from leaves_of(part, blend(path, -1), depth - 1, opens_piles)
    elif is_users_object(thing):
        yield A_WORD, path, number_of(type(thing).__name__)
        if depth:
            for name, part in sorted_fields(thing):
                yield from leaves_of(part, blend(path, number_of(name)), depth - 1, False)
    elif depth == DEPTH:
        raise Mistake(
            f"players know cards, numbers, words, your own objects and tuples of these, not {thing!r}"
        )


def _order(part: Any) -> int:
    total = 0
    for tag, path, value in leaves_of(part, 0, 1, False):
        total = total + blend(path + tag, value) & KEY_BITS
    return total


def leaf_key(tag: int, path: int, value: int, likeness: Sequence[int]) -> int:
    """Copies of a card, and cards with one `symbol`, cannot be told apart."""
    return blend(path + tag, likeness[value] if tag == A_CARD else value) & KEY_BITS


def identity_of(option: Any, likeness: Sequence[int]) -> tuple[int, int]:
    """Its key, and its first card or -1."""
    key, card = 0, -1
    for tag, path, value in leaves_of(option, 0, DEPTH, False):
        key = key + leaf_key(tag, path, value, likeness) & KEY_BITS
        card = value if card < 0 and tag == A_CARD else card
    return key, card
