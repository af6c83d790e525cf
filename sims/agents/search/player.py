"""The players that search: `flat`, `mcts` and `peek`."""

from cardlab.sims.agents.job import MOST_RATINGS, Seat, Stop
from cardlab.sims.agents.learned.pupils import trained_weights
from cardlab.sims.agents.player import REAL, ROOM, Context, Player
from cardlab.sims.agents.registry import recipe_of
from cardlab.sims.agents.search.history import History
from cardlab.sims.agents.search.ismcts import Method, Search
from cardlab.sims.agents.search.replay import Hints, Replayer
from cardlab.sims.agents.search.sampler import Sampler
from cardlab.sims.agents.search.tree import Tree
from cardlab.sims.compiler.records import Record, record_at
from cardlab.sims.kit.options import Whole
from cardlab.sims.kit.pile import MAX_SEATS
from cardlab.sims.loading.bots import SEARCHERS, Bot
from cardlab.sims.loading.cell import Cell

SPECTATOR = MAX_SEATS - 1  # A seat that is not in the game sees what all see.


class Settings(Record):
    method: Method


class Searcher(Player):
    BUDGETS = dict.fromkeys(SEARCHERS, Whole(200, 1, 100_000))  # simulations for a decision
    TAKES_BASE = HEARS_ALL = IS_LIGHT = True
    PARTS = (Search, Sampler, Replayer, Tree)

    @classmethod
    def equip(cls, cell: Cell, bot: Bot, seat: Seat, made: object) -> Settings:
        if recipe := recipe_of(cell, bot):
            seat.model = trained_weights(recipe).model
        return Settings(method=Method[bot.name.upper()])

    def __init__(self, context: Context, seats: int) -> None:
        Player.__init__(self, context, seats)
        state, dice = context.state, context.dice
        self.histories = [History(seat, state.port.chance[seat]) for seat in range(MAX_SEATS)]
        self.sampler = Sampler(state, dice, Replayer(state, dice, context.job), self.histories[0])
        self.search, self.hints = Search(self.sampler, context), Hints()
        self.rememberers = 0  # the seats, as bits, that keep a history
        for seat in range(state.seats):
            if seats & (1 << seat) and self._method(context.job.seats[seat]) is not Method.PEEK:
                self.rememberers |= 1 << seat

    def _method(self, seat: Seat) -> Method:
        return record_at(Settings, seat.equipment).method

    def begin(self) -> None:
        for history in self.histories:
            history.clear()
        self.hints.facts = 0
        has_company = self.context.asked.bit_count() > 1 and 1 < self.state.seats <= SPECTATOR
        self.search.teaches = self.rememberers > 0 and has_company

    def hear(self) -> None:
        state, dice = self.state, self.context.dice
        for event in state.events():
            self.hints.hear(state, event)
            for seat in range(state.seats):
                if self.rememberers & (1 << seat):
                    self.histories[seat].add(state, dice, event, event.is_seen_by(seat))
            if self.search.teaches:
                self.histories[SPECTATOR].add(state, dice, event, event.is_public)

    def pick(self, seat: Seat) -> int:
        state, job, count, method = (
            self.state,
            self.context.job,
            self.state.count,
            self._method(seat),
        )
        history = self.histories[state.seat]
        state.save(REAL, ROOM)
        if job.audit:
            self._audit(history)
            pick = self.context.dice.below(count)
        else:
            pick = self.search.decide(history, self.histories[SPECTATOR], method, seat)
        if job.ratings and job.rated + count <= MOST_RATINGS:
            self._write_ratings(count)
        state.restore(REAL)
        self.context.point_at_the_real_game()
        return pick

    def _audit(self, history: History) -> None:
        """Holds the real game's hints to those of a determinization, if it finds one."""
        job, has_world = self.context.job, self.sampler.begin(history)
        audit, imagined = job.audit, self.sampler.kept.hints
        audit.work_left -= self.sampler.cost
        if audit.work_left <= 0:
            job.stop = Stop.WAITING
        if has_world:
            audit.lines_tell |= self.sampler.kept.lines_differ
            audit.scores_tell |= imagined.scores != self.hints.scores
            if imagined.facts != self.hints.facts:
                job.stop, job.line = Stop.FALSE_FACT, self.hints.fact_line or imagined.fact_line

    def _write_ratings(self, count: int) -> None:
        job, tree = self.context.job, self.search.tree
        for option in range(count):
            rating = job.ratings[job.rated + option]
            rating.pick, rating.visits = job.picks, tree.edges[option].visits
            rating.mean = tree.mean(option)
            rating.gain, rating.gain_se = self.search.gain_of(option)
        job.rated += count
