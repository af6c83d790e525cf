"""NumPy's arrays of one dimension."""

import operator
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NoReturn, Self

import numpy as np

from cardlab.sims.compiler.ir.types import Unsupported
from cardlab.sims.compiler.stdlib.primitives import (
    Operation,
    at,
    in_python,
    new,
    push,
    put,
    replaces,
    size,
    unsupported,
    view,
)
from cardlab.sims.compiler.stdlib.ranges import position
from cardlab.sims.compiler.stdlib.sequences import LongTuple, push_all


class Array:
    """One dimension of numpy's. Plain games read Python's own numbers from theirs too."""

    STANDS_FOR = np.ndarray
    KIND: Any = float
    LOW = HIGH = 0
    __len__, __iter__ = LongTuple.__len__, LongTuple.__iter__

    def __getitem__(self, index: int | slice | np.ndarray) -> Any:
        if isinstance(index, slice):
            part = index.within(size(self))  # type: ignore[attr-defined]
            if part.step != 1:
                raise ValueError  # Only plain Python has such a view.
            return view(self, part.start, len(part))
        if isinstance(index, np.ndarray) and index.KIND is bool:  # type: ignore[attr-defined]
            return push_all(new(self), (x for x, kept in zip(self, index, strict=True) if kept))
        if isinstance(index, np.ndarray):
            return push_all(new(self), (at(self, position(n, size(self))) for n in index))
        return at(self, position(_array_index(index), size(self)))

    def __setitem__(self, index: int | slice | np.ndarray, item: float) -> None:
        if isinstance(index, slice):
            for n in index.within(size(self)):  # type: ignore[attr-defined]
                put(self, n, self.fitted(item))
        else:
            put(self, position(_array_index(index), size(self)), self.fitted(item))

    def __bool__(self) -> NoReturn:
        return unsupported("an array as true or false", "Write `.any()` or `.all()`.")

    def _each(self, other: object, how: Operation, made: "Array") -> "Array":
        """With a number, or with an array of the same length."""
        pairs = (
            zip(self, other, strict=True)
            if isinstance(other, np.ndarray | list)
            else ((x, other) for x in self)
        )
        for x, y in pairs:
            if isinstance(x, str) != isinstance(y, str) or isinstance(y, tuple | range):
                raise TypeError
            push(made, made.fitted(how(x, y)))
        return made

    def _compared(self, other: object, how: Operation) -> "Array":
        return self._each(other, how, new(BOOLS))

    def _reckoned(self, other: object, how: Operation) -> "Array":
        """Of what numpy does, only that which keeps the array's type."""
        theirs = other.KIND if isinstance(other, np.ndarray) else type(other)  # type: ignore[attr-defined]
        if self.KIND is bool or (self.KIND is int and theirs is not int and theirs is not bool):
            unsupported("this arithmetic on an array", "Work on its items in a comprehension.")
        return self._each(other, how, new(self))

    def _combined(self, other: object, how: Operation) -> "Array":
        if not (isinstance(other, np.ndarray) and self.KIND is bool and other.KIND is bool):  # type: ignore[attr-defined]
            unsupported(
                "`&` or `|` on an array of numbers", "Work on its items in a comprehension."
            )
        return self._compared(other, how)

    def __eq__(self, other: object) -> Any:
        return self._compared(other, operator.eq)

    def __ne__(self, other: object) -> Any:
        return self._compared(other, operator.ne)

    def __lt__(self, other: object) -> "Array":
        return self._compared(other, operator.lt)

    def __le__(self, other: object) -> "Array":
        return self._compared(other, operator.le)

    def __gt__(self, other: object) -> "Array":
        return self._compared(other, operator.gt)

    def __ge__(self, other: object) -> "Array":
        return self._compared(other, operator.ge)

    def __and__(self, other: object) -> "Array":
        return self._combined(other, operator.and_)

    def __or__(self, other: object) -> "Array":
        return self._combined(other, operator.or_)

    def __add__(self, other: object) -> "Array":
        return self._reckoned(other, operator.add)

    def __sub__(self, other: object) -> "Array":
        return self._reckoned(other, operator.sub)

    def __mul__(self, other: object) -> "Array":
        return self._reckoned(other, operator.mul)

    def __floordiv__(self, other: object) -> "Array":
        return self._reckoned(other, operator.floordiv)

    def __mod__(self, other: object) -> "Array":
        return self._reckoned(other, operator.mod)

    def __iadd__(self, other: object) -> NoReturn:
        return unsupported("changing a whole array in place", "Write `a = a + b`.")

    __isub__ = __imul__ = __ifloordiv__ = __imod__ = __iand__ = __ior__ = __iadd__

    @property
    def size(self) -> int:
        return len(self)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def fitted(self, item: float) -> float:
        if self.KIND is str or self.KIND is object:
            raise TypeError  # Numpy would cut a word to the length of the others.
        number = self.KIND(item + 0)
        if self.KIND is int and not self.LOW <= number <= self.HIGH:
            raise OverflowError
        return number

    def fill(self, item: float) -> None:
        self[:] = item

    def copy(self) -> Self:
        return push_all(new(self), self)

    def tolist(self) -> list[object]:
        return list(self)

    def sum(self) -> float:
        if self.KIND is float and size(self) > 7:
            raise ArithmeticError  # numpy adds these in pairs
        return sum(self, 0.0 if self.KIND is float else 0)

    def mean(self) -> float:
        if self.KIND is not float and abs(self.sum()) > 2**53:
            raise OverflowError
        return self.sum() / size(self)

    def max(self) -> float:
        return max(self)

    def min(self) -> float:
        return min(self)

    def argmax(self) -> int:
        return max(range(size(self)), key=lambda n: at(self, n))

    def argmin(self) -> int:
        return min(range(size(self)), key=lambda n: at(self, n))

    def any(self) -> bool:
        return any(self)

    def all(self) -> bool:
        return all(self)


def _array_index(index: int) -> int:
    if isinstance(index, tuple | list):
        unsupported("several indices into an array", "Use a list, or `array.tolist()`.")
    if isinstance(index, bool):
        raise IndexError  # to numpy it is a mask
    return index + 0


def _method(name: str) -> Callable[[object], object]:
    def call(array: object) -> object:
        return getattr(array if isinstance(array, np.ndarray) else np.array(array), name)()

    return call


for _name in "sum mean max min argmax argmin any all".split():
    replaces(getattr(np, _name))(_method(_name))


@cache
def array_class(dtype: np.dtype) -> type:
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        own = {"KIND": int, "LOW": int(limits.min), "HIGH": min(int(limits.max), 2**63 - 1)}
    elif dtype in (np.float64, np.bool_):
        own = {"KIND": float if dtype.kind == "f" else bool}
    elif dtype.kind in "UO":
        own = {"KIND": str if dtype.kind == "U" else object}
    else:
        raise Unsupported(f"an array of {dtype}", "Use whole numbers, float64 or bool.")
    return type("Array", (Array,), own)


BOOLS, WHOLES = array_class(np.dtype(bool)), array_class(np.dtype(np.int64))


@replaces(np.arange)
def arange(*ends: int) -> Array:
    return push_all(new(WHOLES), range(*ends))


@replaces(np.count_nonzero)
def count_nonzero(array: Iterable[int]) -> int:
    return sum(bool(item) for item in array)


@replaces(np.sort)
def sort(array: Iterable[int]) -> Array:
    return push_all(new(np.array(array)), sorted(array))


@replaces(np.unique)
def unique(array: Iterable[int], return_counts: bool = False) -> Array | tuple[Array, Array]:
    items = sorted(array)
    firsts = [item for n, item in enumerate(items) if not n or item != items[n - 1]]
    values = push_all(new(np.array(array)), firsts)
    return (values, push_all(new(WHOLES), map(items.count, firsts))) if return_counts else values


@replaces(np.flatnonzero)
def flatnonzero(array: Iterable[int]) -> Array:
    return push_all(new(WHOLES), (n for n, item in enumerate(array) if item))


@replaces(np.where, np.nonzero)
def nonzero(array: Iterable[int]) -> tuple[Array]:
    return (flatnonzero(array),)


@replaces(np.bincount)
def bincount(array: Iterable[int], minlength: int = 0) -> Array:
    counts = [0] * max(max(array) + 1, minlength)
    for item in array:
        if item < 0:
            raise ValueError
        counts[item] += 1
    return push_all(new(WHOLES), counts)


def swap(array: np.ndarray, one: int, other: int) -> None:
    """Whatever its items are. Plain Python runs this too."""
    if in_python():
        array[[one, other]] = array[[other, one]]
    else:
        item = at(array, one)
        put(array, one, at(array, other))
        put(array, other, item)
