"""Results as MLflow's metrics: (name, value, step). Its names refuse brackets, commas and `=`."""

import math
from collections.abc import Iterator, Sequence

from cardlab.pipeline.analysis.axes import lead_groups, lead_of
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.fits import FitResult
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.reports.charts import histogram
from cardlab.pipeline.reports.style import slug

Metric = tuple[str, float | None, int]


def cell_metrics(cell: CellResult, detailed: bool, lead: str | None) -> Iterator[Metric]:
    """Without `detailed`, only the leading outcome gets its quantiles and its curve."""
    lead = lead_of(cell, lead)
    for name in dict.fromkeys([lead, *cell.columns]):  # MLflow's charts open on the first metric
        column, summary, leads = cell.columns[name], cell.outcomes[name], name == lead
        for word in column.words:
            if word in summary["distribution"] or word not in ("endless", "capped"):
                share = cell.probability(name, word)
                yield f"{name}.{slug(word)}", share.value, 0
                yield f"{name}.{slug(word)}.se", share.se, 0
        if not column.words:
            more = ("n", "sd", "min", "median", "max") if detailed or leads else ()
            yield from ((f"{name}.{key}", summary[key], 0) for key in ("mean", "se", *more))
            if leads or (detailed and not column.at_deal and not column.yes_or_no):
                yield from _curve(cell, name, 130 if detailed else 30)
    yield "trials", cell.trials, 0
    yield from ((f"trials.{status}", n, 0) for status, n in cell.statuses.items())
    yield "connection", cell.facts["connection"], 0
    yield from fit_metrics(cell.fits)


def _curve(cell: CellResult, name: str, most: int) -> Iterator[Metric]:
    """The value is the step, so that MLflow's line charts overlay the cells' distributions.

    Steps are whole, so an amount is in the parts that it is counted in.
    """
    edges, heights, _ = histogram(cell, name, most)
    for middle, height in zip((edges[:-1] + edges[1:]) / 2, heights.tolist(), strict=True):
        yield f"{name}.distribution", height, math.ceil(middle * cell.columns[name].scale - 1e-6)


def fit_metrics(fits: Sequence[FitResult]) -> Iterator[Metric]:
    used: set[str] = set()
    for number, fit in enumerate(fits):
        name = ".".join(["fit", slug(fit.fit.formula), *([slug(fit.group)] if fit.where else [])])
        name += f".{number}" if name in used else ""
        used.add(name)
        yield f"{name}.r_squared", fit.r_squared, 0
        yield f"{name}.residual_sd", fit.residual_sd, 0
        for term, estimate in fit.terms.items():
            yield f"{name}.{slug(term)}"[:246], estimate.value, 0
            yield f"{name}.{slug(term)}"[:246] + ".se", estimate.se, 0


def study_metrics(study: Results) -> Iterator[Metric]:
    if len(study.all_cells) == len(study.cells) == 1:
        yield from cell_metrics(study.cells[0], True, study.outcome)
    else:
        yield "trials", sum(cell.trials for cell in study.cells), 0
    yield "cells", len(study.all_cells), 0
    yield from fit_metrics(study.fits)
    for finding in study.findings:
        if finding.estimate:
            yield f"finding.{slug(finding.claim)}", finding.estimate.value, 0
            yield f"finding.{slug(finding.claim)}.se", finding.estimate.se, 0
    for name, measure in study.extras.get("measures", {}).items():
        yield from ((name, measure["estimate"], 0), (f"{name}.se", measure["se"], 0))
    for group in lead_groups(study) if len(study.cells) > 1 and not study.extras else ():
        known = sorted(
            (e for e in group.values.values() if math.isfinite(e.value)), key=lambda e: e.value
        )
        for end, estimate in zip(("lowest", "highest"), known[:1] + known[-1:], strict=False):
            yield f"{group.outcome}.{end}", estimate.value, 0
            yield f"{group.outcome}.{end}.se", estimate.se, 0
