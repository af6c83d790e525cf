"""In what ways does the new deck really play differently?

Shed is played on every deck, and each measure is set against the deck's connection: the chance
that two cards are related. What connection does not explain is the deck's own. In these
regressions a deck is one observation, since it is from deck to deck that the measures scatter.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cardlab import Answer, BadInput, CellResult, Estimate, Finding, Plot, Sheet, Study
from cardlab.pipeline.analysis.axes import average
from cardlab.pipeline.analysis.findings import UNKNOWN
from cardlab.pipeline.plan.plan import labels_of
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.answers import plainly
from cardlab.pipeline.reports.style import COLOURS, GREY, MARKERS, clipped
from cardlab.sims.checks.validation import make_cell
from cardlab.sims.loading.game import built_in

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from statsmodels.regression.linear_model import RegressionResults

NEEDS = ["winner", "blocked"]
JOINT = [("turns", "choices")]
NEW, OLD = "new_deck", "standard"
SKILLED = ["keep_options", "random"]
FEWEST_DECKS = 4
# measure: what the new deck is hoped to do to it, and the sign of that
MEASURES = {
    "turns": ("Shed is shorter", -1),
    "blocked games": ("fewer games are blocked", -1),
    "first-seat advantage": ("the first seat's advantage is smaller", -1),
    "turns with a choice": ("more turns offer a choice", 1),
    "gain from strategy": ("keep_options gains more", 1),
}


class ShedTable(NamedTuple):
    """One deck and number of players."""

    deck: str
    players: int
    connection: float
    measures: dict[str, Estimate]
    cell: CellResult


def _ratio(cell: CellResult) -> Estimate:
    """Turns with a choice, over all turns."""
    turns, choices, counts = cell.counts("turns", "choices").to_numpy(float).T
    share, n = np.dot(counts, choices) / np.dot(counts, turns), counts.sum()
    spread = np.dot(counts, (choices - share * turns) ** 2) / n
    se = 0.0 if cell.exact else math.sqrt(spread / n) / cell.mean("turns").value
    return Estimate(float(share), se, cell.trials)


def _first_seat(cell: CellResult, players: int) -> Estimate:
    """The first seat's wins, less an equal share of the games that anyone won."""
    won, tied = (cell.probability("winner", word).value for word in ("p1", "tie"))
    mean = won + tied / players
    se = 0.0 if cell.exact else math.sqrt(max(won + tied / players**2 - mean**2, 0) / cell.trials)
    return Estimate(mean - 1 / players, se, cell.trials)


def _searches(cell: CellResult) -> bool:
    return bool(cell.params.get("bots", "random") != "random")


def search_gains(study: Study, tables: list[ShedTable]) -> dict[str, Estimate]:
    """By deck, what the first seat gains in wins when it searches and the other plays at random."""
    plain = {table.deck: table.cell for table in tables if table.players == 2}
    return {
        deck: cell.probability("winner", "p1") - plain[deck].probability("winner", "p1")
        for cell in study.cells
        if _searches(cell)
        and cell.variables["players"] == 2
        and (deck := cell.params["deck"]) in plain
    }


def tables_of(study: Study) -> list[ShedTable]:
    shed = [cell for cell in study.cells if "blocked" in cell.columns and not _searches(cell)]
    own = ("game", "deck", "game.players", "game.strategy", "bots")
    others = [axis for axis in study.axes if axis not in own]
    names = labels_of([cell.params for cell in shed], ["deck", *others])
    placed = {
        (name, c.variables["players"], str(c.variables["strategy"])): c
        for name, c in zip(names, shed, strict=True)
    }
    tables = []
    for (deck, players, strategy), cell in placed.items():
        if strategy == "random":
            skilled = placed.get((deck, players, str(SKILLED)))
            gain = (
                skilled.probability("winner", "p1") - cell.probability("winner", "p1")
                if skilled
                else UNKNOWN
            )
            found = [
                cell.mean("turns"),
                cell.mean("blocked"),
                _first_seat(cell, players),
                _ratio(cell),
                gain,
            ]
            tables.append(
                ShedTable(
                    deck,
                    players,
                    cell.facts["connection"],
                    dict(zip(MEASURES, found, strict=True)),
                    cell,
                )
            )
    return tables


class Decks:
    """Each deck's measures, averaged over the numbers of players."""

    def __init__(self, tables: list[ShedTable]) -> None:
        self.connection = {table.deck: table.connection for table in tables}
        self.values = {
            measure: {
                deck: average(t.measures[measure] for t in tables if t.deck == deck)
                for deck in self.connection
            }
            for measure in MEASURES
        }

    def regression(self, measure: str, without: str = "") -> RegressionResults:
        from statsmodels.regression.linear_model import OLS

        known = {
            d: e.value
            for d, e in self.values[measure].items()
            if d != without and math.isfinite(e.value)
        }
        x = [[1, self.connection[deck]] for deck in known]
        if len({row[1] for row in x}) < FEWEST_DECKS or len(set(known.values())) == 1:
            return None
        return OLS(list(known.values()), np.array(x)).fit()

    def slope(self, measure: str) -> Estimate:
        """For ten points more of connection, with a robust error and Student's interval."""
        fit = self.regression(measure)
        if fit is None:
            return UNKNOWN
        return Estimate(fit.params[1], fit.HC3_se[1], int(fit.nobs), _student(fit, 0.05)).scaled(
            0.1
        )

    def expected(self, measure: str) -> Estimate:
        """What the other decks predict for the new one, allowing for five measures being tried."""
        fit = self.regression(measure, without=NEW) if NEW in self.connection else None
        if fit is None:
            return UNKNOWN
        prediction = fit.get_prediction([1, self.connection[NEW]])
        reach = _student(fit, 0.05 / len(MEASURES))
        return Estimate(
            float(prediction.predicted_mean[0]), float(prediction.se_obs[0]), int(fit.nobs), reach
        )


def _student(fit: RegressionResults, level: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(fit.df_resid, 1 - level / 2))


def analyse(study: Study) -> Iterator[Answer | Finding | Plot | Sheet]:
    tables = tables_of(study)
    decks = Decks(tables)
    if {NEW, OLD} <= set(decks.connection):
        new, old = (plainly(decks.values["turns"][deck]) for deck in (NEW, OLD))
        often, seldom = (plainly(decks.values["blocked games"][deck], True) for deck in (NEW, OLD))
        yield Answer(
            f"Shed lasts {new} turns with the new deck, and {old} with the standard one. "
            f"It ends blocked in {often} of games with the new deck, and {seldom} with the standard."
        )
        yield from against_standard(decks)
    yield from by_connection(decks)
    triads = [cell for cell in study.cells if cell.params["game"] == "triads"]
    if triads and tables:
        yield only_here(triads, tables)
    if {NEW, OLD} <= set(gains := search_gains(study, tables)):
        more = gains[NEW] - gains[OLD]
        yield Finding(
            "A searching player gains more with the new deck than with the standard one.",
            more.between(0),
            f"It wins {gains[NEW].scaled(100)} points more often than a random player with the new "
            f"deck, and {gains[OLD].scaled(100)} with the standard one.",
            more,
        )
    if tables:
        caption = "Shed with random play, by deck and number of players, with 95% intervals."
        size = (11, 1.4 + 0.42 * min(len(decks.connection), 30))
        yield Plot("measures", caption, partial(by_deck, tables), size)
        caption = (
            "Each measure, averaged over the numbers of players, against the deck's connection."
        )
        yield Plot("connection", caption, partial(scatter, decks), (11, 6.4))
    if triads:
        caption = "Triads: the cards turned until a Complete card has all its options on the table."
        yield Plot("triads", caption, partial(triad_lengths, triads[: len(COLOURS)]), (8, 4))
    rows = [[t.deck, t.players, t.connection, t.cell.trials, *t.measures.values()] for t in tables]
    caption = "First-seat advantage and gain from strategy are changes in the chance of winning."
    yield Sheet("measures", caption, ["deck", "players", "connection", "games", *MEASURES], rows)
    fits = [
        [
            m,
            decks.slope(m).n,
            decks.slope(m),
            getattr(decks.regression(m), "rsquared", None),
            decks.expected(m),
            decks.values[m].get(NEW),
        ]
        for m in MEASURES
    ]
    columns = [
        "measure",
        "decks",
        "change for 10 points",
        "R²",
        "new deck, predicted",
        "new deck, found",
    ]
    yield Sheet(
        "regressions", "Each measure on connection. A deck is one observation.", columns, fits
    )


def against_standard(decks: Decks) -> Iterator[Finding]:
    for measure, (hope, sign) in MEASURES.items():
        new, old = decks.values[measure][NEW], decks.values[measure][OLD]
        if math.isfinite((gap := new - old).value):
            scale, unit = (1, "") if measure == "turns" else (100, ", in per cent")
            evidence = (
                f"{measure.capitalize()}{unit}: {new.scaled(scale)} with the new deck and "
                f"{old.scaled(scale)} with the standard one, averaged over the numbers of players. "
                f"The difference is {gap.scaled(scale).interval()}."
            )
            verdict = gap.scaled(sign).between(0) if gap.se or gap.value else "undecided"
            yield Finding(
                f"With the new deck in place of the standard one, {hope}.", verdict, evidence, gap
            )


def by_connection(decks: Decks) -> Iterator[Finding]:
    for measure, (hope, sign) in MEASURES.items():
        if math.isfinite((slope := decks.slope(measure)).value):
            evidence = (
                f"Ten points more of connection change it by {slope.interval()}, "
                "where n counts decks."
            )
            yield Finding(
                f"On a better connected deck, {hope}.",
                slope.scaled(sign).between(0),
                evidence,
                slope,
            )
    expected = {m: e for m in MEASURES if math.isfinite((e := decks.expected(m)).value)}
    odd = [m for m, e in expected.items() if not e.low <= decks.values[m][NEW].value <= e.high]
    if expected:
        parts = [
            f"{m} {decks.values[m][NEW]}, where {expected[m]} is predicted" for m in odd or expected
        ]
        where = "outside" if odd else "within"
        yield Finding(
            "In Shed, the new deck differs by more than its connection explains.",
            "holds" if odd else "undecided",
            f"It lies {where} what the other decks predict for its connection in: "
            f"{'; '.join(parts)}.",
        )


def only_here(triads: list[CellResult], tables: list[ShedTable]) -> Finding:
    able = []
    others = {t.deck: t.cell.point for t in tables if t.cell.params["deck"] != NEW}
    for name, point in others.items():
        with suppress(BadInput):
            able += (
                [name] if point and make_cell(built_in("triads"), {}, point.cell.deck_keys) else []
            )
    lengths = ", ".join(
        f"{c.mean('turned').interval()} with {c.params.get('deck.copies')}" for c in triads
    )
    evidence = (
        "Triads needs Complete and Characteristic cards, "
        f"and {len(able)} of the {len(others)} other "
        "decks can carry it. On the new deck, by the copies of each characteristic, "
        f"it turns {lengths}."
    )
    return Finding(
        "The new deck carries a game that the others cannot.",
        "fails" if able else "holds",
        evidence,
    )


def by_deck(tables: list[ShedTable], figure: Figure) -> None:
    names = [
        t.deck for t in sorted({t.deck: t for t in tables}.values(), key=lambda t: t.connection)
    ]
    players = sorted({table.players for table in tables})
    for ax, measure in zip(figure.subplots(1, len(MEASURES), sharey=True), MEASURES, strict=True):
        drawn = []
        for n, count in enumerate(players):
            found = {t.deck: t.measures[measure] for t in tables if t.players == count}
            shift = 0.6 * (n + 0.5) / len(players) - 0.3
            drawn.append(
                charts.intervals(ax, names, [found.get(d, UNKNOWN) for d in names], n, shift)
            )
        ax.set_xlabel(measure)
        ax.locator_params("x", nbins=3)
    figure.legend(
        drawn, [f"{count} players" for count in players], loc="outside upper center", ncols=5
    )


def scatter(decks: Decks, figure: Figure) -> None:
    *axes, key = charts.panels(figure, len(MEASURES) + 1)
    names, marks = list(decks.connection)[: len(COLOURS)], {}
    for ax, measure in zip(axes, MEASURES, strict=True):
        for deck, x in decks.connection.items():
            e, n = decks.values[measure][deck], names.index(deck) if deck in names else -1
            look = {"fmt": MARKERS[n], "color": COLOURS[n], "markersize": 10 if deck == NEW else 7}
            marks[deck] = ax.errorbar(x, e.value, e.high - e.value, **look)
        if (fit := decks.regression(measure)) is not None:
            ends = np.array([min(decks.connection.values()), max(decks.connection.values())])
            ax.plot(ends, fit.params[0] + fit.params[1] * ends, color=GREY, linewidth=1)
            ax.set_title(f"R² = {fit.rsquared:.2f} over {fit.nobs:.0f} decks")
        ax.set(xlabel="chance that two cards are related", ylabel=measure)
    key.axis("off")
    key.legend([marks[name] for name in names], map(clipped, names), loc="center")


def triad_lengths(cells: list[CellResult], figure: Figure) -> None:
    names = [f"copies={c.params.get('deck.copies')}: {c.facts['size']} cards" for c in cells]
    charts.distributions(figure.subplots(), cells, "turned", names=names)
