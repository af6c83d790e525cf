"""What a bot needs in memory to play: a network, a table, and room for each thread to think in."""

import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cardlab.sims.agents import perfect, solved
from cardlab.sims.agents.learned.features import MOST_INPUTS
from cardlab.sims.agents.learned.network import MOST_HEADS
from cardlab.sims.agents.learned.weights import Optimiser, Weights, vectors
from cardlab.sims.agents.strategies import Strategy, recipe_of, strategy_for
from cardlab.sims.engine.port import MAX_OPTIONS
from cardlab.sims.loading.bots import LEARNED_RULES, SOLVED, Bot
from cardlab.sims.loading.cell import Cell


@dataclass(frozen=True, eq=False)
class Equipment:
    """With an `optimiser`, the bot learns as it plays. `kept` is what the table points into."""

    weights: Weights | None = None
    table: np.ndarray | None = None
    optimiser: Optimiser | None = None
    kept: Strategy | None = None


@lru_cache(maxsize=32)
def _weights(strategy: Strategy) -> Weights:
    return Weights(strategy.arrays)


def equipment_of(cell: Cell, bot: Bot) -> Equipment:
    for recipe in recipe_of(cell, bot):
        strategy = strategy_for(recipe)
        if recipe.bot.is_a(LEARNED_RULES):
            return Equipment(_weights(strategy_for(recipe.needs[0])), strategy.arrays["rules"])
        if not recipe.bot.is_a(SOLVED):
            return Equipment(_weights(strategy))
        header, arrays = np.zeros(solved.HEADER_SIZE, np.int64), strategy.arrays
        header[[solved.BY_FACTS, solved.SIZE]] = strategy.about["by_facts"], len(arrays["keys"])
        header[solved.KEYS :] = [arrays[name].ctypes.data for name in ("keys", "firsts", "chances")]
        return Equipment(table=header, kept=strategy)
    return Equipment()


class _Scratch(threading.local):
    """Addresses, of which most games touch few."""

    @cached_property
    def inputs(self) -> np.ndarray:
        return np.empty(MOST_INPUTS, np.int64)

    @cached_property
    def vectors(self) -> np.ndarray:
        return vectors(2 * (MOST_HEADS + MAX_OPTIONS) + 8)

    def positions(self, budget: int) -> np.ndarray:
        slots = 1 << (3 * budget // 2).bit_length()
        if len(getattr(self, "_positions", ())) != perfect.FIRST_SLOT + 2 * slots:
            self._positions = np.zeros(perfect.FIRST_SLOT + 2 * slots, np.int64)
            self._positions[perfect.SLOTS] = slots
        return self._positions


scratch = _Scratch()
