"""A network in memory, as compiled code needs it, and as the arrays of a strategy."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from cardlab.sims.agents.learned import features as f
from cardlab.sims.agents.learned import network as n
from cardlab.sims.compiler.ir.nodes import LANES

INITIAL_WEIGHT = 0.1


def vectors(count: int) -> np.ndarray:
    """Zeros that begin at a line of the processor's cache."""
    room = np.zeros((count + 1) * LANES, np.float32)
    first = -room.ctypes.data % 64 // 4
    return room[first : first + count * LANES].reshape(count, LANES)


@lru_cache(maxsize=2)
def _initial(seed: int) -> np.ndarray:
    """From the bare generator, whose stream NumPy promises to keep."""
    numbers = np.random.PCG64(seed).random_raw(f.MOST_ROWS * LANES // 4).view(np.int16)
    return (numbers.astype(np.float32) * np.float32(INITIAL_WEIGHT / 2**15)).reshape(-1, LANES)


class Weights:
    """`address` is that of its header. With a `seed` it can grow."""

    def __init__(self, arrays: Mapping[str, np.ndarray], seed: int | None = None) -> None:
        used = len(arrays["weights"])
        self.layout, self.table = arrays["layout"], np.full((f.TABLE_SIZE, 2), -1, np.int64)
        self.table[arrays["names"][:, 0]] = arrays["names"][:, 1:]
        self.rows = vectors(used + 1 if seed is None else f.MOST_ROWS)
        if seed is not None:
            self.rows[:] = _initial(seed)
        self.rows[:used] = arrays["weights"]
        self.header = np.zeros(f.HEADER_SIZE, np.int64)
        self.header[[f.TABLE, f.WEIGHTS, f.LAYOUT]] = [
            array.ctypes.data for array in (self.table, self.rows, self.layout)
        ]
        self.header[[f.USED, f.GROWS]] = used, seed is not None
        self.address = self.header.ctypes.data

    @property
    def used(self) -> int:
        return int(self.header[f.USED])

    def arrays(self) -> dict[str, np.ndarray]:
        slots = np.flatnonzero(self.table[:, 0] != -1)
        names = np.column_stack([slots, self.table[slots]])
        return {"layout": self.layout, "names": names, "weights": self.rows[: self.used].copy()}


def untrained(layout: np.ndarray) -> dict[str, np.ndarray]:
    return {"layout": layout, "names": np.zeros((0, 3), np.int64), "weights": vectors(0)}


class Optimiser:
    """All else that training keeps from game to game."""

    def __init__(self, arrays: Mapping[str, np.ndarray], games: int) -> None:
        self.parts = {name: vectors(f.MOST_ROWS) for name in ("gradients", "means", "squares")}
        self.parts |= {name: np.zeros(f.MOST_ROWS, np.int64) for name in ("ages", "touched")}
        self.words = np.array(arrays.get("optimiser", np.zeros(n.OPTIMISER_SIZE)), np.int64)
        for place, (name, part) in enumerate(self.parts.items(), n.GRADIENTS):
            kept = arrays.get(name, part[:0])
            part[: len(kept)] = kept
            self.words[place] = part.ctypes.data
        self.words[n.ALL_GAMES], self.address = games, self.words.ctypes.data

    def arrays(self, used: int) -> dict[str, np.ndarray]:
        words = self.words.copy()
        words[: len(self.parts)] = 0
        return {name: part[:used].copy() for name, part in self.parts.items()} | {
            "optimiser": words
        }
