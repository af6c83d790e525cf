"""How long is a game of Beggar-my-neighbour, and how fast do long games become rare?

The tail is fitted as a geometric distribution: past the median, each card ends the game with
one and the same chance. That chance is the games that ended over the cards that they were at risk.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cardlab import Answer, CellResult, Estimate, Finding, Plot, Sheet, Study
from cardlab.pipeline.analysis.findings import UNKNOWN
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.answers import plainly
from cardlab.pipeline.reports.style import COLOURS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEEDS = ["cards", "result"]
SAME_RATE = 0.05  # two rates within this share of each other count as the same
RARE = 1e-5
FEWEST_GAMES, MOST_JUDGED = 30, 4


def ending_rate(cell: CellResult, start: int, stop: float = math.inf) -> Estimate:
    """The chance that a game ends with the next card, between two lengths."""
    values, chances = cell.distribution("cards")
    ended = chances[(values > start) & (values <= stop)].sum()
    games = round(ended * cell.outcomes["cards"]["n"])
    if games < FEWEST_GAMES:
        return UNKNOWN
    rate = float(ended / np.dot(chances, np.clip(values, start, stop) - start))
    return Estimate(rate, 0.0 if cell.exact else rate * math.sqrt((1 - rate) / games), games)


def half_life(rate: Estimate) -> Estimate:
    if not 0 < rate.value < 1:
        return UNKNOWN
    cards = math.log(0.5) / math.log1p(-rate.value)
    return Estimate(cards, cards * rate.se / rate.value, rate.n)


def analyse(study: Study) -> Iterator[Answer | Finding | Plot | Sheet]:
    cells = [c for c in study.cells if c.outcomes.get("cards", {}).get("distribution")]
    for n, cell in enumerate(cells[:MOST_JUDGED]):
        where = f" ({cell.label})" if len(cells) > 1 else ""
        yield Answer(answer(cell, where))
        yield from findings(cell, where)
        caption = f"The cards laid in a game{where}, and the tail on a log scale with its fit."
        yield Plot(f"lengths_{n}" if n else "lengths", caption, partial(lengths, cell), (9.5, 4.2))
    rows = [
        [
            c.label,
            c.trials,
            c.mean("cards"),
            c.outcomes["cards"]["median"],
            c.outcomes["cards"]["max"],
        ]
        + [half_life(ending_rate(c, c.outcomes["cards"]["median"]))]
        for c in cells
    ]
    columns = ["cell", "games", "mean cards", "median", "longest", "half-life in cards"]
    yield Sheet(
        "tails", "Past the median, half of the games left end within a half-life.", columns, rows
    )


def answer(cell: CellResult, where: str) -> str:
    lengths = cell.outcomes["cards"]
    said = (
        f"A game{where} lays {plainly(cell.mean('cards'))} cards on average, and the longest "
        f"laid {lengths['max']:,}."
    )
    if math.isfinite((cards := half_life(ending_rate(cell, lengths["median"]))).value):
        said += f" Past the median, half of the games left end every {plainly(cards)} cards."
    return said


def findings(cell: CellResult, where: str) -> Iterator[Finding]:
    from scipy.special import gammainccinv, gammaincinv

    median, late = (cell.outcomes["cards"]["quantiles"][q] for q in ("0.5", "0.95"))
    early_rate, late_rate = ending_rate(cell, median, late), ending_rate(cell, late)
    change = (late_rate - early_rate).scaled(1 / early_rate.value)
    evidence = (
        f"A game lays {cell.mean('cards').interval()} cards. Past {median}, "
        "half of the games left end "
        f"every {half_life(ending_rate(cell, median)).interval()} cards. Past {late}, "
        "the chance of "
        f"ending differs by {change.scaled(100).interval()} per cent from before; within "
        f"±{SAME_RATE:.0%} counts as the same."
    )
    evidence = evidence if math.isfinite(change.value) else "There are too few long games to tell."
    claim = f"The tail is geometric: a long game is no nearer its end than a shorter one{where}."
    yield Finding(claim, change.between(-SAME_RATE, SAME_RATE), evidence, change)

    first = cell.probability("result", "p1")
    evidence = f"The leader wins with chance {first.interval()}."
    yield Finding(
        f"The player who leads has an advantage{where}.", first.between(0.5), evidence, first
    )

    endless, capped, n = cell.statuses["endless"], cell.statuses["capped"], cell.trials
    low, high = (
        gammaincinv(endless, 0.025) / n if endless else 0,
        gammainccinv(endless + capped + 1, 0.025) / n,
    )
    low, high = (endless / n, (endless + capped) / n) if cell.exact else (low, min(high, 1))
    yield Finding(
        f"Fewer than one deal in {1 / RARE:,.0f} is endless{where}.",
        "holds" if high < RARE else "fails" if low > RARE else "undecided",
        f"{endless:,} of {n:,} were, and {capped:,} were capped. "
        f"The 95% interval is {low:.2g} to {high:.2g}.",
    )


def lengths(cell: CellResult, figure: Figure) -> None:
    body, tail = figure.subplots(1, 2)
    charts.distributions(body, [cell], "cards")
    charts.tails(tail, [cell], "cards")
    summary, (values, chances) = cell.outcomes["cards"], cell.distribution("cards")
    rate = ending_rate(cell, summary["median"])
    if 0 < rate.value < 1:
        x = np.array([summary["median"] + 1, summary["max"]])
        fitted = chances[values > summary["median"]].sum() * (1 - rate.value) ** (x - x[0])
        tail.plot(
            x,
            fitted,
            color=COLOURS[1],
            linestyle="--",
            label=f"halves every {half_life(rate)} cards",
        )
        tail.legend()
