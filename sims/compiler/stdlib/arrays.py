"""NumPy's arrays of one dimension."""

from functools import cache
from typing import Any

import numpy as np

from cardlab.sims.compiler.ir.types import Unsupported
from cardlab.sims.compiler.stdlib.primitives import (
    at,
    new,
    put,
    replaces,
    size,
    unsupported,
)
from cardlab.sims.compiler.stdlib.ranges import position
from cardlab.sims.compiler.stdlib.sequences import LongTuple, push_all


class Array:
    """One dimension of numpy's. Plain games read Python's own numbers from theirs too."""

    STANDS_FOR = np.ndarray
    KIND: Any = float
    LOW = HIGH = 0
    __len__, __iter__ = LongTuple.__len__, LongTuple.__iter__

    def __getitem__(self, index: Any) -> Any:
        return at(self, position(_array_index(index), size(self)))

    def __setitem__(self, index: Any, item: Any) -> None:
        if isinstance(index, slice):
            for n in index.within(size(self)):  # type: ignore[attr-defined]
                put(self, n, self.fitted(item))
        else:
            put(self, position(_array_index(index), size(self)), self.fitted(item))

    def __bool__(self) -> Any:
        return unsupported("an array as true or false", "Write `.any()` or `.all()`.")

    def __eq__(self, other: Any) -> Any:
        return unsupported("comparing a whole array", "Compare its items in a comprehension.")

    __lt__ = __le__ = __gt__ = __ge__ = __eq__

    @property
    def size(self) -> int:
        return len(self)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def fitted(self, item: Any) -> Any:
        number = self.KIND(item + 0)
        if self.KIND is int and not self.LOW <= number <= self.HIGH:
            raise OverflowError
        return number

    def fill(self, item: Any) -> None:
        self[:] = item

    def copy(self) -> Any:
        return push_all(new(self), self)

    def tolist(self) -> Any:
        return list(self)

    def sum(self) -> Any:
        if self.KIND is float and size(self) > 7:
            raise ArithmeticError  # numpy adds these in pairs
        return sum(self, 0.0 if self.KIND is float else 0)

    def max(self) -> Any:
        return max(self)

    def min(self) -> Any:
        return min(self)

    def argmax(self) -> int:
        return max(range(size(self)), key=lambda n: at(self, n))

    def argmin(self) -> int:
        return min(range(size(self)), key=lambda n: at(self, n))

    def any(self) -> bool:
        return any(self)

    def all(self) -> bool:
        return all(self)


def _array_index(index: Any) -> Any:
    if isinstance(index, slice | tuple):
        unsupported("a slice of an array, or two indices", "Use a list, or `array.tolist()`.")
    if isinstance(index, bool):
        raise IndexError  # to numpy it is a mask
    return index + 0


def _method(name: str) -> Any:
    def call(array: Any) -> Any:
        if not isinstance(array, np.ndarray):
            unsupported("a function of numpy on what is no array", "Use Python's own.")
        return getattr(array, name)()

    return call


for _name in "sum max min argmax argmin any all".split():
    replaces(getattr(np, _name))(_method(_name))


@cache
def array_class(dtype: np.dtype) -> type:
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        own = {"KIND": int, "LOW": int(limits.min), "HIGH": min(int(limits.max), 2**63 - 1)}
    elif dtype in (np.float64, np.bool_):
        own = {"KIND": float if dtype.kind == "f" else bool}
    else:
        raise Unsupported(f"an array of {dtype}", "Use whole numbers, float64 or bool.")
    return type("Array", (Array,), own)
