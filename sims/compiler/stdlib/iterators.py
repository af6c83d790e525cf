"""The functions of `itertools`."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cardlab.sims.compiler.stdlib.functions import Cursor, with_places
from cardlab.sims.compiler.stdlib.primitives import (
    NOT_GIVEN,
    Operation,
    T,
    matches,
    replaces,
    tuple_of,
)

LONGEST_COUNT = 20_000_000


@replaces(itertools.combinations)
def combinations(iterable: object, r: int) -> Iterator[tuple[object, ...]]:
    return _rising(list(iterable), r, 1)


@replaces(itertools.combinations_with_replacement)
def combinations_with_replacement(iterable: object, r: int) -> Iterator[tuple[object, ...]]:
    return _rising(list(iterable), r, 0)


def _rising(pool: list[T], r: int, gap: int) -> Iterator[tuple[T, ...]]:
    if r < 0:
        raise ValueError
    places = [k * gap for k in range(r)]
    if r and places[-1] >= len(pool):
        return
    while True:
        yield tuple_of(r, lambda k: pool[places[k]])
        moved = r - 1
        while moved >= 0 and places[moved] == len(pool) - 1 - (r - 1 - moved) * gap:
            moved -= 1
        if moved < 0:
            return
        places[moved] += 1
        for k in range(moved + 1, r):
            places[k] = places[k - 1] + gap


@replaces(itertools.permutations)
def permutations(iterable: object, r: object = None) -> Iterator[tuple[object, ...]]:
    pool = list(iterable)
    return _orders(pool, len(iterable if type(iterable) is tuple else pool) if r is None else r)


def _orders(pool: list[T], r: int) -> Iterator[tuple[T, ...]]:
    if r < 0:
        raise ValueError
    places = list(range(len(pool)))
    while r <= len(pool):
        yield tuple_of(r, lambda k: pool[places[k]])
        places[r:] = places[r:][::-1]  # to the last order that begins like this one
        turn = len(places) - 2
        while turn >= 0 and places[turn] > places[turn + 1]:
            turn -= 1
        if turn < 0:
            return
        other = len(places) - 1
        while places[other] < places[turn]:
            other -= 1
        places[turn], places[other] = places[other], places[turn]
        places[turn + 1 :] = places[:turn:-1]


@replaces(itertools.product)
def product(*sources: Iterable[object], repeat: int = 1) -> Iterator[tuple[object, ...]]:
    if repeat < 0:
        raise ValueError
    return _odometer(tuple_of(len(sources), lambda k: list(sources[k])), len(sources) * repeat)


def _odometer(pools: tuple[list[T], ...], width: int) -> Iterator[tuple[T, ...]]:
    lengths = [len(pool) for pool in pools]
    if width and 0 in lengths:
        return
    places = [0] * width
    while True:
        yield tuple_of(width, lambda k: pools[k % len(pools)][places[k]])
        moved = width - 1
        while moved >= 0 and places[moved] + 1 == lengths[moved % len(lengths)]:
            places[moved] = 0
            moved -= 1
        if moved < 0:
            return
        places[moved] += 1


@replaces(itertools.pairwise)
def pairwise(items: Iterable[T]) -> Iterator[tuple[T, T]]:
    started = False
    for item in items:
        if started:
            yield before, item  # type: ignore[has-type,used-before-def]
        before, started = item, True


@replaces(itertools.chain)
def chain(*sources: object) -> Iterator[object]:
    return chain_from(sources)


@replaces(itertools.chain.from_iterable)
def chain_from(sources: Iterable[Iterable[T]]) -> Iterator[T]:
    for items in sources:
        yield from items


@replaces(itertools.count)
class Counting(Cursor):
    def __init__(self, start: int = 0, step: int = 1) -> None:
        self.number, self.step, self.place = start, step, 0

    def __iter__(self) -> Iterator[object]:
        while self.place < LONGEST_COUNT:
            number, self.number = self.number, operator.add(self.number, self.step)
            self.place += 1
            yield number
        raise OverflowError

    def has_next(self) -> bool:
        return True


@replaces(itertools.cycle)
def cycle(items: object) -> "Cycle":
    return Cycle(items if isinstance(items, Cursor) else Cursor(with_places(items)))


class Cycle(Cursor):
    """In its first lap it reads its source item by item, and keeps them for the later ones."""

    def __init__(self, source: Cursor) -> None:
        self.source, self.place = source, 0
        self.items: list[Any] = []

    def __iter__(self) -> Iterator[object]:
        while self.has_next():
            if self.source.has_next():
                self.items.append(next(self.source))
                self.place = len(self.items) - 1
            item, self.place = (
                self.items[self.place % len(self.items)],
                self.place % len(self.items) + 1,
            )
            yield item

    def has_next(self) -> bool:
        return self.source.has_next() or bool(self.items)


@replaces(itertools.repeat)
def repeat(item: object, times: object = None) -> Iterator[object]:
    return (item for _ in (itertools.count() if times is None else range(times)))


@replaces(itertools.islice)
def islice(
    items: Iterable[T], first: int | None, second: Any = NOT_GIVEN, step: int = 1
) -> Iterator[T]:
    start, stop = (0, first) if second is NOT_GIVEN else (first or 0, second)
    if start < 0 or step < 1 or (stop is not None and stop < start):
        raise ValueError
    if stop != 0:
        for n, item in enumerate(items):
            if n >= start and (n - start) % step == 0:
                yield item
            if n + 1 == stop:
                return


@replaces(itertools.takewhile)
def takewhile(function: Callable[[T], object], items: Iterable[T]) -> Iterator[T]:
    for item in items:
        if not function(item):
            return
        yield item


@replaces(itertools.dropwhile)
def dropwhile(function: Callable[[T], object], items: Iterable[T]) -> Iterator[T]:
    dropping = True
    for item in items:
        dropping = dropping and bool(function(item))
        if not dropping:
            yield item


@replaces(itertools.filterfalse)
def filterfalse(function: Callable[[T], object] | None, items: Iterable[T]) -> Iterator[T]:
    return (item for item in items if not (item if function is None else function(item)))


@replaces(itertools.compress)
def compress(data: object, selectors: object) -> Iterator[object]:
    return (item for item, wanted in zip(data, selectors, strict=False) if wanted)


@replaces(itertools.starmap)
def starmap(function: Callable[..., object], items: Iterable[Iterable[object]]) -> Iterator[object]:
    return (function(*item) for item in items)


@replaces(itertools.zip_longest)
def zip_longest(*sources: object, fillvalue: object = None) -> Iterator[tuple[object, ...]]:
    rows = tuple_of(len(sources), lambda k: Cursor(with_places(sources[k])))
    while sum(row.has_next() for row in rows):
        yield tuple_of(len(rows), lambda k: next(rows[k], fillvalue))


@replaces(itertools.accumulate)
def accumulate(
    items: Iterable[T], func: Operation = operator.add, *, initial: object = None
) -> Iterator[T]:
    started = initial is not None
    if started:
        yield (so_far := initial)
    for item in items:
        so_far, started = func(so_far, item) if started else item, True
        yield so_far


@replaces(itertools.groupby)
def groupby(iterable: object, key: object = None) -> Iterator[tuple[object, Iterator[object]]]:
    """`ahead` has the item that was read last, with its key, until a group has given it."""
    items = Cursor(with_places(iterable))
    ahead: list[Any] = []
    marks: list[Any] = []  # of the groups so far
    while _look_ahead(items, key, ahead):
        if marks and matches(marks[-1], ahead[0][0]):
            ahead.clear()
        else:
            marks.append(ahead[0][0])
            yield marks[-1], _group(items, key, ahead, marks, len(marks))


def _look_ahead(items: Cursor, key: Callable[[object], object] | None, ahead: list[Any]) -> bool:
    if not ahead and items.has_next():
        item = next(items)
        ahead.append((item if key is None else key(item), item))
    return bool(ahead)


def _group(
    items: Cursor,
    key: Callable[[object], object] | None,
    ahead: list[Any],
    marks: list[Any],
    number: int,
) -> Iterator[object]:
    while (
        len(marks) == number and _look_ahead(items, key, ahead) and matches(marks[-1], ahead[0][0])
    ):
        yield ahead.pop()[1]
