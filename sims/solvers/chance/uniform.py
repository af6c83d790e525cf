"""`random.random()` in a tree of chance: a number that is decided only as far as comparisons need."""

import math
from typing import Any, NoReturn

from cardlab.sims.errors import Mistake

NO_TREE = (
    "a fraction from `random` has an exact answer only where it is compared, scaled, or made whole "
    "with `int`. Use method=sample"
)


class Bounds:
    """What is known of a number between 0 and 1."""

    def __init__(self, dealer: Any) -> None:
        self.dealer, self.low, self.high = dealer, 0.0, 1.0

    def is_below(self, bound: float) -> bool:
        if not self.low < bound < self.high:
            return bound >= self.high
        if self.dealer.chance((bound - self.low) / (self.high - self.low), 0):
            self.high = bound
            return True
        self.low = bound
        return False


class Uniform:
    """`start + step * that number`. It has no chance of being any one value, so `<=` is `<`."""

    def __init__(self, known: Bounds, start: float, step: float) -> None:
        if not step:
            raise Mistake(NO_TREE)
        self.known, self.start, self.step = known, start, step

    def __lt__(self, bound: float) -> bool:
        return self.known.is_below((_plain(bound) - self.start) / self.step) == (self.step > 0)

    def __gt__(self, bound: float) -> bool:
        return not self < bound

    __le__, __ge__ = __lt__, __gt__

    def __add__(self, other: float) -> "Uniform":
        return Uniform(self.known, self.start + _plain(other), self.step)

    def __mul__(self, other: float) -> "Uniform":
        return Uniform(self.known, self.start * _plain(other), self.step * other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: float) -> "Uniform":
        return self + -_plain(other)

    def __rsub__(self, other: float) -> "Uniform":
        return self * -1 + other

    def __truediv__(self, other: float) -> "Uniform":
        return self * (1 / _plain(other))

    def __floor__(self) -> int:
        floor = math.floor(min(self.start, self.start + self.step))
        while not self < floor + 1:
            floor += 1
        return floor

    def __int__(self) -> int:
        return (floor := self.__floor__()) + (floor < 0)

    def _refuse(self, *others: object) -> NoReturn:
        raise Mistake(NO_TREE)

    __float__ = __round__ = __eq__ = __abs__ = __neg__ = _refuse
    __pow__ = __rpow__ = __rtruediv__ = __floordiv__ = __mod__ = _refuse
    __hash__ = None  # type: ignore[assignment]


def _plain(number: float) -> float:
    if isinstance(number, Uniform):
        raise Mistake(NO_TREE)
    return float(number)
