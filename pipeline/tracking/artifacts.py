"""The files of a run. A study and a cell have the same three that everything else is read from:
config.yaml, result.json and tallies.json.gz."""

import gzip
import json
import platform
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import cardlab
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Plot
from cardlab.pipeline.analysis.fit_result import FitResult
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.execution.worker import CODE
from cardlab.pipeline.files import csv_text
from cardlab.pipeline.plan.stored import FORMAT, dump_config
from cardlab.pipeline.reports import sheets
from cardlab.pipeline.reports.overview import report_plots
from cardlab.pipeline.reports.report import page
from cardlab.pipeline.reports.style import figure_of, png_of, slug
from cardlab.sims.agents.strategies import held
from cardlab.sims.errors import first_line
from cardlab.sims.loading.cell import digest_of
from cardlab.sims.sampling.scales import moments_for_digest

CONFIG, RESULT, TALLIES, TABLE = (
    "config.yaml",
    "result.json",
    "tallies.json.gz",
    "distributions.json",
)
REPORT = "report.html"
LIBRARIES = (
    "numba llvmlite numpy scipy pandas statsmodels matplotlib hydra-core distributed mlflow optuna"
)
MOST_VALUES = 20_000  # of one outcome, in files of text
Files = dict[str, str | bytes]


@cache
def versions() -> dict[str, str]:
    ours = {"cardlab": cardlab.__version__, "code": CODE[:16], "python": platform.python_version()}
    return ours | {name: version(name) for name in LIBRARIES.split()}


def digests_of(cell: CellResult) -> dict[str, Any]:
    if cell.error:
        return {}
    joint = cell.tally.only(view for view in cell.tally.tables if len(view) > 1)
    sums = moments_for_digest(cell.point.cell, cell.tally) if cell.point else cell.tally.moments
    moments = {"moments": digest_of(sums)} if sums else {}
    trained = {bot: about["digest"] for bot, about in cell.made.items() if "curve" in about}
    return {"digest": cell.digest, "joint_digests": joint.digests() | moments | trained}


def _without_long_lists(result: dict[str, Any]) -> dict[str, Any]:
    """The tallies hold every value, and loading a run reads those."""
    for cell in result["cells"]:
        cell["outcomes"] = {
            name: one | {"distribution": {}, "fractions": {}, "values_left_out": size}
            if (size := len(one["distribution"])) > MOST_VALUES
            else one
            for name, one in cell["outcomes"].items()
        }
    return result


def core_files(config: Mapping[str, Any], study: Results) -> Files:
    """A cell that was loaded without its game keeps the digests that its config has."""
    cells = [
        stored | digests_of(cell) if cell.point else stored
        for stored, cell in zip(config["cells"], study.all_cells, strict=True)
    ]
    config = {**config, "digest": study.digest, "cells": cells}
    tallies = {"format": FORMAT, "tallies": [cell.tally.to_json() for cell in study.all_cells]}
    return {
        CONFIG: dump_config(config),
        RESULT: json.dumps(_without_long_lists(study.to_json())),
        TALLIES: gzip.compress(json.dumps(tallies, separators=(",", ":")).encode(), 1, mtime=0),
        "versions.json": json.dumps(versions(), indent=1),
    }


def fits_text(fits: Sequence[FitResult], full: bool) -> str:
    """With `full`, statsmodels' own summary follows ours."""
    parts = []
    for fit in fits:
        parts.append(f"{fit.title}\n{fit.equation}" + ("" if fit.error else f"\n{fit.summary}"))
        parts += [fit.suitability] if fit.suitability else []
        if full and not fit.exact and fit.result is not None:
            with warnings.catch_warnings(action="ignore"):
                parts.append(str(fit.result.summary().tables[1]))
    return "\n\n".join(parts) + "\n"


def cell_files(cell: CellResult, detailed: bool) -> Files:
    rows = sheets.distribution_rows(cell, MOST_VALUES)
    files: Files = {
        TABLE: json.dumps({"columns": sheets.DISTRIBUTION_COLUMNS, "data": rows}),
        "records.json": json.dumps(cell.records, indent=1, ensure_ascii=False),
    }
    if detailed:
        files["distributions.csv"] = csv_text(sheets.DISTRIBUTION_COLUMNS, rows)
    return files | ({"fits.txt": fits_text(cell.fits, detailed)} if cell.fits else {})


def named(prefix: str, suffix: str, items: Iterable[tuple[str, str | bytes]]) -> Files:
    files: Files = {}
    for name, content in items:
        taken = f"{prefix}{slug(name)}{suffix}" in files
        files[f"{prefix}{slug(name)}{f'_{len(files)}' if taken else ''}{suffix}"] = content
    return files


def draw(study: Results, ready: Mapping[str, bytes]) -> tuple[list[tuple[Plot, bytes]], list[str]]:
    """The report's pictures, and why any plot could not be drawn.

    `ready` has the plots that the study's only cell has drawn already, by name.
    """
    drawn, faults = [], []
    for plot in report_plots(study):
        own = plot in study.own_plots
        try:
            same = plot.name in ready and not own
            drawn.append((plot, ready[plot.name] if same else png_of(figure_of(plot))))
        except Exception as error:
            reason = study.module.blame(error) if study.module and own else first_line(error)
            faults.append(f"The plot '{plot.name}' failed. {reason}")
    return drawn, faults


def study_files(study: Results, drawn: Sequence[tuple[Plot, bytes]], reproduce: str) -> Files:
    shown = sheets.report_sheets(study)
    saved = [*shown, sheets.summary_sheet(study)] if study.cells else shown
    keys = {about["key"]: bot for cell in study.cells for bot, about in cell.made.items()}
    players = {f"players/{slug(bot)}_{key}.npz": held(key) for key, bot in keys.items()}
    return {
        **{name: strategy.to_bytes() for name, strategy in players.items() if strategy},
        REPORT: page(REPORT, study, drawn, shown, reproduce),
        **named("figures/", ".png", ((plot.name, png) for plot, png in drawn)),
        **named("tables/", ".csv", ((sheet.name, csv_text(*sheet.flat())) for sheet in saved)),
        **({"fits.txt": fits_text(study.fits, True)} if study.fits else {}),
    }
