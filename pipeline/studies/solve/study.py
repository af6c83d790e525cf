"""The study of `cardlab solve`. A game that the solver cannot reach gets the next best player."""

from collections.abc import Iterator
from dataclasses import replace

from cardlab.pipeline.plan.plan import Point, Purpose
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.studies.players import plan_with
from cardlab.pipeline.study import Round, Study
from cardlab.sims.checks.validation import with_bots
from cardlab.sims.errors import Unsolved
from cardlab.sims.loading.bots import LEARNED, PERFECT, SOLVED
from cardlab.sims.solvers.best.relation import refuse_if_unrelated

PATIENCE_DEALS, HONEST_DEALS = 1000, 400


class SolveStudy(Study):
    def __init__(self, request: Request) -> None:
        plan = plan_with(request, SOLVED)
        self.own_trials, self.own_bots = request.grid.sets("trials"), request.grid.sets("bots")
        for point in plan.points:
            if point.cell.bots.has(SOLVED):
                refuse_if_unrelated(point.cell.bare)
        points = [one for point in plan.points for one in self._with_companion(point)]
        super().__init__(replace(plan, points=points))

    def _with_companion(self, point: Point) -> Iterator[Point]:
        """Beside `perfect`, who knows every card, an honest player plays the same deals."""
        cell = point.cell
        if not cell.bots.has(PERFECT):
            yield point
            return
        deals = point.trials if self.own_trials or point.precision else PATIENCE_DEALS
        yield replace(point, trials=deals)
        player = "+".join(["mcts:200", *cell.shape.rules_of_thumb[:1]])
        honest = with_bots(cell, player).with_seating(stream=cell.stream_key)
        purpose = Purpose(point.label, is_companion=True)
        yield Point(
            honest, min(deals, HONEST_DEALS), label=f"{point.label}: honest", purpose=purpose
        )

    def instead(self, round: Round, failure: Unsolved) -> Round:
        points, unsolved = list[Point](), dict(self.plan.search.get("unsolved", {}))
        for point in round.points:
            cell = point.cell
            if not cell.bots.has(SOLVED) or cell.bare.identity != failure.identity:
                points.append(point)
                continue
            is_patience = cell.seats == 1 and cell.won_column
            if self.own_bots or (cell.plain and not is_patience):
                raise failure
            player = with_bots(cell, PERFECT if is_patience else LEARNED)
            points += self._with_companion(replace(point, cell=player))
            unsolved[point.label] = failure.why
        self.plan = replace(self.plan, search={"unsolved": unsolved})
        return Round(points, f"{failure.game} cannot be solved outright: {failure.why}.")
