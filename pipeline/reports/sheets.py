"""The tables that every study has."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cardlab.pipeline.analysis.axes import Group, effects, lead_groups, lead_of
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Estimate, Sheet
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.plan.plan import short_name
from cardlab.pipeline.reports.style import wrapped

REST = "the rest: axes together, and noise"
_WORDS = {
    "connection": "connection: chance that two cards are related",
    "size": "cards in the deck",
    "joker_probability": "probability that a game has the jokers",
    "jokers": "jokers in the deck",
    "ranks": "ranks in a suit",
    "trials": "games played",
}


def words_for(name: str, cell: CellResult) -> str:
    """An outcome or a key, in words."""
    if name in cell.columns:
        return wrapped(cell.columns[name].about, 48)
    short = short_name(name)
    about = cell.facts["about"].get(short) if not name.startswith("deck.") else None
    return wrapped(about or _WORDS.get(short) or short.replace("_", " "), 48)


def _figure(
    cell: CellResult, name: str, title: str, cells: Sequence[CellResult]
) -> dict[str, Estimate]:
    """Its heading says which games it covers, in these cells."""
    group = Group([other for other in cells if other.has(name)], name, [])
    if group.is_bound:
        return {f"{title} is at least": cell.at_least(name)}
    leaves_out = any(other.leaves_games_out(name) for other in group.cells)
    return {f"{title}, if finished" if leaves_out else title: cell.mean(name)}


def measures(
    cell: CellResult, first: str | None, seen: set[str], unfinished: Sequence[CellResult]
) -> dict[str, Estimate]:
    """A cell's means and probabilities, the most telling first, without what is merely dealt."""
    found: dict[str, Estimate] = {}
    for name in cell.ratios:
        found |= _figure(cell, name, name, [cell, *unfinished])
    for name in dict.fromkeys([lead_of(cell, first), *cell.columns]):
        column = cell.columns[name]
        if name == "jokers" != first and not cell.facts["jokers"] and name == cell.length:
            continue
        if column.words:
            words = (word for word in column.words if f"{name}={word}" in seen)
            found |= {f"P({name}={word})": cell.probability(name, word) for word in words}
        elif not column.at_deal or name in (first, cell.length):
            title = f"P({name})" if column.yes_or_no else f"mean {name}"
            found |= _figure(cell, name, title, [cell, *unfinished])
    return found


def games_of(cell: CellResult) -> int | str:
    return "exact" if cell.exact else cell.trials


def _share(status: str, cell: CellResult) -> float:
    return cell.tally.statuses[status] / sum(cell.tally.statuses.values())


def cells_sheet(study: Results) -> Sheet:
    seen = {
        f"{name}={word}"
        for cell in study.cells
        for name, column in cell.columns.items()
        if column.words
        for word in cell.outcomes[name]["distribution"]
    }
    worst = (max(study.cells, key=partial(_share, s), default=None) for s in ("endless", "capped"))
    unfinished = [cell for cell in worst if cell]
    found = [measures(cell, study.outcome, seen, unfinished) for cell in study.cells]
    names = list(dict.fromkeys(name for one in found for name in one))
    states = [s for s in ("endless", "capped") if any(cell.statuses[s] for cell in study.cells)]
    rows = [
        [cell.label, games_of(cell), *(cell.statuses[s] for s in states), *map(one.get, names)]
        for cell, one in zip(study.cells, found, strict=True)
    ]
    caption = "Each cell, with ± one standard error."
    return Sheet("cells", caption, ["cell", "games", *states, *names], rows)


def _keys(study: Results, cell: CellResult) -> list[Any]:
    values = (cell.params.get(axis) for axis in study.axes)
    return [cell.label, *(written(v) if isinstance(v, list | dict) else v for v in values)]


def outcome_rows(cell: CellResult) -> list[list[Any]]:
    """outcome, n, mean, sd, min, median, max. A word's mean is its probability."""
    rows = []
    for name, summary in cell.outcomes.items():
        if cell.columns[name].words:
            for word in summary["distribution"]:
                rows.append(
                    [f"{name}={word}", summary["n"], cell.probability(name, word), *[None] * 4]
                )
        else:
            rest = (summary[key] for key in ("sd", "min", "median", "max"))
            rows.append([name, summary["n"], cell.mean(name), *rest])
            if "at_least" in summary:
                bound = cell.at_least(name)
                rows.append([f"{name} at least", bound.n, bound, *[None] * 4])
    return rows + [[name, found.n, found, *[None] * 4] for name, found in cell.ratios.items()]


OUTCOME_COLUMNS = ("outcome", "n", "mean", "sd", "min", "median", "max")


def outcomes_sheet(cell: CellResult) -> Sheet:
    rows = []
    for name, n, mean, sd, *rest in outcome_rows(cell):
        if sd != 0 or not cell.columns[name].at_deal:
            title = (
                f"{name}, if finished" if cell.has(name) and cell.leaves_games_out(name) else name
            )
            rows.append([title, "exact" if cell.exact else n, mean, sd, *rest])
    return Sheet("outcomes", "Each outcome, with ± one standard error.", OUTCOME_COLUMNS, rows)


def summary_sheet(study: Results) -> Sheet:
    rows = [
        [*_keys(study, cell), row[0], row[1], row[2].value, row[2].se, *row[3:]]
        for cell in study.cells
        for row in outcome_rows(cell)
    ]
    columns = ["cell", *study.axes, *OUTCOME_COLUMNS[:3], "se", *OUTCOME_COLUMNS[3:]]
    return Sheet("summary", "Each outcome of each cell.", columns, rows)


DISTRIBUTION_COLUMNS = ("outcome", "value", "probability", "se", "n")


def distribution_rows(cell: CellResult, most: float = math.inf) -> list[Sequence[Any]]:
    """An outcome with more than `most` values gets one row that says so."""
    rows: list[Sequence[Any]] = []
    for name, summary in cell.outcomes.items():
        chances, n = summary["distribution"], summary["n"]
        if len(chances) > most or "values_left_out" in summary:
            rows.append((name, "too many values to list; see tallies.json.gz", 1.0, 0.0, n))
            continue
        values = (
            chances
            if cell.columns[name].words
            else map(int if cell.columns[name].scale == 1 else float, chances)
        )
        p = np.array(list(chances.values()))
        errors = (0 * p if cell.exact else np.sqrt(p * (1 - p) / max(n, 1))).tolist()
        rows += [
            (name, v, c, se, n) for v, c, se in zip(values, chances.values(), errors, strict=True)
        ]
    return rows


def distribution_sheet(study: Results) -> Sheet:
    rows = [[*_keys(study, cell), *row] for cell in study.cells for row in distribution_rows(cell)]
    return Sheet("distributions", "", ["cell", *study.axes, *DISTRIBUTION_COLUMNS], rows)


def fits_sheet(study: Results) -> Sheet:
    placed = [("grid", fit) for fit in study.fits]
    placed += [(cell.label, fit) for cell in study.cells for fit in cell.fits]
    rows = [
        [
            place,
            f"{fit.title}, in finished games" if fit.is_of_finished else fit.title,
            fit.fit.model,
            "exact" if fit.exact else fit.n,
            fit.error or fit.listed("; "),
            fit.r_squared,
            fit.residual_sd,
            fit.suitability or None,
        ]
        for place, fit in placed
    ]
    caption = (
        "Terms have ± one standard error. Those of a count fit are on the logarithm of the mean, and "
        "those of a survival fit are logarithms of hazard ratios. Unless a fit is linear, its R² is "
        "the share of the deviance that it explains."
    )
    columns = ["where", "fit", "model", "n", "terms", "R²", "residual sd", "lack of fit"]
    return Sheet("fits", caption, columns, rows)


def effects_sheet(study: Results) -> Sheet:
    rows: list[list[Any]] = []
    for group in (group for group in lead_groups(study) if len(group.axes) > 1):
        found = effects(group)
        rows += [[group.title, e.axis, e.share_in_words, e.lowest, e.highest, e.gap] for e in found]
        own, shared = group.shares
        if group.is_scattered:
            ranked = sorted(own, key=lambda axis: -own[axis])
            rows += [[group.title, axis, f"{own[axis]:.1%}", None, None, None] for axis in ranked]
        told = [own[e.axis] for e in found if e.clear or e.confounded] if found else own.values()
        rest = 1 - sum(told)
        if mixed := [e.axis for e in found if e.confounded] if found else list(own):
            share = f"{shared:.1%}, in which these axes cannot be told apart"
            rows.append([group.title, ", ".join(mixed), share, None, None, None])
            rest -= shared
        if rest >= 0.0005:
            rows.append([group.title, REST, f"{rest:.1%}", None, None, None])
    columns = ["measure", "axis", "share of variation", "lowest at", "highest at", "difference"]
    caption = (
        "Which axes matter most, by analysis of variance. A difference averages over the others."
    )
    return Sheet("axes", caption, columns, rows)


def differences_sheet(study: Results) -> Sheet:
    by_cell: dict[str, dict[str, Estimate]] = {}
    for found in study.differences:
        by_cell.setdefault(found.cell, {})[found.outcome] = found.estimate
    names = list(dict.fromkeys(name for one in by_cell.values() for name in one))
    rows = [[label, *map(one.get, names)] for label, one in by_cell.items()]
    first = f"less {study.all_cells[0].label}" if rows else "cell"
    caption = "Each cell less the first, on the same deals, with ± one standard error."
    if any(cell.statuses["finished"] < cell.trials for cell in study.cells):
        caption += (
            " Counts are of finished games, and are left out where capped games could move them."
        )
    return Sheet("differences", caption, [first, *names], rows)


def records_sheet(study: Results) -> Sheet:
    rows = [
        [cell.label, kind, kept[0]["trial"], kept[0].get(cell.length), kept[0]["deal"]]
        for cell in study.cells
        for kind, kept in cell.records.items()
        if kept
    ]
    caption = "Record games. `cardlab replay RUN --cell CELL --trial N` shows one move by move."
    return Sheet("records", caption, ["cell", "record", "trial", "length", "deal"], rows)


def report_sheets(study: Results) -> list[Sheet]:
    first = outcomes_sheet(study.cells[0]) if len(study.cells) == 1 else cells_sheet(study)
    common = (
        [first]
        if study.extras or any(study.cell_extras.values())
        else [
            first,
            differences_sheet(study),
            effects_sheet(study),
            fits_sheet(study),
            records_sheet(study),
        ]
    )
    own = {sheet.name for sheet in study.own_sheets}
    return [*study.own_sheets, *(s for s in common if s.rows and s.name not in own)]
