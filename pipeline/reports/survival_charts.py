"""Survival curves: the share of games that are still going at each length."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Z95, Plot
from cardlab.pipeline.analysis.fit_result import FitResult
from cardlab.pipeline.config.formulas import identifier
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.reports.charts import log_scale, nothing, whole_ticks
from cardlab.pipeline.reports.sheets import words_for
from cardlab.pipeline.reports.style import COLOURS, DASHES, clipped, slug

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Curve = tuple[str, "pd.DataFrame", bool]  # its name, its games, and whether they are exact
FEWEST_LEFT = 0.001  # of the games; the plain scale ends there


def _curves(fit: FitResult, name: str) -> Iterator[Curve]:
    """One for each value of the fit's terms."""
    if not fit.design:
        return
    rows = fit.design.rows.assign(_count=fit.design.weights)
    terms = [one for one in fit.fit.parsed.names if one != fit.fit.left]
    for values, games in rows.groupby(list(map(identifier, terms))):
        words = (f"{term}={written(value)}" for term, value in zip(terms, values, strict=True))
        yield ", ".join(filter(None, [name, *words])), games, fit.exact


def _draw(curves: Sequence[Curve], length: str, about: str, figure: Figure) -> None:
    from statsmodels.duration.survfunc import SurvfuncRight

    plain, tail = figure.subplots(1, 2)
    lines, ends = [], [1.0]
    for n, (name, games, exact) in enumerate(curves):
        found = SurvfuncRight(games[length], games["_ended"], freq_weights=games["_count"])
        last = games[length][games[length] < np.finfo(float).max].max()
        x = np.array([0, *found.surv_times, last], float)
        going = np.array([1, *found.surv_prob])
        reach = np.array([0, *np.nan_to_num(found.surv_prob_se)]) * (0 if exact else Z95)
        going, reach = np.append(going, going[-1]), np.append(reach, reach[-1])
        look = {"color": COLOURS[n], "linestyle": DASHES[n], "drawstyle": "steps-post"}
        for ax, shown in ((plain, slice(None)), (tail, going > 0)):
            (line,) = ax.plot(x[shown], going[shown], label=clipped(name, 44), **look)
            low = np.maximum(going - reach, going / 10)[shown]
            high = np.minimum(going + reach, 1)[shown]
            ax.fill_between(x[shown], low, high, step="post", color=COLOURS[n], alpha=0.15, lw=0)
        lines.append(line)
        ends.append(x[going >= FEWEST_LEFT][-1])
    if not lines:
        return nothing(plain, "no fit could be made")
    plain.set(xlim=(0, np.nanmax(ends)), ylim=(0, 1.02), ylabel="share of games still going")
    log_scale(tail)
    tail.set(ylabel="the same, on a log scale")
    for ax in (plain, tail):
        ax.set_xlabel(about)
        whole_ticks(ax.xaxis)
    figure.legend(handles=lines, loc="outside upper left", ncols=3, handlelength=3)


def survival_plot(
    fits: Sequence[FitResult], cell: CellResult, names: Sequence[str] = (), of: str = ""
) -> Plot:
    fit, names = fits[0].fit, names or [one.group for one in fits]
    every = [curve for pair in zip(fits, names, strict=True) for curve in _curves(*pair)]
    places = np.linspace(0, len(every) - 1, min(len(every), len(COLOURS))).round().astype(int)
    caption = (
        f"Survival curves for {fit.formula}{of}, by Kaplan and Meier's method, with 95% bands. "
        "A capped game counts as still going up to its cap."
    )
    if len(places) < len(every):
        caption += f" These are {len(places)} of {len(every):,} curves."
    if len(fits) == 1:
        caption += f" The fit: {fits[0].summary}. {fits[0].suitability}"
    draw = partial(_draw, [every[n] for n in places], fit.left, words_for(fit.left, cell))
    return Plot(f"survival_{slug(fit.formula)}", caption.strip(), draw, (9.0, 4.2))
