"""Training, in rounds. In each, some shards train copies of the network, which are then averaged.

Their number depends on the budget alone, so a training gives the same bits on any cluster.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cardlab.sims.agents.learned.pupils import (
    CURVE_TRIALS,
    FINAL_TRIALS,
    Practice,
    Pupil,
    summed_up,
    trust_of,
    weights_from,
)
from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.agents.network.model import Settings
from cardlab.sims.agents.network.weights import Apprentice, Arrays, averaged, untrained
from cardlab.sims.agents.strategies import Recipe, Strategy
from cardlab.sims.agents.work import work_of
from cardlab.sims.loading.bots import EXPLOIT, Bot, Bots

# The one setting. Each pair is for the start and the end, with a straight line between.
STEP, PENALTY, WIN_WEIGHT = (0.01, 0.0), (0.3, 0.03), (0.3, 0.9)
BATCH, FEWEST_UPDATES, HORIZONS, DECAY, MOMENTUM = 400, 16, 6.0, 0.05, 0.6
ROUNDS, POINTS, MOST_SHARDS = 40, 20, 4  # POINTS are those of the curve.
PAST_SELVES, ROUNDS_APART, BLOCK = 2, ROUNDS // 5, 128  # A block of games has one table.
CLEAR = 2.0  # standard errors, by which a player must beat its rule, and a past self the last one
PLAYER = ("labels", "weights")


@dataclass(frozen=True)
class Opponents:
    """The bots in the other seats. Without any, the learner plays in all."""

    hosts: Bots | None
    number: int


def shards_for(recipe: Recipe) -> int:
    budget = recipe.bot.budget
    return 1 if budget < 2000 else 2 if budget < 50_000 else MOST_SHARDS


def _past_self(recipe: Recipe, age: int) -> Bot:
    return replace(recipe.bot, budget=-1 - age)


def _rounds_done(so_far: Strategy | None) -> int:
    return int(so_far.about["rounds"]) if so_far else 0


def _part(arrays: Arrays, prefix: str) -> dict[str, np.ndarray]:
    return {name: arrays[prefix + name] for name in PLAYER}


def _league(recipe: Recipe) -> list[Opponents]:
    """Each block of games is against the next of these. Only the critic knows which."""
    cell, bot, itself = recipe.cell, recipe.bot, Opponents(None, 0)
    if bot.is_a(EXPLOIT):
        return [Opponents(cell.bots, 0)]
    if cell.seats == 1:
        return [itself]
    newer, older = (Opponents(Bots.of(_past_self(recipe, age)), 1 + age) for age in range(2))
    is_one_side = layout_of(cell).is_one_side  # Partners gain nothing from strangers.
    if bot.base:
        rule = Opponents(Bots.of(bot.base), 3)
        return [rule, itself] if is_one_side else [rule, itself, rule, rule, newer, rule]
    if is_one_side:
        return [itself]
    return [itself, newer, itself, older, itself, Opponents(Bots(), 3)]


def _tables(recipe: Recipe, first_block: int) -> Iterator[tuple[Bots, int]]:
    """Against one kind of host, the learner moves round the table."""
    league, sides, learner = _league(recipe), recipe.cell.sides, Bots.of(recipe.bot)
    for block in itertools.count(first_block):
        turn, place = divmod(block, len(league))
        hosts, side = league[place].hosts or learner, sides[(turn + place) % len(sides)]
        is_seated = recipe.bot in hosts.seats
        yield hosts if is_seated else hosts.with_guest(learner, *side), league[place].number


def _batch(recipe: Recipe) -> int:
    """A short training has small batches, or it would make too few updates."""
    decisions = recipe.bot.budget * work_of(recipe.cell, recipe.bot.rule).decisions
    return max(1, min(int(decisions / ROUNDS / shards_for(recipe) / FEWEST_UPDATES), BATCH))


def _set(settings: Settings, done: float) -> None:
    def now(ends: tuple[float, float]) -> float:
        return ends[0] + done * (ends[1] - ends[0])

    settings.step, settings.penalty, settings.win_weight = map(now, (STEP, PENALTY, WIN_WEIGHT))
    settings.horizons, settings.decay = HORIZONS, DECAY


def _practice(recipe: Recipe, arrays: Arrays) -> Practice:
    practice = Practice(recipe)
    for age in range(PAST_SELVES):
        weights = weights_from(recipe, _part(arrays, f"past{age}_"))
        practice.pupils[_past_self(recipe, age)] = Pupil(weights)
    practice.pupils[recipe.bot] = Pupil(weights_from(recipe, arrays))
    return practice


def _beginning() -> dict[str, np.ndarray]:
    arrays = untrained()
    return arrays | {f"past{age}_{n}": arrays[n] for age in range(PAST_SELVES) for n in PLAYER}


def _share(count: int, part: int, parts: int, first: int = 0) -> range:
    return range(first + count * part // parts, first + count * (part + 1) // parts)


def _yardstick(recipe: Recipe) -> Bots:
    """Whom the curve is measured against. Nothing is learnt from those games."""
    cell, bot = recipe.cell, recipe.bot
    if bot.is_a(EXPLOIT) and bot not in cell.bots.seats and not cell.bots.search:
        return cell.bots
    rules = (Bot(name, is_rule=True) for name in cell.shape.rules_of_thumb)
    return Bots.of(bot.base or next(rules, Bot()))


def _curve_games(recipe: Recipe, practice: Practice, done: int, shard: int) -> np.ndarray:
    if not done or done % (ROUNDS // POINTS):
        return np.zeros(0)
    deals = max(10, min(recipe.bot.budget // 400 // len(recipe.cell.sides), 1000))
    trials = _share(deals, shard, shards_for(recipe), CURVE_TRIALS + done * deals)
    return practice.results(recipe.bot, _yardstick(recipe), trials)


def train(recipe: Recipe, so_far: Strategy | None, shard: int) -> Strategy:
    """A shard of the next round. After the last round come the games that choose the player."""
    arrays, done = so_far.arrays if so_far else _beginning(), _rounds_done(so_far)
    practice, shards = _practice(recipe, arrays), shards_for(recipe)
    found = {"curve": _curve_games(recipe, practice, done, shard)}
    if done == ROUNDS:
        return Strategy(recipe.key, found | {"final": _final_games(recipe, practice, shard)}, {})
    bot, seed = recipe.bot, int(recipe.key[:8], 16)
    apprentice = Apprentice(arrays, layout_of(recipe.cell), trust_of(bot), seed)
    pupil, settings = (
        Pupil(apprentice.weights, optimiser=apprentice.optimiser),
        apprentice.optimiser.settings,
    )
    part, settings.batch = done * shards + shard, _batch(recipe)
    games = _share(bot.budget, part, ROUNDS * shards)
    size = max(1, min(BLOCK, len(games) // 12))
    starts = games[::size]
    for start, (bots, opponents) in zip(starts, _tables(recipe, part * len(starts)), strict=False):
        _set(settings, (done + (start - games.start) / len(games)) / ROUNDS)
        settings.opponents = opponents
        practice.rows(
            practice.players(bots, {bot: pupil}), range(start, min(start + size, games.stop))
        )
    return Strategy(recipe.key, found | apprentice.arrays(), {})


def _candidates(recipe: Recipe) -> list[Bot]:
    past = [_past_self(recipe, age) for age in range(PAST_SELVES)]
    return [recipe.bot, *past, *([recipe.bot.base] if recipe.bot.base else [])]


def _final_games(recipe: Recipe, practice: Practice, shard: int) -> np.ndarray:
    """The result of each candidate, at each table, on each deal."""
    cell, bot, candidates = recipe.cell, recipe.bot, _candidates(recipe)
    if bot.is_a(EXPLOIT):
        return np.zeros((1, 1, 2))
    tables: list[Bot | None] = [bot.base] if bot.base and cell.seats > 1 else []
    if layout_of(cell).is_one_side:
        tables.append(None)
    tables = tables or [*candidates]
    deals = max(20, bot.budget // 12 // len(cell.sides) // len(tables) // len(candidates))
    trials = _share(deals, shard, shards_for(recipe), FINAL_TRIALS)
    return np.array(
        [
            [practice.results(one, Bots.of(host or one), trials) for host in tables]
            for one in candidates
        ]
    )


def _chosen(results: np.ndarray, has_rule: bool) -> int:
    """The candidate whose worst table is best. The last self keeps its place unless it is clearly
    beaten, and the rule, which is the last candidate, unless it is."""
    worst = [min(tables, key=lambda games: summed_up(games)["estimate"]) for tables in results]

    def beats(one: np.ndarray, other: np.ndarray) -> bool:
        gain = summed_up(one - other)
        return gain["estimate"] > CLEAR * gain["se"]

    best = 0
    for other in range(1, len(results) - has_rule):
        best = other if beats(worst[other], worst[best]) else best
    if not has_rule:
        return best
    pairs = list(zip(results[best], results[-1], strict=True))
    is_better = any(beats(*pair) for pair in pairs) and not any(beats(b, a) for a, b in pairs)
    return best if is_better else len(results) - 1


def join(recipe: Recipe, so_far: Strategy | None, parts: Sequence[Strategy]) -> Strategy:
    arrays, done, bot = (
        dict(so_far.arrays if so_far else _beginning()),
        _rounds_done(so_far),
        recipe.bot,
    )
    curve = list(so_far.about["curve"]) if so_far else []
    if len(games := np.concatenate([part.arrays["curve"] for part in parts])):
        curve.append({"games": bot.budget * done // ROUNDS, **summed_up(games)})
    about = {
        "done": (done + 1) / (ROUNDS + 1),
        "rounds": done + 1,
        "games": bot.budget * min(done + 1, ROUNDS) // ROUNDS,
        "curve": curve,
        "against": _yardstick(recipe).written,
        "result": "wins" if recipe.cell.wants_wins else "score",
    }
    if done == ROUNDS:
        best = _chosen(np.concatenate([part.arrays["final"] for part in parts], 2), bool(bot.base))
        selves = [
            arrays,
            *(_part(arrays, f"past{age}_") for age in range(PAST_SELVES)),
            untrained(),
        ]
        about["is_the_rule"] = best > PAST_SELVES
        return Strategy(recipe.key, _part(selves[best], ""), about)
    if done and done % ROUNDS_APART == 0:
        for name in PLAYER:
            arrays[f"past1_{name}"], arrays[f"past0_{name}"] = arrays[f"past0_{name}"], arrays[name]
    shards = [part.arrays for part in parts]
    return Strategy(
        recipe.key, arrays | averaged(arrays, shards, MOMENTUM if shards[1:] else 0), about
    )
