"""The study of `cardlab learn`."""

from dataclasses import replace

from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.studies.players import plan_with
from cardlab.pipeline.study import Study
from cardlab.sims.loading.bots import LEARNED


class LearnStudy(Study):
    def __init__(self, request: Request) -> None:
        plan = plan_with(request, LEARNED)
        points = [replace(p, cell=p.cell.with_counting(explained=True)) for p in plan.points]
        super().__init__(replace(plan, points=points))
