"""Which side beats which?

The report of `cardlab matchups`.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cardlab.pipeline.analysis.cell_result import CellResult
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
from cardlab.pipeline.studies.matchups.choice import Choice
from cardlab.sims.errors import BadInput

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHOOSES_ITS_CELLS = True
ROUT = 0.25  # a lead in the share of wins that gets the deepest colour


def _results(cell: CellResult, result: str) -> list[Estimate]:
    return [cell.result_of(side[0], result) for side in cell.sides]


def _choice(study: StudyResult, names: list[str], result: str) -> Choice:
    cells = {(c.purpose.subject, c.purpose.rival): _results(c, result) for c in study.cells}

    def over_both_seats(a: str, b: str) -> Estimate:
        if (a, b) not in cells or (b, a) not in cells:
            return UNKNOWN
        return total([cells[a, b][0], cells[b, a][1]]).scaled(0.5)

    sums = [first.value + second.value for first, second in cells.values()]
    are_opposed = result == "wins" or np.ptp(sums) < 1e-9
    return Choice([[over_both_seats(a, b) for b in names] for a in names], bool(are_opposed))


def _sentences(choice: Choice, names: list[str], result: str) -> Iterator[str]:
    best, never = ([names[n] for n in some] for some in (choice.best, choice.never_worth))
    if len(best) == 1:
        side = choice.best[0]
        rivals = (rival for rival in choice.sides if rival != side)
        hardest = min(rivals, key=lambda rival: choice.table[side][rival].value)
        found = choice.table[side][hardest]
        gets = f"wins {found.scaled(100)}%" if result == "wins" else f"scores {found}"
        yield (
            f"The best side to take is {best[0]}. Against {names[hardest]} it {gets} "
            f"(n = {found.n:,})."
        )
    elif choice.mix:
        shares = [f"{names[n]} {choice.mix[n]:.0%}" for n in choice.best]
        yield f"The best mix of sides is about {listed(shares)}."
    elif not choice.are_opposed:
        yield "For its own points, no one side is clearly the best against all the others."
    elif np.any(choice.beats):
        yield f"The best sides are {listed(best)}, and none of them clearly beats another."
    else:
        yield "No side clearly beats another. More `trials` would show smaller leads."
    if never:
        yield f"{listed(never)} {'are' if never[1:] else 'is'} never worth taking."
    if unsure := [name for name in names if name not in (*best, *never)]:
        yield f"Leaving out {listed(unsure)} may be due to chance: raise `trials`."
    if circle := choice.circle:
        yield f"There is a circle: {' beats '.join(names[n] for n in [*circle, circle[0]])}."


def _notes(study: StudyResult) -> Iterator[str]:
    if any(cell.statuses["finished"] < cell.trials for cell in study.cells):
        yield "A game that did not finish counts with the scores that it had."
    bots = study.cells[0].params.get("bots")
    if str(bots).startswith("learned"):
        yield (
            "Played by a learned player, trained once for each pairing. "
            "To see how good such a player is, use `cardlab learn`."
        )
    elif bots:
        yield f"Played by {bots}."


def analyse(study: StudyResult) -> Iterator[Item]:
    if not (names := study.search.get("sides")) or len(study.cells) < len(study.all_cells):
        raise BadInput("It needs every cell of `cardlab matchups`.")
    result = "wins" if study.cells[0].params.get("goal") == "wins" else "score"
    choice = _choice(study, names, result)
    fields = {
        "names": names,
        "table": [[e.to_json() for e in row] for row in choice.table],
        "mix": choice.mix and dict(zip(names, choice.mix, strict=True)),
        "best": [names[n] for n in choice.best],
        "never_worth_taking": [names[n] for n in choice.never_worth],
        "circle": [names[n] for n in choice.circle],
    }
    lines = [*_sentences(choice, names, result), *_notes(study)]
    yield Answer("\n".join(lines), {"matchups": fields})
    unit = "share of wins" if result == "wins" else "mean points"
    games = min(cell.trials for cell in study.cells)
    caption = (
        f"The row's {unit} against the column, over both seats, ± one standard error "
        f"(n ≥ {games:,})."
    )
    rows = [[name, *row] for name, row in zip(names, choice.table, strict=True)]
    yield Sheet("matchups", caption, ["side", *names], rows)
    size = (max(5, 1 + 0.7 * len(names)), 1.8 + 0.6 * len(names))
    yield Plot("matchups", caption, partial(_heat_map, names, choice, unit), size)


def _text(estimate: Estimate) -> str:
    if estimate.se > 0:
        return f"{rounded(estimate.value, 5 * estimate.se)}\n± {estimate.se:.1g}"
    return f"{estimate.value:.3g}" if math.isfinite(estimate.value) else ""


def _heat_map(names: list[str], choice: Choice, unit: str, figure: "Figure") -> None:
    """Between opposed sides, only a clear lead has a colour."""
    ax, rows = figure.subplots(), choice.table[::-1]
    texts = [list(map(_text, row)) for row in rows]
    values = np.array([[e.value for e in row] for row in rows])
    if choice.are_opposed:
        even = float(np.nanmean(values))
        is_clear = (np.array(choice.beats) | np.transpose(choice.beats))[::-1]
        noise = charts.colour_limits([e for row in rows for e in row])[1] - even
        reach = max(noise, ROUT if unit == "share of wins" else 1e-9)
        values, limits = np.where(is_clear, values, even), (even - reach, even + reach)
        image = charts.heat_map(ax, names, names[::-1], values, texts, limits, charts.DIVERGING)
        label = f"{unit}\n(white: no clear lead)"
    else:
        limits = charts.colour_limits([e for row in rows for e in row])
        image, label = charts.heat_map(ax, names, names[::-1], values, texts, limits), unit
    figure.colorbar(image, ax=ax, label=label)
    ax.set(title=f"Each side's {unit}", xlabel="against", ylabel="side")
