"""A network in memory, as compiled code needs it, and as the arrays of a strategy."""

import threading
from collections.abc import Mapping
from functools import cached_property, lru_cache

import numpy as np

from cardlab.sims.agents.network.model import (
    MOST_INPUTS,
    MOST_ROWS,
    Input,
    Layout,
    Model,
    Optimiser,
)
from cardlab.sims.agents.network.network import MOST_HEADS
from cardlab.sims.agents.strategies import Strategy
from cardlab.sims.compiler.hash_table import ABSENT, fixed_table
from cardlab.sims.compiler.ir.nodes import LANES
from cardlab.sims.compiler.records import Array, allocate, array_over
from cardlab.sims.engine.port import MAX_OPTIONS

INITIAL_WEIGHT = 0.1
Arrays = Mapping[str, np.ndarray]


def vectors(count: int) -> np.ndarray:
    """Zeros that begin at a line of the processor's cache."""
    room = np.zeros((count + 1) * LANES, np.float32)
    first = -room.ctypes.data % 64 // 4
    return room[first : first + count * LANES].reshape(count, LANES)


@lru_cache(maxsize=2)
def _initial(seed: int) -> np.ndarray:
    """From the bare generator, whose stream NumPy promises to keep."""
    numbers = np.random.PCG64(seed).random_raw(MOST_ROWS * LANES // 4).view(np.int16)
    return (numbers.astype(np.float32) * np.float32(INITIAL_WEIGHT / 2**15)).reshape(-1, LANES)


class Weights:
    """With a `seed` it can grow. The array `names` has each name's place in the table, and its entry."""

    def __init__(self, arrays: Arrays, seed: int | None = None) -> None:
        used, self.layout = len(arrays["weights"]), arrays["layout"]
        self.entries = np.full((2 * MOST_ROWS, 2), ABSENT, np.int64)
        self.entries[arrays["names"][:, 0]] = arrays["names"][:, 1:]
        self.rows = vectors(used + 1 if seed is None else MOST_ROWS)
        if seed is not None:
            self.rows[:] = _initial(seed)
        self.rows[:used] = arrays["weights"]
        layout = array_over(Layout, self.layout)[0]
        self.model = Model(layout=layout, used=used, grows=seed is not None)
        self.model.weights = self.model.keep(array_over(int, self.rows))
        self.model.rows = fixed_table(self.entries)
        self.model.meanings = fixed_table(self.layout[layout.meanings_at :].reshape(-1, 2))

    def arrays(self) -> dict[str, np.ndarray]:
        places = np.flatnonzero(self.entries[:, 0] != ABSENT)
        names = np.column_stack([places, self.entries[places]])
        return {
            "layout": self.layout,
            "names": names,
            "weights": self.rows[: self.model.used].copy(),
        }


@lru_cache(maxsize=32)
def weights_of(strategy: Strategy) -> Weights:
    return Weights(strategy.arrays)


def untrained(layout: np.ndarray) -> dict[str, np.ndarray]:
    return {"layout": layout, "names": np.zeros((0, 3), np.int64), "weights": vectors(0)}


class OptimiserMemory:
    """The `record`, with the arrays that it points to."""

    def __init__(self, arrays: Arrays, games: int) -> None:
        self.parts = {name: vectors(MOST_ROWS) for name in ("gradients", "means", "squares")}
        self.parts |= {name: np.zeros(MOST_ROWS, np.int64) for name in ("ages", "touched")}
        self.words = np.array(arrays.get("optimiser", np.zeros(Optimiser.WORDS)), np.int64)
        for name, part in self.parts.items():
            kept = arrays.get(name, part[:0])
            part[: len(kept)] = kept
            self.words[Optimiser.FIELDS[name].offset] = part.ctypes.data
        self.record = array_over(Optimiser, self.words)[0]
        self.record.all_games = games

    def arrays(self, used: int) -> dict[str, np.ndarray]:
        words = self.words.copy()
        words[[Optimiser.FIELDS[name].offset for name in self.parts]] = 0
        return {name: part[:used].copy() for name, part in self.parts.items()} | {
            "optimiser": words
        }


class _Scratch(threading.local):
    """Room for a thread's network to think in, of which most games touch little."""

    @cached_property
    def inputs(self) -> Array[Input]:
        return allocate(Input, MOST_INPUTS)

    @cached_property
    def vectors(self) -> np.ndarray:
        return vectors(2 * (MOST_HEADS + MAX_OPTIONS) + 8)


scratch = _Scratch()
