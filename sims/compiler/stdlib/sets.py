"""Sets: dicts whose values are None. They are gone through in sorted order, or its reverse."""

from collections.abc import Collection, Iterable, Iterator
from enum import Enum
from typing import Any, Self

from cardlab.sims.compiler.stdlib.dicts import Dict, Keyed, add, drop, find, pairs
from cardlab.sims.compiler.stdlib.primitives import (
    backwards,
    new,
    raises_as_python,
    replaces,
    size,
)
from cardlab.sims.compiler.stdlib.sequences import push_all


def unordered(items: object) -> Iterator[Any]:
    """For a use that the order of a set cannot change."""
    yield from Keyed.__iter__(items) if isinstance(items, set | frozenset) else items


def _is_set(value: object) -> bool:
    return isinstance(value, set | frozenset)


def _precedes(a: Any, b: Any) -> bool:
    """What has no order here is left to plain Python."""
    if isinstance(a, int | float | str | tuple):
        return a < b
    if isinstance(a, Enum) and type(a) is type(b):
        return a.name < b.name
    if hasattr(a, "_index") and hasattr(b, "_index"):
        return a._index < b._index
    raise MemoryError


def _in_order(box: object) -> list[object]:
    """The order that a set has in a plain game too."""
    keys = list(Keyed.__iter__(box))
    for n in range(1, len(keys)):
        while n and _precedes(keys[n], keys[n - 1]):
            keys[n - 1], keys[n], n = keys[n], keys[n - 1], n - 1
    if backwards():
        keys.reverse()
    return keys


class FrozenSet(Keyed):
    STANDS_FOR: Any = frozenset

    def __iter__(self) -> Iterator[object]:
        keys = _in_order(self)
        for key in keys:
            yield key
            if size(self) != len(keys):
                raise RuntimeError

    def _add(self, key: object) -> None:
        if find(self, key) < 0:
            add(self, key, None)

    def _add_all(self, items: Iterable[object]) -> Self:
        for key in unordered(items):
            self._add(key)
        return self

    def _where(self, other: Collection[object], inside: bool) -> Self:
        keys = other if _is_set(other) else set(other)
        return push_all(new(self), (pair for pair in pairs(self) if (pair[0] in keys) == inside))

    def union(self, *others: object) -> Self:
        made = self.copy()
        for other in others:
            made._add_all(other)
        return made

    def intersection(self, *others: object) -> Self:
        made = self.copy()
        for other in others:
            made = made._where(other, True)
        return made

    def difference(self, *others: object) -> Self:
        made = self.copy()
        for other in others:
            made = made._where(other, False)
        return made

    def symmetric_difference(self, other: object) -> Self:
        theirs: Any = set(other)
        return self._where(theirs, False)._add_all(theirs._where(self, False))

    def issubset(self, other: Collection[object]) -> bool:
        keys = other if _is_set(other) else set(other)
        return all(key in keys for key in unordered(self))

    def issuperset(self, other: object) -> bool:
        return all(key in self for key in unordered(other))

    def isdisjoint(self, other: object) -> bool:
        return not any(key in self for key in unordered(other))

    def __or__(self, other: object) -> Self:
        return self.union(other) if _is_set(other) else NotImplemented

    def __and__(self, other: object) -> Self:
        return self._where(other, True) if _is_set(other) else NotImplemented

    def __sub__(self, other: object) -> Self:
        return self._where(other, False) if _is_set(other) else NotImplemented

    def __xor__(self, other: object) -> Self:
        return self.symmetric_difference(other) if _is_set(other) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return (
            size(self) == size(other) and self.issubset(other) if _is_set(other) else NotImplemented
        )

    def __le__(self, other: object) -> bool:
        return self.issubset(other) if _is_set(other) else NotImplemented

    def __lt__(self, other: object) -> bool:
        return (
            size(self) < size(other) and self.issubset(other) if _is_set(other) else NotImplemented
        )


class Set(FrozenSet):
    STANDS_FOR = set
    add, clear = FrozenSet._add, Dict.clear

    def _become(self, other: object) -> Self:
        self.clear()
        return push_all(self, pairs(other))

    def discard(self, key: object) -> None:
        if (n := find(self, key)) >= 0:
            drop(self, n)

    @raises_as_python
    def remove(self, key: object) -> None:
        if key not in self:
            raise KeyError
        self.discard(key)

    def pop(self) -> object:
        if not size(self):
            raise KeyError
        return drop(self, find(self, _in_order(self)[0]))[0]

    def update(self, *others: Iterable[object]) -> None:
        for other in others:
            self._add_all(other)

    def difference_update(self, other: object) -> None:
        self._become(self._where(other, False))

    def intersection_update(self, other: object) -> None:
        self._become(self._where(other, True))

    def __ior__(self, other: object) -> Self:
        return self._add_all(other) if _is_set(other) else NotImplemented

    def __iand__(self, other: object) -> Self:
        return self._become(self & other)

    def __isub__(self, other: object) -> Self:
        return self._become(self - other)

    def __ixor__(self, other: object) -> Self:
        return self._become(self ^ other)


@replaces(set)
def set_(items: Iterable[object] = ()) -> Set:
    return new(Set)._add_all(items)


@replaces(frozenset)
def frozenset_(items: Iterable[object] = ()) -> FrozenSet:
    return new(FrozenSet)._add_all(items)
