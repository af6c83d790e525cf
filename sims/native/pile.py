"""Piles, compiled. A pile is a ring of card codes between two counters."""

import operator
from typing import Any

from numba import types
from numba.extending import overload_method

from cardlab.sims import streams
from cardlab.sims.native import draws, simd
from cardlab.sims.native.draws import COINS, RING, WORDS, u64
from cardlab.sims.native.jit import INLINE, inline, part
from cardlab.sims.native.layout import (
    INDEX,
    MARKS,
    RANK_SHIFT,
    STRIDE,
    Card,
    Fault,
    Pile,
    Piles,
    new_card,
    new_pile,
    new_piles,
)
from cardlab.sims.native.memory import (
    attribute,
    method,
    offset,
    operation,
    rarely,
    same_place,
    viewer,
    write_card,
)
from cardlab.sims.table import MAX_PILES, MAX_SIDES

STROKE = 16  # cards copied at once; even a full ring has this many free places after its tail
_ring_at, _load_stroke = viewer(types.int32), simd.loader(simd.Vector(32, STROKE))


@inline
def toss(state: Any) -> Any:
    if rarely(state.coins & 63 == 0):
        state.coin_bits = draws.word(state.key, COINS, state.coins >> 6)
    state.coins += 1
    return (state.coin_bits >> u64((state.coins - 1) & 63)) & u64(1) != u64(0)


@inline
def below(state: Any, n: int) -> Any:
    if rarely(not 1 <= n <= MAX_SIDES):
        raise Fault
    number = -1
    if n <= streams.SMALL_DIE:
        number = draws.die(state.key, state.dice, n)
        state.dice += 1
    if number < 0:
        number, state.words = draws.below_from_words(state.key, state.words, n)
    return number


@attribute(Pile)
def _cards(pile: Any) -> Any:
    return _ring_at(pile._marks, len(MARKS))


@inline
def nth_pile(first: Any, n: int) -> Any:
    return new_pile((first._state, first._facts, offset(first._marks, n * STRIDE)))


@inline
def make_piles(beside: Any, number: int, count: int) -> Any:
    """New piles. `beside` is the pile with this `number` on the same table."""
    state = beside._state
    if rarely(not 0 <= count <= MAX_PILES - state.piles):
        raise Fault
    first = nth_pile(beside, state.piles - number)
    for n in range(count):
        pile = nth_pile(first, n)
        pile._head, pile._tail, pile._limit, pile._number = 0, 0, state.size, state.piles + n
    state.piles += count
    return new_piles((first, count))


@operation(Piles, len)
def _count(piles: Any) -> Any:
    return piles._count


@operation(Piles, operator.getitem)
def _nth(piles: Any, n: int) -> Any:
    if rarely(not -piles._count <= n < piles._count):
        raise Fault
    return nth_pile(piles._first, n + piles._count if n < 0 else n)


@operation(Pile, len)
def _size(pile: Any) -> Any:
    return pile._tail - pile._head


@operation(Pile, bool)
def _filled(pile: Any) -> Any:
    return pile._head < pile._tail


@operation(Pile, operator.not_)
def _empty(pile: Any) -> Any:
    return pile._head >= pile._tail


@operation(Pile, operator.eq, operator.is_)
def _same_pile(pile: Any, other: Pile) -> Any:
    return same_place(pile._marks, other._marks)


@operation(Pile, operator.getitem)
def _peek(pile: Any, position: int) -> Any:
    head, tail = pile._head, pile._tail
    if rarely(not head - tail <= position < tail - head):
        raise Fault
    code = pile._cards[(tail + position if position < 0 else head + position) & INDEX]
    return new_card((pile._state, pile._facts, code))


@attribute(Pile)
def top(pile: Any) -> Any:
    return pile[0]


@method(Pile)
def draw(pile: Any) -> Any:
    head = pile._head
    if rarely(head >= pile._tail):
        raise Fault
    pile._head = head + 1
    return new_card((pile._state, pile._facts, pile._cards[head & INDEX]))


@method(Pile)
def take(pile: Any, position: int) -> Any:
    card, last = pile[position], pile._tail - 1
    for at in range(last + 1 + position if position < 0 else pile._head + position, last):
        pile._cards[at & INDEX] = pile._cards[(at + 1) & INDEX]
    pile._tail = last
    return card


@method(Pile)
def draw_any(pile: Any) -> Any:
    if pile._state.stacked and pile._number == pile._state.opened - 1:
        return pile.draw()
    return pile.take(below(pile._state, len(pile)))


def _card_under(pile: Any, cards: Any) -> None:
    tail = pile._tail
    if rarely(tail - pile._head >= pile._limit):
        raise Fault
    write_card(pile._cards, tail & INDEX, cards._code)
    pile._tail = tail + 1


def _cards_under(pile: Any, cards: Any) -> None:
    tail = pile._tail
    if rarely(tail - pile._head > pile._limit - len(cards)):
        raise Fault
    for n, card in enumerate(cards):
        write_card(pile._cards, (tail + n) & INDEX, card._code)
    pile._tail = tail + len(cards)


def _card_on_top(pile: Any, cards: Any) -> None:
    head = pile._head - 1
    if rarely(pile._tail - head > pile._limit):
        raise Fault
    write_card(pile._cards, head & INDEX, cards._code)
    pile._head = head


@part
def _copy(ring: Any, to: int, source: Any, head: int, size: int) -> None:
    for n in range(size):
        ring[(to + n) & INDEX] = source[(head + n) & INDEX]


@inline
def _empty_into(pile: Any, cards: Any) -> tuple[int, int]:
    """Where the cards lay, and how many they were."""
    head, size = cards._head, len(cards)
    if rarely(same_place(pile._marks, cards._marks) or len(pile) + size > pile._limit):
        raise Fault
    cards._head = cards._tail = 0
    return head, size


def _pile_under(pile: Any, cards: Any) -> None:
    (head, size), tail = _empty_into(pile, cards), pile._tail
    if rarely(size > STROKE or max(head & INDEX, tail & INDEX) > RING - STROKE):
        _copy(pile._cards, tail, cards._cards, head, size)
    else:
        simd.store(pile._cards, tail & INDEX, _load_stroke(cards._cards, head & INDEX))
    pile._tail = tail + size


def _pile_on_top(pile: Any, cards: Any) -> None:
    head, size = _empty_into(pile, cards)
    pile._head -= size
    _copy(pile._cards, pile._head, cards._cards, head, size)


def _takes_card_or_pile(name: str, for_card: Any, for_pile: Any, for_several: Any = None) -> None:
    @overload_method(Pile, name, jit_options=INLINE)
    def choose(pile: Any, cards: Any) -> None:
        if isinstance(cards, types.UniTuple) and cards.dtype == Card():
            return for_several  # the translator hands several cards over as one tuple
        kind = cards.type if isinstance(cards, types.Optional) else cards
        return {Card(): for_card, Pile(): for_pile}.get(kind)  # type: ignore[return-value]


_takes_card_or_pile("put_under", _card_under, _pile_under, _cards_under)
_takes_card_or_pile("put_on_top", _card_on_top, _pile_on_top)


@part
def _shuffle_ring(key: Any, used: int, cards: Any, size: int, head: int) -> Any:
    if (head & INDEX) + size <= RING:
        return draws.shuffle(key, WORDS, used, offset(cards, head & INDEX), size, 0, -1)
    return draws.shuffle(key, WORDS, used, cards, size, head, INDEX)


@method(Pile)
def shuffle(pile: Any) -> Any:
    state, cards, head = pile._state, pile._cards, pile._head
    if len(pile) == 2:
        other = (head + toss(state)) & INDEX
        cards[head & INDEX], cards[other] = cards[other], cards[head & INDEX]
    elif len(pile) > 2:
        state.words = _shuffle_ring(state.key, state.words, cards, len(pile), head)


@part
def _sort_ring(cards: Any, head: int, tail: int) -> None:
    for at in range(head + 1, tail):
        card = cards[at & INDEX]
        while at > head and cards[(at - 1) & INDEX] >> RANK_SHIFT < card >> RANK_SHIFT:
            cards[at & INDEX] = cards[(at - 1) & INDEX]
            at -= 1
        cards[at & INDEX] = card


@method(Pile)
def sort(pile: Any) -> Any:
    if rarely(len(pile) > 0 and not pile._state.ordered):
        raise Fault
    _sort_ring(pile._cards, pile._head, pile._tail)


@method(Pile)
def reverse(pile: Any) -> Any:
    cards = pile._cards
    for n in range(len(pile) // 2):
        a, b = (pile._head + n) & INDEX, (pile._tail - 1 - n) & INDEX
        cards[a], cards[b] = cards[b], cards[a]


@method(Pile)
def deal(pile: Any, players: int, each: int = -1) -> Any:
    if rarely(players < 1 or not -1 <= each <= MAX_SIDES):
        raise Fault
    hands = make_piles(pile, pile._number, players)
    head, count = pile._head, len(pile) if each == -1 else each * players
    if rarely(count > len(pile)):
        raise Fault
    for seat in range(players):
        hand, size = nth_pile(hands._first, seat), 0
        while seat + size * players < count:
            hand._cards[size] = pile._cards[(head + seat + size * players) & INDEX]
            size += 1
        hand._tail = size
    pile._head = head + count
    return hands
