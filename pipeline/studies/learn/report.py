"""What does a good player of this game do?

The report of `cardlab learn`.
"""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import (
    Answer,
    Estimate,
    Item,
    Plot,
    Sheet,
    proportion,
)
from cardlab.pipeline.analysis.training import Training
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.reports.style import GREY, MARKERS
from cardlab.pipeline.studies.learn import lessons
from cardlab.sims.checks.facts import suggestions
from cardlab.sims.errors import BadInput

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KIND, TRIALS = "learn", 10_000
MOST_TOLD, MOST_PICKS = 4, 14


def _from_the_rule(cell: CellResult) -> Training | None:
    return next((one for one in Training.all_of(cell) if one.rule and one.about_rules), None)


def _json(found: Mapping[str, Estimate]) -> dict[str, object]:
    return {name: estimate.to_json() for name, estimate in found.items()}


def _fields(cell: CellResult, training: Training) -> dict[str, Any]:
    fields = {
        "bot": training.bot,
        "games": training.games,
        "self": lessons.among_equals(cell, training).to_json() | {"n": cell.trials},
        "against": _json(training.against),
        "against_as_a_team": _json(training.results("as_a_side")),
        "gain": _json(training.results("gain")),
        "rules": training.rules,
        "rules_against": _json(training.results("rules_against")),
        "among_learned": _json(training.results("among_learned")),
        "curve": training.about["curve"],
        "still_improving": training.is_improving,
        "picks": training.picks,
        "missing_facts": list(suggestions(cell.point.cell)) if cell.point else [],
    }
    if better := _from_the_rule(cell):
        fields |= {
            "improved": {better.rule: better.results("as_a_side")[better.rule].to_json()},
            "is_the_rule": better.is_the_rule,
            "gain_by_choice": better.about_rules.get("gain_by_choice", []),
            "positions": list(lessons.clear_positions(better)),
        }
    return fields


def _sentences(cell: CellResult, training: Training, command: str) -> Iterator[str]:
    better = _from_the_rule(cell)
    yield lessons.who_is_better(cell, training)
    yield from lessons.to_train_longer(training, command)
    yield from lessons.strength(cell, training)
    if better and better.bot != training.bot:
        yield "Starting from your rule:"
        yield lessons.who_is_better(cell, better)
    yield from lessons.departures(better) if better else ()
    yield from lessons.written_rules(training)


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
        first, *rest = _sentences(cell, training, study.command)
        lines += [f"{cell.label}: {first}" if len(found) > 1 else first, *rest]
    if len(found) == 1:
        lines.append("These results are those of one training. For their spread, add seed=1,2,3.")
    lines += dict.fromkeys(t for one in fields.values() for t in one["learned"]["missing_facts"])
    yield Answer("\n".join(lines), cell_fields=fields)
    rows = [
        [cell.label, player, name, estimate, estimate.n]
        for cell, one in found.items()
        for player, results in (
            ("learned", one.against),
            ("its rules", one.results("rules_against")),
        )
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


def _curves(found: Mapping[CellResult, Training], unit: str, figure: Figure) -> None:
    ax = figure.subplots()
    for style, (cell, training) in enumerate(found.items()):
        games = [point["games"] for point in training.about["curve"]]
        charts.band(ax, games, training.curve, style).set_label(
            cell.label if len(found) > 1 else training.bot
        )
        if even := training.about_rules.get("tables", {}).get(training.about["against"]):
            name = f"as good as {training.about['against']}" if not style else None
            ax.axhline(even["estimate"], color=GREY, linewidth=0.8, label=name)
    ax.set(xlabel="games of training", ylabel=unit)
    ax.locator_params("x", nbins=5)
    ax.legend()
