"""How many cards does Ride the Bus deal, and how does that depend on the starting size?

The game has a solver, so each sampled distribution is set against the exact one.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab import Answer, CellResult, Estimate, Finding, FitResult, Plot, Sheet, Study
from cardlab.pipeline.analysis.axes import Group
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.answers import plainly
from cardlab.pipeline.reports.fit_charts import draw_fits, fit_plot
from cardlab.pipeline.reports.style import clipped, ordered_colours
from cardlab.sims.sampling import formulas
from cardlab.sims.solvers.chance import sizing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEEDS = ["dealt", "emptied"]
MOST_SOLVED, MOST_STEPS, MOST_DRAWN = 60, 5_000_000, 12
FEWEST_EXPECTED = 10  # games in a bin, for the chi-square test
SURPRISE = 0.001


def _answer(cells: list[CellResult]) -> str:
    group = Group(cells, "dealt", [])
    if len(cells) > 1 and not group.varies:
        return f"On average the game deals about {plainly(group.averages()[()])} cards throughout."
    ranked = sorted(cells, key=lambda cell: cell.mean("dealt").value)
    ends = [
        f"{plainly(c.mean('dealt'))} cards at {c.label}"
        for c in dict.fromkeys(ranked[:1] + ranked[-1:])
    ]
    return f"On average the game deals {', and '.join(ends)}."


def analyse(study: Study) -> Iterator[Answer | Finding | Plot | Sheet]:
    cells = [cell for cell in study.cells if "dealt" in cell.columns]
    solved = {cell: twin for cell in cells[:MOST_SOLVED] if (twin := solve(cell))}
    tests = {cell: chi_square(cell, twin) for cell, twin in solved.items() if not cell.exact}
    yield Answer(_answer(cells))
    if tests:
        yield agreement(tests)
    if len(solved) > 1 and list(study.axes) == ["game.start"]:
        yield proportional(solved)
    drawn = cells[:: math.ceil(len(cells) / MOST_DRAWN)]
    caption = "Cards dealt, with one bin for each number. Lines are exact, and dots are sampled."
    yield Plot("distributions", caption, lambda f: overlay(f, drawn, solved), (9.5, 5.2))
    for fit in study.fits:
        if fit.fit.formula == "dealt ~ start" and not fit.error and not fit.where:
            yield growth(fit, cells)
            plot = fit_plot([fit], cells[0])
            yield replace(plot, draw=partial(means, fit=fit, cell=cells[0], solved=solved))
            yield from bend(fit, study)
    if solved:
        yield comparison(solved, tests)


def growth(line: FitResult, cells: list[CellResult]) -> Finding:
    """The slope says so only where the line suits the cells."""
    claim, gain = "A larger start deals more cards.", line.terms["start"]
    evidence = f"The fitted line rises by {gain.interval()} cards for each."
    if line.lack_of_fit and not line.lack_of_fit.suits:
        first, *_, last = sorted(cells, key=lambda cell: cell.variables["start"])
        gain = last.mean("dealt") - first.mean("dealt")
        evidence = f"From {first.label} to {last.label}, it deals {gain.interval()} more."
    return Finding(claim, gain.between(0), evidence, gain)


def bend(line: FitResult, study: Study) -> Iterator[Finding]:
    """A larger start runs into the end of the deck, so the means fall below a straight line."""
    if not (miss := line.lack_of_fit):
        return
    evidence = f"The line: {miss}."
    curves = (fit for fit in study.fits if fit is not line and fit.fit.left == "dealt")
    evidence += "".join(f" {one.title}: {one.lack_of_fit}." for one in curves if one.lack_of_fit)
    claim = "The means bend away from a straight line."
    yield Finding(claim, "undecided" if miss.suits else "holds", evidence)


def solve(cell: CellResult) -> CellResult | None:
    if cell.exact or cell.point is None:
        return cell if cell.exact else None
    steps = sizing.solver_steps(cell.point.cell)
    if steps is None or steps > MOST_STEPS:
        return None
    tally = formulas.solve(cell.point.cell, [(name,) for name in cell.columns])
    return replace(cell, params=cell.params | {"method": "exact"}, tally=tally)


def chi_square(cell: CellResult, twin: CellResult) -> tuple[float, int]:
    """The statistic and its degrees of freedom. Rare values are pooled with their neighbours."""
    seen, chances = (c.outcomes["dealt"]["distribution"] for c in (cell, twin))
    if set(seen) - set(chances):
        return math.inf, len(chances)
    bins = [np.zeros(2)]
    for value, chance in chances.items():
        if bins[-1][1] >= FEWEST_EXPECTED:
            bins.append(np.zeros(2))
        bins[-1] += np.array([seen.get(value, 0), chance]) * cell.trials
    if len(bins) > 1 and bins[-1][1] < FEWEST_EXPECTED:
        bins[-2:] = [bins[-2] + bins[-1]]
    return float(sum((got - due) ** 2 / due for got, due in bins)), len(bins) - 1


def p_value(statistic: float, freedom: int) -> float | None:
    from scipy.special import chdtrc

    return float(chdtrc(freedom, statistic)) if freedom else None


def agreement(tests: dict[CellResult, tuple[float, int]]) -> Finding:
    claim = "The sampled distributions agree with the exact ones."
    largest = {cell.stream: cell for cell in sorted(tests, key=lambda cell: cell.trials)}
    tests = {cell: tests[cell] for cell in largest.values()}  # cells of one stream share games
    statistic, freedom = sum(t[0] for t in tests.values()), sum(t[1] for t in tests.values())
    p, n = p_value(statistic, freedom), sum(cell.trials for cell in tests)
    if p is None:
        return Finding(claim, "undecided", "There are too few games, or too few values, to test.")
    evidence = (
        f"Goodness of fit over {n:,} games: chi-square is {statistic:,.1f} on {freedom} degrees of "
        f"freedom, p = {p:.2g}. A p below {SURPRISE} would count against it."
    )
    ratio = Estimate(statistic / freedom, math.sqrt(2 / freedom), n)
    return Finding(claim, "holds" if p >= SURPRISE else "fails", evidence, ratio)


def proportional(solved: dict[CellResult, CellResult]) -> Finding:
    means = {
        c.variables["start"]: Fraction(t.outcomes["dealt"]["mean_fraction"])
        for c, t in solved.items()
    }
    ratios = {start: means[start] / start for start in sorted(means) if start}
    first = next(iter(ratios.values()))
    equal = [start for start, ratio in ratios.items() if ratio == first]
    starts = (
        f"every start from {equal[0]} to {equal[-1]}" if len(equal) > 1 else f"start {equal[0]}"
    )
    evidence = f"It is exactly {float(first):.6f} times the start for {starts}."
    if other := next((start for start in ratios if start not in equal), None):
        evidence += (
            f" At {other} it is {float(means[other]):.4f} and not {float(first * other):.4f}, "
            "because the deck runs out."
        )
    claim = "The mean number of cards dealt is proportional to the start."
    return Finding(claim, "fails" if other else "holds", evidence)


def overlay(
    figure: "Figure", cells: list[CellResult], solved: dict[CellResult, CellResult]
) -> None:
    """A game that empties the deck deals all of it. That spike would flatten the curves."""
    from matplotlib.lines import Line2D

    ax, spike = figure.subplots(1, 2, width_ratios=(4, 1))
    colours = ordered_colours(len(cells))
    for cell, colour in zip(cells, colours, strict=True):
        curves: list[Any] = [(solved[cell], {"linewidth": 1.2})] if cell in solved else []
        curves += (
            [] if cell.exact else [(cell, {"marker": "o", "markersize": 3.2, "linestyle": ""})]
        )
        for source, look in curves:
            values, chances = source.distribution("dealt")
            whole = values == cell.facts["size"]
            ax.plot(values[~whole], chances[~whole], color=colour, **look)
    ax.set(xlabel="cards dealt, short of the whole deck", ylabel="probability", ylim=(0, None))
    charts.whole_ticks(ax.xaxis)
    names = [clipped(cell.label) for cell in cells]
    ax.legend([Line2D([], [], color=c, marker="o", markersize=4) for c in colours], names, ncols=2)
    ends = [
        cell.outcomes["dealt"]["distribution"].get(str(cell.facts["size"]), 0) for cell in cells
    ]
    spike.bar_label(spike.barh(names, ends, color=colours), fmt="%.3f", padding=2, fontsize=8)
    spike.set(xlabel="probability that the\nwhole deck is dealt", xlim=(0, 1.6 * max(ends) or 1))
    spike.invert_yaxis()


def means(
    figure: "Figure", fit: Any, cell: CellResult, solved: dict[CellResult, CellResult]
) -> None:
    ax = draw_fits(figure, [fit], cell)
    starts = [cell.variables["start"] for cell in solved]
    exact_means = [twin.mean("dealt").value for twin in solved.values()]
    if starts:
        ax.plot(
            starts,
            exact_means,
            "o",
            color="black",
            fillstyle="none",
            markersize=10,
            label="exact mean",
        )
        ax.legend()


def comparison(
    solved: dict[CellResult, CellResult], tests: dict[CellResult, tuple[float, int]]
) -> Sheet:
    rows = [
        [cell.label, cell.trials, cell.mean("dealt"), twin.mean("dealt"), twin.mean("emptied")]
        + ([*tests[cell], p_value(*tests[cell])] if cell in tests else [None] * 3)
        for cell, twin in solved.items()
    ]
    columns = [
        "cell",
        "games",
        "mean dealt",
        "exact mean",
        "exact P(emptied)",
        "chi-square",
        "df",
        "p",
    ]
    return Sheet("goodness_of_fit", "Each cell against its exact answer.", columns, rows)
