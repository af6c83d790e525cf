"""What a training tells the designer, in sentences."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Estimate, total
from cardlab.pipeline.analysis.training import Training, estimate_of
from cardlab.pipeline.reports.answers import listed
from cardlab.sims.agents.terminal import in_sight
from cardlab.sims.kit.observation import Observation, SeenPile

LONGER = 4  # times the games, in the command that trains for longer


def among_equals(cell: CellResult, training: Training) -> Estimate:
    results = [cell.result_of(side[0], training.result) for side in cell.sides]
    return total(results).scaled(1 / len(results))


def _level(training: Training, result: Estimate) -> str:
    return f"wins {result.scaled(100)}%" if training.result == "wins" else f"scores {result}"


def _gain(training: Training, gain: Estimate) -> str:
    return (
        f"{gain.scaled(100)} wins in 100 games"
        if training.result == "wins"
        else f"{gain} points a game"
    )


def _named(host: str) -> str:
    return "random play" if host == "random" else f"your rule “{host}”"


def who_is_better(cell: CellResult, training: Training) -> str:
    """Beside the rule of thumb that it does worst against, or else beside random play."""
    after = f"{training.games:,} games of training"
    if training.is_the_rule:
        return (
            f"In {after}, no player clearly beat your rule “{training.rule}”. "
            f"So {training.bot} is that rule."
        )
    if not (gains := training.results("gain")):
        host, result = list(training.against.items())[-1]
        level = _level(training, result)
        return f"After {after}, this player {level} against {host} (n = {result.n:,} deals)."
    host = min(gains, key=lambda name: (name == "random", gains[name].value))
    gain, rival = gains[host], _named(host)
    if not gain.differs_from(0):
        text = f"The learned player and {rival} are level: the learned player gains {_gain(training, gain)}"
    elif gain.value > 0:
        text = f"The learned player is better than {rival}, by {_gain(training, gain)}"
    else:
        lead = _gain(training, gain.scaled(-1))
        text = f"{rival[0].upper()}{rival[1:]} is better than the learned player, by {lead}"
    who = "a team of it" if len(cell.sides[0]) > 1 else "it"
    if training.about_rules["is_one_side"] and len(cell.sides) > 1:
        who = "a table of it"
    ours, theirs = (
        _level(training, training.results(field)[host]) for field in ("as_a_side", "tables")
    )
    return f"{text} (n = {gain.n:,} deals). After {after}, {who} {ours} where {rival} {theirs}."


def to_train_longer(training: Training, command: str) -> Iterator[str]:
    name, base = training.bot.partition(":")[0], f"+{training.rule}" if training.rule else ""
    words = [word for word in shlex.split(command) if not word.startswith("bots=")]
    trend = "It was still improving."
    if not training.is_improving:
        trend = "The last quarter of its training brought no clear gain."
    if name == "learned":
        yield f"{trend} To train for longer:"
        yield shlex.join([*words, f"bots={name}:{LONGER * training.games}{base}"])
    else:
        yield trend


def _results(training: Training, found: Mapping[str, Estimate]) -> str:
    return listed(
        [
            f"{_level(training, result)} among {host} players"
            if host == "random"
            else f"{_level(training, result)} at a table of “{host}”"
            for host, result in found.items()
        ]
    )


def strength(cell: CellResult, training: Training) -> Iterator[str]:
    if sum(name[2:] == "_score" for name in cell.columns) > 1 and training.about_rules:
        deals = min(result.n for result in training.against.values())
        yield f"In one seat, it {_results(training, training.against)} (n = {deals:,} deals)."


def as_seen(position: Mapping[str, Any]) -> str:
    seen = position["seen"]
    return "; ".join(
        in_sight(Observation(**seen | {"piles": [SeenPile(**p) for p in seen["piles"]]}))
    )


def clear_positions(training: Training) -> Sequence[Mapping[str, Any]]:
    """A position is left out if its second set of playouts finds no loss."""
    return [one for one in training.about_rules.get("positions", []) if one["cost"]["estimate"] > 0]


def departures(training: Training) -> Iterator[str]:
    by_choice = sorted(
        training.about_rules.get("gain_by_choice", []), key=lambda one: -one["estimate"]
    )
    if not by_choice:
        return
    yield "Where it departs:"
    yield (
        f"This is what “{training.rule}” gains if the learned player makes one kind of choice for it "
        f"(n = {by_choice[0]['n']:,} deals)."
    )
    for one in by_choice:
        yield f"- At {one['choice']}: {_gain(training, estimate_of(one))}."
    if positions := clear_positions(training):
        yield "The costliest positions:"
    else:
        yield "No position was found in which one other pick gains, if the rule then plays on."
    for one in positions:
        cost = estimate_of(one["cost"])
        yield (
            f"- Your rule takes {one['rule']}, where {one['better']} gains {_gain(training, cost)} "
            f"(n = {cost.n:,} playouts). Player {one['seen']['seat'] + 1} sees {as_seen(one)}."
        )


def written_rules(training: Training) -> Iterator[str]:
    if not training.rules:
        return
    yield "As written rules:"
    yield from (f"- {rule}" for rule in training.rules)
    if not (found := training.rules_at_their_worst):
        return
    figures = (
        f"Among {found.hosts} players, a random player {_level(training, found.random)}, one with these "
        f"rules {_level(training, found.rules)}, and the learned player {_level(training, found.learned)} "
        f"(n = {found.rules.n:,} deals)."
    )
    if (kept := training.kept) is None:
        yield figures
    elif kept > 1:
        yield f"{figures} So the rules keep all of its gain over random play."
    else:
        yield f"{figures} So the rules keep {max(kept, 0):.0%} of its gain over random play."
