"""The plots of a sampled design, whose cells are scattered and fill no grid."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cardlab.pipeline.analysis.axes import Group, level_of
from cardlab.pipeline.analysis.findings import Plot
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.sheets import words_for
from cardlab.pipeline.reports.style import COLOURS, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PANELS = 9


def _places(group: Group, axis: str) -> list[float] | list[str]:
    if group.is_numeric(axis):
        return [cell.params[axis] for cell in group.cells]
    return [level_of(cell, axis) for cell in group.cells]


def _by_each_axis(group: Group, axes: Sequence[str], figure: Figure) -> None:
    estimates = list(group.values.values())
    for ax, axis in zip(charts.panels(figure, len(axes), sharey=True), axes, strict=True):
        places, values = _places(group, axis), [one.value for one in estimates]
        look = {"fmt": "o", "markersize": 3.5, "alpha": 0.7, "color": COLOURS[0]}
        ax.errorbar(places, values, charts.reaches(estimates), **look)
        ax.set_xlabel(wrapped(words_for(axis, group.cells[0]), 30))
        if all(type(place) is int for place in places):
            charts.whole_ticks(ax.xaxis)
    figure.supylabel(wrapped(group.title, 40), fontsize=10)


def _by_two_axes(group: Group, across: str, up: str, figure: Figure) -> None:
    """Points at the same place are averaged, since one would hide the others."""
    ax, found = figure.subplots(), group.averages(across, up)
    x, y = (
        [float(level) if group.is_numeric(axis) else level for level in levels]
        for axis, levels in zip((across, up), zip(*found, strict=True), strict=True)
    )
    low, high = charts.colour_limits(list(found.values()))
    values = [one.value for one in found.values()]
    dots = ax.scatter(x, y, c=values, s=90, cmap="cividis", vmin=low, vmax=high, edgecolors="white")
    ax.set(xlabel=words_for(across, group.cells[0]), ylabel=words_for(up, group.cells[0]))
    for axis, ticks in ((across, ax.xaxis), (up, ax.yaxis)):
        if all(type(place) is int for place in _places(group, axis)):
            charts.whole_ticks(ticks)
    figure.colorbar(dots, label=wrapped(group.title, 50))


def scatter_plots(group: Group) -> Iterator[Plot]:
    axes = sorted(group.axes, key=lambda axis: -group.shares[0][axis])[:MOST_PANELS]
    caption = (
        f"The {group.title} at each of the {len(group.cells):,} points, with its 95% interval, "
        "against each axis. The spread within a panel comes from the other axes."
    )
    size = (9.5, 0.6 + 2.8 * math.ceil(len(axes) / 3))
    yield Plot("points", caption, partial(_by_each_axis, group, axes), size)
    caption = f"The {group.title} by {axes[0]} and {axes[1]}, the two axes that explain most."
    yield Plot("map", caption, partial(_by_two_axes, group, axes[0], axes[1]))
