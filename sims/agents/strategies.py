"""Strategies that must be made before they can play: trained networks, their rules, solutions."""

import hashlib
import io
import json
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cardlab.sims.errors import Failure
from cardlab.sims.loading.bots import EXPLOIT, LEARNED, LEARNED_RULES, SOLVED, Bot, Bots
from cardlab.sims.loading.cell import LEARNER_VERSION, Cell, digest_of
from cardlab.sims.loading.symmetry import classes_of

FORMAT, MOST_BYTES = 1, 2_000_000_000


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
    """How to make a bot's strategy. An `exploit` is trained among the `cell`'s other players."""

    cell: Cell
    bot: Bot

    @cached_property
    def key(self) -> str:
        return digest_of([self.cell.identity, self.cell.goal, str(self.bot), LEARNER_VERSION])[:24]

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and self.key == other.key

    @property
    def needs(self) -> list["Recipe"]:
        if self.bot.name == LEARNED_RULES:
            return [Recipe(self.cell, replace(self.bot, name=LEARNED))]
        hosts = (bot for bot in self.cell.bots.seats if bot != self.bot)
        return [one for bot in dict.fromkeys(hosts) for one in recipe_of(self.cell, bot)]


def recipe_of(cell: Cell, bot: Bot) -> Iterator[Recipe]:
    """That of the bot or of its base, if it has one."""
    bot = replace(bot.base or bot, without="")
    if bot.is_a(SOLVED):
        yield Recipe(replace(cell.bare, seed=0, classes=classes_of(cell)), bot)
    elif bot.is_a(LEARNED, LEARNED_RULES):
        yield Recipe(cell.bare, bot)
    elif bot.is_a(EXPLOIT):
        seated = cell.bots.seats[: cell.seats]
        hosts = [one for one in dict.fromkeys(seated) if not one.is_a(EXPLOIT)]
        mixed = Bots(tuple(bot if one.is_a(EXPLOIT) else one for one in cell.bots.seats))
        bots = Bots((hosts[0],) * len(cell.bots.seats)) if len(hosts) == 1 else mixed
        yield Recipe(replace(cell.bare, bots=bots), bot)


def recipes_of(cell: Cell) -> list[Recipe]:
    """All that a trial of the cell needs, each after those that it needs itself."""
    turns = [*cell.turns, *(cell.baseline.turns if cell.baseline else ())]
    seated = ((turn, bot) for turn in turns for bot in dict.fromkeys(turn.bots.seats[: turn.seats]))
    found = [recipe for turn, bot in seated for recipe in recipe_of(turn, bot)]
    learned = [recipe for recipe in found if recipe.bot.is_a(LEARNED) and cell.explained]
    found += [Recipe(one.cell, replace(one.bot, name=LEARNED_RULES)) for one in learned]
    return list(dict.fromkeys(one for recipe in found for one in (*recipe.needs, recipe)))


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
