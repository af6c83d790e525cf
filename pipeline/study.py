"""What `launch` asks of a kind of study. The kinds are in `studies/`."""

from collections.abc import Sequence
from dataclasses import dataclass

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.plan.plan import Plan, Point
from cardlab.sims.errors import Unsolved


@dataclass(frozen=True)
class Round:
    """Points that can be played side by side."""

    points: Sequence[Point]
    news: str = ""  # for the person who waits
    is_kept: bool = True  # or else it only guides the study, and is left out of the record
    is_even: bool = True  # whether the games so far tell how long the rest will take


class Study:
    """As it stands, it plays a plan's points once.

    The report is the `analyse` of the module `plan.study`. It sees only what is stored, so that it
    can be made again from a stored run.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def first_round(self) -> Round:
        return Round(self.plan.points)

    def next_round(self, results: Sequence[CellResult]) -> Round | None:
        """`results` are those of the last round, in the order of its points."""
        return None

    def instead(self, round: Round, failure: Unsolved) -> Round:
        """A round in place of one whose players could not be made."""
        raise failure
