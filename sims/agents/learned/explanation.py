"""What is said of a trained player: its written rules, its results, and where it leaves the rule.

This is the making of `learned_rules`, in two stages. Each task gives some fields of its `about`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cardlab.sims.agents.learned import departures, distillation, wording
from cardlab.sims.agents.learned.decisions import Decision, decisions_in
from cardlab.sims.agents.learned.pupils import (
    FINAL_TRIALS,
    REPORT_TRIALS,
    Practice,
    Pupil,
    Summary,
    summed_up,
    trained_weights,
)
from cardlab.sims.agents.network.inputs import Topic
from cardlab.sims.agents.network.layout import GameParts, layout_of
from cardlab.sims.agents.strategies import Recipe, Strategy, strategy_for
from cardlab.sims.agents.work import work_of
from cardlab.sims.compiler.stdlib.primitives import number_of
from cardlab.sims.loading.bots import Bot, Bots

LOGGED, FITTINGS, PHASES, POSITION_SHARDS, MOST_POSITIONS = 4000, 2, 3, 4, 5
FEWEST_DEALS, MOST_DEALS = 200, 10_000
TURN = (number_of(Topic.TURN), 0, 0)
Task = Callable[[], Strategy]
Fields = dict[str, object]
Rules = Sequence[wording.Rule]


def _practice(recipe: Recipe, rules: Sequence[wording.Rule] = ()) -> Practice:
    (teacher,), practice = recipe.needs, Practice(recipe)
    weights = trained_weights(teacher)
    practice.pupils = {
        teacher.bot: Pupil(weights),
        recipe.bot: Pupil(weights, wording.as_array(rules)),
    }
    return practice


def _logged_games(recipe: Recipe) -> int:
    decisions = work_of(recipe.cell, recipe.bot.rule).decisions
    return max(10, min(int(LOGGED / max(decisions, 1)), recipe.bot.budget))


def _own_play(recipe: Recipe) -> list[Decision]:
    everyone = Bots.of(recipe.needs[0].bot)
    return list(decisions_in(_practice(recipe), everyone, range(_logged_games(recipe))))


def _write_rules(recipe: Recipe, style: distillation.Style) -> Strategy:
    parts, games, data = layout_of(recipe.cell), _logged_games(recipe), _own_play(recipe)
    deals = max(20, min(recipe.bot.budget // 400 // len(recipe.cell.sides), 1500))
    trials = range(FINAL_TRIALS, FINAL_TRIALS + deals)

    def play(rules: list[wording.Rule]) -> np.ndarray:
        return _practice(recipe, rules).results(recipe.bot, Bots.of(recipe.needs[0].bot), trials)

    lists = [distillation.fitted(data, parts, style)]
    for n in range(1, FITTINGS):
        more = range(n * games, n * games + games // 2)
        data += decisions_in(_practice(recipe, lists[-1]), Bots.of(recipe.bot), more)
        lists.append(distillation.fitted(data, parts, style))
    best = max(lists, key=lambda rules: summed_up(play(rules))["estimate"])
    rules, result = distillation.improved(best, play)
    return Strategy(recipe.key, {"rules": wording.as_array(rules)}, {"result": result})


def _picks(data: Sequence[Decision], parts: GameParts) -> list[dict[str, object]]:
    """How often each card or word is offered, and taken, early, midway and late in a game."""
    turns = sorted(one.readings[TURN] for one in data)
    counts: dict[int, np.ndarray] = {}
    for one in data:
        phase = sum(one.readings[TURN] > turns[n * len(turns) // PHASES] for n in range(1, PHASES))
        for key in dict.fromkeys(one.identities) if len(set(one.identities)) > 1 else ():
            row = counts.setdefault(key, np.zeros((2, PHASES), int))
            row[:, phase] += 1, one.identities[one.pick] == key
    return [
        {"name": parts.picks[key], "offered": row[0].tolist(), "taken": row[1].tolist()}
        for key, row in sorted(counts.items(), key=lambda pair: -pair[1][1].sum())
        if key in parts.picks
    ]


def _report_trials(recipe: Recipe) -> range:
    """All results are from the same deals."""
    deals = max(FEWEST_DEALS, min(recipe.bot.budget // 50 // recipe.cell.seats, MOST_DEALS))
    return range(REPORT_TRIALS, REPORT_TRIALS + deals)


def _one_seat(recipe: Recipe, practice: Practice, guest: Bot, host: Bot) -> Summary:
    seats = [(n,) for n in range(recipe.cell.seats)]
    return summed_up(practice.results(guest, Bots.of(host), _report_trials(recipe), seats))


def _whole_side(recipe: Recipe, practice: Practice, guest: Bot, host: Bot) -> np.ndarray:
    """With its own kind for partners."""
    everyone = [range(recipe.cell.seats)] if layout_of(recipe.cell).is_one_side else []
    return practice.results(guest, Bots.of(host), _report_trials(recipe), everyone)


def _beside(recipe: Recipe, rules: Rules, host: Bot) -> Fields:
    learner, practice = recipe.needs[0].bot, _practice(recipe, rules)
    ours, theirs = (_whole_side(recipe, practice, guest, host) for guest in (learner, host))
    found = {
        "as_a_side": summed_up(ours),
        "tables": summed_up(theirs),
        "gain": summed_up(ours - theirs),
    }
    found["against"] = found["as_a_side"]
    if len(recipe.cell.sides) < recipe.cell.seats or layout_of(recipe.cell).is_one_side:
        found["against"] = _one_seat(recipe, practice, learner, host)
    found["rules_against"] = _one_seat(recipe, practice, recipe.bot, host)
    return {field: {host.name: result} for field, result in found.items()}


def _among_learned(recipe: Recipe, rules: Rules, name: str, guest: Bot) -> Fields:
    return {
        "among_learned": {
            name: _one_seat(recipe, _practice(recipe, rules), guest, recipe.needs[0].bot)
        }
    }


def _gain_in(recipe: Recipe, line: int) -> Fields:
    """Of a player that follows its rule at all other choices."""
    learner, practice = recipe.needs[0].bot, _practice(recipe)
    assert learner.base
    practice.pupils[learner] = replace(practice.pupils[learner], own_line=line)
    ours, theirs = (
        _whole_side(recipe, practice, guest, learner.base) for guest in (learner, learner.base)
    )
    name = wording.name_of_choice(recipe.cell, layout_of(recipe.cell), line)
    return {"gain_by_choice": [{"choice": name, "line": line, **summed_up(ours - theirs)}]}


def _positions(recipe: Recipe, shard: int) -> Fields:
    return {"positions": departures.costliest(_practice(recipe), recipe.needs[0].bot, shard)}


def _measures(recipe: Recipe, rules: Rules) -> Iterator[Callable[[], Fields]]:
    cell, parts, learner = recipe.cell, layout_of(recipe.cell), recipe.needs[0].bot
    if learner.base and not strategy_for(recipe.needs[0]).about["is_the_rule"]:
        yield from (partial(_positions, recipe, shard) for shard in range(POSITION_SHARDS))
        yield from (partial(_gain_in, recipe, line) for line in sorted(parts.questions))
    for host in (Bot(), *(Bot(name, is_rule=True) for name in cell.shape.rules_of_thumb)):
        yield partial(_beside, recipe, rules, host)
    for name, guest in {"random": Bot(), "rules": recipe.bot, "learned": learner}.items():
        yield partial(_among_learned, recipe, rules, name, guest)
    yield lambda: {"picks": _picks(_own_play(recipe), parts)}


def tasks(recipe: Recipe, so_far: Strategy | None) -> list[Task]:
    if not so_far:
        return [partial(_write_rules, recipe, style) for style in distillation.STYLES]

    def made(measure: Callable[[], Fields]) -> Strategy:
        return Strategy(recipe.key, {}, measure())

    return [
        partial(made, one) for one in _measures(recipe, wording.from_array(so_far.arrays["rules"]))
    ]


def join(recipe: Recipe, so_far: Strategy | None, parts: Sequence[Strategy]) -> Strategy:
    if not so_far:
        best = max(parts, key=lambda part: part.about["result"]).arrays
        texts = wording.sentences(
            recipe.cell, layout_of(recipe.cell), wording.from_array(best["rules"])
        )
        return Strategy(recipe.key, best, {"done": 0.5, "rules": texts})
    about = {**so_far.about, "done": 1, "logged_games": _logged_games(recipe), "positions": []}
    about["is_one_side"] = layout_of(recipe.cell).is_one_side
    for field, value in (pair for part in parts for pair in part.about.items()):
        if isinstance(value, list):
            about[field] = about.get(field, []) + value
        else:
            about[field] = about.get(field, {}) | value
    ranked = sorted(about["positions"], key=lambda one: -one["rank"])[:MOST_POSITIONS]
    about["positions"] = sorted(ranked, key=lambda one: -one["cost"]["estimate"])
    return Strategy(recipe.key, so_far.arrays, about)
