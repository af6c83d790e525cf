"""NumPy's arrays of one dimension."""

from functools import cache
from typing import Any

import numpy as np

from cardlab.sims.compiler.library.primitives import (
    at,
    new,
    put,
    size,
)
from cardlab.sims.compiler.library.sequences import LongTuple, position, push_all
from cardlab.sims.compiler.types import Unsupported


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
        return self.any_or_all  # type: ignore[attr-defined]

    def __eq__(self, other: Any) -> Any:
        return self.item_by_item  # type: ignore[attr-defined]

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
    if isinstance(index, bool):
        raise IndexError  # to numpy it is a mask
    return index + 0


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
