"""Strategies that must be made before they can play: trained networks, their rules, solutions."""

import hashlib
import io
import json
import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cardlab.sims.errors import Failure
from cardlab.sims.loading.bots import Bot
from cardlab.sims.loading.cell import Cell, digest_of
from cardlab.sims.loading.versions import versions_for

FORMAT, MOST_BYTES = 2, 2_000_000_000


@dataclass(frozen=True, eq=False)
class Strategy:
    """Plain data. `about` is JSON, and has `done`: the share of its making that is behind it."""

    key: str
    arrays: Mapping[str, np.ndarray]
    about: Mapping[str, Any]

    @property
    def is_made(self) -> bool:
        return bool(self.about["done"] == 1)

    @cached_property
    def digest(self) -> str:
        parts = (array.tobytes() for _, array in sorted(self.arrays.items()))
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def to_bytes(self) -> bytes:
        """NumPy's .npz, without pickles."""
        head = json.dumps({"format": FORMAT, "key": self.key, "about": self.about}).encode()
        arrays: Any = {"head": np.frombuffer(head, np.uint8), **self.arrays}
        np.savez(file := io.BytesIO(), **arrays)
        return file.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> "Strategy":
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        head = json.loads(arrays.pop("head").tobytes())
        if head["format"] > FORMAT:
            raise ValueError("it is from a later release")
        return Strategy(head["key"], arrays, head["about"])


@dataclass(frozen=True, eq=False)
class Recipe:
    """How to make a bot's strategy, once those that it `needs` are made."""

    cell: Cell
    bot: Bot
    needs: tuple["Recipe", ...] = ()

    @cached_property
    def key(self) -> str:
        versions = versions_for([self.bot])
        return digest_of([self.cell.identity, self.cell.goal, str(self.bot), versions])[:24]

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and self.key == other.key


_held: OrderedDict[str, Strategy] = OrderedDict()
_lock = threading.Lock()


def hold(strategy: Strategy) -> None:
    """In this process. Those that were used longest ago give way."""
    with _lock:
        _held[strategy.key] = strategy
        while sum(a.nbytes for s in _held.values() for a in s.arrays.values()) > MOST_BYTES:
            _held.popitem(last=False)


def held(key: str) -> Strategy | None:
    with _lock:
        if key in _held:
            _held.move_to_end(key)
        return _held.get(key)


def strategy_for(recipe: Recipe) -> Strategy:
    if not (strategy := held(recipe.key)):
        raise Failure(f"{recipe.bot} has not been made in this process, or was too large to keep.")
    return strategy
