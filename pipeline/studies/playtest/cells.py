"""The first cells of a playtest: a tournament of all the players that the game can have."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from cardlab.pipeline.plan.plan import Point, Purpose
from cardlab.pipeline.studies.playtest.workload import FEWEST_GAMES, MOST_GAMES, SHORTEST, Workload
from cardlab.sims.agents.registry import read_bots
from cardlab.sims.checks.validation import with_bots
from cardlab.sims.errors import BadInput
from cardlab.sims.loading.bots import Bots
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.best.solving import is_quickly_solved

LADDER = ("random", "mcts:8", "mcts:32", "mcts:128")
USUAL, STRONG, PEEK = LADDER[2], LADDER[3], "peek:32"
MOST_OVERRUN = 2  # times its budget, past which a cell is left out
TRAINING = 0.3  # its share of the budget
Match = tuple[str, str]  # a guest, and the players at the other seats


def searchable(cell: Cell) -> bool:
    return cell.shape.chooses and cell.shape.scores


def among_equals(cell: Cell, player: str | None = None) -> Cell:
    """By default with the usual search in every seat, unless `bots` names others."""
    if player or (searchable(cell) and cell.bots == Bots()):
        cell = with_bots(replace(cell, classes=()), player or USUAL)
    return cell.with_results().with_counting(statistics=cell.shape.scores)


def match(cell: Cell, guest: str, hosts: str) -> Cell:
    seated = with_bots(replace(cell, classes=()), [guest, hosts])
    visitor, others = (read_bots(name, cell.shape.rules_of_thumb) for name in (guest, hosts))
    seated = seated.with_seating(bots=others, guest=visitor)
    return seated.with_results().with_counting(statistics=False)


@dataclass(frozen=True)
class Variant:
    """One cell of the user's grid, with its budget. Its name is empty if it is the only one."""

    cell: Cell
    name: str
    effort: float

    @property
    def workload(self) -> Workload:
        return Workload.of(self.cell)

    @property
    def seconds(self) -> float:
        return self.workload.seconds(self.effort)

    @property
    def learner(self) -> str:
        return self.workload.learner(TRAINING * self.seconds)

    def point(self, cell: Cell, share: float, label: str) -> Point:
        most = MOST_GAMES * self.effort / (len(cell.turns) * 4 if cell.seating.guest else 1)
        point = self.workload.point(cell, share * self.seconds, most)
        label = f"{self.name}: {label}" if self.name else label
        return replace(point, label=label, purpose=Purpose(self.name))

    def affords(self, cell: Cell, share: float) -> bool:
        """Whether the fewest games that say anything fit into this share of the budget."""
        seconds = MOST_OVERRUN * share * max(self.seconds, SHORTEST)
        return not cell.searches or FEWEST_GAMES * self.workload.cost(cell) <= seconds

    def matches(self, shares: Mapping[Match, float]) -> Iterator[Point]:
        """Those that it can afford."""
        for (guest, hosts), share in shares.items():
            cell = match(self.cell, guest, hosts)
            if self.affords(cell, share):
                yield self.point(cell, share, f"{guest} among {hosts}")

    def first_points(self) -> list[Point]:
        cell = self.cell
        equals, share = among_equals(cell), 0.08 if searchable(cell) else 0.4
        is_wanted = cell.bots != Bots() or self.affords(equals, share)
        points = [self.point(equals, share, "equal players")] if is_wanted else []
        if cell.winner and not cell.shape.scores and cell.game.calls("deal", "seen_by"):
            points.append(self.point(cell.with_counting(statistics=True), 0.05, "cards dealt"))
        return points + self._tournament() if searchable(cell) else points

    def _tournament(self) -> list[Point]:
        """Each plays among the best guess. Where all seats are on one side, among its own kind."""
        cell, rules = self.cell, list(self.cell.shape.rules_of_thumb)
        quick = [self.learner, *rules]
        if self.workload.slowness == 1 and is_quickly_solved(cell.bare):
            quick.insert(0, "solved")
        searches = [
            USUAL,
            STRONG,
            *(f"mcts:100+{rule}" for rule in rules[:3]),
            f"mcts:40+{self.learner}",
        ]
        shares: dict[Match, float] = {}
        for players, share in (([*quick, "random"], 0.006), (searches, 0.16 / len(searches))):
            shares |= {(one, quick[0] if self.workload.shares else one): share for one in players}
        if self.workload.shares:
            pairs = itertools.product(quick, [*quick, "random"])
            shares = dict.fromkeys([*pairs, ("random", "random")], 0.004) | shares
        elif cell.seats > 1:
            shares |= {(one, "random"): 0.004 for one in quick}
        for lower, upper in itertools.pairwise(LADDER):
            for pair in (
                [(upper, lower)] if self.workload.shares else [(upper, upper), (lower, lower)]
            ):
                shares.setdefault(pair, 0.02)
        return list(self.matches(shares))


def variants_of(points: Sequence[Point], effort: float) -> list[Variant]:
    """All on the first one's deals. Each gets the whole effort."""
    if any(point.cell.counting.way or point.precision for point in points):
        raise BadInput("A playtest sets its own budgets. Remove method and precision.")
    key = points[0].cell.stream_key
    return [
        Variant(
            p.cell.with_seating(stream=key, baseline=None),
            p.label if len(points) > 1 else "",
            effort,
        )
        for p in points
    ]
