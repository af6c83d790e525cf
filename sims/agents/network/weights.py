"""A network in memory, as compiled code needs it, and as arrays that can be stored and averaged."""

import threading
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from cardlab.sims.agents.network.layout import GameParts
from cardlab.sims.agents.network.model import (
    INITIAL_ROWS,
    MOST_INPUTS,
    MOST_ROWS,
    ROW,
    Input,
    Model,
    Optimiser,
)
from cardlab.sims.agents.network.network import MOST_HEADS, SPARE_VECTORS
from cardlab.sims.compiler.hash_table import entries_of, fixed_table
from cardlab.sims.compiler.ir.nodes import LANES
from cardlab.sims.compiler.records import Array, allocate, array_over
from cardlab.sims.engine.port import MAX_OPTIONS

INITIAL_WEIGHT = 0.1
ROOM_TO_GROW = 4096  # rows
SPREADS = ("results", "leads", "lengths")
Arrays = Mapping[str, np.ndarray]


def vectors(count: int) -> np.ndarray:
    """Zeros that begin at a line of the processor's cache."""
    room = np.zeros((count + 1) * LANES, np.float32)
    first = -room.ctypes.data % 64 // 4
    return room[first : first + count * LANES].reshape(count, LANES)


@lru_cache(maxsize=8)
def _initial(seed: int) -> np.ndarray:
    """From the bare generator, whose stream NumPy promises to keep."""
    numbers, rows = (
        np.random.PCG64(seed).random_raw(INITIAL_ROWS * LANES // 4),
        vectors(INITIAL_ROWS),
    )
    rows[:] = numbers.view(np.int16).reshape(-1, LANES) * np.float32(INITIAL_WEIGHT / 2**15)
    return rows


def untrained() -> dict[str, np.ndarray]:
    """Each row has a label, its weights, and for the optimiser its mean square and its updates."""
    rows = {"labels": np.zeros(0, np.int64), "weights": vectors(0), "squares": np.zeros(0)}
    rows["velocity"] = vectors(0)
    return rows | {"updates": np.zeros(0, np.int64), "spreads": np.zeros((len(SPREADS), 3))}


class Weights:
    """With a `seed` it can grow."""

    def __init__(
        self, arrays: Arrays, parts: GameParts, trust: float, seed: int | None = None
    ) -> None:
        labels, used = arrays["labels"], len(arrays["labels"])
        self.rows = vectors(used + 1 if seed is None else MOST_ROWS)
        self.rows[:used] = arrays["weights"]
        self.model = model = Model(layout=parts.layout, used=used, trust=trust)
        model.weights = model.keep(array_over(int, self.rows))
        firsts = np.flatnonzero(labels % 2 == 0)
        size = 2 * MOST_ROWS if seed is not None else 4 << len(firsts).bit_length()
        model.rows = fixed_table(entries_of(labels[firsts] // 2, firsts * ROW, size))
        if seed is not None:
            self.labels = _with_room(labels)
            model.labels = array_over(int, self.labels)
            model.initial = model.keep(array_over(int, _initial(seed)))


def _with_room(array: np.ndarray) -> np.ndarray:
    return np.pad(array, (0, MOST_ROWS - len(array)))


class Apprentice:
    """A network that is being trained, with its optimiser."""

    def __init__(self, arrays: Arrays, parts: GameParts, trust: float, seed: int) -> None:
        self.weights, self.gradients = Weights(arrays, parts, trust, seed), vectors(MOST_ROWS)
        self.squares, self.updates = _with_room(arrays["squares"]), _with_room(arrays["updates"])
        self.optimiser = optimiser = Optimiser(gradients=self.gradients.ctypes.data)
        optimiser.squares = array_over(float, self.squares)
        optimiser.updates = array_over(int, self.updates)
        optimiser.is_touched = array_over(int, np.zeros(MOST_ROWS, np.int64))
        optimiser.touched = allocate(int, MOST_ROWS)
        for name, (count, mean, variance) in zip(SPREADS, arrays["spreads"].tolist(), strict=True):
            spread = getattr(optimiser, name)
            spread.count, spread.mean, spread.variance = int(count), mean, variance

    def arrays(self) -> dict[str, np.ndarray]:
        used, spreads = self.weights.model.used, (getattr(self.optimiser, n) for n in SPREADS)
        rows = {"labels": self.weights.labels, "weights": self.weights.rows}
        rows |= {"squares": self.squares, "updates": self.updates}
        return {name: array[:used].copy() for name, array in rows.items()} | {
            "spreads": np.array([(one.count, one.mean, one.variance) for one in spreads])
        }


def averaged(before: Arrays, shards: Sequence[Arrays], momentum: float) -> dict[str, np.ndarray]:
    """Each shard has trained a copy of `before`, and added rows after its own.

    The old rows take the shards' mean step, with Nesterov's momentum, which makes up for each shard
    having played only a part of the games (as in DiLoCo). The sums run in the shards' order.
    """
    old, share = len(before["labels"]), np.float32(1 / len(shards))
    mean = sum((one["weights"][:old] for one in shards[1:]), shards[0]["weights"][:old]) * share
    velocity = mean - before["weights"]
    velocity[: len(before["velocity"])] += np.float32(momentum) * before["velocity"]
    rows = {
        "labels": before["labels"],
        "weights": mean + np.float32(momentum) * velocity,
        "squares": np.mean([one["squares"][:old] for one in shards], axis=0),
        "updates": np.max([one["updates"][:old] for one in shards], axis=0),
    }
    added = {name: np.concatenate([one[name][old:] for one in shards]) for name in rows}
    labels, first, times = np.unique(added["labels"], return_index=True, return_counts=True)
    # An input that only one batch has met is not worth a row yet. Its two rows stay together.
    is_common = (times > 1) | (added["updates"][first] > 1)
    kept = first[is_common[np.searchsorted(labels, labels & ~1)]]
    room = max(0, MOST_ROWS - ROOM_TO_GROW - old)
    if len(kept) > room:
        kept = kept[: room - added["labels"][kept[room]] % 2]
    merged = {name: np.concatenate([rows[name], added[name][kept]]) for name in rows}
    return merged | {
        "velocity": velocity,
        "spreads": np.mean([one["spreads"] for one in shards], axis=0),
    }


class _Scratch(threading.local):
    """Room for a thread's network to think in, of which most games touch little."""

    @cached_property
    def inputs(self) -> Array[Input]:
        return allocate(Input, MOST_INPUTS)

    @cached_property
    def vectors(self) -> np.ndarray:
        return vectors(2 * (MOST_HEADS + MAX_OPTIONS) + 2 * SPARE_VECTORS)


scratch = _Scratch()
