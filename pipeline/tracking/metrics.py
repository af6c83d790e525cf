"""Results as MLflow's metrics."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cardlab.pipeline.analysis.axes import lead_groups, lead_of
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Estimate
from cardlab.pipeline.analysis.fit_result import FitResult
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.reports.charts import bin_width, binned, body_of
from cardlab.pipeline.tracking.names import distinct, spelled

FEWEST_STEPS = 10  # of an amount's curve, below which a finer one is added


class Metric(NamedTuple):
    name: str
    value: float | None
    step: int = 0


def _with_error(name: str, estimate: Estimate) -> Iterator[Metric]:
    yield Metric(name, estimate.value)
    yield Metric(f"{name}.se", estimate.se)


def cell_metrics(cell: CellResult, detailed: bool, lead: str | None) -> Iterator[Metric]:
    """Without `detailed`, only the leading outcome gets its quantiles and its curve."""
    lead, ours = lead_of(cell, lead), ["trials", "fit", "finding", "live", "training"]
    measures = list(dict.fromkeys([lead, *cell.columns, *cell.ratios]))  # charts open on the first
    for name, key in zip(measures, distinct([*ours, *measures])[len(ours) :], strict=True):
        if name in cell.ratios:
            yield from _with_error(f"{key}.ratio", cell.ratios[name])
        elif cell.columns[name].words:
            yield from _shares(cell, name, key)
        else:
            yield from _numbers(cell, name, key, detailed, name == lead)
    yield Metric("trials", cell.trials)
    yield from (Metric(f"trials.{status}", n) for status, n in cell.statuses.items())
    yield Metric("connection", cell.facts["connection"])
    yield from fit_metrics(cell.fits)


def _shares(cell: CellResult, name: str, key: str) -> Iterator[Metric]:
    words = cell.columns[name].words
    for word, spelling in zip(words, distinct(map(spelled, words)), strict=True):
        if word in cell.outcomes[name]["distribution"] or word not in ("endless", "capped"):
            yield from _with_error(f"{key}.{spelling}", cell.probability(name, word))


def _numbers(
    cell: CellResult, name: str, key: str, detailed: bool, leads: bool
) -> Iterator[Metric]:
    column, summary = cell.columns[name], cell.outcomes[name]
    more = ("n", "sd", "min", "median", "max") if detailed or leads else ()
    yield from (Metric(f"{key}.{figure}", summary[figure]) for figure in ("mean", "se", *more))
    if "at_least" in summary:
        yield from _with_error(f"{key}.at_least", cell.at_least(name))
    if leads or (detailed and not column.at_deal and not column.yes_or_no):
        most = 130 if detailed else 30
        curve = list(_curve(cell, name, f"{key}.distribution", most, 1))
        yield from curve
        if len(curve) < FEWEST_STEPS and (cell.distribution(name)[0] % 1).any():
            yield from _curve(cell, name, f"{key}.distribution_in_hundredths", most, 0.01)


def _curve(cell: CellResult, outcome: str, name: str, most: int, unit: float) -> Iterator[Metric]:
    """The value is the step, so that MLflow's line charts overlay the cells' distributions.

    Steps are whole, so values are rounded to a whole number of `unit`.
    """
    values, chances = body_of(cell, outcome, unit)
    if len(values):
        edges, heights = binned(values, chances, bin_width(int(np.ptp(values)), most), 1)
        for middle, height in zip((edges[:-1] + edges[1:]) / 2, heights.tolist(), strict=True):
            yield Metric(name, height, math.ceil(middle - 1e-6))


def fit_metrics(fits: Sequence[FitResult]) -> Iterator[Metric]:
    titles = ([fit.fit.formula, *([fit.group] if fit.where else [])] for fit in fits)
    names = distinct(".".join(["fit", *map(spelled, parts)]) for parts in titles)
    for name, fit in zip(names, fits, strict=True):
        own = {"r_squared": fit.r_squared, "residual_sd": fit.residual_sd}
        own["lack_of_fit_p"] = fit.lack_of_fit.p if fit.lack_of_fit else None
        yield from (Metric(f"{name}.{key}", value) for key, value in own.items())
        terms = distinct([*own, *(spelled(term)[:70] for term in fit.terms)])[len(own) :]
        for term, estimate in zip(terms, fit.terms.values(), strict=True):
            yield from _with_error(f"{name}.{term}", estimate)


def finding_names(study: Results) -> list[str]:
    return distinct(spelled(finding.claim) for finding in study.findings)


def study_metrics(study: Results) -> Iterator[Metric]:
    if len(study.all_cells) == len(study.cells) == 1:
        yield from cell_metrics(study.cells[0], True, study.outcome)
    else:
        yield Metric("trials", sum(cell.trials for cell in study.cells))
    yield Metric("cells", len(study.all_cells))
    yield from fit_metrics(study.fits)
    for name, finding in zip(finding_names(study), study.findings, strict=True):
        if finding.estimate:
            yield from _with_error(f"finding.{name}", finding.estimate)
    for name, measure in study.extras.get("measures", {}).items():
        yield from (Metric(name, measure["estimate"]), Metric(f"{name}.se", measure["se"]))
    for group in lead_groups(study) if len(study.cells) > 1 and not study.extras else ():
        known = sorted(
            (e for e in group.values.values() if math.isfinite(e.value)), key=lambda e: e.value
        )
        for end, estimate in zip(("lowest", "highest"), known[:1] + known[-1:], strict=False):
            yield from _with_error(f"{group.outcome}.{end}", estimate)
