"""What do jokers do to a game of War?

A hypothesis in five parts, each judged on its own. `_joker_question.py` has the statistics.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from cardlab import Answer, Finding, Plot, Sheet, Study
from cardlab.experiments import _joker_question, war_rules
from cardlab.experiments._joker_question import CLAIMS, Question, games_needed, questions
from cardlab.pipeline.analysis.fits import fit_cells
from cardlab.pipeline.config.formulas import SURVIVAL, Fit
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.answers import plainly
from cardlab.pipeline.reports.fit_charts import fit_plot
from cardlab.pipeline.reports.style import COLOURS, GREY, wrapped
from cardlab.pipeline.reports.survival_charts import survival_plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

JOINT = _joker_question.JOINT
FIRST_TRIED = 200


def analyse(study: Study) -> Iterator[Answer | Finding | Plot | Sheet]:
    question, *others = questions(study.cells, study.axes)
    if others:
        yield from war_rules.analyse(study)
        return
    without, with_them = question.sides("mean_x")
    if math.isfinite((change := question.estimates[2]).value):
        how = "longer" if change.value > 0 else "shorter"
        effect = f"make the game {abs(change.value) / without.value:.0%} {how}"
        yield Answer(
            f"Jokers {effect if change.differs_from(0) else 'do not clearly change the length'}: "
            f"{plainly(with_them)} rounds with them, and {plainly(without)} without."
        )
    yield from question.findings()
    cells = question.cells
    for formula in ("p1_rounds_won ~ rounds", "p1_wars_won ~ wars"):
        asked = Fit(formula, ("jokers",))
        own = [fit for fit in cells[0].fits if fit.fit == asked] if len(cells) == 1 else []
        fits = own or fit_cells(asked, cells)
        names = [f"{fit.where['jokers'] or 'no'} jokers" for fit in fits]
        yield fit_plot(fits, cells[0], names)
    yield from survival(question)
    if all(estimate.se > 0 for estimate in question.estimates[2:]):
        caption = (
            f"How little {FIRST_TRIED} games decide. The band is the 95% interval that a study of "
            "each size would have around the effect found here. While it covers 0, such a study "
            "is undecided."
        )
        yield Plot("games_needed", caption, lambda figure: funnel(figure, question), (9.5, 3.4))
    if len({cell.params.get("deck.joker_probability") for cell in cells}) > 1:
        caption = "The mean length against the joker probability, with its 95% band."
        yield Plot("length", caption, lambda figure: lengths(figure, question), (8, 3.8))
    yield sides(question)
    rows = [
        [claim, verdict, estimate, estimate.n, games_needed(estimate) if part else None]
        for part, (claim, verdict, estimate) in enumerate(
            zip(CLAIMS, question.verdicts, question.estimates, strict=True)
        )
    ]
    caption = "What decided each part, and about how many games decide it four times in five."
    yield Sheet("hypothesis", caption, ["part", "verdict", "effect", "games", "games needed"], rows)


def survival(question: Question) -> Iterator[Plot]:
    """A mean hides that War's lengths have a long tail, and leaves out games that do not finish."""
    (fit, *apart) = fit_cells(Fit("rounds ~ C(jokers)", model=SURVIVAL), question.cells)
    if not (fit.error or apart):
        yield survival_plot([fit], question.cells[0])


def sides(question: Question) -> Sheet:
    names = {
        "mean_x": "mean rounds",
        "sd_x": "sd of rounds",
        "slope": "slope",
        "r_squared": "R²",
        "residual_sd": "residual sd",
    }
    rows = [
        [title, line.n, *map(line.get, names)]
        for title, line in zip(("no jokers", "jokers"), question.lines, strict=False)
    ]
    caption = "Rounds won against rounds, over the finished games of all cells."
    return Sheet("with_and_without", caption, ["games with", "n", *names.values()], rows)


def funnel(figure: Figure, question: Question) -> None:
    panels = zip(
        figure.subplots(1, 3),
        CLAIMS[2:],
        question.verdicts[2:],
        question.estimates[2:],
        war_rules.CHANGES,
        strict=True,
    )
    for ax, claim, verdict, estimate, change in panels:
        games = np.geomspace(100, max(estimate.n, 100_000), 60)
        reach = estimate.reach * estimate.se * np.sqrt(estimate.n / games)
        ax.fill_between(
            games,
            estimate.value - reach,
            estimate.value + reach,
            color=COLOURS[0],
            alpha=0.25,
            linewidth=0,
        )
        ax.axhline(estimate.value, color=COLOURS[0])
        ax.axhline(0, color="black", linewidth=1)
        ax.axvline(FIRST_TRIED, color=GREY, linestyle=":")
        ax.text(
            FIRST_TRIED * 1.15,
            0.98,
            f"{FIRST_TRIED} games",
            va="top",
            color=GREY,
            transform=ax.get_xaxis_transform(),
        )
        charts.log_scale(ax, "x")
        said = "is undecided" if verdict == "undecided" else verdict
        ax.set(title=wrapped(f"“{claim.rstrip('.')}” {said}", 30), xlabel="games", ylabel=change)
        ax.set_xticks([10**power for power in range(2, int(math.log10(games[-1])) + 1, 2)])


def lengths(figure: Figure, question: Question) -> None:
    ax, cells = figure.subplots(), question.cells
    charts.band(
        ax, [c.params["deck.joker_probability"] for c in cells], [c.mean("rounds") for c in cells]
    )
    ax.set(xlabel="probability that a game has the jokers", ylabel="mean rounds played")
