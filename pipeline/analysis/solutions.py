"""What a cell's record says of its solution, and whether play bears that out."""

from collections.abc import Sequence
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, proportion, total
from cardlab.pipeline.plan.plan import Purpose

CHECKS = 10_000  # a right solution fails the check once in twenty times this many


def solution_of(cell: CellResult) -> dict[str, Any] | None:
    found = (about for about in cell.made.values() if "information_sets" in about)
    return next(found, None) if cell.params.get("bots") == "solved" else None


def sampled(cell: CellResult, solution: dict[str, Any]) -> Estimate:
    """The result of the first seat, or of its team. Unknown if the team differs from game to game."""
    if not (team := solution.get("team", [0])):
        return UNKNOWN
    parts = [cell.mean(f"p{seat + 1}_{solution['result']}") for seat in team]
    return total(parts) if len(parts) > 1 else parts[0]


def agrees(cell: CellResult, solution: dict[str, Any]) -> bool:
    """A sample with no spread may have missed what is rare, and so cannot disagree."""
    played, value = sampled(cell, solution), solution["values"][0]
    is_close = abs(played.value - value) < 1e-6 + 2 * solution["exploitability"]
    can_tell = cell.trials >= 100 and played.se > 0
    return is_close or not can_tell or not played.differs_from(value, CHECKS)


def winnable(cell: CellResult) -> Estimate:
    """Of all deals. Those that were not settled widen its interval both ways."""
    settled = cell.statuses["finished"]
    won = round(cell.mean(cell.facts["won"]).value * settled) if settled else 0
    most = won + cell.tally.notices.get("unsettled", 0)
    middle = proportion(
        round(won * cell.trials / settled) if settled and most > won else won, cell.trials
    )
    return middle.within(proportion(won, cell.trials).low, proportion(most, cell.trials).high)


def honest_result(cell: CellResult, cells: Sequence[CellResult]) -> str | None:
    """In a sentence, how the honest player beside a patience's search did, if one played."""
    for honest in cells:
        if honest.purpose == Purpose(cell.label, is_companion=True):
            won = honest.mean(cell.facts["won"]).scaled(100).interval()
            return (
                f"{honest.params['bots']}, which sees only what a player sees, wins {won} per cent."
            )
    return None
