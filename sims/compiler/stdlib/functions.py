"""Built-in functions."""

import builtins
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple

from cardlab.sims.compiler.stdlib import portable
from cardlab.sims.compiler.stdlib.dicts import ITEMS, KEYS, VALUES, places_of
from cardlab.sims.compiler.stdlib.primitives import (
    NOT_GIVEN,
    Operation,
    is_generator,
    is_known,
    is_users_object,
    matches,
    raises_as_python,
    replaces,
    tuple_of,
    unsupported,
)
from cardlab.sims.compiler.stdlib.sets import unordered


class Keywords(NamedTuple):
    """`**named`. The names are known while compiling."""

    pairs: Any

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[object]:
        for name, _ in self.pairs:
            yield name

    def __getitem__(self, name: Any) -> Any:
        for other, value in self.pairs:
            if other == name:
                return value
        raise KeyError

    def __eq__(self, other: object) -> bool:
        raise TypeError

    def get(self, name: object, default: object = None) -> object:
        return self[name] if name in self else default

    def items(self) -> tuple[tuple[str, object], ...]:
        return self.pairs


Keywords.STANDS_FOR = Keywords  # type: ignore[attr-defined]


def is_among(items: Iterable[object], wanted: object) -> bool:
    for item in items:
        if matches(item, wanted):
            return True
    return False


def member_with(members: Iterable[Enum], value: object) -> Enum:
    return next(member for member in members if member.value == value or member is value)


def member_named(members: Iterable[Enum], name: object) -> Enum:
    return next(member for member in members if member.name == name)


def whole_power(base: int, exponent: int) -> float:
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
def sum_(items: Iterable[float], /, start: float = 0) -> float:
    for item in items:
        start = operator.add(start, item)
    return start


@replaces(math.prod)
def prod(items: Iterable[float], /, *, start: float = 1) -> float:
    for item in items:
        start = operator.mul(start, item)
    return start


@replaces(any)
def any_(items: Iterable[object]) -> bool:
    for item in unordered(items):
        if item:
            return True
    return False


@replaces(all)
def all_(items: Iterable[object]) -> bool:
    for item in unordered(items):
        if not item:
            return False
    return True


def _best(
    beats: Operation, args: Any, key: Callable[[Any], object] | None, default: object
) -> object:
    if is_known(len(args)):
        items = args[0] if len(args) == 1 else args
    else:
        items = args
        if len(args) < 2:
            raise TypeError
    found = False
    for item in unordered(items) if key is None else items:
        mark = item if key is None else key(item)
        if found:  # without a jump, which no processor could predict
            better = bool(beats(mark, record))  # type: ignore[has-type,used-before-def]
            item, mark = ((best, record), (item, mark))[better]  # type: ignore[has-type,used-before-def]
        best, record, found = item, mark, True
    if found:
        return best
    if default is NOT_GIVEN:
        raise ValueError
    return default


@replaces(min)
@raises_as_python
def min_(
    *args: object, key: Callable[[Any], object] | None = None, default: object = NOT_GIVEN
) -> object:
    return _best(operator.lt, args, key, default)


@replaces(max)
@raises_as_python
def max_(
    *args: object, key: Callable[[Any], object] | None = None, default: object = NOT_GIVEN
) -> object:
    return _best(operator.gt, args, key, default)


@replaces(sorted)
def sorted_(
    items: Iterable[object], /, *, key: Callable[[Any], object] | None = None, reverse: bool = False
) -> list[object]:
    made = list(unordered(items) if key is None else items)
    made.sort(key=key, reverse=reverse)
    return made


class Cursor:
    """`iter` of a sequence. Unlike a generator, it can be advanced from anywhere."""

    def __init__(self, items: Sequence[object]) -> None:
        self.items, self.place = items, 0

    def __iter__(self) -> Iterator[object]:
        while 0 <= self.place < len(self.items):
            self.place += 1
            yield self.items[self.place - 1]
        self.place = -1

    def has_next(self) -> bool:
        if self.place >= len(self.items):
            self.place = -1  # It stays at its end, even if the items grow.
        return self.place >= 0


@replaces(iter)
def iter_(items: Iterable[object]) -> Iterable[object]:
    if isinstance(items, Cursor) or is_generator(items):
        return items
    return Cursor(items) if _has_places(items) else (item for item in items)


def _has_places(items: object) -> bool:
    """Sequences, and piles."""
    if isinstance(items, dict) or is_users_object(items):
        return False
    return hasattr(items, "__getitem__") and hasattr(items, "__len__")


@replaces(next)
@raises_as_python
def next_(items: Iterable[object], default: object = NOT_GIVEN) -> object:
    if not (isinstance(items, Cursor) or is_generator(items)):
        raise TypeError
    for item in items:
        return item
    if default is NOT_GIVEN:
        raise StopIteration
    return default


@replaces(reversed)
def reversed_(items: Iterable[object]) -> Iterator[object]:
    listed = _reversible(items)
    return _downwards(listed, len(listed))


def _reversible(items: object) -> Any:
    if is_generator(items) or isinstance(items, set | frozenset | Cursor):
        raise TypeError
    if is_users_object(items) and hasattr(items, "__reversed__"):
        unsupported("`__reversed__`", "Call a method of your own.")
    return items if is_users_object(items) else with_places(items)


def _downwards(items: Sequence[object], n: int) -> Iterator[object]:
    while 0 < n <= len(items):
        n -= 1
        yield items[n]


@replaces(enumerate)
def enumerate_(iterable: Iterable[object], start: int = 0) -> Iterator[tuple[int, object]]:
    n = operator.index(start)
    for item in iterable:
        yield n, item
        n += 1


def with_places(items: Iterable[object]) -> Any:
    """What can be read by position, and shows the changes that a loop over it would meet."""
    if _is_lazy(items) or isinstance(items, Cursor):
        unsupported(
            "a second generator in `zip`, or one in `cycle`, `groupby` or `zip_longest`",
            "Make it a list.",
        )
    if isinstance(items, dict | KEYS | VALUES | ITEMS):
        return places_of(items)
    return items if _has_places(items) else list(items)


def _is_lazy(items: object) -> bool:
    return is_generator(items) or is_users_object(items)


def _stepping(items: Iterable[object]) -> Cursor | Sequence[object]:
    return items if isinstance(items, Cursor) else with_places(items)


def _has_next(items: Cursor | Sequence[object], n: int) -> bool:
    return items.has_next() if isinstance(items, Cursor) else n < len(items)


def _step(items: Cursor | Sequence[object], n: int) -> object:
    return next(items) if isinstance(items, Cursor) else items[n]


@replaces(zip)
def zip_(*sources: Any, strict: bool = False) -> Iterator[tuple[object, ...]]:
    """One source drives the loop, and the others are cursors or are read by position."""
    n = 0
    if is_known(len(sources)) and len(sources) == 2 and _is_lazy(sources[1]) and not strict:
        first = with_places(sources[0])
        if len(first):
            left = first[0]  # before the generator runs, which may change it
            for item in sources[1]:
                yield left, item
                n += 1
                if n >= len(first):
                    return
                left = first[n]
        return
    if len(sources) == 0:
        return
    others = tuple_of(len(sources) - 1, lambda k: _stepping(sources[k + 1]))
    for item in sources[0]:
        if not all(_has_next(other, n) for other in others):
            # Python would first take an item from each cursor before the one that has ended.
            if strict or (len(others) > 1 and any(isinstance(other, Cursor) for other in others)):
                raise ValueError
            return
        yield (item, *tuple_of(len(others), lambda k: _step(others[k], n)))
        n += 1
    if strict and any(_has_next(other, n) for other in others):
        raise ValueError


@replaces(map)
def map_(
    function: Callable[..., object], first: Iterable[object], *others: Iterable[object]
) -> Iterator[object]:
    if len(others) == 0:
        return (function(item) for item in first)
    return (function(*items) for items in zip(first, *others, strict=False))


@replaces(filter)
def filter_(
    function: Callable[[object], object] | None, items: Iterable[object]
) -> Iterator[object]:
    return (item for item in items if (item if function is None else function(item)))


@replaces(divmod)
def divmod_(a: float, b: float) -> tuple[float, float]:
    return operator.floordiv(a, b), operator.mod(a, b)


@replaces(builtins.pow, portable.power)
def pow_(base: float, exp: float, mod: int | None = None) -> float:
    return operator.pow(base, exp) if mod is None else modular_power(base, exp, mod)


def modular_power(base: int, exponent: int, modulus: int) -> int:
    """Python runs this one, on behalf of compiled code."""
    return pow(base, exponent, modulus)
