"""Ranges, slices, and positions in a sequence."""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

from cardlab.sims.compiler.stdlib.primitives import NOT_GIVEN, is_below, raises_as_python, replaces


class Slice(NamedTuple):
    start: Any
    stop: Any
    step: Any

    def within(self, length: int) -> "Range":
        step = 1 if self.step is None else operator.index(self.step)
        if step == 0:
            raise ValueError
        low, high = (0, length) if step > 0 else (-1, length - 1)
        first, last = (low, high) if step > 0 else (high, low)
        return Range(
            clipped(self.start, first, low, high, length),
            clipped(self.stop, last, low, high, length),
            step,
        )


def clipped(given: object, usual: int, low: int, high: int, length: int) -> int:
    if given is None:
        return usual
    n = operator.index(given)
    return max(n + length, low) if n < 0 else min(n, high)


@raises_as_python
def position(index: object, length: int) -> int:
    n = operator.index(index)
    if is_below(n, length):
        return n
    if not is_below(n + length, length):
        raise IndexError
    return n + length


class Range(NamedTuple):
    start: int
    stop: int
    step: int

    def __len__(self) -> int:
        span = operator.sub(self.stop, self.start)
        if self.step == 1:
            return max(span, 0)
        return max(operator.add(span, self.step - (1 if self.step > 0 else -1)) // self.step, 0)

    def __iter__(self) -> Iterator[int]:
        n = self.start
        while n < self.stop if self.step > 0 else n > self.stop:
            yield n
            n = n + 1 if self.step == 1 else operator.add(n, self.step)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            part = index.within(len(self))  # type: ignore[attr-defined]
            step = operator.mul(part.step, self.step)
            return Range(
                self.start + part.start * self.step, self.start + part.stop * self.step, step
            )
        return self.start + position(index, len(self)) * self.step

    def __contains__(self, item: object) -> bool:
        if isinstance(item, int):
            inside = (
                self.start <= item < self.stop if self.step > 0 else self.stop < item <= self.start
            )
            return inside and operator.sub(item, self.start) % self.step == 0
        return any(n == item for n in self)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, range)
            and len(self) == len(other)
            and all(map(operator.eq, self, other))
        )


Slice.STANDS_FOR, Range.STANDS_FOR = slice, range  # type: ignore[attr-defined]


@replaces(slice)
def slice_(first: object, second: object = NOT_GIVEN, step: object = None) -> Slice:
    return Slice(None, first, None) if second is NOT_GIVEN else Slice(first, second, step)


@replaces(range)
def range_(first: object, second: object = NOT_GIVEN, step: object = 1) -> Range:
    if second is NOT_GIVEN:
        return Range(0, operator.index(first), 1)
    if step == 0:
        raise ValueError
    return Range(operator.index(first), operator.index(second), operator.index(step))
