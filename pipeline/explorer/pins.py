"""A pinned view, which stays as it was whatever happens to the controls and the files."""

from dataclasses import dataclass, replace

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.plan.plan import Plan, against


@dataclass
class Pin:
    plan: Plan
    result: CellResult | None = None  # once it is played

    def on_the_deals_of(self, plan: Plan) -> Plan | None:
        """So that their difference is paired. None where that adds nothing."""
        (own,), (other,) = self.plan.points, plan.points
        if (
            own.cell.counting.way
            or other.cell.counting.way
            or own.cell.identity == other.cell.identity
        ):
            return None
        return replace(self.plan, points=[against(replace(own, trials=other.trials), other)])


@dataclass(frozen=True)
class Pinned:
    """Its own result, and that on the deals of the view in hand."""

    own: CellResult
    paired: CellResult | None
