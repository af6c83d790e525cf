"""Whole real games, in which the players that are no rule and not random make their picks.

This is a driver: it is compiled once, and gets a game through its link.
"""

from typing import Any

from cardlab.sims.agents import job as j
from cardlab.sims.agents.diary import Diary
from cardlab.sims.agents.history import History
from cardlab.sims.agents.learned.features import Features
from cardlab.sims.agents.learned.memory import Memory
from cardlab.sims.agents.learned.network import EXPLORING, GREEDY, MIXED, Network
from cardlab.sims.agents.learned.rule_list import by_rules, identity, log_decision
from cardlab.sims.agents.maths import Dice
from cardlab.sims.agents.perfect import Perfect
from cardlab.sims.agents.replay import BASE_SLIP, REAL, ROOM, RULE_SLIP, Replayer
from cardlab.sims.agents.sampler import Sampler
from cardlab.sims.agents.search import COUNTERS, FLAT, MCTS, PEEK, Search
from cardlab.sims.agents.solved import PositionKeys, solved_pick
from cardlab.sims.agents.tree import Tree
from cardlab.sims.compiler.stdlib.primitives import bits_float, float_bits, words_at
from cardlab.sims.engine import port as p
from cardlab.sims.engine.leaves import leaf_key
from cardlab.sims.engine.state import COLUMNS, State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

SPECTATOR = MAX_SEATS - 1  # a seat that is not in the game sees what all see


class Seating:
    def __init__(self, state: State, job: Any, script: Any, report: Any) -> None:
        self.state, self.job, self.script, self.report = state, job, script, report
        self.dice, self.diary, self.memory = Dice(), Diary(state.cards), Memory()
        self.keys, self.perfect = PositionKeys(), Perfect(state)
        self.histories = [History(seat) for seat in range(MAX_SEATS)]
        self.rules = [job[j.RULES + seat] for seat in range(MAX_SEATS)]
        self.asked = self.rememberers = self.solvers = self.facts = 0
        slips = [BASE_SLIP] * MAX_SEATS
        for seat in range(MAX_SEATS):
            method = job[j.METHODS + seat]
            slips[seat] = RULE_SLIP if method == j.BY_ITSELF else BASE_SLIP
            self.asked |= (method != j.BY_ITSELF) << seat
            self.rememberers |= (method in (FLAT, MCTS) and seat < state.seats) << seat
            self.solvers |= (method == j.SOLVED) << seat
        features = Features(state, words_at(job[j.INPUTS]))
        self.network = Network(state, self.dice, features, job[j.VECTORS])
        replayer = Replayer(state, self.dice, self.rules, slips)
        self.sampler = Sampler(state, self.dice, replayer, self.histories[0])
        self.search = Search(self.sampler, self.diary, self.network, self.memory)
        self.is_dealing, self.diary.is_kept = True, job[j.KEEPS_DIARY] == 1
        self.hears_all = self.rememberers + self.solvers > 0 or self.diary.is_kept

    def _back_to_the_real_game(self) -> None:
        logs = p.EVERYTHING if self.hears_all else p.PICKS
        self.state.set_up(0, logs if self.asked else p.THE_DEAL, self.asked)
        self.state.port[p.VIEWS] = self.job[j.LAYOUT] != 0
        for seat in range(MAX_SEATS):
            self.state.port[p.RULES + seat] = self.rules[seat]

    def _hear(self) -> None:
        state = self.state
        if self.job[j.LAYOUT]:
            self.memory.hear(state, words_at(self.job[j.LAYOUT]))
        if self.solvers:
            self.keys.hear(state)
        for n in range(state.port[p.EVENTS] * self.hears_all):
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
        self.memory.clear()
        self.keys.clear()
        self.network.forget()
        self.perfect.is_settled = True
        self.search.teaches = self.rememberers > 0 and self.asked.bit_count() > 1
        self.search.teaches &= 1 < state.seats <= SPECTATOR
        self.is_dealing, self.facts, state.port[p.TRIAL], job[j.PICKS] = True, 0, trial, 0
        self._back_to_the_real_game()
        state.start()
        self.dice.key, self.dice.counter = state.port[p.TRIAL_KEY], 0
        while True:
            self._hear()
            if state.is_over:
                if learners := job[j.LEARNERS]:
                    network = job[j.NETWORKS + learners.bit_length() - 1]
                    self.network.learn(network, job[j.OPTIMISER], learners)
                return True
            if job[j.PICKS] < job[j.SCRIPTED]:
                pick = self.script[job[j.PICKS]]
            elif job[j.METHODS + state.seat] == j.HUMAN or job[j.PICKS] == job[j.MOST_PICKS]:
                return False
            else:
                pick = self._decide(state.seat)
            if job[j.FALSE_FACT] or job[j.UNSOLVED]:
                return False
            if job[j.MOST_PICKS] >= 0:
                self.script[job[j.PICKS]] = pick
            job[j.PICKS] += 1
            state.apply(pick)

    def _decide(self, seat: int) -> int:
        job, method = self.job, self.job[j.METHODS + seat]
        self.dice.counter = job[j.PICKS] + 1 << 32
        if method >= 0:
            return self._search(seat)
        if method == j.PERFECT:
            return self._play_perfectly()
        if method == j.SOLVED:
            pick = solved_pick(self.state, self.keys, job[j.TABLES + seat], self.dice)
            job[j.UNSOLVED] = self.state.port[p.PLACE] * (pick < 0)
        else:
            pick = self._ask_the_network(seat, method)
        self.diary.picked(self.state.count)
        return pick

    def _ask_the_network(self, seat: int, method: int) -> int:
        job, network, logged = self.job, self.network, self.job[j.REPORTED]
        network.score(job[j.NETWORKS + seat], self.memory)
        for option in range(self.state.count * (job[j.BANNED + seat] != -1)):
            if identity(network, option) == job[j.BANNED + seat]:
                network.rule_out(option)
        if job[j.LOGS_DECISIONS]:
            job[j.REPORTED] = log_decision(network, self.report, logged, j.REPORT_SIZE)
        written = by_rules(network, job[j.TABLES + seat]) if method == j.LEARNED_RULES else -1
        how = MIXED if method == j.LEARNED else GREEDY
        pick = network.pick(EXPLORING if job[j.LEARNERS] >> seat & 1 else how)
        pick = pick if written < 0 else written
        if job[j.REPORTED] > logged:
            self.report[logged + 3] = pick
        return pick

    def _play_perfectly(self) -> int:
        state, job, perfect = self.state, self.job, self.perfect
        if not job[j.PICKS]:
            state.save(REAL, ROOM)
            perfect.search(job[j.TABLES], job[j.BUDGETS], job[j.WON])
            state.restore(REAL)
            self._back_to_the_real_game()
        return perfect.best[job[j.PICKS]] if job[j.PICKS] < len(perfect.best) else 0

    def _search(self, seat: int) -> int:
        state, job, count = self.state, self.job, self.state.count
        state.save(REAL, ROOM)
        self.search.adviser = job[j.NETWORKS + seat]
        pick = self.search.decide(
            self.histories[seat],
            self.histories[SPECTATOR],
            job[j.METHODS + seat],
            job[j.BUDGETS + seat],
            self.asked,
        )
        if (
            job[j.METHODS + seat] != PEEK
            and self.search.tree.simulations
            and self.sampler.kept.facts != self.facts
        ):
            job[j.FALSE_FACT] = max(self.sampler.kept.fact_line, 1)
        if job[j.MOST_PICKS] >= 0 and job[j.REPORTED] + 2 * j.MOST_REPORTED + 2 < j.REPORT_SIZE:
            self._report(min(count, j.MOST_REPORTED))
        state.restore(REAL)
        self._back_to_the_real_game()
        return pick

    def _report(self, count: int) -> None:
        """The number of the pick, that of its options, and each one's simulations and mean."""
        at, tree = self.job[j.REPORTED], self.search.tree
        self.report[at], self.report[at + 1] = self.job[j.PICKS], count
        for option in range(count):
            self.report[at + 2 + 2 * option] = tree.visits[option]
            self.report[at + 3 + 2 * option] = float_bits(tree.mean(option))
        self.job[j.REPORTED] = at + 2 + 2 * count

    def write_row(self, rows: Any, n: int) -> None:
        state, width, columns = self.state, self.job[j.WIDTH], self.state.link[COLUMNS]
        for column in range(columns):
            rows[column * width + n] = state.port[p.ROW + column]
        if not self.perfect.is_settled:
            rows[n] = j.UNSETTLED
        if self.job[j.KEEPS_DIARY]:
            for seat in range(state.seats):
                self.search.scores[seat] = bits_float(state.port[p.POINTS + seat])
            for column, value in enumerate(self.diary.row(self.search.scores), columns):
                rows[column * width + n] = value


def play_games(link: Any, job: Any, rows: Any, script: Any, report: Any) -> None:
    seating = Seating(State(link), job, script, report)
    for n in range(job[j.COUNT]):
        if not seating.play(job[j.FIRST] + n):
            return
        seating.write_row(rows, n)
        job[j.DONE] = n + 1
        for counter in range(len(COUNTERS)):
            job[j.TOTALS + counter] = seating.search.counters[counter]


SINGLES = (
    Seating,
    Search,
    Sampler,
    Replayer,
    Tree,
    Diary,
    Dice,
    Network,
    Features,
    Perfect,
    PositionKeys,
)
