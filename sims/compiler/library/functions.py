"""Built-in functions, and those of itertools, functools, operator, copy and math that use items."""

import builtins
import copy
import functools
import itertools
import math
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

from cardlab.sims.compiler import portable
from cardlab.sims.compiler.library.dicts import unordered
from cardlab.sims.compiler.library.primitives import (
    NOT_GIVEN,
    is_generator,
    is_known,
    replaces,
    tuple_of,
)
from cardlab.sims.compiler.library.sequences import indexable


class Keywords(NamedTuple):
    """`**named`. The names are known while compiling."""

    pairs: Any

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[Any]:
        for name, _ in self.pairs:
            yield name

    def __getitem__(self, name: Any) -> Any:
        for other, value in self.pairs:
            if other == name:
                return value
        raise KeyError

    def __eq__(self, other: Any) -> Any:
        raise TypeError

    def get(self, name: Any, default: Any = None) -> Any:
        return self[name] if name in self else default

    def items(self) -> Any:
        return self.pairs


Keywords.STANDS_FOR = Keywords  # type: ignore[attr-defined]


def is_among(items: Any, wanted: Any) -> bool:
    for item in items:
        if item == wanted:
            return True
    return False


def member_with(members: Any, value: Any) -> Any:
    return next(member for member in members if member.value == value or member is value)


def member_named(members: Any, name: Any) -> Any:
    return next(member for member in members if member.name == name)


def whole_power(base: int, exponent: int) -> Any:
    if exponent < 0:
        return float(base) ** exponent
    result = 1
    while exponent:
        if exponent & 1:
            result = operator.mul(result, base)
        exponent >>= 1
        base = operator.mul(base, base) if exponent else 0
    return result


@replaces(sum, portable.total)
def sum_(items: Any, /, start: Any = 0) -> Any:
    for item in items:
        start = operator.add(start, item)
    return start


@replaces(math.prod)
def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = operator.mul(start, item)
    return start


@replaces(any)
def any_(items: Any) -> bool:
    for item in unordered(items):
        if item:
            return True
    return False


@replaces(all)
def all_(items: Any) -> bool:
    for item in unordered(items):
        if not item:
            return False
    return True


def _best(beats: Any, args: Any, key: Any, default: Any) -> Any:
    if is_known(len(args)):
        items = args[0] if len(args) == 1 else args
    else:
        items = args
        if len(args) < 2:
            raise TypeError
    found = False
    for item in unordered(items) if key is None else items:
        mark = item if key is None else key(item)
        if not found or beats(mark, record):  # type: ignore[has-type,used-before-def]
            best, record, found = item, mark, True
    if found:
        return best
    if default is NOT_GIVEN:
        raise ValueError
    return default


@replaces(min)
def min_(*args: Any, key: Any = None, default: Any = NOT_GIVEN) -> Any:
    return _best(operator.lt, args, key, default)


@replaces(max)
def max_(*args: Any, key: Any = None, default: Any = NOT_GIVEN) -> Any:
    return _best(operator.gt, args, key, default)


@replaces(sorted)
def sorted_(items: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    made = list(unordered(items) if key is None else items)
    made.sort(key=key, reverse=reverse)
    return made


class Cursor:
    """`iter` of a sequence, which can be advanced from anywhere."""

    def __init__(self, items: Any) -> None:
        self.items, self.place = items, 0

    def __iter__(self) -> Iterator[Any]:
        while 0 <= self.place < len(self.items):
            self.place += 1
            yield self.items[self.place - 1]
        self.place = -1


@replaces(iter)
def iter_(items: Any) -> Any:
    if isinstance(items, Cursor) or is_generator(items):
        return items
    return Cursor(items) if _has_places(items) else (item for item in items)


def _has_places(items: Any) -> bool:
    """Sequences, and piles."""
    return (
        hasattr(items, "__getitem__") and hasattr(items, "__len__") and not isinstance(items, dict)
    )


@replaces(next)
def next_(items: Any, default: Any = NOT_GIVEN) -> Any:
    if not (isinstance(items, Cursor) or is_generator(items)):
        raise TypeError
    for item in items:
        return item
    if default is NOT_GIVEN:
        raise StopIteration
    return default


@replaces(reversed)
def reversed_(items: Any) -> Any:
    listed = _reversible(items)
    return _downwards(listed, len(listed))


def _reversible(items: Any) -> Any:
    if is_generator(items) or isinstance(items, set | frozenset | Cursor):
        raise TypeError
    return items if _has_places(items) else list(items)


def _downwards(items: Any, n: int) -> Iterator[Any]:
    while 0 < n <= len(items):
        n -= 1
        yield items[n]


@replaces(enumerate)
def enumerate_(iterable: Any, start: Any = 0) -> Iterator[Any]:
    n = operator.index(start)
    for item in iterable:
        yield n, item
        n += 1


def _with_places(items: Any) -> Any:
    if is_generator(items) or isinstance(items, Cursor):
        return items.more_than_one_generator_in_zip
    return items if _has_places(items) else list(items)


@replaces(zip)
def zip_(*sources: Any, strict: Any = False) -> Iterator[Any]:
    """One source drives the loop, and the others are read by position."""
    n = 0
    if is_known(len(sources)) and len(sources) == 2 and is_generator(sources[1]) and not strict:
        first = _with_places(sources[0])
        if len(first):
            for item in sources[1]:
                yield first[n], item
                n += 1
                if n >= len(first):
                    return
        return
    if len(sources) == 0:
        return
    others = tuple_of(len(sources) - 1, lambda k: _with_places(sources[k + 1]))
    for item in sources[0]:
        if any(n >= len(other) for other in others):
            if strict:
                raise ValueError
            return
        yield (item, *tuple_of(len(others), lambda k: others[k][n]))
        n += 1
    if strict and any(n < len(other) for other in others):
        raise ValueError


@replaces(map)
def map_(function: Any, first: Any, *others: Any) -> Any:
    if len(others) == 0:
        return (function(item) for item in first)
    return (function(*items) for items in zip(first, *others, strict=False))


@replaces(filter)
def filter_(function: Any, items: Any) -> Any:
    return (item for item in items if (item if function is None else function(item)))


@replaces(divmod)
def divmod_(a: Any, b: Any) -> Any:
    return operator.floordiv(a, b), operator.mod(a, b)


@replaces(builtins.pow, portable.power)
def pow_(base: Any, exponent: Any) -> Any:
    return operator.pow(base, exponent)


@replaces(itertools.combinations)
def combinations(iterable: Any, r: int) -> Any:
    return _rising(list(iterable), r, 1)


@replaces(itertools.combinations_with_replacement)
def combinations_with_replacement(iterable: Any, r: int) -> Any:
    return _rising(list(iterable), r, 0)


def _rising(pool: Any, r: int, gap: int) -> Iterator[Any]:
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
def permutations(iterable: Any, r: Any = None) -> Any:
    pool = list(iterable)
    return _orders(pool, len(iterable if type(iterable) is tuple else pool) if r is None else r)


def _orders(pool: Any, r: int) -> Iterator[Any]:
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
def product(*sources: Any, repeat: int = 1) -> Any:
    if repeat < 0:
        raise ValueError
    return _odometer(tuple_of(len(sources), lambda k: list(sources[k])), len(sources) * repeat)


def _odometer(pools: Any, width: int) -> Iterator[Any]:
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
def pairwise(items: Any) -> Iterator[Any]:
    started = False
    for item in items:
        if started:
            yield before, item  # type: ignore[has-type,used-before-def]
        before, started = item, True


@replaces(itertools.chain)
def chain(*sources: Any) -> Any:
    return chain_from(sources)


@replaces(itertools.chain.from_iterable)
def chain_from(sources: Any) -> Iterator[Any]:
    for items in sources:
        yield from items


@replaces(itertools.count)
def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    for _ in range(20_000_000):
        yield start
        start = operator.add(start, step)
    raise OverflowError


@replaces(itertools.cycle)
def cycle(items: Any) -> Any:
    return Cycle(list(items))


class Cycle(Cursor):
    def __iter__(self) -> Iterator[Any]:
        while self.items:
            item, self.place = self.items[self.place], (self.place + 1) % len(self.items)
            yield item


@replaces(itertools.repeat)
def repeat(item: Any, times: Any = None) -> Any:
    return (item for _ in (itertools.count() if times is None else range(times)))


@replaces(itertools.islice)
def islice(items: Any, first: Any, second: Any = NOT_GIVEN) -> Iterator[Any]:
    start, stop = (0, first) if second is NOT_GIVEN else (first or 0, second)
    if start < 0 or (stop is not None and stop < start):
        raise ValueError
    if stop != 0:
        for n, item in enumerate(items):
            if n >= start:
                yield item
            if n + 1 == stop:
                return


@replaces(itertools.takewhile)
def takewhile(function: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if not function(item):
            return
        yield item


@replaces(itertools.accumulate)
def accumulate(items: Any, func: Any = operator.add) -> Iterator[Any]:
    started = False
    for item in items:
        so_far, started = func(so_far, item) if started else item, True  # type: ignore[has-type,used-before-def]
        yield so_far


@replaces(itertools.groupby)
def groupby(iterable: Any, key: Any = None) -> Iterator[Any]:
    """Takes a sequence whole, so a key function is called for all items before the first group."""
    items = _with_places(iterable)
    marks, start = list(items if key is None else map(key, items)), 0
    while start < len(marks):
        stop = start + 1
        while stop < len(marks) and marks[stop] == marks[start]:
            stop += 1
        yield marks[start], _part(items, start, stop)
        start = stop


def _part(items: Any, start: int, stop: int) -> Iterator[Any]:
    for n in range(start, stop):
        yield items[n]


@replaces(functools.reduce)
def reduce(function: Any, items: Any, start: Any = NOT_GIVEN) -> Any:
    if start is NOT_GIVEN:
        listed = indexable(items)
        start, items = listed[0], listed[1:]
    for item in items:
        start = function(start, item)
    return start


@replaces(functools.partial)
def partial(function: Any, *first: Any) -> Any:
    return lambda *rest: function(*first, *rest)


@replaces(operator.itemgetter)
def itemgetter(*keys: Any) -> Any:
    return lambda x: x[keys[0]] if len(keys) == 1 else tuple_of(len(keys), lambda n: x[keys[n]])


@replaces(operator.attrgetter)
def attrgetter(*names: Any) -> Any:
    return lambda x: (
        getattr(x, names[0])
        if len(names) == 1
        else tuple_of(len(names), lambda n: getattr(x, names[n]))
    )


@replaces(copy.copy)
def copy_(items: Any) -> Any:
    return items if isinstance(items, tuple | int | float | str) else items.copy()
