"""A study as the columns and the HTML that the page shows. Made off the server's thread."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from cardlab.pipeline.analysis.axes import Group, lead_groups
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.comparison import changed_keys
from cardlab.pipeline.analysis.findings import Estimate, Sheet, shown
from cardlab.pipeline.analysis.fit_result import FitResult
from cardlab.pipeline.analysis.pairing import difference_in
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.config.formulas import SURVIVAL
from cardlab.pipeline.explorer.pins import Pinned
from cardlab.pipeline.plan.plan import label_of
from cardlab.pipeline.reports.answers import of_group, plainly, question_of
from cardlab.pipeline.reports.charts import MOST_BINS, bin_band, bins_for, histogram
from cardlab.pipeline.reports.fit_charts import Rows, styles_of
from cardlab.pipeline.reports.sheets import outcomes_sheet, words_for
from cardlab.pipeline.reports.style import COLOURS
from cardlab.pipeline.reports.terminal import caveats
from cardlab.sims.kit.outcomes import seat_words

MARKS = {"circle": "●", "triangle": "▲", "square": "■", "diamond": "◆"}
DASHES = ("solid", "dashed", "dotted", "dotdash")
NO_CHANGE = ("trials", "method", "paired", "goal")  # keys that do not change the game
Columns = dict[str, Any]


@dataclass(frozen=True)
class Scatter:
    points: Columns
    lines: Columns
    labels: tuple[str, str]
    legend: str


@dataclass(frozen=True)
class Picture:
    """`outline` is the pinned view's histogram. With `bar_names`, the bars stand at 0, 1, 2 …"""

    texts: dict[str, str]
    scatter: Scatter | None
    bars: Columns
    outline: Columns
    bar_names: Sequence[str]
    outcome: str
    bars_label: str
    is_whole: bool  # whether the outcome has whole numbers only


def as_html(text: str) -> str:
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text))


def picture_of(study: Results, formula: str = "", pinned: Pinned | None = None) -> Picture:
    cell = study.cells[0]
    of_outcomes = (one for one in lead_groups(study) if not one.is_ratio)
    group = next(of_outcomes, Group([cell], cell.length, []))
    fits = [fit for fit in cell.fits if fit.fit.formula == formula and fit.fit.model != SURVIVAL]
    fits = fits[: len(MARKS)]
    scatter = _scatter(fits, cell) if fits else None
    findings = "".join(
        f'<li class="{f.verdict}"><span class="verdict">{f.verdict}</span> '
        f"<strong>{escape(f.claim)}</strong><p>{escape(f.evidence)}</p></li>"
        for f in study.findings
    )
    lines = [*(study.answer or "").splitlines(), *study.errors, *caveats(study)]
    texts = {
        "question": f"<h1>{escape(question_of(study))}</h1>",
        "headline": f"<p>{escape(of_group(group))}</p>",
        "answer": "".join(f"<p>{as_html(line)}</p>" for line in lines)
        + f'<ul class="findings">{findings}</ul>',
        "table": _table(outcomes_sheet(cell)),
        "legend": scatter.legend if scatter else "",
    }
    column, outline = cell.columns[group.outcome], Columns(x=[], y=[])
    names = _bar_names([cell, pinned.own] if pinned else [cell], group.outcome)
    bars = _bars(cell, group.outcome, names)
    if pinned:
        old, mark = pinned.own, f'<span style="color:{COLOURS[1]}">━</span>'
        other = old.columns.get(group.outcome)
        alike = bool(other and (other.words, other.yes_or_no) == (column.words, column.yes_or_no))
        texts["headline"] += f"<p>{mark} {escape(_against(group, pinned, alike))}</p>"
        if alike:
            same = (
                _bars(old, group.outcome, names) if names else _in_bins_of(cell, old, group.outcome)
            )
            outline = _outline(same)
    return Picture(
        texts, scatter, bars, outline, names, group.outcome, column.about, column.scale == 1
    )


def _in_bins_of(cell: CellResult, other: CellResult, outcome: str) -> Columns:
    edges, _, width = histogram(cell, outcome, bins_for(cell))
    own = histogram(other, outcome, bins_for(other))[0]
    if len(edges) < 2 or len(own) < 2:
        return _bars(other, outcome, [])
    size = edges[1] - edges[0]
    first, last = (
        np.clip((end - edges[0]) / size, -MOST_BINS, 2 * MOST_BINS) for end in own[[0, -1]]
    )
    edges = edges[0] + size * np.arange(math.floor(first), math.ceil(last) + 1)
    values, chances = other.distribution(outcome)
    top = np.histogram(values, edges, weights=chances)[0] / width
    return {"x": edges[:-1] + size / 2, "width": np.diff(edges), "top": top}


def _gap(group: Group, pinned: Pinned, before: Estimate) -> tuple[Estimate, bool]:
    """This view less the pinned one, and whether that is on the same deals."""
    (cell,), column = group.cells, pinned.own.columns[group.outcome]
    measure = f"{group.outcome}={column.words[0]}" if column.words else group.outcome
    if pinned.paired and f"paired {measure}" in pinned.paired.tally.moments and not group.is_bound:
        return difference_in(measure, pinned.paired, cell).scaled(-1), True
    return group.values[cell] - before, False


def _against(group: Group, pinned: Pinned, alike: bool) -> str:
    (cell,), old = group.cells, pinned.own
    changed = [key for key in changed_keys(old, cell) if key not in NO_CHANGE]
    params = {key: "as usual" for key in changed if key.startswith("deck.count.")} | old.params
    changed = [key for key in changed if key in params]
    name = label_of(params, ["game"] if "game" in changed else changed[:3]) if changed else ""
    name = name or ("before the edit" if old.identity != cell.identity else "")
    start = f"Pinned ({name})" if name else "Pinned"
    if not alike:
        return f"{start} has no such outcome."
    before = Group([old], group.outcome, []).values[old]
    if not math.isfinite(before.value + group.values[cell].value):
        return f"{start}: there are no finished games to compare."
    said = f"{start}: {plainly(before, group.is_chance)}."
    if old.identity == cell.identity:
        return f"{said} Change something to see it against this."
    gap, is_paired = _gap(group, pinned, before)
    gap = gap.scaled(100 if group.is_chance else 1)
    size = f"{gap.scaled(math.copysign(1, gap.value))}{' points' if group.is_chance else ''}"
    within = "" if gap.differs_from(0) or not gap.se else ", which may be chance"
    subject = f"On the same {cell.trials:,} deals, this view" if is_paired else "This view"
    return f"{said} {subject} is {size} {'higher' if gap.value > 0 else 'lower'}{within}."


def _scatter(fits: Sequence[FitResult], cell: CellResult) -> Scatter:
    points: Columns = {"x": [], "y": [], "colour": [], "marker": [], "size": []}
    lines: Columns = {"xs": [], "ys": [], "colour": [], "dash": []}
    legend, regressor = "", None
    for fit, style in zip(fits, styles_of(fits), strict=True):
        colour, marker, dash = COLOURS[style], list(MARKS)[style], DASHES[style]
        name = f"{fit.group}: " if fit.where else ""
        text = name + fit.equation + ("" if fit.error else f" ({fit.quality})")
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


def _bar_names(cells: Sequence[CellResult], outcome: str) -> list[str]:
    """Without the seats that are not in the game."""
    column = cells[0].columns[outcome]
    seats = max(cell.params.get("game.players", 0) for cell in cells) or len(column.words)
    seen = {
        word for cell in cells for word in cell.outcomes.get(outcome, {}).get("distribution", ())
    }
    absent = set(seat_words(column.words)[seats:]) - seen
    return (
        ["no", "yes"] if column.yes_or_no else [word for word in column.words if word not in absent]
    )


def _bars(cell: CellResult, outcome: str, names: Sequence[str]) -> Columns:
    if names:
        values = range(2) if cell.columns[outcome].yes_or_no else names
        found = [cell.probability(outcome, value) for value in values]
        top, low, high = np.nan_to_num([(e.value, e.low, e.high) for e in found]).T
        middles, widths = np.arange(len(names)), np.full(len(names), 0.8)
    else:
        edges, top, width = histogram(cell, outcome, bins_for(cell))
        low, high = bin_band(cell, outcome, top, width)
        middles, widths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    return {"x": middles, "width": widths, "top": top, "low": low, "high": high}


def _outline(bars: Columns) -> Columns:
    sides = np.array([bars["x"] - bars["width"] / 2, bars["x"] + bars["width"] / 2])
    return {"x": sides.T.ravel(), "y": np.repeat(bars["top"], 2)}


def _table(sheet: Sheet) -> str:
    def line(values: Sequence[Any], tag: str) -> str:
        cells = (
            f'<{tag} data-name="{name}">{escape(shown(value))}</{tag}>'
            for name, value in zip(sheet.columns, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line(row, "td") for row in sheet.rows)
    table = f"<table>{line(sheet.columns, 'th')}{body}</table>"
    return f'{table}<p class="quiet">{sheet.caption}</p>'
