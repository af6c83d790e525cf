"""`collections.Counter`."""

import collections
import operator
from collections.abc import Iterable, Iterator
from typing import Any

from cardlab.sims.compiler.stdlib.dicts import Dict, add, find, pairs
from cardlab.sims.compiler.stdlib.primitives import (
    Operation,
    at,
    new,
    put,
    replaces,
    size,
)
from cardlab.sims.compiler.stdlib.sequences import push_all


class Counter(Dict):
    STANDS_FOR = collections.Counter

    def _missing(self, key: object) -> int:
        return 0

    def __delitem__(self, key: object) -> None:
        self.pop(key, None)

    def _count(self, key: object, amount: int, how: Operation) -> None:
        n = find(self, key)
        if n < 0:
            add(self, key, how(0, amount))
        else:
            old = at(self, n)
            put(self, n, (old[0], how(old[1], amount)))

    def _count_all(self, items: Iterable[object], how: Operation) -> None:
        if isinstance(items, dict):
            for key, amount in pairs(items):
                self._count(key, amount, how)
        else:
            for key in items:
                self._count(key, 1, how)

    def update(self, items: Iterable[object] = ()) -> None:  # type: ignore[override]
        if isinstance(items, dict) and not size(self):
            Dict.update(self, items)
        else:
            self._count_all(items, operator.add)

    def subtract(self, items: Iterable[object] = ()) -> None:
        self._count_all(items, operator.sub)

    def total(self) -> int:
        return sum(self.values())

    def elements(self) -> Iterator[object]:
        for key, amount in pairs(self):
            for _ in range(amount):
                yield key

    def most_common(self, n: int | None = None) -> list[tuple[object, int]]:
        if n == 1:
            return [max(pairs(self), key=lambda pair: pair[1])] if size(self) else []
        ranked = sorted(pairs(self), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def _combined(self, other: "Counter", how: Operation) -> "Counter":
        """Each key of either, in their order, where its count comes out above 0."""
        if not isinstance(other, collections.Counter):
            return NotImplemented
        made = new(Counter)
        for key in list(self) + [key for key in other if key not in self]:
            if (amount := how(self[key], other[key])) > 0:
                add(made, key, amount)
        return made

    def _become(self, other: "Counter", how: Operation) -> "Counter":
        made = self._combined(other, how)
        self.clear()
        return push_all(self, pairs(made))

    def _all(self, other: "Counter", how: Operation) -> bool:
        return all(how(self[key], other[key]) for key in list(self) + list(other))

    def __add__(self, other: "Counter") -> "Counter":
        return self._combined(other, operator.add)

    def __sub__(self, other: "Counter") -> "Counter":
        return self._combined(other, operator.sub)

    def __or__(self, other: Any) -> "Counter":
        return self._combined(other, max)

    def __and__(self, other: "Counter") -> "Counter":
        return self._combined(other, lambda mine, theirs: min(theirs, mine))

    def __iadd__(self, other: "Counter") -> "Counter":
        return self._become(other, operator.add)

    def __isub__(self, other: "Counter") -> "Counter":
        return self._become(other, operator.sub)

    def __ior__(self, other: Any) -> "Counter":
        return self._become(other, max)

    def __iand__(self, other: "Counter") -> "Counter":
        return self._become(other, min)

    def __pos__(self) -> "Counter":
        return self + new(Counter)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, collections.Counter):
            return self._all(other, operator.eq)
        return Dict.__eq__(self, other)

    def __le__(self, other: object) -> bool:
        return (
            self._all(other, operator.le)
            if isinstance(other, collections.Counter)
            else NotImplemented
        )

    def __ge__(self, other: object) -> bool:
        return (
            self._all(other, operator.ge)
            if isinstance(other, collections.Counter)
            else NotImplemented
        )


@replaces(collections.Counter)
def counter(items: Iterable[object] = (), /, **named: int) -> Counter:
    made = new(Counter)
    made.update(items)
    for key, amount in named.items():
        made._count(key, amount, operator.add)
    return made
