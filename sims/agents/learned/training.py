"""Training, in a fixed number of stages. Each can run on another worker, or after a restart."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.agents.network.rule_list import ChoiceLog
from cardlab.sims.agents.network.weights import OptimiserMemory, Weights, untrained
from cardlab.sims.agents.registry import read_bots
from cardlab.sims.agents.seating import Players
from cardlab.sims.agents.strategies import Recipe, Strategy
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.loading.bots import EXPLOIT, Bot, Bots
from cardlab.sims.loading.cell import Cell

STAGES, GAMES_IN_A_SEAT = 20, 100
FIRST_TEST = 1 << 40  # the trial where test games begin
RESTARTS, RESTART_STAGE = 2, 7  # of partners
Trained = tuple[Weights, OptimiserMemory]


@dataclass(frozen=True, eq=False)
class Pupil:
    """A learner as it stands. With an `optimiser` it learns as it plays."""

    weights: Weights
    rules: np.ndarray | None = None  # the words of a RuleList, by which it then plays
    optimiser: OptimiserMemory | None = None
    log: ChoiceLog | None = None


def practice_cell(recipe: Recipe) -> Cell:
    """Its deals are its own, and not those on which the player will be judged."""
    return recipe.cell.with_seating(stream=(int(recipe.seed[:12], 16), int(recipe.seed[12:], 16)))


def tables_of(cell: Cell, guest: Bot, hosts: Bots) -> list[Cell]:
    """With the guest on each side in turn."""
    seated = (hosts.with_guest(Bots((guest,)), *side) for side in cell.sides)
    return [cell.with_seating(bots=bots) for bots in seated]


def results(players: list[Players], games: int, first: int = FIRST_TEST) -> np.ndarray:
    """For each deal, the mean over the sides of the guest's share of wins or points."""
    found = np.zeros(games)
    for one, (seat, *_) in zip(players, players[0].cell.sides, strict=True):
        cell, rows = one.cell, np.empty((len(one.cell.columns), games), np.int64)
        one.fill(first, rows, Counter())
        name = cell.result_of(seat, "wins" if cell.wants_wins else "score")
        found += rows[cell.columns.index(name)] / cell.outcomes[name].scale
    return found / len(players)


def summed_up(found: np.ndarray) -> dict[str, float]:
    mean, n = math.fsum(found) / len(found), len(found)
    return {"estimate": mean, "se": math.sqrt(math.fsum((found - mean) ** 2) / (n - 1) / n), "n": n}


def _batches(recipe: Recipe, cell: Cell, start: int, stop: int) -> Iterator[tuple[Cell, int, int]]:
    """Against one kind of host, the learner moves round the table."""
    if not recipe.bot.is_a(EXPLOIT):
        yield cell.with_seating(bots=Bots.of(recipe.bot)), start, stop
    elif recipe.bot in cell.bots.seats:
        yield cell, start, stop
    else:
        tables = tables_of(cell, recipe.bot, cell.bots)
        for turn, first in enumerate(range(start, stop, GAMES_IN_A_SEAT), start):
            yield tables[turn % len(tables)], first, min(first + GAMES_IN_A_SEAT, stop)


def _yardstick(recipe: Recipe) -> Bots:
    """Whom the curve is measured against. Nothing is learnt from those games."""
    cell = recipe.cell
    if recipe.bot.is_a(EXPLOIT) and recipe.bot not in cell.bots.seats and not cell.bots.search:
        return cell.bots
    return read_bots(next(iter(cell.shape.rules_of_thumb), "random"), cell.shape.rules_of_thumb)


def _train(
    recipe: Recipe, code: Runnable | None, arrays: Mapping[str, np.ndarray] | None, games: range
) -> Trained:
    cell, seed = practice_cell(recipe), int(recipe.seed[:8], 16)
    arrays = arrays or untrained(layout_of(cell).words)
    weights, optimiser = Weights(arrays, seed), OptimiserMemory(arrays, recipe.bot.budget)
    own = {recipe.bot: Pupil(weights, optimiser=optimiser)}
    for table, first, end in _batches(recipe, cell, games.start, games.stop):
        rows = np.empty((len(cell.columns), end - first), np.int64)
        Players(table, code, made=own).fill(first, rows, Counter())
    return weights, optimiser


def _best_start(
    recipe: Recipe, code: Runnable | None, first: Trained, games: int, deals: int
) -> Trained:
    """Partners can settle early on a poor convention. Where all seats share one score, that says
    which of some fresh starts is best. Between rivals, self-play says no such thing."""
    cell = practice_cell(recipe)
    cell = cell.with_seating(bots=Bots.of(recipe.bot))
    columns = [cell.columns.index(cell.result_of(seat, "score")) for seat in range(cell.seats)]

    def scores(trained: Trained) -> np.ndarray:
        rows = np.empty((len(cell.columns), deals), np.int64)
        fixed = {recipe.bot: Pupil(Weights(trained[0].arrays()))}
        Players(cell, code, made=fixed).fill(FIRST_TEST - deals, rows, Counter())
        return rows[columns]

    if cell.seats == 1 or np.ptp(scores(first), axis=0).any():
        return first
    starts = (recipe.bot.budget + games * n for n in range(RESTARTS))  # on deals of their own
    others = (_train(recipe, code, None, range(start, start + games)) for start in starts)
    return max((first, *others), key=lambda trained: math.fsum(scores(trained)[0]))


def train_a_stage(recipe: Recipe, so_far: Strategy | None) -> Strategy:
    cell, bot = practice_cell(recipe), recipe.bot
    code = kernel.compiled(cell, kernel.WATCHED)
    curve = list(so_far.about["curve"]) if so_far else []
    start, stop = (bot.budget * stage // STAGES for stage in (len(curve), len(curve) + 1))
    deals = max(10, min(bot.budget // 200 // cell.seats, 1000))
    trained = _train(recipe, code, so_far.arrays if so_far else None, range(start, stop))
    if len(curve) + 1 == RESTART_STAGE and not bot.is_a(EXPLOIT):
        trained = _best_start(recipe, code, trained, stop, deals)
    weights, optimiser = trained
    arrays, hosts = weights.arrays(), _yardstick(recipe)
    fixed = {bot: Pupil(Weights(arrays))}
    found = results(
        [Players(one, code, made=fixed) for one in tables_of(cell, bot, hosts)],
        deals,
        FIRST_TEST + start,
    )
    curve.append({"games": stop, **summed_up(found)})
    about = {"done": len(curve) / STAGES, "games": stop, "curve": curve, "against": hosts.written}
    about["result"] = "wins" if cell.wants_wins else "score"
    more = optimiser.arrays(weights.model.used) if len(curve) < STAGES else {}
    return Strategy(recipe.key, arrays | more, about)
