"""Which side beats which?

The report of `cardlab matchups`.
"""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cardlab.pipeline.analysis.findings import (
    UNKNOWN,
    Answer,
    Estimate,
    Item,
    Plot,
    Sheet,
    rounded,
    total,
)
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.answers import listed
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.sims.errors import BadInput

Table = list[list[Estimate]]
UNUSED = 1e-4  # a share of the mix


def best_mix(gains: np.ndarray) -> np.ndarray:
    """Of the mixes that no side gains against, that with the most entropy (Nash averaging)."""
    from scipy.optimize import minimize
    from scipy.special import logsumexp, softmax

    gains = gains / (abs(gains).max() or 1)

    def dual(prices: np.ndarray) -> tuple[float, np.ndarray]:
        return logsumexp(-prices @ gains), -gains @ softmax(-prices @ gains)

    options = {"ftol": 1e-15, "gtol": 1e-10, "maxiter": 10_000}
    prices = minimize(
        dual, np.zeros(len(gains)), jac=True, bounds=[(0, 1e7)] * len(gains), options=options
    ).x
    mix = softmax(-prices @ gains)
    return np.where(mix > UNUSED, mix, 0) / mix[mix > UNUSED].sum()


def _circle(beats: list[list[bool]]) -> list[int]:
    """A shortest one."""
    paths = [[side] for side in range(len(beats))]
    for path in paths:
        if len(path) > 2 and beats[path[-1]][path[0]]:
            return path
        reached = {other[-1] for other in paths if other[0] == path[0]}
        paths += [[*path, n] for n in range(len(beats)) if beats[path[-1]][n] and n not in reached]
    return []


def _table(study: StudyResult, names: list[str], result: str) -> Table:
    cells = {(cell.purpose.subject, cell.purpose.rival): cell for cell in study.cells}

    def over_both_seats(a: str, b: str) -> Estimate:
        if (a, b) not in cells or (b, a) not in cells:
            return UNKNOWN
        parts = [cells[a, b].mean(f"p1_{result}"), cells[b, a].mean(f"p2_{result}")]
        return total(parts).scaled(0.5)

    table = [[over_both_seats(a, b) for b in names] for a in names]
    sums = [
        table[a][b].value + table[b][a].value
        for a, b in itertools.combinations(range(len(names)), 2)
    ]
    if np.ptp(sums) < 1e-9:  # a side against itself then gets half
        for n in range(len(names)):
            table[n][n] = Estimate(sums[0] / 2, 0.0, table[n][n].n)
    return table


def analyse(study: StudyResult) -> Iterator[Item]:
    if not (names := study.search.get("sides")) or len(study.cells) < len(study.all_cells):
        raise BadInput("It needs every cell of `cardlab matchups`.")
    params = study.cells[0].params
    result, sides = "wins" if params.get("goal") == "wins" else "score", range(len(names))
    table, pairs = _table(study, names, result), math.comb(len(names), 2)
    leads = [
        [(table[a][b] - table[b][a]).scaled(0.5) if a != b else Estimate(0, 0) for b in sides]
        for a in sides
    ]
    mix = best_mix(np.nan_to_num([[lead.value for lead in row] for row in leads]))
    against = [total([leads[a][b].scaled(mix[b]) for b in sides]) for a in sides]
    out = [n for n in sides if not mix[n]]
    never = [
        names[n] for n in out if against[n].value < 0 and against[n].differs_from(0, len(names))
    ]
    beats = [[e.value > 0 and e.differs_from(0, pairs) for e in row] for row in leads]
    circle = _circle(beats)
    shares = [f"{names[n]} {mix[n]:.0%}" for n in np.argsort(-mix) if mix[n]]
    mixed = f"The best mix of sides is {listed(shares)}."
    lines = [mixed if shares[1:] else f"The best side to take is {names[mix.argmax()]}."]
    if never:
        lines.append(f"{listed(never)} {'are' if never[1:] else 'is'} never worth taking.")
    if unsure := [names[n] for n in out if names[n] not in never]:
        lines.append(f"That {listed(unsure)} is left out may be chance: raise `trials`.")
    if not never and not np.any(beats):
        lines = ["No side clearly beats another. More `trials` would show smaller leads."]
    if circle:
        lines.append(
            f"There is a circle: {' beats '.join(names[n] for n in [*circle, circle[0]])}."
        )
    if "bots" in params:
        is_learned = str(params["bots"]).startswith("learned")
        lines.append(
            "Played by a learned player, trained once for each pairing. "
            "To see how good such a player is, use cardlab learn."
            if is_learned
            else f"Played by {params['bots']}."
        )
    fields = {
        "names": names,
        "table": [[e.to_json() for e in row] for row in table],
        "mix": dict(zip(names, mix.tolist(), strict=True)),
        "never_worth_taking": never,
        "circle": [names[n] for n in circle],
    }
    yield Answer("\n".join(lines), {"matchups": fields})
    unit = "share of wins" if result == "wins" else "mean points"
    games = min(cell.trials for cell in study.cells)
    caption = f"The row's {unit} against the column, over both seats, ± one standard error (n ≥ {games:,})."
    yield Sheet(
        "matchups",
        caption,
        ["side", *names],
        [[name, *row] for name, row in zip(names, table, strict=True)],
    )
    yield Plot(
        "matchups",
        caption,
        partial(_heat_map, names, table),
        (max(5, 0.7 * len(names)), 1.4 + 0.6 * len(names)),
    )


def _heat_map(names: list[str], table: Table, figure: Any) -> None:
    rows = table[::-1]
    texts = [
        [
            f"{rounded(e.value, 5 * e.se)}\n± {e.se:.1g}"
            if e.se > 0
            else f"{e.value:.3g}".replace("nan", "")
            for e in row
        ]
        for row in rows
    ]
    values = np.array([[e.value for e in row] for row in rows])
    charts.heat_map(ax := figure.subplots(), names, names[::-1], values, texts)
    ax.set(xlabel="against", ylabel="side")
