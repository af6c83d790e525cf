"""What a game's cells will cost, in seconds of a usual core.

The work is counted and never timed, so that any machine plays the same games.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from cardlab.pipeline.plan.expansion import PLAIN_COST
from cardlab.pipeline.plan.plan import Point
from cardlab.pipeline.studies.players import learner_of
from cardlab.sims.agents.learned.budget import games_in, seconds_of_training
from cardlab.sims.agents.work import Work, work_of
from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.engine.compiled.kernel import SAMPLE, program_for
from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.trial import play_rules
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import LEARNERS, SEARCHERS, Bot
from cardlab.sims.loading.cell import Cell

PROBES, FEWEST_GAMES, MOST_GAMES = 24, 20, 200_000
SAMPLER, REPLAYS = 2e-4, 20  # for each decision of a search: seconds, and replays of the game
LONG_GAME = 600  # events, at which a sampler needs twice its usual replays
SHORTEST, LONGEST = 55.0, 420.0  # seconds in all, for an effort of 1
GAMES_WORTH = 3e6  # A playtest takes as long as so many games of training, within those bounds.


def _has_rivals(bare: Cell) -> bool:
    tables = [Table(bare, PlainDealer(bare, trial)) for trial in range(PROBES)]
    for table in tables:
        with suppress(Exception):  # the run will report it
            play_rules(table)
    by_seat = [[tuple(t._scores[s : s + 1]) for t in tables] for s in range(bare.seats)]
    partners = any(by_seat.count(one) > 1 and len(set(one)) > 1 for one in by_seat)
    if len(bare.shape.teams) == 1 or len(bare.sides) < 2:
        return False
    return len(bare.sides) < bare.seats or not partners


def _slowness(cell: Cell) -> float:
    with suppress(NotCompiled):
        if not cell.plain and (cell.source.built_in or program_for(cell, SAMPLE)):
            return 1
    return PLAIN_COST


@dataclass(frozen=True)
class Workload:
    cell: Cell
    sensible: Work  # of a game between players with the first rule of thumb
    aimless: Work
    slowness: float
    shares: bool  # whether seats or teams play against each other

    @staticmethod
    @lru_cache(maxsize=8)
    def of(cell: Cell) -> "Workload":
        sensible = work_of(cell, next(iter(cell.shape.rules_of_thumb), ""))
        return Workload(
            cell, sensible, work_of(cell), _slowness(cell), _has_rivals(cell.rules_alone)
        )

    def seconds(self, effort: float) -> float:
        return effort * max(SHORTEST, min(GAMES_WORTH * seconds_of_training(self.cell), LONGEST))

    def cost(self, cell: Cell) -> float:
        """Of one trial."""
        turns = [*cell.turns, *(cell.seating.baseline.turns if cell.seating.baseline else ())]
        seats = [turn.bots.seats[: max(cell.seats, 1)] for turn in turns]
        return self.slowness * sum(self._cost_of(table) for table in seats)

    def _work_with(self, bot: Bot) -> Work:
        """A search with random playouts drags a long game out, much as a random player does."""
        return self.aimless if bot.quick == Bot() or bot.quick.is_a(*SEARCHERS) else self.sensible

    def _whole_game(self, bot: Bot) -> float:
        work = self._work_with(bot)
        return work.seconds + (work.network_seconds if bot.quick.is_a(*LEARNERS) else 0.0)

    def _cost_of(self, table: Sequence[Bot]) -> float:
        decisions = sum(self._work_with(bot).decisions for bot in table) / len(table)
        events = sum(self._work_with(bot).events for bot in table) / len(table)
        replay = self.aimless.seconds * events / max(self.aimless.events, 1)
        sampler = SAMPLER + REPLAYS * (1 + events / LONG_GAME) * replay
        searches = [bot for bot in table if bot.is_a(*SEARCHERS)]
        thought = sum(bot.budget * self._whole_game(bot) / 2 + sampler for bot in searches)
        return (sum(map(self._whole_game, table)) + decisions * thought) / len(table)

    def learner(self, seconds: float) -> str:
        return learner_of(self.cell, games_in(self.cell, seconds / self.slowness))

    def point(self, cell: Cell, seconds: float, most: float = MOST_GAMES) -> Point:
        games = int(float(f"{seconds / self.cost(cell):.1e}"))
        return Point(cell, max(FEWEST_GAMES, min(games, int(most))))
