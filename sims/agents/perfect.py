"""One seat that knows the whole deal: depth-first search, with a table of the positions seen."""

import math
import threading
from typing import NamedTuple

from cardlab.sims.agents.job import Seat
from cardlab.sims.agents.player import REAL, ROOM, Context, Player
from cardlab.sims.compiler.hash_table import HashTable, hash_table
from cardlab.sims.compiler.records import Record, record_at
from cardlab.sims.compiler.stack_maps import StateKeys
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.keyed import PositionKeys
from cardlab.sims.engine.port import Logging, Reach
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.options import Whole
from cardlab.sims.kit.outcomes import CAPPED, UNSETTLED
from cardlab.sims.kit.pile import MAX_PILES
from cardlab.sims.loading.bots import Bot
from cardlab.sims.loading.cell import Cell

_tables = threading.local()


class Goal(Record):
    seen: HashTable
    won_column: int  # 0 where the game has none, and only the score counts


class Fork(NamedTuple):
    """A position on the way, with the place and size of its copy."""

    copy: int
    size: int
    options: int


class Perfect(Player):
    BUDGETS = {"perfect": Whole(2_000_000, 1, 30_000_000)}  # positions of a deal
    NEEDS_KEYS = True
    PARTS = (PositionKeys, StateKeys)

    @classmethod
    def checked(cls, cell: Cell) -> Cell:
        if cell.seats > 1:
            raise BadInput(
                f"bots=perfect plays a patience, and game={cell.game.name} has {cell.seats} seats. "
                "For a player that sees every card, use bots=peek."
            )
        return cell

    @classmethod
    def equip(cls, cell: Cell, bot: Bot, seat: Seat, made: object) -> Goal:
        if getattr(_tables, "budget", 0) != bot.budget:
            _tables.budget, _tables.seen = bot.budget, hash_table(bot.budget)
        return Goal(seen=_tables.seen, won_column=cell.won_column)

    def __init__(self, context: Context, seats: int) -> None:
        Player.__init__(self, context, seats)
        self.keys = PositionKeys(context.state)
        self.forks: list[Fork] = []
        self.path: list[int] = []  # the option that is being tried at each fork
        self.best: list[int] = []  # the picks of the best game found
        self.is_settled = True

    def begin(self) -> None:
        self.is_settled = True
        relevance = self.state.port.relevance
        relevance.scores, relevance.steps, relevance.looks = True, False, False
        for pile in range(MAX_PILES):
            relevance.piles[pile] = Reach.NOT_AT_ALL

    def pick(self, seat: Seat) -> int:
        state, made = self.state, self.context.job.picks
        if not made:
            goal, options = record_at(Goal, seat.equipment), state.count
            # No win is lost by leaving the steps out, for as long as no game reaches the cap.
            state.port.relevance.steps = not goal.won_column
            state.save(REAL, ROOM)
            state.set_up(False, Logging.NOTHING, 1)
            while not self._search(goal, options):
                pass
            state.restore(REAL)
            self.context.point_at_the_real_game()
        return self.best[made] if made < len(self.best) else 0

    def end(self) -> None:
        if not self.is_settled:
            self.state.port.row[0] = UNSETTLED

    @outlined
    def _search(self, goal: Goal, options: int) -> bool:
        """False if it must begin again, since its keys have left out something that matters."""
        state, port, forks, path = self.state, self.state.port, self.forks, self.path
        goal.seen.clear()
        forks.clear()
        path.clear()
        self.best.clear()
        forks.append(Fork(REAL, ROOM, options))
        path.append(-1)
        best, is_at_the_fork, self.is_settled = -math.inf, False, False
        while forks:
            fork = forks[-1]
            path[-1] += 1
            if path[-1] == fork.options:
                forks.pop()
                path.pop()
                continue
            if not is_at_the_fork:
                state.restore(fork.copy)
            state.apply(path[-1])
            is_at_the_fork, free = False, fork.copy + fork.size
            if state.is_over and port.row[0] == CAPPED and not port.relevance.steps:
                port.relevance.steps = port.relevance.has_grown = True
            if self.keys.are_void():
                return False
            if state.is_over:
                is_won = goal.won_column > 0 and port.row[goal.won_column] == 1
                if is_won or state.result(0) > best:
                    best = state.result(0)
                    self.best.clear()
                    self.best.extend(path)
                if is_won:
                    break
            elif goal.seen.is_full or free + ROOM > state.link.store_size:
                return True
            elif goal.seen.add(self.keys.key()):
                forks.append(Fork(free, state.save(free, ROOM), state.count))
                path.append(-1)
                is_at_the_fork = True
        self.is_settled = True
        return True
