"""What a game gets for `numpy.random`: its usual draws, from the trial's stream."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from cardlab.sims.compiler.stdlib.arrays import swap
from cardlab.sims.compiler.stdlib.primitives import in_python, unsupported
from cardlab.sims.kit import random as python
from cardlab.sims.kit.arrays import plain_array
from cardlab.sims.kit.transcript import about_to_shuffle


def _array(items: object) -> np.ndarray:
    return plain_array(np.array(items)) if in_python() else np.array(items)


def _drawn(size: Any, draw: Any) -> Any:
    if size is None:
        return draw()
    if isinstance(size, int):
        return _array([draw() for _ in range(size)])
    if not in_python():
        unsupported("an array of several dimensions", "Draw one row at a time.")
    return _array([draw() for _ in range(np.prod(size))]).reshape(size)


def random(size: object = None) -> Any:
    return _drawn(size, python.random)


def rand(*shape: int) -> Any:
    return random(None if len(shape) == 0 else shape[0] if len(shape) == 1 else shape)


def uniform(low: float = 0.0, high: float = 1.0, size: object = None) -> Any:
    return _drawn(size, lambda: python.uniform(low, high))


def integers(
    low: int, high: int | None = None, size: object = None, *, endpoint: bool = False
) -> Any:
    first, stop = (0, low) if high is None else (low, high)
    return _drawn(size, lambda: python.randrange(first, stop + endpoint))


def shuffle(x: Any) -> None:
    if not isinstance(x, np.ndarray):
        return python.shuffle(x)
    if in_python():
        about_to_shuffle(x)
    for last in range(len(x) - 1, 0, -1):
        swap(x, last, python.randrange(last + 1))


def permutation(x: object) -> np.ndarray:
    shuffle(made := _array(range(x) if isinstance(x, int) else x))
    return made


def choice(
    a: object, size: int | None = None, replace: bool = True, p: Sequence[float] | None = None
) -> Any:
    items = _array(range(a) if isinstance(a, int) else a)
    if p is not None and abs(sum(p) - 1) > 1e-8:
        raise ValueError("the probabilities do not add up to 1")
    places = list(range(len(items)))
    weights = [1.0] if p is None else [float(weight) for weight in p]

    def place() -> int:
        left = range(len(places))
        n = python.choice(left) if p is None else python.choices(left, weights)[0]
        if not replace and p is not None:
            del weights[n]
        return places[n] if replace else places.pop(n)

    return items[_drawn(size, place)]


def default_rng(seed: object = None) -> ModuleType:
    """All generators are this one."""
    return GENERATOR


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        known = ", ".join(sorted(n for n in vars(self) if n[0] != "_"))
        raise AttributeError(f"a game's `numpy.random` has no '{name}'. It has {known}")


GENERATOR: Any = _Module("numpy.random")
vars(GENERATOR).update(
    {
        f.__name__: f
        for f in (choice, default_rng, integers, permutation, rand, random, shuffle, uniform)
    }
)
vars(GENERATOR).update(
    randint=integers, random_sample=random, seed=python.seed, RandomState=default_rng
)
vars(GENERATOR).update(Generator=_Module)  # for annotations

NUMPY: Any = ModuleType("numpy")
vars(NUMPY).update(__getattr__=lambda name: getattr(np, name), __all__=np.__all__, random=GENERATOR)
