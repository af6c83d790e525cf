"""The question that a study asks, and its answer in a sentence or two."""

import math
from collections.abc import Sequence

from cardlab.pipeline.analysis.axes import Group, effects, lead_groups, lead_of
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Estimate, rounded
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.plan.plan import short_name

MOST_DIFFERENCES = 3


def listed(names: list[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def plainly(estimate: Estimate, per_cent: bool = False) -> str:
    """To the digits that are known. The error belongs in the table that follows."""
    if not math.isfinite(estimate.value):
        return "unknown"
    shown = estimate.scaled(100) if per_cent else estimate
    text = rounded(shown.value, 10 * shown.se) if shown.se > 0 else f"{shown.value:,.5g}"
    return text + ("%" if per_cent else "")


def question_of(study: Results) -> str:
    if study.question:
        return " ".join(study.question.split())
    groups = lead_groups(study)
    games = list(dict.fromkeys(cell.params["game"] for cell in study.all_cells)) or [study.name]
    if len(groups) == 1 and groups[0].axes:
        axes = listed(list(map(short_name, groups[0].axes)))
        return f"In {listed(games)}, how does the {groups[0].measure} depend on {axes}?"
    return f"How {'do' if games[1:] else 'does'} {listed(games)} play out?"


def capped_share(cells: Sequence[CellResult]) -> str:
    shares = [c.tally.statuses["capped"] / sum(c.tally.statuses.values()) for c in cells]
    return f"{'up to ' if len(cells) > 1 else ''}{100 * max(shares):.3g}%"


def of_group(group: Group) -> str:
    known = [(e, cell.label) for cell, e in group.values.items() if math.isfinite(e.value)]
    if not known:
        return f"No game finished, so there is no {group.title}."
    (low, at_low), (high, at_high) = (pick(known, key=lambda k: k[0].value) for pick in (min, max))
    first, last = (plainly(e, group.is_chance) for e in (low, high))
    error = low.scaled(100 if group.is_chance else 1).interval().partition(" (")[2]
    if group.is_bound:
        ends = (
            f"{first} ({error}"
            if len(known) == 1
            else f"{first} at {at_low}, and at least {last} at {at_high}"
        )
        return (
            f"The {group.measure} is at least {ends}. Only such bounds are known, since "
            f"{capped_share(group.cells)} of games were capped."
        )
    if len(known) == 1:
        return f"The {group.title} is {first} ({error}."
    if not group.varies:
        return (
            f"The {group.title} is about {plainly(group.averages()[()], group.is_chance)} "
            "throughout: the cells differ by no more than sampling error."
        )
    axes = effects(group)
    leads = len(axes) > 1 and axes[0].clear and axes[0].leads(axes[1])
    most = f" Of the axes, {axes[0].axis} matters most." if leads else ""
    if group.is_scattered:
        axis, share = max(group.shares[0].items(), key=lambda pair: pair[1])
        most = (
            f" Of the axes, {axis} explains most: {share:.0%} of the variation between the points."
        )
    return f"The {group.title} runs from {first} at {at_low} to {last} at {at_high}.{most}"


def _of_differences(study: Results) -> list[str]:
    first = study.cells[0]
    ratios = (name for name in first.ratios if study.outcome in (None, name))
    lead = next(ratios, lead_of(first, study.outcome))
    found = [d for d in study.differences if d.outcome.partition("=")[0] == lead]
    found = [d for d in found if (d.outcome, d.baseline) == (found[0].outcome, found[0].baseline)]
    clear = [d for d in found if d.estimate.differs_from(0, len(found))]
    clear.sort(key=lambda d: -abs(d.estimate.value))
    parts = [
        f"{plainly(d.estimate.scaled(math.copysign(1, d.estimate.value)))} "
        f"{'higher' if d.estimate.value > 0 else 'lower'} at {d.cell}"
        for d in clear[:MOST_DIFFERENCES]
    ]
    what = f"is {listed(parts)} than at" if parts else "differs nowhere by more than chance from"
    covers = (
        " in finished games"
        if any(c.has(lead) and c.leaves_games_out(lead) for c in study.cells)
        else ""
    )
    return [f"On the same deals, {d.outcome}{covers} {what} {d.baseline}." for d in found[:1]]


def headline(study: Results) -> list[str]:
    if study.answer:
        return study.answer.split("\n")
    if (
        len({d.baseline for d in study.differences}) == 1
        and study.cells
        and (lines := _of_differences(study))
    ):
        return lines
    if study.findings:
        surprises = [f.claim for f in study.findings if f.verdict == "fails"]
        held = sum(finding.verdict == "holds" for finding in study.findings)
        count = f"{held} of {len(study.findings)} claims hold."
        return [f"{count} This one fails: {surprises[0]}" if surprises else count]
    return list(map(of_group, lead_groups(study)))
