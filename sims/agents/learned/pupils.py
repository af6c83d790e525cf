"""Learners as they stand, and the test games that say how good they are."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.agents.network.model import Optimiser
from cardlab.sims.agents.network.rule_list import ChoiceLog
from cardlab.sims.agents.network.weights import Arrays, Weights
from cardlab.sims.agents.seating import Players
from cardlab.sims.agents.strategies import Recipe, Strategy, strategy_for
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.loading.bots import Bot, Bots
from cardlab.sims.loading.cell import Cell

TRUST, FULL_TRUST = 1.0, 20.0  # in the pick of the rule of thumb, as logs of odds
ANY_LINE, NO_LINE = -1, -2
# The first trials of the games that are not for training.
CURVE_TRIALS, FINAL_TRIALS, REPORT_TRIALS = 1 << 40, 2 << 40, 3 << 40
Summary = dict[str, float]


@dataclass(frozen=True, eq=False)
class Pupil:
    """With an `optimiser` it learns as it plays."""

    weights: Weights
    rules: np.ndarray | None = None  # the words of a RuleList, by which it then plays
    optimiser: Optimiser | None = None
    log: ChoiceLog | None = None
    own_line: int = ANY_LINE  # In all other lines it follows its rule of thumb.


def trust_of(bot: Bot) -> float:
    return TRUST if bot.base else 0.0


def weights_from(recipe: Recipe, arrays: Arrays) -> Weights:
    """Without any weights, a player that starts from a rule is that rule."""
    is_the_rule = recipe.bot.base and not len(arrays["labels"])
    return Weights(
        arrays, layout_of(recipe.cell), FULL_TRUST if is_the_rule else trust_of(recipe.bot)
    )


@lru_cache(maxsize=32)
def _loaded(recipe: Recipe, strategy: Strategy) -> Weights:
    return weights_from(recipe, strategy.arrays)


def trained_weights(recipe: Recipe) -> Weights:
    return _loaded(recipe, strategy_for(recipe))


@lru_cache(maxsize=256)
def _table(recipe: Recipe, bots: Bots) -> Cell:
    """Its deals are its own, and not those on which the player will be judged."""
    key = (int(recipe.key[:12], 16), int(recipe.key[12:], 16))
    return recipe.cell.with_seating(stream=key, bots=bots)


@lru_cache(maxsize=8)
def _code(recipe: Recipe) -> Runnable | None:
    return kernel.compiled(_table(recipe, Bots()), kernel.WATCHED)


class Practice:
    """A recipe's game, with `pupils` in place of the players that are not made yet."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.cell, self.code = recipe, _table(recipe, Bots()), _code(recipe)
        self.pupils: dict[Bot, Pupil] = {}

    def players(self, bots: Bots, pupils: Mapping[Bot, Pupil] | None = None) -> Players:
        return Players(_table(self.recipe, bots), self.code, made=self.pupils | dict(pupils or {}))

    def rows(self, players: Players, trials: range) -> np.ndarray:
        rows = np.empty((len(self.cell.columns), len(trials)), np.int64)
        players.fill(trials.start, rows, Counter())
        return rows

    def results(
        self, guest: Bot, hosts: Bots, trials: range, sides: Sequence[Sequence[int]] = ()
    ) -> np.ndarray:
        """For each deal, the guest's share of wins or its points, as a mean over the sides."""
        cell, sides, played = self.cell, sides or self.cell.sides, dict[Bots, np.ndarray]()
        found = np.zeros(len(trials))
        for side in sides:
            bots = hosts.with_guest(Bots((guest,)), *side)
            if bots not in played:
                played[bots] = self.rows(self.players(bots), trials)
            name = result_name(cell, side[0])
            found += played[bots][cell.columns.index(name)] / cell.outcomes[name].scale
        return found / len(sides)


def result_name(cell: Cell, seat: int) -> str:
    return cell.result_of(seat, "wins" if cell.wants_wins else "score")


def summed_up(found: np.ndarray) -> Summary:
    mean, n = math.fsum(found) / len(found), len(found)
    return {"estimate": mean, "se": math.sqrt(math.fsum((found - mean) ** 2) / (n - 1) / n), "n": n}
