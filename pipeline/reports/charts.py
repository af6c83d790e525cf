"""The kinds of chart that reports and studies share. Each draws on axes that it is given."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Estimate, share_bounds
from cardlab.pipeline.reports.style import COLOURS, DASHES, GREY, MARKERS, clipped, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

MOST_BINS = 130
ORDERED, DIVERGING = "cividis", "RdBu"  # colour maps


def bin_width(span: int, most: int = MOST_BINS) -> int:
    """1 where that is readable. Else a whole, even width: any other would draw false spikes."""
    widths = (step * 10**power for power in range(10) for step in (2, 4, 10))
    return 1 if span <= most else next(width for width in widths if span <= width * most)


def binned(
    values: np.ndarray, chances: np.ndarray, width: int, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the bins, and the probability of a single value in each. Values are in steps."""
    bins = values.astype(np.int64) // width
    heights = np.bincount(bins - bins[0], chances) / width
    return ((bins[0] + np.arange(len(heights) + 1)) * width - 0.5) * step, heights


def step_of(cells: Sequence[CellResult], outcome: str) -> float:
    """The distance between possible values: 1 for a count, and 0.5 for an amount paid in halves."""
    scale = math.lcm(*(cell.columns[outcome].scale for cell in cells))
    parts = (np.rint(cell.distribution(outcome)[0] * scale).astype(np.int64) for cell in cells)
    return math.gcd(scale, *(int(np.gcd.reduce(part, initial=0)) for part in parts)) / scale


def body_of(cell: CellResult, outcome: str, step: float) -> tuple[np.ndarray, np.ndarray]:
    """A distribution in steps, without the last 0.2% of a long tail, which would squash the rest."""
    values, chances = cell.distribution(outcome)
    values = np.rint(values / step).astype(np.int64)
    if len(values) and values[-1] - values[0] > MOST_BINS:
        kept = int(np.searchsorted(np.cumsum(chances), 0.998)) + 1
        return values[:kept], chances[:kept]
    return values, chances


def histogram(cell: CellResult, outcome: str, most: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The body in about `most` bins: their edges, heights and width. No finished game, no bin."""
    values, chances = body_of(cell, outcome, step := step_of([cell], outcome))
    if not len(values):
        return np.zeros(1), np.zeros(0), 1
    width = bin_width(int(values[-1] - values[0]), most)
    return *binned(values, chances, width, step), width


def bins_for(cell: CellResult) -> int:
    return MOST_BINS if cell.exact else int(np.clip(2 * math.sqrt(cell.trials), 60, MOST_BINS))


def bin_band(
    cell: CellResult, outcome: str, heights: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of each bin's height."""
    share = np.minimum(heights * width, 1)
    if cell.exact:
        return heights, heights
    n = max(cell.outcomes[outcome]["n"], 1)
    low, high = share_bounds(np.rint(share * n), n)
    return np.minimum(low / width, heights), np.maximum(high / width, heights)


def axis_label(cells: Sequence[CellResult], outcome: str) -> str:
    covers = ", in finished games" if any(cell.leaves_games_out(outcome) for cell in cells) else ""
    return wrapped(cells[0].columns[outcome].about + covers, 40)


def distributions(
    ax: Any,
    cells: Sequence[CellResult],
    outcome: str,
    colours: Sequence[object] = COLOURS,
    names: Sequence[str] = (),
) -> None:
    """Overlaid, each with its 95% band."""
    step = step_of(cells, outcome)
    bodies = [(cell, *body_of(cell, outcome, step)) for cell in cells]
    bodies = [body for body in bodies if len(body[1])]
    if not bodies:
        return nothing(ax)
    span = max(int(b[1][-1]) for b in bodies) - min(int(b[1][0]) for b in bodies)
    width, lines = bin_width(span, bins_for(cells[0])), []
    for n, (cell, values, chances) in enumerate(bodies):
        edges, heights = binned(values, chances, width, step)
        low, high = bin_band(cell, outcome, heights, width)
        colour, seen = colours[cells.index(cell)], heights > 0
        if len(cells) > 1 and (~seen).sum() > max(3, len(seen) / 4):
            # Steps down to 0 at every impossible value would hide the other cells.
            reach = np.array([heights - low, high - heights])[:, seen]
            dots = {"fmt": MARKERS[n], "markersize": 3, "elinewidth": 0.5, "color": colour}
            lines.append(
                ax.errorbar(edges[:-1][seen] + width * step / 2, heights[seen], reach, **dots)
            )
            continue
        if len(cells) == 1:
            ax.stairs(heights, edges, color=colour, fill=True, alpha=0.2)
        dash = DASHES[n]
        lines.append(
            ax.stairs(heights, edges, color=colour, linewidth=1.5, linestyle=dash, baseline=None)
        )
        ax.stairs(high, edges, baseline=low, fill=True, color=colour, alpha=0.25, linewidth=0)
    ax.set(xlabel=axis_label(cells, outcome), ylabel="probability", ylim=(0, None))
    if step == 1:
        whole_ticks(ax.xaxis)
    if len(cells) > 1:
        names = [clipped(name, 44) for name in names or [cell.label for cell, _, _ in bodies]]
        across = min(len(names), 100 // (max(map(len, names)) + 8))
        ax.figure.legend(lines, names, loc="outside upper left", ncols=across)


def stacked(
    figure: Figure, cells: Sequence[CellResult], outcome: str, colours: Sequence[Any]
) -> None:
    """A row for each cell, each as high as its own peak. Its heading has the line of its tail."""
    from matplotlib.lines import Line2D

    rows = figure.subplots(len(cells))
    for n, (ax, cell) in enumerate(zip(rows, cells, strict=True)):
        distributions(ax, [cell], outcome, [colours[n]])
        line = Line2D([], [], color=colours[n], linestyle=DASHES[n])
        place = {
            "loc": "lower left",
            "bbox_to_anchor": (0, 1),
            "borderpad": 0,
            "borderaxespad": 0.1,
        }
        ax.legend([line], [clipped(cell.label, 60)], handlelength=3, **place)
    drawn = [ax for ax in rows if ax.has_data()] or rows
    across = (min(ax.get_xlim()[0] for ax in drawn), max(ax.get_xlim()[1] for ax in drawn))
    for ax in rows:
        ax.set(xlim=across, xlabel="", ylabel="")
        ax.locator_params("y", nbins=2)
        whole_ticks(ax.xaxis)
        ax.tick_params(labelbottom=ax is rows[-1], labelsize=9)
    rows[-1].set_xlabel(axis_label(cells, outcome))
    figure.supylabel("probability, on a scale for each row", fontsize=10)


def tails(
    ax: Axes, cells: Sequence[CellResult], outcome: str, colours: Sequence[object] = COLOURS
) -> None:
    """The chance of at least each value, on a log scale."""
    for n, (cell, colour) in enumerate(zip(cells, colours, strict=False)):
        values, chances = cell.distribution(outcome)
        above = np.minimum(np.cumsum(chances[::-1])[::-1], 1)
        ax.plot(values, above, color=colour, linestyle=DASHES[n], drawstyle="steps-pre")
        if not cell.exact and len(values):
            games, some = cell.outcomes[outcome]["n"], slice(None, None, len(values) // 2000 + 1)
            ax.fill_between(
                values[some],
                *share_bounds(np.rint(above[some] * games), games),
                step="pre",
                color=colour,
                alpha=0.15,
                linewidth=0,
            )
    if any(len(cell.distribution(outcome)[0]) for cell in cells):
        log_scale(ax)
    ax.set(xlabel=axis_label(cells, outcome), ylabel="chance of at least this many")
    if step_of(cells, outcome) == 1:
        whole_ticks(ax.xaxis)


def panels(figure: Figure, count: int, across: int = 3, **options: Any) -> list[Any]:
    across = min(across, count)
    made = list(figure.subplots(math.ceil(count / across), across, squeeze=False, **options).flat)
    for spare in made[count:]:
        spare.remove()
    return made[:count]


def log_scale(ax: Axes, which: str = "y") -> None:
    from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    low, high = axis.get_view_interval()
    if high < 30 * low:  # too few powers of ten to read it by
        axis.set_major_locator(
            LogLocator(subs=(1, 2, 3, 5, 7)) if high > 3 * low else MaxNLocator(6)
        )
    axis.set_major_formatter(FuncFormatter(lambda v, _: f"{v:,.0f}" if v >= 10 else f"{v:.10g}"))
    axis.set_minor_locator(NullLocator())


def whole_ticks(axis: Axis) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def nothing(ax: Axes, text: str = "no game finished") -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])


def band(ax: Axes, xs: Sequence[float], estimates: Sequence[Estimate], style: int = 0) -> Any:
    """A line through estimates, with their 95% band."""
    x, value, low, high = np.array(
        sorted((x, e.value, e.low, e.high) for x, e in zip(xs, estimates, strict=True))
    ).T
    ax.fill_between(x, low, high, color=COLOURS[style], alpha=0.2, linewidth=0)
    if all(float(at).is_integer() for at in x):
        whole_ticks(ax.xaxis)
    marker = MARKERS[style] if len(x) <= 40 else None
    return ax.plot(
        x, value, color=COLOURS[style], marker=marker, markersize=4.5, linestyle=DASHES[style]
    )[0]


def reaches(estimates: Sequence[Estimate]) -> np.ndarray:
    """Below and above each estimate, as matplotlib's error bars take them."""
    return np.nan_to_num([(e.value - e.low, e.high - e.value) for e in estimates]).clip(0).T


def intervals(
    ax: Axes, labels: Sequence[str], estimates: Sequence[Estimate], style: int = 0, shift: float = 0
) -> Any:
    """A row for each estimate, the first on top, with its 95% interval."""
    rows = np.arange(len(labels))
    drawn = ax.errorbar(
        [e.value for e in estimates],
        rows + shift,
        xerr=reaches(estimates),
        fmt=MARKERS[style],
        color=COLOURS[style],
        markersize=5,
        capsize=2,
    )
    name_ticks(ax.yaxis, labels, 40)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    return drawn


def reference_line(ax: Axes, x: float, name: str) -> None:
    ax.axvline(x, color=GREY, linewidth=1)
    ax.annotate(name, (x, 1.01), xycoords=ax.get_xaxis_transform(), ha="center", color=GREY)


def name_ticks(axis: Axis, labels: Sequence[str], most: int) -> None:
    step = math.ceil(len(labels) / most)
    axis.set_ticks(range(0, len(labels), step), [wrapped(label, 36) for label in labels[::step]])


def colour_limits(estimates: Sequence[Estimate]) -> tuple[float, float]:
    """Wide enough that noise looks flat."""
    known = [e.value for e in estimates if math.isfinite(e.value)] or [0.0]
    noise = 12 * max((e.se for e in estimates if math.isfinite(e.se)), default=0)
    margin = max(0, noise - (max(known) - min(known)) / 2)
    return min(known) - margin, max(known) + margin


def heat_map(
    ax: Axes,
    columns: Sequence[str],
    rows: Sequence[str],
    values: np.ndarray,
    texts: Sequence[Sequence[str]] = (),
    limits: tuple[float, float] | None = None,
    colours: str = ORDERED,
) -> Any:
    """`values[row, column]`, with the first row at the bottom. Gaps are NaN."""
    low, high = limits or (np.nanmin(values), np.nanmax(values))
    image = ax.imshow(
        values,
        cmap=colours,
        origin="lower",
        aspect="auto",
        vmin=low,
        vmax=high,
        interpolation="nearest",
    )
    ax.grid(False)
    name_ticks(ax.xaxis, columns, 12)
    name_ticks(ax.yaxis, rows, 16)
    if sum(map(len, columns[:12])) > 48:
        ax.tick_params("x", labelrotation=35)
        for label in ax.get_xticklabels():
            label.set(ha="right", rotation_mode="anchor")
    for row, line in enumerate(texts):
        for column, text in enumerate(line):
            red, green, blue, _ = image.to_rgba(values[row, column])
            label_square(ax, row, column, text, dark=0.3 * red + 0.6 * green + 0.1 * blue < 0.52)
    return image


def label_square(ax: Axes, row: int, column: int, text: str, dark: bool) -> None:
    colour = "white" if dark else "black"
    ax.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)


def phases(picks: Sequence[Any], figure: Figure) -> None:
    """How often each pick is taken when it is offered, early, midway and late."""
    taken, offered = (np.array([pick[key] for pick in picks[::-1]]) for key in ("taken", "offered"))
    shares = np.where(offered > 0, taken / np.maximum(offered, 1), np.nan)
    texts = [["" if np.isnan(share) else f"{share:.0%}" for share in row] for row in shares]
    names = [pick["name"] for pick in picks[::-1]]
    ax = figure.subplots()
    image = heat_map(ax, ["early", "midway", "late"], names, shares, texts, (0, 1))
    ax.set(title="How often each pick is taken", xlabel="when in the game it is offered")
    figure.colorbar(image, ax=ax, format=lambda share, _: f"{share:.0%}", label="taken")
