"""Whole real games, in which the players that are no rule and not random make their picks.

This is a driver: it is compiled once, and gets a game through its link.
"""

from typing import Any

from cardlab.sims.agents.diary import Diary
from cardlab.sims.agents.history import History
from cardlab.sims.agents.maths import Dice
from cardlab.sims.agents.replay import BASE_SLIP, REAL, ROOM, RULE_SLIP, Replayer
from cardlab.sims.agents.sampler import Sampler
from cardlab.sims.agents.search import COUNTERS, FLAT, MCTS, PEEK, Search
from cardlab.sims.agents.tree import Tree
from cardlab.sims.compiler.stdlib.primitives import bits_float, float_bits
from cardlab.sims.engine import port as p
from cardlab.sims.engine.leaves import leaf_key
from cardlab.sims.engine.state import COLUMNS, State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

# The job: which trials, who plays, and what came of it.
FIRST, COUNT, WIDTH, KEEPS_DIARY, DONE, FALSE_FACT = range(6)
SCRIPTED, MOST_PICKS, PICKS, REPORTED = range(7, 11)  # picks given, wanted, and made; words written
METHODS, BUDGETS, RULES, TOTALS = range(16, 16 + 4 * MAX_SEATS, MAX_SEATS)
JOB_SIZE = TOTALS + len(COUNTERS)
BY_ITSELF, HUMAN = -1, -2  # methods, beside those of a search
SPECTATOR = MAX_SEATS - 1  # a seat that is not in the game sees what all see
REPORT_SIZE, MOST_REPORTED = 1 << 21, 10_000


class Seating:
    def __init__(self, state: State, job: Any, script: Any, report: Any) -> None:
        self.state, self.job, self.script, self.report = state, job, script, report
        self.dice, self.diary = Dice(), Diary(state.cards)
        self.histories = [History(seat) for seat in range(MAX_SEATS)]
        self.rules = [job[RULES + seat] for seat in range(MAX_SEATS)]
        slips = [
            RULE_SLIP if job[METHODS + seat] == BY_ITSELF else BASE_SLIP
            for seat in range(MAX_SEATS)
        ]
        replayer = Replayer(state, self.dice, self.rules, slips)
        self.sampler = Sampler(state, self.dice, replayer, self.histories[0])
        self.search = Search(state, self.dice, self.sampler, self.diary, self.rules)
        self.asked = self.rememberers = self.facts = 0
        for seat in range(MAX_SEATS):
            self.asked |= (job[METHODS + seat] != BY_ITSELF) << seat
            self.rememberers |= (job[METHODS + seat] in (FLAT, MCTS) and seat < state.seats) << seat
        self.is_dealing, self.diary.is_kept = True, job[KEEPS_DIARY] == 1

    def _back_to_the_real_game(self) -> None:
        self.state.set_up(0, p.EVERYTHING if self.asked else p.THE_DEAL, self.asked)
        self.state.port[p.VIEWS] = 0
        for seat in range(MAX_SEATS):
            self.state.port[p.RULES + seat] = self.rules[seat]

    def _hear(self) -> None:
        state = self.state
        for n in range(state.port[p.EVENTS]):
            head, first, second = state.event(n)
            kind = head & 255
            self.is_dealing &= kind not in (p.DIE, p.CHOICE)
            if self.is_dealing and p.ARRIVES <= kind <= p.CARD:
                self.diary.card_seen(second, head >> 8 & 255)
            if kind == p.FACT:
                self.facts = blend(
                    self.facts, leaf_key(head >> 16 & 255, first, second, state.likeness)
                )
            elif kind == p.PICKED:
                self.facts = 0
            for seat in range(state.seats):
                if self.rememberers >> seat & 1:
                    self.histories[seat].add(state, self.dice, head, first, second)
            if self.search.teaches:
                seats = head & 0xFF00 if head >> 8 & 255 == EVERYONE else 0
                self.histories[SPECTATOR].add(
                    state, self.dice, head & ~0xFF00 | seats, first, second
                )

    def play(self, trial: int) -> bool:
        """False if it has stopped for a human, or because enough picks were made."""
        state, job = self.state, self.job
        for history in self.histories:
            history.clear()
        self.diary.clear()
        self.search.teaches = self.rememberers > 0 and self.asked.bit_count() > 1
        self.search.teaches &= 1 < state.seats <= SPECTATOR
        self.is_dealing, self.facts, state.port[p.TRIAL], job[PICKS] = True, 0, trial, 0
        self._back_to_the_real_game()
        state.start()
        self.dice.key, self.dice.counter = state.port[p.TRIAL_KEY], 0
        while True:
            self._hear()
            if state.is_over:
                return True
            if job[PICKS] < job[SCRIPTED]:
                pick = self.script[job[PICKS]]
            elif job[METHODS + state.seat] == HUMAN or job[PICKS] == job[MOST_PICKS]:
                return False
            else:
                pick = self._decide(state.seat)
            if job[FALSE_FACT]:
                return False
            if job[MOST_PICKS] >= 0:
                self.script[job[PICKS]] = pick
            job[PICKS] += 1
            state.apply(pick)

    def _decide(self, seat: int) -> int:
        state, job, count = self.state, self.job, self.state.count
        state.save(REAL, ROOM)
        self.dice.counter = job[PICKS] + 1 << 32
        pick = self.search.decide(
            self.histories[seat],
            self.histories[SPECTATOR],
            job[METHODS + seat],
            job[BUDGETS + seat],
            self.asked,
        )
        if (
            job[METHODS + seat] != PEEK
            and self.search.tree.simulations
            and self.sampler.kept.facts != self.facts
        ):
            job[FALSE_FACT] = max(self.sampler.kept.fact_line, 1)
        if job[MOST_PICKS] >= 0 and job[REPORTED] + 2 * MOST_REPORTED + 2 < REPORT_SIZE:
            self._report(min(count, MOST_REPORTED))
        state.restore(REAL)
        self._back_to_the_real_game()
        return pick

    def _report(self, count: int) -> None:
        """The number of the pick, that of its options, and each one's simulations and mean."""
        at, tree = self.job[REPORTED], self.search.tree
        self.report[at], self.report[at + 1] = self.job[PICKS], count
        for option in range(count):
            self.report[at + 2 + 2 * option] = tree.visits[option]
            self.report[at + 3 + 2 * option] = float_bits(tree.mean(option))
        self.job[REPORTED] = at + 2 + 2 * count

    def write_row(self, rows: Any, n: int) -> None:
        state, width, columns = self.state, self.job[WIDTH], self.state.link[COLUMNS]
        for column in range(columns):
            rows[column * width + n] = state.port[p.ROW + column]
        if self.job[KEEPS_DIARY]:
            for seat in range(state.seats):
                self.search.scores[seat] = bits_float(state.port[p.POINTS + seat])
            for column, value in enumerate(self.diary.row(self.search.scores), columns):
                rows[column * width + n] = value


def play_games(link: Any, job: Any, rows: Any, script: Any, report: Any) -> None:
    seating = Seating(State(link), job, script, report)
    for n in range(job[COUNT]):
        if not seating.play(job[FIRST] + n):
            return
        seating.write_row(rows, n)
        job[DONE] = n + 1
        for counter in range(len(COUNTERS)):
            job[TOTALS + counter] = seating.search.counters[counter]


SINGLES = (Seating, Search, Sampler, Replayer, Tree, Diary, Dice)
