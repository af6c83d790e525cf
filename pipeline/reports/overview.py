"""The plots that a grid gets when it has no study module, chosen by the number of its axes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.axes import Group, effects, lead_groups
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, Plot, rounded
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.plan.plan import short_name
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.answers import listed
from cardlab.pipeline.reports.fit_charts import fit_plot, fit_plots
from cardlab.pipeline.reports.scatter_charts import scatter_plots
from cardlab.pipeline.reports.sheets import REST, words_for
from cardlab.pipeline.reports.style import COLOURS, clipped, ordered_colours, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_OVERLAID = 3  # more distributions than these get a row each
MOST_GAMES, MOST_PANELS, MOST_FACETS, MOST_FITS = 4, 6, 12, 4


def report_plots(study: Results) -> list[Plot]:
    """A study's own plots, or else the overview; and then the fits that they do not show."""
    plots = list(study.own_plots)
    for group in [] if plots else lead_groups(study)[:MOST_GAMES]:
        games = list(dict.fromkeys(cell.params["game"] for cell in group.cells))
        is_one_of_several = any(cell.params["game"] not in games for cell in study.cells)
        for plot in _overview(group):
            plot = replace(plot, name=f"{group.outcome}_{plot.name}")
            plots.append(_titled(plot, listed(games)) if is_one_of_several else plot)
    fits = []
    for fit in dict.fromkeys(result.fit for result in study.fits):
        cell = next(cell for cell in study.cells if fit in cell.asked)
        fits += fit_plots([result for result in study.fits if result.fit == fit], cell)
    fits += _fits_of_cells(study.cells)
    named = {plot.name for plot in plots}
    return plots + [plot for plot in fits if plot.name not in named][:MOST_FITS]


def _titled(plot: Plot, games: str) -> Plot:
    def draw(figure: Figure) -> None:
        plot.draw(figure)
        figure.suptitle(games, x=0.99, ha="right", fontweight="bold")

    return replace(plot, caption=f"In {games}: {plot.caption}", draw=draw)


def _fits_of_cells(cells: Sequence[CellResult]) -> Iterator[Plot]:
    """For each formula, some cells from all through the grid, among those where it can be fitted."""
    for fit in dict.fromkeys(fit for cell in cells for fit in cell.asked if fit.scope == "cell"):
        asked = [cell for cell in cells if fit in cell.asked and cell.statuses["finished"]]
        asked = [cell for cell in asked if len(cells) == 1 or fit in cell.requested]
        spread = dict.fromkeys(
            asked[round(n)] for n in np.linspace(0, len(asked) - 1, 4 if asked else 0)
        )
        found = [(c, one) for c in spread for one in c.fits if one.fit == fit and not one.error]
        if found and len(cells) == 1:
            yield fit_plot([one for one in cells[0].fits if one.fit == fit], cells[0])
        elif found:
            split = len(found) > len(dict(found))
            names = [clipped(c.label) + (f", {one.group}" if split else "") for c, one in found]
            where = f" in {len(dict(found))} of the {len(cells):,} cells"
            yield fit_plot([one for _, one in found], found[0][0], names, where)


def _overview(group: Group) -> Iterator[Plot]:
    axes = [effect.axis for effect in effects(group)]
    if group.is_scattered:
        yield from scatter_plots(group)
    elif len(axes) == 1:
        rows = 0 if group.is_numeric(axes[0]) else min(len(group.cells), 40)
        caption = f"The {group.title} along {axes[0]}, with its 95% interval."
        size = (8.0, 1.4 + 0.25 * rows if rows else 4.2)
        yield Plot("along_axis", caption, lambda f: _along(f.subplots(), group, axes[0]), size)
    elif axes:
        yield from _several_axes(group, axes)
    if group.is_ratio:
        return
    if not group.is_chance:
        cells = _spread(group)
        caption = "The distribution, and its tail on a log scale. Bands are 95% intervals."
        if len(cells) < len(group.cells):
            caption += f" These {len(cells)} of the {len(group.cells):,} cells span the range."
        size = (9.5, max(4.2, 0.6 + 0.8 * len(cells)))
        yield Plot("distribution", caption, partial(_distributions, group, cells), size)
    others = [
        name
        for name, column in group.cells[0].columns.items()
        if (name != group.outcome or (group.is_chance and not axes))
        and (column.words or not column.at_deal)
        if all(name in cell.columns for cell in group.cells) and _ever_varies(group, name)
    ][:MOST_PANELS]
    if others and (len(group.cells) == 1 or (len(axes) == 1 and len(group.cells) <= 200)):
        size = (9.5, 0.4 + 2.5 * math.ceil(len(others) / 3))
        caption = "The other outcomes, with 95% intervals."
        yield Plot("other_outcomes", caption, partial(_others, group, others), size)


def _ever_varies(group: Group, outcome: str) -> bool:
    return (
        len({word for cell in group.cells for word in cell.outcomes[outcome]["distribution"]}) != 1
    )


def _along(ax: Axes, group: Group, axis: str, width: int = 50) -> None:
    found = group.averages(axis)
    levels = group.levels(axis)
    estimates, name = [found[(level,)] for level in levels], words_for(axis, group.cells[0])
    if group.is_numeric(axis):
        charts.band(ax, list(map(float, levels)), estimates)
        ax.set(xlabel=wrapped(name, width), ylabel=wrapped(group.title, width))
    else:
        charts.intervals(ax, levels, estimates)
        ax.set(xlabel=wrapped(group.title, width), ylabel=short_name(axis))


def _spread(group: Group) -> list[CellResult]:
    if len(group.cells) <= len(COLOURS):
        return list(group.cells)
    known = [cell for cell in group.cells if math.isfinite(group.values[cell].value)]
    ranked = sorted(known, key=lambda cell: group.values[cell].value) or group.cells
    return list(dict.fromkeys(ranked[round(n)] for n in np.linspace(0, len(ranked) - 1, 6)))


def _distributions(group: Group, cells: Sequence[CellResult], figure: Any) -> None:
    in_order = len(cells) > 3 and (
        len(cells) < len(group.cells) or all(map(group.is_numeric, group.axes))
    )
    colours = ordered_colours(len(cells)) if in_order else COLOURS
    if len(cells) <= MOST_OVERLAID:
        body, tail = figure.subplots(1, 2, width_ratios=(3, 2))
        charts.distributions(body, cells, group.outcome, colours)
    else:
        left, right = figure.subfigures(1, 2, width_ratios=(3, 2))
        charts.stacked(left, cells, group.outcome, colours)
        tail = right.subplots()
    charts.tails(tail, cells, group.outcome, colours)


def _others(group: Group, names: Sequence[str], figure: Figure) -> None:
    cell = group.cells[0]
    for n, (ax, name) in enumerate(zip(charts.panels(figure, len(names)), names, strict=True)):
        column = cell.columns[name]
        if group.axes:
            _along(ax, Group(group.cells, name, group.axes), group.axes[0], 28)
            if n % 3 and not group.is_numeric(group.axes[0]):
                ax.set(yticklabels=[], ylabel="")
        elif column.words or column.yes_or_no:
            seen = list(cell.outcomes[name]["distribution"])
            labels = seen if column.words else [("no", "yes")[word != "0"] for word in seen]
            shares = [cell.probability(name, word) for word in seen]
            ax.bar(
                list(map(clipped, labels)),
                [share.value for share in shares],
                yerr=charts.reaches(shares),
                color=COLOURS[0],
            )
            ax.set(xlabel=clipped(column.about), ylabel="probability")
        else:
            charts.distributions(ax, [cell], name)


def _several_axes(group: Group, by_effect: list[str]) -> Iterator[Plot]:
    """The heat map shows the two longest axes, and facets the strongest of the rest that fit."""
    across, up = sorted(by_effect, key=lambda axis: -len(group.levels(axis)))[:2]
    facets: list[str] = []
    for axis in (axis for axis in by_effect if axis not in (across, up)):
        if len(group.averages(*facets, axis)) <= MOST_FACETS:
            facets.append(axis)
    hidden = [axis for axis in by_effect if axis not in (across, up, *facets)]
    caption = f"The {group.title} by {across} and {up}"
    caption += f", for each {' and '.join(facets)}" if facets else ""
    caption += f", averaged over {' and '.join(hidden)}" if hidden else ""
    errors = [e.se for e in group.averages(across, up, *facets).values() if math.isfinite(e.se)]
    caption += f". The largest standard error is {max(errors):.2g}." if any(errors) else "."
    count = len(group.averages(*facets))
    size = (9.5, 0.8 + 2.7 * math.ceil(count / _across(count))) if facets else (8.5, 4.8)
    yield Plot("heat_map", caption, partial(_heat_maps, group, across, up, facets), size)
    if group.is_numeric(across) and len(group.levels(up)) <= len(COLOURS):
        caption = f"The {group.title} along {across}, with 95% bands"
        caption += ", averaged over the other axes." if len(by_effect) > 2 else "."
        yield Plot("lines", caption, partial(_lines, group, across, up))
    caption = "Which axes matter most: the share of the variation between cells that each explains."
    if group.varies:
        yield Plot("axes", caption, partial(_effects, group), (8, 1.6 + 0.4 * len(by_effect)))


def _across(facets: int) -> int:
    return 2 if facets == 4 else min(facets, 3)


def _short(estimate: Estimate) -> str:
    if not math.isfinite(estimate.value):
        return ""
    return rounded(estimate.value, 10 * estimate.se) if estimate.se > 0 else f"{estimate.value:.4g}"


def _heat_maps(group: Group, across: str, up: str, facets: list[str], figure: Figure) -> None:
    found, combinations = group.averages(across, up, *facets), list(group.averages(*facets))
    columns, rows = group.levels(across), group.levels(up)
    limits = charts.colour_limits(list(found.values()))
    wide = _across(len(combinations))
    panels = charts.panels(figure, len(combinations), wide, sharey=True)
    for ax, levels in zip(panels, combinations, strict=True):
        table = [[found.get((x, y, *levels), UNKNOWN) for x in columns] for y in rows]
        roomy = len(columns) * wide <= 14 and len(rows) <= (8 if facets else 16)
        texts = [list(map(_short, row)) for row in table] if roomy else []
        values = np.array([[e.value for e in row] for row in table])
        image = charts.heat_map(ax, columns, rows, values, texts, limits)
        charts.name_ticks(ax.xaxis, columns, max(6, 16 // wide))
        ax.set_title(wrapped(", ".join(map("{}={}".format, map(short_name, facets), levels)), 34))
    figure.supxlabel(words_for(across, group.cells[0]), fontsize=10)
    figure.supylabel(words_for(up, group.cells[0]), fontsize=10)
    figure.colorbar(image, ax=panels, label=wrapped(group.title, 50))


def _lines(group: Group, across: str, by: str, figure: Figure) -> None:
    ax, found, lines = figure.subplots(), group.averages(across, by), []
    for n, level in enumerate(group.levels(by)):
        xs = [x for x in group.levels(across) if (x, level) in found]
        lines.append(charts.band(ax, list(map(float, xs)), [found[x, level] for x in xs], n))
    ax.set(xlabel=words_for(across, group.cells[0]), ylabel=wrapped(group.title, 50))
    figure.legend(
        lines, map(clipped, group.levels(by)), title=short_name(by), loc="outside right upper"
    )


def _effects(group: Group, figure: Figure) -> None:
    ax, found = figure.subplots(), effects(group)
    shares = {e.axis: e.share if e.clear or e.confounded else None for e in found}
    if any(e.confounded for e in found):
        shares["cannot be told apart"] = group.shares[1]
    if (rest := 1 - sum(share or 0 for share in shares.values())) >= 0.0005:
        shares[wrapped(REST, 24)] = rest
    bars = ax.barh(list(shares), [100 * (s or 0) for s in shares.values()], color=COLOURS[0])
    labels = ["within noise" if share is None else f"{share:.1%}" for share in shares.values()]
    ax.bar_label(bars, labels, padding=3)
    ax.invert_yaxis()
    ax.set(xlim=(0, 108), xlabel=wrapped(f"per cent of the variation in the {group.title}", 60))
