"""The points of a study that brings its own player."""

from dataclasses import replace

from cardlab.pipeline.plan.expansion import expand, with_notes
from cardlab.pipeline.plan.plan import Plan, Point, load_study
from cardlab.pipeline.plan.request import Request
from cardlab.sims.checks.validation import with_bots
from cardlab.sims.errors import BadInput
from cardlab.sims.loading.bots import LEARNED, Bots
from cardlab.sims.loading.cell import Cell


def learner_of(cell: Cell, games: int | None = None) -> str:
    """It starts from the game's first rule of thumb, if there is one."""
    name = f"{LEARNED}:{games}" if games else LEARNED
    return "+".join([name, *cell.shape.rules_of_thumb[:1]])


def seated(point: Point, player: str, trials: int | None) -> Point:
    """The user's own `bots` stand, and so do the point's trials if `trials` is None."""
    cell = point.cell
    if cell.counting.way:
        raise BadInput("This study plays its own players. Remove method=exact.")
    if not cell.shape.chooses:
        raise BadInput(
            f"game={cell.game.name} has no choices, so there is no play to find. "
            "For its exact odds, use `cardlab run` with method=exact."
        )
    if cell.bots == Bots():
        cell = with_bots(cell, learner_of(cell) if player == LEARNED else player)
    if trials is None or point.precision or cell.bots.search:
        trials = point.trials
    return replace(point, cell=cell.with_results(), trials=trials)


def plan_with(request: Request, player: str) -> Plan:
    """The study module gives the TRIALS."""
    plan = expand(request, f"{request.keys['study']} ")
    assert plan.study
    trials = None if request.grid.sets("trials") else load_study(plan.study).get("TRIALS")
    return with_notes(replace(plan, points=[seated(p, player, trials) for p in plan.points]))
