"""The table, compiled: the deck, dice, the step limit and cycle detection."""

from typing import Any

from numba import types
from numba.extending import overload

from cardlab.sims import streams
from cardlab.sims.native import draws
from cardlab.sims.native.card import fact
from cardlab.sims.native.draws import DEAL, WORDS
from cardlab.sims.native.jit import INLINE, inline, part
from cardlab.sims.native.layout import (
    INDEX,
    LIKENESS_SHIFT,
    SAVED,
    SORTED,
    Card,
    Fault,
    Pile,
    Piles,
    Table,
)
from cardlab.sims.native.memory import attribute, method, rarely
from cardlab.sims.native.pile import below, make_piles, toss
from cardlab.sims.outcomes import CAPPED, ENDLESS
from cardlab.sims.table import MAX_SIDES


@attribute(Table)
def size(table: Any) -> Any:
    return table._first._state.size


@attribute(Table)
def top_rank(table: Any) -> Any:
    return table._first._state.top_rank


@method(Table)
def piles(table: Any, count: int) -> Any:
    return make_piles(table._first, 0, count)


@method(Table)
def pile(table: Any, limit: int = -1) -> Any:
    if rarely(not -1 <= limit <= MAX_SIDES):
        raise Fault
    made = make_piles(table._first, 0, 1)._first
    if limit != -1:
        made._limit = min(limit, made._state.size)
    return made


@inline
def _open(table: Any) -> Any:
    stock = make_piles(table._first, 0, 1)._first
    state = stock._state
    if rarely(state.opened != 0):
        raise Fault
    state.opened, stock._tail = state.piles, state.size
    for n in range(state.size):
        stock._cards[n] = table._order[n]
    return stock


@part
def _shuffle_deck(key: Any, cards: Any, size: int) -> None:
    draws.shuffle(key, DEAL, 0, cards, size, 0, -1)


@method(Table)
def deck(table: Any) -> Any:
    stock = _open(table)
    if not stock._state.stacked:
        _shuffle_deck(stock._state.key, stock._cards, len(stock))
    return stock


@method(Table)
def sorted_deck(table: Any, points: int) -> Any:
    stock, kept = _open(table), 0
    if not stock._state.stacked:
        for n in range(stock._state.full):
            stock._cards[kept] = code = fact(stock, points, SORTED, n)
            kept += code & INDEX < len(stock)
    return stock


@method(Table)
def coin(table: Any) -> Any:
    return toss(table._first._state)


@method(Table)
def pick(table: Any, n: int) -> Any:
    return below(table._first._state, n)


@method(Table)
def roll(table: Any, sides: int) -> Any:
    return below(table._first._state, sides) + 1


@method(Table)
def chance(table: Any, probability: float) -> Any:
    state = table._first._state
    if rarely(not 0 <= probability <= 1):
        raise Fault
    state.words += 1
    bits = draws.word(state.key, WORDS, state.words - 1)
    return draws.happens(bits, int(probability * 2.0**streams.CHANCE_BITS))


@method(Table)
def capped(table: Any, limit: int) -> Any:
    state = table._first._state
    state.steps += 1
    if rarely(state.steps > limit):
        state.status = CAPPED
        return True
    return False


def _visit(thing: Any, saved: Any, at: int, save: bool) -> int:
    """Save a position at `saved[at:]`, or compare it. Returns its end, or -1 where it differs."""
    raise NotImplementedError("only in compiled code")


def _visit_number(thing: Any, saved: Any, at: int, save: bool) -> int:
    if rarely(at >= SAVED):
        raise Fault
    if save:
        saved[at] = thing
    return at + 1 if at >= 0 and saved[at] == thing else -1


def _visit_card(thing: Any, saved: Any, at: int, save: bool) -> int:
    return _visit(thing._code >> LIKENESS_SHIFT & INDEX, saved, at, save)


def _visit_pile(thing: Any, saved: Any, at: int, save: bool) -> int:
    at, place = _visit(len(thing), saved, at, save), thing._head
    while at >= 0 and place < thing._tail:
        at = _visit(thing._cards[place & INDEX] >> LIKENESS_SHIFT & INDEX, saved, at, save)
        place += 1
    return at


def _visit_piles(thing: Any, saved: Any, at: int, save: bool) -> int:
    for each in thing:
        at = _visit(each, saved, at, save)
    return at


def _visit_tuple(thing: Any, saved: Any, at: int, save: bool) -> int:
    return _visit(thing[1:], saved, _visit(thing[0], saved, at, save), save)


@overload(_visit, jit_options=INLINE, strict=False)
def _choose_visit(thing: Any, saved: Any, at: Any, save: Any) -> Any:
    if isinstance(thing, types.BaseTuple):
        return _visit_tuple if len(thing) else lambda thing, saved, at, save: at
    if isinstance(thing, types.Integer | types.Boolean):
        return _visit_number
    return {Card(): _visit_card, Pile(): _visit_pile, Piles(): _visit_piles}.get(thing)


@method(Table)
def repeats(table: Any, position: Any) -> Any:
    """The translator hands over the arguments as one tuple."""
    state = table._first._state
    drawn = state.words + state.coins + state.dice
    state.looks += 1
    if state.saved_draws == drawn and _visit(position, table._saved, 0, False) >= 0:
        state.status = ENDLESS
        return True
    if state.looks & (state.looks - 1) == 0:
        state.saved_draws = drawn
        _visit(position, table._saved, 0, True)
    return False
