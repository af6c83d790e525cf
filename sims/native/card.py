"""Cards, compiled. What a card is, or is related to, is looked up in the table of facts."""

import operator
from typing import Any

from cardlab.sims.native.draws import RING
from cardlab.sims.native.jit import inline
from cardlab.sims.native.layout import (
    ATTRIBUTES,
    CARD_ROWS,
    FACTS,
    HAS,
    INDEX,
    IS_JOKER,
    LIKENESS_SHIFT,
    POINTS,
    RANK_SHIFT,
    RELATION,
    UNKNOWN,
    VALUE,
    WORD,
    Card,
    Fault,
)
from cardlab.sims.native.memory import (
    attribute,
    method,
    operation,
    rarely,
)


@inline
def fact(holder: Any, word: int, which: int, index: int) -> Any:
    if rarely(not 0 <= word - WORD < holder._state.vocabulary):
        raise Fault
    value = holder._facts[(CARD_ROWS + (word - WORD) * FACTS + which) * RING + index]
    if rarely(value == UNKNOWN):
        raise Fault
    return value


@attribute(Card)
def rank(card: Any) -> Any:
    if rarely(not card._state.ordered):
        raise Fault
    return card._code >> RANK_SHIFT


@attribute(Card)
def is_joker(card: Any) -> Any:
    return card._facts[IS_JOKER * RING + (card._code & INDEX)] != 0


@attribute(Card)
def attributes(card: Any) -> Any:
    return card._facts[ATTRIBUTES * RING + (card._code & INDEX)] + 0


@method(Card)
def has(card: Any, word: int) -> Any:
    return fact(card, word, HAS, card._code & INDEX) != 0


@method(Card)
def same(card: Any, other: Card, attribute: int) -> Any:
    mine = fact(card, attribute, VALUE, card._code & INDEX)
    return mine != 0 and mine == fact(card, attribute, VALUE, other._code & INDEX)


@method(Card)
def alike(card: Any, other: Card) -> Any:
    return (card._code ^ other._code) >> LIKENESS_SHIFT & INDEX == 0


@method(Card)
def related(card: Any, other: Card, relation: int = WORD) -> Any:
    row = fact(card, relation, RELATION, 0) + (card._code & INDEX) * card._state.full
    return card._facts[row + (other._code & INDEX)] != 0


@method(Card)
def points(card: Any, points: int) -> Any:
    return fact(card, points, POINTS, card._code & INDEX) + 0


@operation(Card, operator.eq)
def _equal(card: Any, other: Card) -> Any:
    return card._code == other._code


@operation(Card, operator.ne)
def _unequal(card: Any, other: Card) -> Any:
    return card._code != other._code
