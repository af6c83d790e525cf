"""The cells of a study module that brings its own players: `learn` and `solve`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cardlab.pipeline.plan.plan import Point
from cardlab.sims.checks.validation import with_bots
from cardlab.sims.errors import BadInput
from cardlab.sims.loading.bots import PERFECT, SOLVED, Bots
from cardlab.sims.loading.cell import Cell

PATIENCE_DEALS, HONEST_DEALS = 1000, 400


@lru_cache(maxsize=64)
def is_solvable(cell: Cell, quickly: bool = False) -> bool:
    from cardlab.sims.solvers.best.solving import Solver

    if cell.seats > 2:
        return False
    try:
        solver = Solver(with_bots(cell.bare, SOLVED))
        return solver.is_quick() if quickly else bool(solver.method())
    except BadInput:
        return False


def with_players(
    points: Sequence[Point], module: Mapping[str, Any], own_trials: bool
) -> list[Point]:
    """A patience that is too large to solve gets `perfect`, and an honest player beside it."""
    found, honest = [], []
    for point in points:
        cell, trials = point.cell, module["TRIALS"]
        if cell.way:
            raise BadInput("This study plays its own players. Remove method=exact.")
        if not cell.chooses:
            hint = " For its exact odds, use `cardlab run` with method=exact."
            raise BadInput(
                f"game={cell.game.name} has no choices, so there is no play to find.{hint}"
            )
        if cell.bots == Bots():
            is_patience = module["PLAYERS"] == SOLVED and cell.seats == 1 and cell.won_column
            too_large = is_patience and not is_solvable(cell)
            cell = with_bots(cell, PERFECT if too_large else module["PLAYERS"])
        if cell.bots.has(PERFECT):
            trials, base = PATIENCE_DEALS, "".join(f"+{rule}" for rule in cell.rules_of_thumb[:1])
            player = replace(with_bots(cell, f"mcts:200{base}"), shared_key=cell.stream_key)
            deals = min(point.trials, HONEST_DEALS)
            honest.append(Point(player, deals, label=f"{point.label}: honest"))
        cell = replace(cell, explained=bool(module.get("EXPLAINED")), scored=True)
        keeps = own_trials or point.precision or cell.bots.search
        found.append(replace(point, cell=cell, trials=point.trials if keeps else trials))
    return found + honest
