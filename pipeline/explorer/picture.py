"""A study as the columns and the HTML that the page shows. Made off the server's thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Sheet, shown
from cardlab.pipeline.analysis.fits import FitResult
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.views.answers import headline, question_of
from cardlab.pipeline.views.charts import bin_band, bins_for, histogram
from cardlab.pipeline.views.fit_charts import Rows
from cardlab.pipeline.views.sheets import outcomes_sheet, words_for
from cardlab.pipeline.views.style import COLOURS
from cardlab.pipeline.views.terminal import caveats

MARKS = {"circle": "●", "triangle": "▲", "square": "■", "diamond": "◆"}
DASHES = ("solid", "dashed", "dotted", "dotdash")
Columns = dict[str, Any]


@dataclass(frozen=True)
class Scatter:
    points: Columns
    lines: Columns
    labels: tuple[str, str]
    legend: str


@dataclass(frozen=True)
class Picture:
    question: str
    answer: str
    scatter: Scatter | None
    bars: Columns
    bars_label: str
    table: str


def picture_of(study: Results, outcome: str, formula: str) -> Picture:
    cell = study.cells[0]
    fits = [fit for fit in cell.fits if fit.fit.formula == formula][: len(MARKS)]
    findings = "".join(
        f'<li class="{f.verdict}"><span class="verdict">{f.verdict}</span> '
        f"<strong>{escape(f.claim)}</strong><p>{escape(f.evidence)}</p></li>"
        for f in study.findings
    )
    lines = "".join(
        f"<p>{escape(line)}</p>" for line in [*headline(study), *study.errors, *caveats(study)]
    )
    return Picture(
        question=f"<h1>{escape(question_of(study))}</h1>",
        answer=f'{lines}<ul class="findings">{findings}</ul>',
        scatter=_scatter(fits, cell) if fits else None,
        bars=_bars(cell, outcome),
        bars_label=cell.columns[outcome].about,
        table=_table(outcomes_sheet(cell)),
    )


def _scatter(fits: Sequence[FitResult], cell: CellResult) -> Scatter:
    points: Columns = {"x": [], "y": [], "colour": [], "marker": [], "size": []}
    lines: Columns = {"xs": [], "ys": [], "colour": [], "dash": []}
    legend, regressor = "", None
    for fit, colour, marker, dash in zip(fits, COLOURS, MARKS, DASHES, strict=False):
        name = f"{fit.group}: " if fit.where else ""
        text = name + fit.equation + f" ({fit.quality})" * (not fit.error)
        legend += f'<p><span style="color:{colour}">{MARKS[marker]}</span> {escape(text)}</p>'
        if fit.error:
            continue
        rows = Rows.of(fit)
        picked, regressor, (along, fitted) = rows.sample(), rows.regressor, rows.curve()
        look = {"colour": colour, "marker": marker, "size": 7 if len(picked) < 300 else 4}
        points["x"] += rows.x[picked].tolist()
        points["y"] += rows.y[picked].tolist()
        for key, value in look.items():
            points[key] += [value] * len(picked)
        seen = np.flatnonzero(along <= rows.x[picked].max())
        seen = np.append(seen[:: 1 + len(seen) // 60], seen[-1])
        for key, drawn in zip(lines, (along[seen], fitted[seen], colour, dash), strict=True):
            lines[key].append(drawn)
    order = np.random.default_rng(0).permutation(len(points["x"]))  # no group hides the others
    points = {key: [values[n] for n in order] for key, values in points.items()}
    labels = (
        words_for(regressor, cell) if regressor else "fitted value",
        words_for(fits[0].fit.left, cell),
    )
    return Scatter(points, lines, labels, legend)


def _bars(cell: CellResult, outcome: str) -> Columns:
    edges, heights, width = histogram(cell, outcome, bins_for(cell))
    low, high = bin_band(cell, outcome, heights, width)
    middles, widths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    return {"x": middles, "width": widths, "top": heights, "low": low, "high": high}


def _table(sheet: Sheet) -> str:
    def line(values: Sequence[Any], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(shown(v))}</{tag}>" for v in values) + "</tr>"

    body = "".join(line(row, "td") for row in sheet.rows)
    table = f"<table>{line(sheet.columns, 'th')}{body}</table>"
    return f'<div class="scroll">{table}</div><p class="quiet">{sheet.caption}</p>'
