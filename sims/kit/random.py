"""What a game gets for `import random`: chance from the trial's stream, seen by nobody."""

import sys
from collections.abc import Iterable, MutableSequence, Sequence
from types import ModuleType
from typing import Any, TypeVar

from cardlab.sims.compiler.stdlib.primitives import in_python
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.pile import MAX_SIDES, Pile
from cardlab.sims.kit.transcript import about_to_shuffle, dealer_in_play

T = TypeVar("T")

__all__ = [
    "Random",
    "choice",
    "choices",
    "randint",
    "random",
    "randrange",
    "sample",
    "seed",
    "shuffle",
    "uniform",
]


_THIS_MODULE = sys.modules[__name__]


def __getattr__(name: str) -> Any:
    raise AttributeError(f"a game's `random` has no '{name}'. It has {', '.join(__all__)}")


def _below(n: int) -> int:
    if n > MAX_SIDES:
        raise Mistake(f"a game's `random` picks among at most {MAX_SIDES:,} things")
    if n < 1:
        raise ValueError("there is nothing to pick from")
    return int(dealer_in_play().below(n, 0))


def seed(a: object = None, version: int = 2) -> None:
    """Does nothing: each trial has its own stream, which the key `seed` chooses."""


def Random(seed: object = None) -> ModuleType:
    """All generators are this one."""
    return _THIS_MODULE


def random() -> float:
    return dealer_in_play().fraction()


def uniform(a: float, b: float) -> float:
    return a + (b - a) * random()


def randint(a: int, b: int) -> int:
    return a + _below(b - a + 1)


def randrange(start: int, stop: int | None = None, step: int = 1) -> int:
    numbers = range(start) if stop is None else range(start, stop, step)
    return numbers[_below(len(numbers))]


def choice(seq: Sequence[T]) -> T:
    if not len(seq):
        raise IndexError("cannot choose from an empty sequence")
    return seq[_below(len(seq))]


def shuffle(x: MutableSequence[T]) -> None:
    if isinstance(x, Pile):
        return x.shuffle()
    if in_python():
        about_to_shuffle(x)
    for last in range(len(x) - 1, 0, -1):
        other = _below(last + 1)
        x[last], x[other] = x[other], x[last]


def sample(population: Sequence[T], k: int, *, counts: Iterable[int] | None = None) -> list[T]:
    if counts is None:
        left = list(population)
    else:
        left = [item for item, n in zip(population, counts, strict=True) for _ in range(n)]
    if not 0 <= k <= len(left):
        raise ValueError("the sample is larger than the population, or negative")
    for first in range(k):
        other = first + _below(len(left) - first)
        left[first], left[other] = left[other], left[first]
    return left[:k]


def choices(
    population: Sequence[T], weights: Any = None, *, cum_weights: Any = None, k: int = 1
) -> list[Any]:
    if weights is None and cum_weights is None:
        return [choice(population) for _ in range(k)]
    given = [float(weight) for weight in (cum_weights if weights is None else weights)]
    if weights is None:
        given = [given[n] - (given[n - 1] if n else 0.0) for n in range(len(given))]
    if len(given) != len(population) or min(given) < 0 or not max(given):
        raise ValueError("there must be a weight for each item, none negative and not all 0")
    return [population[_weighted(given)] for _ in range(k)]


def _weighted(weights: Sequence[float]) -> int:
    """From the last item down, each against those before it, so that a tree has few branches."""
    for place in range(len(weights) - 1, 0, -1):
        if weights[place] and dealer_in_play().chance(
            weights[place] / sum(weights[: place + 1]), 0
        ):
            return place
    return 0
