"""What does a house rule do to a game's length, its luck, and the first seat's edge?

Length and edge are among players with the game's rule of thumb. Luck is the share of games that such
a player, in the first seat, does not win against random ones.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from cardlab import Answer, CellResult, Estimate, Finding, Plot, Sheet, Study
from cardlab.pipeline.analysis.comparison import changed_keys
from cardlab.pipeline.analysis.pairing import difference_in
from cardlab.pipeline.plan.plan import label_of
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.answers import listed
from cardlab.sims.errors import BadInput

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LENGTH, LUCK, EDGE = "length", "luck", "the first seat's wins"
UNITS = {
    LENGTH: "per cent of the usual length",
    LUCK: "percentage points",
    EDGE: "percentage points",
}


@dataclass(frozen=True)
class Effect:
    rule: str
    measure: str
    usual: Estimate
    change: Estimate  # in the measure's unit


def _effects(usual: CellResult, changed: CellResult) -> Iterator[Effect]:
    keys = [key for key in changed_keys(usual, changed) if key.startswith(("game.", "deck"))]
    rule = f"{usual.params['game']}, {label_of(changed.params, keys)}"
    wins, gain = (
        usual.mean("p1_wins").scaled(100),
        difference_in("p1_wins", changed, usual).scaled(100),
    )
    if "random" in str(usual.params["bots"]):
        yield Effect(rule, LUCK, Estimate(100.0, 0.0) - wins, gain.scaled(-1))
        return
    length = usual.mean(usual.length)
    yield Effect(
        rule, LENGTH, length, difference_in(usual.length, changed, usual).scaled(100 / length.value)
    )
    yield Effect(rule, EDGE, wins, gain)


def analyse(study: Study) -> Iterator[Answer | Finding | Plot | Sheet]:
    cells = {cell.label: cell for cell in study.cells}
    pairs = dict.fromkeys((d.baseline, d.cell) for d in study.differences if d.outcome == "p1_wins")
    effects = [effect for first, other in pairs for effect in _effects(cells[first], cells[other])]
    if not effects:
        raise BadInput("It needs games with scores, on paired deals. Add 'paired_by=[game,bots]'.")
    clear = [effect for effect in effects if effect.change.differs_from(0, len(effects))]
    counts = (f"{sum(e.measure == measure for e in clear)} change {measure}" for measure in UNITS)
    yield Answer(
        f"Of {len({e.rule for e in effects})} house rules, clearly {listed(list(counts))}."
    )
    for effect in clear:
        way = "raises" if effect.change.value > 0 else "lowers"
        evidence = f"The change is {effect.change.interval()} {UNITS[effect.measure]}."
        yield Finding(f"In {effect.rule} {way} {effect.measure}.", "holds", evidence, effect.change)
    for measure, unit in UNITS.items():
        if own := [effect for effect in effects if effect.measure == measure]:
            caption = f"What each rule does to {measure}, with 95% intervals."
            yield Plot(
                measure.split()[-1], caption, partial(_draw, own, unit), (5.2, 1.3 + 0.3 * len(own))
            )
    caption = (
        "Each measure under the usual rules, and its change, with ± one standard error. Length changes "
        "in per cent. Luck is how often a steady first seat does not win against random play."
    )
    rows = [[effect.rule, effect.measure, effect.change, effect.usual] for effect in effects]
    yield Sheet("effects", caption, ["house rule", "measure", "change", "usually"], rows)


def _draw(effects: list[Effect], unit: str, figure: Figure) -> None:
    ax = figure.subplots()
    charts.intervals(ax, [effect.rule for effect in effects], [effect.change for effect in effects])
    charts.reference_line(ax, 0, "no change")
    figure.supxlabel(f"change in {effects[0].measure}, in {unit}", fontsize=10)
