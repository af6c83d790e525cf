"""Lists, tuples and deques."""

import collections
import operator
from collections import abc
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from cardlab.sims.compiler.stdlib.primitives import (
    Operation,
    T,
    at,
    drop_first,
    extra,
    is_known,
    is_sized,
    make_room,
    matches,
    new,
    push,
    push_at_once,
    put,
    raises_as_python,
    replaces,
    set_extra,
    shrink,
    size,
    tuple_of,
)
from cardlab.sims.compiler.stdlib.ranges import Slice, clipped, position

LONGEST_SORT = 3000  # sorting is by insertion, so Python is quicker past this


def push_all(box: object, items: Iterable[object]) -> Any:
    if not push_at_once(box, items):
        for item in items:
            push(box, item)
    return box


def those_that_pass(
    pairs_of: Callable[[Iterable[T]], Iterable[tuple[bool, object]]], items: Iterable[T]
) -> "List":
    """Each item is stored, and counted only if it passes: cards make jumps hard to predict."""
    made, count, room = new(List), 0, len(items) if is_sized(items) else 0
    if is_sized(items):
        make_room(made, room)
    for n, (passes, item) in enumerate(pairs_of(items)):
        if is_known(passes) and not passes:
            continue
        if not is_sized(items):
            push(made, item)
        elif n < room:
            put(made, count, item)
        else:
            raise MemoryError  # the items have grown meanwhile
        count += passes
        shrink(
            made, count
        )  # The next test may wait for chance, and a state's key needs the length.
    return made


def in_turn(items: abc.Sequence[T]) -> Iterator[T]:
    n = 0
    while n < len(items):
        yield items[n]
        n += 1


def indexable(items: object) -> abc.Sequence[object]:
    return items if isinstance(items, list | tuple | range | str) else list(items)


def exactly(items: Iterable[object], count: int) -> tuple[object, ...]:
    listed = indexable(items)
    if len(listed) != count:
        raise ValueError
    return tuple_of(count, lambda n: listed[n])


def starred(items: object, before: int, after: int) -> tuple[object, ...]:
    listed = list(items)
    if len(listed) < before + after:
        raise ValueError
    middle, last = (
        listed[before : len(listed) - after],
        tuple_of(after, lambda n: listed[n - after]),
    )
    return (*tuple_of(before, lambda n: listed[n]), middle, *last)


def joined(first: object, rest: object, skipped: int) -> Any:
    """`rest` is a new tuple, which nothing else has seen."""
    for _ in range(skipped):
        drop_first(rest)
    return rest if len(first) == 0 else push_all(push_all(new(LongTuple), first), rest)


def same_items(a: object, b: abc.Sequence[object]) -> bool:
    if len(a) != len(b):
        return False
    for n, item in enumerate(a):
        if not matches(item, b[n]):
            return False
    return True


def in_order(how: Operation, a: abc.Sequence[object], b: abc.Sequence[object]) -> bool:
    if not _same_class(a, b):
        return NotImplemented
    for n in range(min(len(a), len(b))):
        if not matches(a[n], b[n]):
            return how(a[n], b[n])
    return how(len(a), len(b))


def _same_class(a: object, b: object) -> bool:
    if isinstance(a, tuple):
        return isinstance(b, tuple)
    return isinstance(b, list) if isinstance(a, list) else type(a) is type(b)


def _empty_like(items: object) -> Any:
    return new(LongTuple) if isinstance(items, tuple) else new(items)


class Sequence:
    """What all sequences share. A tuple of known length has these methods too."""

    def __eq__(self: Any, other: object) -> bool:
        return same_items(self, other) if _same_class(self, other) else NotImplemented

    def __lt__(self, other: object) -> bool:
        return in_order(operator.lt, self, other)

    def __le__(self, other: object) -> bool:
        return in_order(operator.le, self, other)

    def __gt__(self, other: object) -> bool:
        return in_order(operator.gt, self, other)

    def __ge__(self, other: object) -> bool:
        return in_order(operator.ge, self, other)

    def __add__(self, other: object) -> Self:
        if not _same_class(self, other):
            return NotImplemented
        return push_all(push_all(_empty_like(self), self), other)

    def __mul__(self, times: object) -> Self:
        made = _empty_like(self)
        for _ in range(times):
            push_all(made, self)
        return made

    __rmul__ = __mul__

    @raises_as_python
    def index(self: Any, item: object, start: int = 0, stop: object = None) -> int:
        part = Slice(start, stop, 1).within(len(self))
        for n, other in enumerate(self):
            if (start == 0 and stop is None or part.start <= n < part.stop) and matches(
                other, item
            ):
                return n
        raise ValueError

    def count(self: Any, item: object) -> int:
        found = 0
        for other in self:
            found += matches(other, item)
        return found

    def _asdict(self: Any) -> dict[str, object]:
        return dict(zip(type(self)._fields, self, strict=True))

    def _replace(self: Any, **changes: object) -> Any:
        names = type(self)._fields
        for name, _ in changes.items():
            names.index(name)
        return type(self)(*tuple_of(len(names), lambda n: changes.get(names[n], self[n])))


class LongTuple(Sequence):
    STANDS_FOR: Any = tuple

    def __len__(self) -> int:
        return size(self)

    def __iter__(self) -> Iterator[object]:
        n = 0
        while n < size(self):
            yield at(self, n)
            n += 1

    @raises_as_python
    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return at(self, position(index, size(self)))
        made = new(self)
        for n in index.within(size(self)):  # type: ignore[attr-defined]
            push(made, at(self, n))
        return made


class List(LongTuple):
    STANDS_FOR = list

    def __setitem__(self, index: int | slice, item: object) -> None:
        if not isinstance(index, slice):
            return put(self, position(index, size(self)), item)
        part, items = index.within(size(self)), list(item)  # type: ignore[attr-defined]
        if part.step == 1:
            tail = self[max(part.start, part.stop) :]
            shrink(self, part.start)
            push_all(push_all(self, items), tail)
        else:
            for n, one in zip(part, items, strict=True):
                put(self, n, one)

    def __delitem__(self, index: int | slice) -> None:
        if not isinstance(index, slice):
            return remove_at(self, position(index, size(self)))
        part, kept = index.within(size(self)), 0  # type: ignore[attr-defined]
        if index.stop is None and index.step is None:
            return shrink(self, part.start)
        for n in range(size(self)):
            if n not in part:
                put(self, kept, at(self, n))
                kept += 1
        shrink(self, kept)

    def __iadd__(self, items: object) -> Self:
        self.extend(items)
        return self

    def __imul__(self, times: object) -> Self:
        self[:] = self * times
        return self

    def append(self, item: Any) -> None:
        push(self, item)

    def extend(self, items: Iterable[object]) -> None:
        if push_at_once(self, items):
            return
        if isinstance(items, list | collections.deque):
            for n in range(size(items)):  # it may be this very list
                self.append(at(items, n))
        else:
            for item in items:
                self.append(item)

    def insert(self, index: int, item: object) -> None:
        n, place = size(self), clipped(operator.index(index), 0, 0, size(self), size(self))
        push(self, item)
        while n > place:
            put(self, n, at(self, n - 1))
            n -= 1
        put(self, place, item)

    @raises_as_python
    def pop(self, index: object = -1) -> object:
        n = position(index, size(self))
        item = at(self, n)
        remove_at(self, n)
        return item

    @raises_as_python
    def remove(self, item: object) -> None:
        remove_at(self, self.index(item))

    def clear(self) -> None:
        shrink(self, 0)

    def copy(self) -> Self:
        made = push_all(new(self), self)
        set_extra(made, extra(self))
        return made

    def reverse(self) -> None:
        low, high = 0, size(self) - 1
        while low < high:
            item = at(self, low)
            put(self, low, at(self, high))
            put(self, high, item)
            low, high = low + 1, high - 1

    def sort(self, *, key: Callable[[object], object] | None = None, reverse: bool = False) -> None:
        if size(self) > LONGEST_SORT:
            raise MemoryError
        keys = self if key is None else list(map(key, self))
        for n in range(1, size(self)):
            item, mark, place = at(self, n), at(keys, n), n
            while place and (at(keys, place - 1) < mark if reverse else mark < at(keys, place - 1)):
                put(self, place, at(self, place - 1))
                if key is not None:
                    put(keys, place, at(keys, place - 1))
                place -= 1
            put(self, place, item)
            if key is not None:
                put(keys, place, mark)


def remove_at(box: object, n: int) -> None:
    if n == 0:
        return drop_first(box)
    last = size(box) - 1
    while n < last:
        put(box, n, at(box, n + 1))
        n += 1
    shrink(box, last)


class Deque(List):
    """Its extra number is 1 more than its `maxlen`, or 0."""

    STANDS_FOR = collections.deque
    sort = __add__ = __mul__ = __rmul__ = __imul__ = None  # type: ignore[assignment]

    def __iter__(self) -> Iterator[object]:
        length = size(self)
        for n in range(length):
            item = at(self, n)
            yield item
            if size(self) != length or not (n + 1 == length or _unmoved(at(self, n), item)):
                raise RuntimeError

    @raises_as_python
    def __getitem__(self, index: int | slice) -> Any:
        return at(self, position(index, size(self)))

    def append(self, item: Any) -> None:
        push(self, item)
        if size(self) == extra(self):
            drop_first(self)

    def appendleft(self, item: object) -> None:
        List.insert(self, 0, item)
        if size(self) == extra(self):
            shrink(self, size(self) - 1)

    def insert(self, index: int, item: object) -> None:
        if size(self) + 1 == extra(self):
            raise IndexError
        List.insert(self, index, item)

    def extend(self, items: object) -> None:
        for item in list(items):
            self.append(item)

    def extendleft(self, items: object) -> None:
        for item in list(items):
            self.appendleft(item)

    @raises_as_python
    def pop(self) -> object:  # type: ignore[override]
        return List.pop(self)

    @raises_as_python
    def popleft(self) -> object:
        return List.pop(self, 0)

    def rotate(self, steps: int = 1) -> None:
        if size(self):
            for _ in range(-operator.index(steps) % size(self)):
                push(self, List.pop(self, 0))


def _unmoved(a: object, b: object) -> bool:
    return a is b if isinstance(a, list | dict | set) else bool(a == b)


@replaces(list)
def list_(items: object = ()) -> List:
    return push_all(new(List), items)


@replaces(tuple)
def tuple_(items: object = (), long: bool = False) -> Any:
    return items if type(items) is tuple and not long else push_all(new(LongTuple), items)


@replaces(collections.deque)
def deque_(iterable: Iterable[object] = (), maxlen: int | None = None) -> Deque:
    made = new(Deque)
    if maxlen is not None:
        if maxlen < 0:
            raise ValueError
        set_extra(made, maxlen + 1)
    for item in iterable:
        made.append(item)
    return made


def announce_search(items: object, name: object, search: object) -> None:
    """`search` is what the name `next` means to the caller."""
    if hasattr(items, "_about_to_take") and isinstance(name, str) and search is next:
        items._about_to_take(name)
