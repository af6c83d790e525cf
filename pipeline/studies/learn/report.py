"""What does a player learn from the rules alone?

The report of `cardlab learn`.
"""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import (
    Answer,
    Estimate,
    Item,
    Plot,
    Sheet,
    proportion,
    total,
)
from cardlab.pipeline.analysis.training import Training, estimate_of
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.reports.style import GREY, MARKERS
from cardlab.sims.checks.facts import suggestions
from cardlab.sims.errors import BadInput

KIND, TRIALS = "learn", 10_000
MOST_TOLD, MOST_PICKS = 4, 14


def _among_equals(cell: CellResult, training: Training) -> Estimate:
    results = [cell.result_of(side[0], training.result) for side in cell.sides]
    return total(results).scaled(1 / len(results))


def _fields(cell: CellResult, training: Training) -> dict[str, Any]:
    return {
        "games": training.games,
        "self": _among_equals(cell, training).to_json() | {"n": cell.trials},
        "against": {name: e.to_json() for name, e in training.against.items()},
        "rules": training.rules,
        "rules_against": {name: e.to_json() for name, e in training.rules_against.items()},
        "curve": training.about["curve"],
        "still_improving": training.is_improving,
        "picks": training.picks,
        "missing_facts": list(suggestions(cell.point.cell)) if cell.point else [],
    }


def _result(training: Training, found: Mapping[str, Estimate]) -> str:
    if training.result == "wins":
        parts = (f"{e.scaled(100)}% against {name}" for name, e in found.items())
        return f"wins {', '.join(parts)}"
    return "scores " + ", ".join(f"{e} with {name} in the other seats" for name, e in found.items())


def _sentences(cell: CellResult, training: Training) -> Iterator[str]:
    deals = max(e.n for e in training.against.values())
    trend = "was still improving: try more games" if training.is_improving else "had levelled off"
    alone = len([name for name in cell.columns if name[2:] == "_score"]) == 1
    result = (
        f"scores {_among_equals(cell, training)}" if alone else _result(training, training.against)
    )
    yield (
        f"After {training.games:,} games of training, this player {result} "
        f"(n = {cell.trials if alone else deals:,} deals). It {trend}."
    )
    if (own := training.about_rules.get("tables")) and training.result != "wins":
        tables = ", ".join(f"{name} {estimate_of(e)}" for name, e in own.items())
        yield f"For comparison, a whole table of one player gets: {tables}."
    if training.rules:
        yield f"As written rules it {_result(training, training.rules_against)}" + (
            f", which keeps {training.kept:.0%} of its gain over random play."
            if training.kept is not None
            else "."
        )
        yield from training.rules


def _spread(trainings: Sequence[Training]) -> str:
    name = list(trainings[0].against)[-1]
    values = [one.against[name].value for one in trainings if name in one.against]
    return (
        f"Over {len(values)} trainings, the result against {name} runs from {min(values):.3g} to "
        f"{max(values):.3g}, with a standard deviation of {statistics.stdev(values):.2g}."
    )


def analyse(study: StudyResult) -> Iterator[Item]:
    found = {cell: training for cell in study.cells if (training := Training.of(cell))}
    if not found:
        raise BadInput("No player of it learns. Use bots=learned, or bots=[exploit,random].")
    fields = {cell.label: {"learned": _fields(cell, training)} for cell, training in found.items()}
    lines = (
        [_spread(list(found.values()))] if list(study.axes) == ["seed"] and len(found) > 1 else []
    )
    for cell, training in list(found.items())[: 1 if lines else MOST_TOLD]:
        first, *rest = _sentences(cell, training)
        lines += [f"{cell.label}: " * (len(found) > 1) + first, *rest]
    if len(found) == 1:
        lines.append("These results are those of one training. For their spread, add seed=1,2,3.")
    lines += dict.fromkeys(t for one in fields.values() for t in one["learned"]["missing_facts"])
    yield Answer("\n".join(lines), cell_fields=fields)
    rows = [
        [cell.label, player, name, estimate, estimate.n]
        for cell, one in found.items()
        for player, results in (("learned", one.against), ("its rules", one.rules_against))
        for name, estimate in results.items()
    ]
    first_training = next(iter(found.values()))
    unit = "share of wins" if first_training.result == "wins" else "mean points"
    caption = f"The {unit} of one player, in each seat in turn, with ± one standard error."
    yield Sheet("strength", caption, ["cell", "player", "against", unit, "deals"], rows)
    shown = dict(list(found.items())[: len(MARKERS)])
    caption = (
        f"The {unit} against {first_training.about['against']} during training, with 95% bands."
    )
    yield Plot("curve", caption, partial(_curves, shown, unit), (5, 3.4))
    picks = [
        [
            cell.label,
            pick["name"],
            sum(pick["offered"]),
            *map(_share, pick["taken"], pick["offered"]),
        ]
        for cell, one in found.items()
        for pick in one.picks
    ]
    if picks:
        caption = "How often the player takes a pick when it is offered, by thirds of a game."
        yield Sheet("picks", caption, ["cell", "pick", "offered", "early", "midway", "late"], picks)
        best = first_training.picks[:MOST_PICKS]
        yield Plot("picks", caption, partial(charts.phases, best), (5, 1.2 + 0.26 * len(best)))


def _share(taken: int, offered: int) -> Estimate | None:
    return proportion(taken, offered) if offered else None


def _curves(found: Mapping[CellResult, Training], unit: str, figure: Any) -> None:
    ax = figure.subplots()
    for style, (cell, training) in enumerate(found.items()):
        games = [point["games"] for point in training.about["curve"]]
        charts.band(ax, games, training.curve, style).set_label(cell.label)
        if even := training.about_rules.get("tables", {}).get(training.about["against"]):
            ax.axhline(even["estimate"], color=GREY, linewidth=0.8)
    ax.set(xlabel="games of training", ylabel=unit)
    ax.locator_params("x", nbins=5)
    if len(found) > 1:
        ax.legend()
