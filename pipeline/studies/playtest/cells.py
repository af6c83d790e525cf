"""The first cells of a playtest: a tournament of all the players that the game can have.

Budgets are in seconds of a usual core, worked out from the size of some games and never measured,
so that any machine plays the same.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from cardlab.pipeline.plan.expansion import PLAIN_COST
from cardlab.pipeline.plan.plan import Point, Purpose
from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.agents.registry import read_bots
from cardlab.sims.checks.validation import with_bots
from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.engine.compiled.kernel import SAMPLE, program_for
from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.trial import play_rules
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import (
    EXPLOIT,
    LEARNED,
    LEARNED_RULES,
    SEARCHERS,
    Bot,
    Bots,
)
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.best.solving import is_quickly_solved

LADDER = ("random", "mcts:8", "mcts:32", "mcts:128")
USUAL, STRONG, PEEK = LADDER[2], LADDER[3], "peek:32"
PROBES, FEWEST_GAMES, MOST_GAMES = 24, 20, 200_000
# What takes how many seconds: an event of the rules, a learned pick, and a search's sampler.
EVENT, LEARNED_PICK, TRAINED_PICK, SAMPLER, REPLAYS = 4e-8, 4e-6, 8e-6, 4e-4, 25
LONG_GAME = 600  # events, at which a sampler needs twice its usual replays
MOST_OVERRUN = 4  # times its budget, past which a cell is left out
SHORTEST, LONGEST, FOR_AN_EVENT = 55.0, 230.0, 0.2  # seconds in all, for an effort of 1
TRAINING, MOST_TRAINING = 0.16, 100_000  # its share of those
Match = tuple[str, str]  # a guest, and the players at the other seats


@dataclass(frozen=True)
class Workload:
    """What some games show."""

    decisions: float
    events: float  # of a game between sensible players
    random_events: float
    slowness: float
    shares: bool  # whether seats or teams play against each other

    @staticmethod
    @lru_cache(maxsize=8)
    def of(cell: Cell) -> "Workload":
        bare = replace(cell.bare, seed=0)
        tables = [Table(bare, PlainDealer(bare, trial)) for trial in range(PROBES)]
        for table in tables:
            with suppress(Exception):  # the run will report it
                play_rules(table)
        by_seat = [[tuple(t._scores[s : s + 1]) for t in tables] for s in range(cell.seats)]
        partners = any(by_seat.count(one) > 1 and len(set(one)) > 1 for one in by_seat)
        are_rivals = len(bare.sides) > 1 and (len(bare.sides) < cell.seats or not partners)
        if len(cell.shape.teams) == 1:
            are_rivals = False
        layout, slowness = layout_of(cell), PLAIN_COST
        with suppress(NotCompiled):
            if not cell.plain and (cell.source.built_in or program_for(cell, SAMPLE)):
                slowness = 1
        at_random, *by_rule = (max(events, 10) for events in layout.events.values())
        events = by_rule[0] if by_rule else at_random
        decisions = max(
            layout.decisions * events * len(layout.events) / (at_random + sum(by_rule)), 1
        )
        return Workload(decisions, events, at_random, slowness, are_rivals)

    def seconds(self, effort: float) -> float:
        return effort * min(SHORTEST + FOR_AN_EVENT * self.events, LONGEST)

    def cost(self, cell: Cell) -> float:
        """Of one trial."""
        turns = [*cell.turns, *(cell.seating.baseline.turns if cell.seating.baseline else ())]
        seats = [turn.bots.seats[: max(cell.seats, 1)] for turn in turns]
        return self.slowness * sum(self._cost_of(table) for table in seats)

    def _cost_of(self, table: Sequence[Bot]) -> float:
        # A search with random playouts drags a long game out, much as a random player does.
        aimless = sum(bot == Bot() or (bot.is_a(*SEARCHERS) and not bot.base) for bot in table)
        events = self.events + (self.random_events - self.events) * aimless / len(table)
        sampler = SAMPLER + REPLAYS * (1 + events / LONG_GAME) * EVENT * events
        own, total = self.decisions * events / self.events / len(table), 2 * EVENT * events + 2e-6
        for bot in table:
            learns = (bot.base or bot).is_a(LEARNED, EXPLOIT, LEARNED_RULES)
            pick = LEARNED_PICK if learns else 0.0
            total += own * pick
            if bot.is_a(*SEARCHERS):
                rest = (self.events if bot.base else self.random_events) / 2
                playout = EVENT * rest + 1e-6 + pick * self.decisions / 2
                total += own * (bot.budget * playout + sampler)
        return total

    def learner(self, seconds: float) -> str:
        cost = self.slowness * (self.decisions * TRAINED_PICK + 2 * EVENT * self.events)
        return f"{LEARNED}:{max(100, min(int(float(f'{seconds / cost:.1e}')), MOST_TRAINING))}"

    def point(self, cell: Cell, seconds: float, most: float = MOST_GAMES) -> Point:
        games = int(float(f"{seconds / self.cost(cell):.1e}"))
        return Point(cell, max(FEWEST_GAMES, min(games, int(most))))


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
    def likely_seconds(self) -> float:
        """A long game overruns its budget, since even the fewest games of a search are slow."""
        return self.seconds * (1 + min(self.workload.events / LONG_GAME, 1))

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
