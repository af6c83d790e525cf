"""A regression as a picture: the games with each group's line, and what the line leaves over."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Z95, Plot
from cardlab.pipeline.analysis.fit_result import FitResult
from cardlab.pipeline.analysis.regression import Regression
from cardlab.pipeline.config.formulas import COUNT, LOGISTIC, SURVIVAL, identifier
from cardlab.pipeline.reports.charts import nothing, whole_ticks
from cardlab.pipeline.reports.sheets import words_for
from cardlab.pipeline.reports.style import COLOURS, DASHES, GREY, MARKERS, clipped, slug
from cardlab.pipeline.reports.survival_charts import survival_plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS, MOST_MEANS, MOST_ROWS = 1200, 30, 500_000


@dataclass(frozen=True)
class Rows:
    """A fit's distinct rows. `x` is its one regressor, or else the fitted value."""

    x: np.ndarray
    y: np.ndarray
    fitted: np.ndarray
    weights: np.ndarray
    regressor: str | None
    are_cells: bool  # whether x depends on keys alone, or has few values

    @staticmethod
    def of(fit: FitResult) -> Rows:
        assert fit.design and isinstance(fit.solved, Regression)
        frame, parsed = fit.design.rows, fit.fit.parsed
        names = [name for name in parsed.names if name not in parsed.response]
        column = frame[identifier(names[0])] if len(names) == 1 else None
        some = slice(None, None, len(frame) // MOST_ROWS + 1)
        y, fitted = fit.solved.response[some], fit.solved.fitted[some]
        weights = fit.design.weights[some]
        is_number = column is not None and column.dtype.kind in "if"
        x = column.to_numpy()[some].astype(float) if column is not None and is_number else fitted
        most = max(MOST_MEANS, len(np.unique(fit.design.cells)))
        are_cells = fit.fit.scope == "grid" and len(np.unique(x)) <= most
        return Rows(x, y, fitted, weights, names[0] if is_number else None, are_cells)

    def sample(self) -> np.ndarray:
        """Rows for at most MOST_POINTS games, picked evenly, so that a million look like these."""
        total = np.cumsum(self.weights)
        count = int(min(total[-1], MOST_POINTS))
        return np.searchsorted(total, (np.arange(count) + 0.5) * total[-1] / count)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        x, first = np.unique(self.x, return_index=True)
        return x, self.fitted[first]

    def means(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, the mean of the values, and its standard error: by value of x, or in equal groups."""
        distinct, group = np.unique(self.x, return_inverse=True)
        if len(distinct) > MOST_MEANS and not self.are_cells:
            share = np.cumsum(np.bincount(group, self.weights)) / self.weights.sum()
            group = np.unique(np.ceil(share * MOST_MEANS - 1e-9), return_inverse=True)[1][group]
        n = np.bincount(group, self.weights)
        x, mean = (np.bincount(group, self.weights * v) / n for v in (self.x, values))
        return x, mean, np.sqrt(np.bincount(group, self.weights * (values - mean[group]) ** 2)) / n


def shows_means(fit: FitResult) -> bool:
    """Single games say little when the regressor is a key, or the result a yes or a no."""
    return fit.exact or fit.fit.model == LOGISTIC or (not fit.error and Rows.of(fit).are_cells)


def styles_of(fits: Sequence[FitResult]) -> list[int]:
    """Games with jokers look the same whether or not there are games without."""
    only_with = all(list(fit.where) == ["jokers"] and fit.where["jokers"] for fit in fits)
    first = 1 if only_with and len(fits) == 1 else 0
    return list(range(first, first + len(fits)))


def legend_text(fit: FitResult, name: str) -> str:
    if fit.error:
        return textwrap.fill(f"{name}{fit.equation}", 120)
    unsuited = (
        "; it does not suit the cells" if fit.lack_of_fit and not fit.lack_of_fit.suits else ""
    )
    return textwrap.fill(f"{name}{clipped(fit.equation, 84)}   ({fit.quality}{unsuited})", 120)


def draw_fits(
    figure: Figure, fits: Sequence[FitResult], cell: CellResult, names: Sequence[str] = ()
) -> Any:
    """Returns the left axes. `cell` supplies the words for the labels."""
    from matplotlib.lines import Line2D

    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    jitter, handles, regressor, reach = np.random.default_rng(0), [], None, -np.inf
    for n, fit in zip(styles_of(fits), fits, strict=True):
        look: dict[str, Any] = {"color": COLOURS[n], "marker": MARKERS[n]}
        handles.append(Line2D([], [], linestyle=DASHES[n], **look))
        if fit.error:
            continue
        rows = Rows.of(fit)
        regressor = rows.regressor
        if shows_means(fit):
            for ax, values in ((left, rows.y), (right, rows.y - rows.fitted)):
                x, mean, se = rows.means(values)
                ax.errorbar(
                    x,
                    mean,
                    Z95 * se * (not fit.exact),
                    linestyle="",
                    markersize=5,
                    capsize=2,
                    **look,
                )
        else:
            picked = rows.sample()
            x, y = rows.x[picked], rows.y[picked]
            if regressor and np.ptp(x) < 150:  # small whole numbers would hide each other
                x, y = x + jitter.uniform(-0.3, 0.3, len(x)), y + jitter.uniform(-0.3, 0.3, len(x))
            dots = {"linestyle": "", "markeredgewidth": 0, "markersize": 5 if len(x) < 300 else 3.2}
            for ax, values in ((left, y), (right, y - rows.fitted[picked])):
                ax.plot(x, values, alpha=0.65 if len(x) < 300 else 0.4, **dots, **look)
        reach = max(reach, x.max())
        along, line = rows.curve()
        kept = along <= reach + 0.04 * np.ptp(x) + 1e-9
        left.plot(along[kept], line[kept], color=COLOURS[n], linestyle=DASHES[n], zorder=3)
    if all(fit.error for fit in fits):
        nothing(left, "no fit could be made")
    for ax in (left, right):
        ax.set_xlabel(words_for(regressor, cell) if regressor else "fitted value")
        if regressor and not isinstance(cell.variables.get(regressor), float):
            whole_ticks(ax.xaxis)
    left.set_ylabel(words_for(fits[0].fit.left, cell))
    right.set_ylabel("residual: distance above the line")
    right.axhline(0, color=GREY, linewidth=0.8)
    names = names or [fit.group for fit in fits]
    texts = [
        legend_text(fit, f"{name}:  " if name else "")
        for fit, name in zip(fits, names, strict=True)
    ]
    figure.legend(handles, texts, loc="outside upper left", handlelength=3)
    return left


def fit_plot(
    fits: Sequence[FitResult], cell: CellResult, names: Sequence[str] = (), of: str = ""
) -> Plot:
    """One formula, for up to eight groups."""
    if fits[0].fit.model == SURVIVAL:
        return survival_plot(fits, cell, names, of)
    shown, formula = fits[: len(COLOURS)], fits[0].fit.formula
    caption = f"The fit {formula}{of}, and its residuals. "
    if any(map(shows_means, shown)):
        caption += "Points are means, with their 95% intervals."
    elif any(fit.n > MOST_POINTS for fit in shown):
        caption += f"Lines are fitted to all games; {MOST_POINTS:,} of each group are drawn."
    else:
        caption += "A point is a game."
    if len(shown) < len(fits):
        caption += f" These are the first {len(shown)} of {len(fits)} groups."
    if len(shown) == 1:
        caption = f"{caption} {shown[0].suitability}".strip()
    size = (9.0, 4.0 + 0.22 * len(shown))
    name = f"fit_{slug(formula)}" + ("_count" if fits[0].fit.model == COUNT else "")
    return Plot(name, caption, lambda f: draw_fits(f, shown, cell, names), size)


def fit_plots(fits: Sequence[FitResult], cell: CellResult, of: str = "") -> list[Plot]:
    asked = dict.fromkeys(fit.fit for fit in fits)
    groups = ([fit for fit in fits if fit.fit == one] for one in asked)
    return [fit_plot(group, cell, of=of) for group in groups if not all(fit.error for fit in group)]
