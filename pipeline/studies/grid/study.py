"""The study of `cardlab run`."""

from collections.abc import Sequence
from dataclasses import replace

from cardlab.pipeline.plan.expansion import expand, with_notes
from cardlab.pipeline.plan.plan import Point
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.study import Study
from cardlab.sims.solvers.chance.sizing import is_as_quick


def _could_be_exact(points: Sequence[Point]) -> bool:
    """Judged by the first and the last, where all have one game and one deck."""
    if len({(point.cell.game, point.cell.deck.name) for point in points}) != 1:
        return False
    return all(
        not (point.cell.counting.way or point.cell.watched)
        and is_as_quick(point.cell, point.trials)
        for point in dict.fromkeys([points[0], points[-1]])
    )


class GridStudy(Study):
    def __init__(self, request: Request) -> None:
        plan = with_notes(expand(request))
        if _could_be_exact(plan.points):
            tip = "The exact answer would be as quick as these games: add method=exact."
            plan = replace(plan, tips=[tip])
        super().__init__(plan)
