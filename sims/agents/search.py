"""Information-set search: each simulation starts from a copy of a determinization at the decision.

The options take turns, and those of one round meet the same determinization and the same dice. The
worse half is dropped from time to time, which is known as sequential halving.
"""

import math

from cardlab.sims.agents.diary import Diary
from cardlab.sims.agents.history import History
from cardlab.sims.agents.learned.features import LAYOUT
from cardlab.sims.agents.learned.memory import Memory
from cardlab.sims.agents.learned.network import GREEDY, MIXED, Network
from cardlab.sims.agents.maths import ln
from cardlab.sims.agents.replay import REAL, ROOT
from cardlab.sims.agents.sampler import Sampler
from cardlab.sims.agents.tree import BASE_VISITS, Tree
from cardlab.sims.compiler.stdlib.primitives import bits_float, outlined, words_at
from cardlab.sims.engine import port as p
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

COUNTERS = ("decisions", "without_world", "playouts", "cut_off", "unmixed")
DECISIONS, WITHOUT_WORLD, PLAYOUTS, CUT_OFF, UNMIXED = range(len(COUNTERS))
FLAT, MCTS, PEEK = range(3)
# The sampler's work for a decision, in events of its replays. Short replays are allowed more.
FIRST_WORK, WORK_A_SIMULATION, SHORT_REPLAY, MOST_STEPS = 16_000, 6, 120, 60
WIDEST_NODE = 1000
CLEAR_GAIN, FEWEST_ROUNDS = 1.2, 5  # to leave the base's move
SWAPS_A_WORLD = 4
TEACHING, FIRST_LESSONS = 3, 48  # simulations as a spectator: for each of the budget, and on trial


class Search:
    def __init__(self, sampler: Sampler, diary: Diary, network: Network, memory: Memory) -> None:
        self.state, self.dice, self.rules = sampler.state, sampler.dice, sampler.replayer.rules
        self.sampler, self.diary, self.network = sampler, diary, network
        self.memory, self.imagined = memory, Memory()
        self.adviser = 0  # the address of the network that is this seat's base, if one is
        self.worlds = 0.0  # about how many independent determinizations a decision has met
        self.tree, self.counters = Tree(), [0] * len(COUNTERS)
        self.keys: list[int] = []  # of the options
        self.running: list[int] = []  # those not dropped yet; of equal options, the first
        # For each option: its results less those of the base's move in the same rounds, and squared.
        self.gains: list[float] = []
        self.squares: list[float] = []
        self.seen, self.results = [0] * MAX_SEATS, [0.0] * MAX_SEATS
        self.scores = [0.0] * self.state.seats
        self.first_keys, self.at_once = [0] * MAX_SEATS, 0
        self.seat = self.method = self.base = self.copy = self.secret = self.public = 0
        self.teaches, self.spectates = True, False
        self.thinkers = self.asked = 0  # seats as bits: those that play well, and those in the tree

    @outlined
    def decide(
        self, history: History, public: History, method: int, budget: int, thinkers: int
    ) -> int:
        """The real game waits for this seat, and is copied at REAL."""
        state, port = self.state, self.state.port
        self.seat, self.method, self.thinkers = state.seat, method, thinkers
        self.base, self.secret, count = port[p.ADVISED], port[p.SECRET], state.count
        if self.adviser:
            self.network.score(self.adviser, self.memory)
            self.base = self.network.pick(MIXED)
        self._list_options(count)
        self.tree.clear(budget, count)
        self.diary.begin(count)
        self.counters[DECISIONS] += 1
        self.copy = REAL if method == PEEK else ROOT
        self.sampler.replayer.with_secrets = method == MCTS and thinkers != 1 << self.seat
        can_teach = self.sampler.replayer.with_secrets and history.has_secrets and self.teaches
        if len(self.running) > 1 and can_teach and self.base < 0 and not self.secret:
            self._teach_the_others(public, budget)
        if len(self.running) > 1 and (method == PEEK or self.sampler.begin(history)):
            self._simulate_rounds(budget)
            self.counters[UNMIXED] += method != PEEK and self.sampler.is_stuck
        else:
            self.counters[WITHOUT_WORLD] += len(self.running) > 1
        pick = self._best()
        self.diary.decided(pick)
        return pick

    def _teach_the_others(self, public: History, budget: int) -> None:
        """In this seat's own determinizations the others would learn to act on its secrets. So they
        learn first in a spectator's, where a game is small enough for their nodes to recur."""
        sampler, tree = self.sampler, self.tree
        self.teaches = sampler.begin(public)
        self.asked, self.at_once, self.spectates = self.thinkers, 0, True
        for n in range(TEACHING * budget * self.teaches):
            if n == FIRST_LESSONS and tree.nodes > FIRST_LESSONS * 3 // 4:
                self.teaches = False
                break
            for _ in range(4):
                if sampler.step():
                    break
            sampler.new_future()
            self._simulate(self.dice.below(max(sampler.width, 1)), self.dice.bits() << 15)
        self.spectates = False
        if self.teaches:
            tree.keep_what_was_taught()
        else:
            tree.clear(budget, len(self.keys))

    def _list_options(self, count: int) -> None:
        self.keys.clear()
        self.running.clear()
        self.gains.clear()
        self.squares.clear()
        for option in range(count):
            key = self.state.key(option)
            if (
                count > WIDEST_NODE or key not in self.keys
            ):  # shuffled, so that no place wins the ties
                self.running.append(option)
                other = self.dice.below(len(self.running))
                self.running[-1], self.running[other] = self.running[other], option
            self.keys.append(key)
            self.gains.append(0.0)
            self.squares.append(0.0)
        if self.base >= 0:
            self.base = self.base if count > WIDEST_NODE else self.keys.index(self.keys[self.base])
            self.running[self.running.index(self.base)], self.running[0] = (
                self.running[0],
                self.base,
            )

    def _simulate_rounds(self, budget: int) -> None:
        """Each option is tried once, however small the budget."""
        sampler, tree, budget = self.sampler, self.tree, max(budget, len(self.running))
        work = (FIRST_WORK + WORK_A_SIMULATION * budget) * max(
            1.0, SHORT_REPLAY / max(sampler.kept.cost, 10)
        )
        spent, next_cut, first = sampler.cost, self._next_cut(budget), True
        while tree.simulations < budget:
            if self.method != FLAT and len(self.running) > 2 and tree.simulations >= next_cut:
                self._drop_the_worse_half()
                next_cut = self._next_cut(budget)
            if self.method != PEEK:
                allowed = spent + work * (
                    0.15 + 0.85 * (tree.simulations + len(self.running)) / budget
                )
                for _ in range(MOST_STEPS * (1 + 4 * first) * sampler.can_move):
                    if (
                        sampler.cost > allowed
                        or (sampler.step() and not first)
                        or (first and sampler.steps > 8 and sampler.moves > 8)
                    ):
                        break
                sampler.new_future()
            counter, base_result = self.dice.bits() << 15, 0.0
            if first:
                self._find_who_is_asked(counter)
            for option in self.running:
                if tree.simulations < budget or self.base >= 0:
                    result = self._simulate(option, counter)
                    base_result = result if option == self.base else base_result
                    self.gains[option] += result - base_result
                    self.squares[option] += (result - base_result) * (result - base_result)
            first = False
        hides = self.method != PEEK and sampler.has_unknowns
        self.worlds = (
            1 + sampler.renewals + sampler.moves / SWAPS_A_WORLD if hides else budget + 0.0
        )

    def _next_cut(self, budget: int) -> int:
        cuts = max(1, (len(self.running) - 1).bit_length())
        return self.tree.simulations + (budget - self.tree.simulations) // cuts

    def _drop_the_worse_half(self) -> None:
        """By Shell's sort. The base's move stays, as the one that the others are measured by."""
        running, start = self.running, int(self.base >= 0)
        gap = len(running)
        while gap > 1:
            gap = max(1, gap * 5 // 11)
            for n in range(start + gap, len(running)):
                option, place = running[n], n
                while place - gap >= start and self.tree.mean(
                    running[place - gap]
                ) < self.tree.mean(option):
                    running[place], place = running[place - gap], place - gap
                running[place] = option
        del running[max(2, (len(running) + 1) // 2) :]

    def _best(self) -> int:
        best = self.running[0]
        for option in self.running:
            best = option if self.tree.mean(option) > self.tree.mean(best) else best
        rounds = self.tree.visits[best]
        if self.base < 0 or best == self.base:
            return best
        gain = self.gains[best] / rounds
        spread = max(self.squares[best] - rounds * gain * gain, 0.0) / max(rounds - 1, 1)
        # Rounds in one determinization say little, and the best of many options is often lucky.
        trusted = min(rounds + 0.0, self.worlds)
        needed = CLEAR_GAIN * math.sqrt(ln(len(self.keys) + 0.0) * spread / trusted)
        is_clear = trusted >= FEWEST_ROUNDS and gain > needed
        return best if is_clear else self.base

    # One simulation

    def _begin(self, option: int, counter: int, asks: int) -> None:
        state, port = self.state, self.state.port
        state.restore(self.copy)
        state.set_up(1, p.PICKS if self.adviser else p.EVERYTHING if asks else p.NO_LOG, asks)
        port[p.SLOTS] = port[p.KNOWN_DICE] = port[p.HIDDEN_DICE] = self.public = 0
        port[p.VIEWS] = self.adviser != 0
        port[p.KEY], port[p.COUNTER] = self.dice.key, counter
        for seat in range(state.seats):  # a seat that plays well is played by this one's own base
            thinks = self.thinkers >> seat & 1 and not self.rules[seat]
            port[p.RULES + seat] = self.rules[self.seat if thinks else seat]
            self.seen[seat] = 0 if self.method == PEEK else self.sampler.kept.secrets[seat]
        self.seen[self.seat] = blend(self.seen[self.seat], 1) if self.spectates else 0
        state.apply(option)

    def _observe(self, seats: int) -> None:
        """Adds the latest events to what these seats have seen."""
        state = self.state
        for n in range(state.port[p.EVENTS]):
            head, first, second = state.event(n)
            if head >> 8 & 255 == EVERYONE:
                self.public = blend(self.public, state.as_seen(head, first, second, 0))
            elif left := head >> 8 & seats:
                for seat in range(state.seats):
                    if left >> seat & 1:
                        self.seen[seat] = blend(
                            self.seen[seat], state.as_seen(head, first, second, seat)
                        )

    def _find_who_is_asked(self, counter: int) -> None:
        """A seat that chooses before it can learn anything of this secret pick chooses at the same
        time. Its pick is taken for a random one, as an earlier seat's is, so the order favours none."""
        state = self.state
        self.asked = self.thinkers if self.method != FLAT and not self.adviser else 0
        self.at_once = 0
        if not self.secret or self.asked == 1 << self.seat or not self.asked:
            return
        self.at_once = self.asked ^ 1 << self.seat
        for turn in range(min(len(self.running), 8)):
            self._begin(self.running[turn], counter, p.ALL_SEATS)
            waiting = self.at_once
            while waiting and not state.is_over and state.seat != self.seat:
                self._observe(EVERYONE)
                seat, key = state.seat, blend(self.public, self.seen[state.seat])
                if waiting >> seat & 1:
                    if turn and key != self.first_keys[seat]:
                        self.at_once ^= 1 << seat
                    self.first_keys[seat], waiting = key, waiting ^ 1 << seat
                state.apply(p.BY_ITSELF)
            self.at_once &= ~waiting

    def _follow_the_network(self) -> None:
        """To the end, for each seat that plays well. Those know only what this one has seen so far."""
        state, layout = self.state, words_at(words_at(self.adviser)[LAYOUT])
        self.imagined.become(self.memory, self.seat)
        for _ in range(p.MAX_PLAYOUT):
            if state.is_over or not self.thinkers >> state.seat & 1:
                return
            self.imagined.hear(state, layout)
            self.network.score(self.adviser, self.imagined)
            state.apply(self.network.pick(GREEDY))

    @outlined
    def _simulate(self, option: int, counter: int) -> float:
        state, tree, port = self.state, self.tree, self.state.port
        tree.set_out(edge := 0 if self.spectates else option, self.seat)
        asked = self.asked if tree.visits[edge] >= (BASE_VISITS if self.base >= 0 else 1) else 0
        asked = self.asked if tree.taught else asked
        self._begin(option, counter, self.thinkers if self.adviser else asked)
        if self.adviser:
            self._follow_the_network()
        at_once = self.at_once
        while asked and not state.is_over and asked >> state.seat & 1:
            self._observe(asked)
            seat, move, first = state.seat, p.BY_ITSELF, -1
            if at_once >> seat & 1:
                at_once ^= 1 << seat
            elif state.count <= WIDEST_NODE:
                first = tree.edges_of(blend(blend(self.public, self.seen[seat]), seat), state.count)
                move = (
                    tree.descend(seat, first, state.count, port[p.ADVISED], self.dice)
                    if first >= 0
                    else move
                )
                asked &= ~(tree.left | (first < 0) << seat)
            else:
                asked ^= 1 << seat
            asked *= asked >> self.seat & 1
            state.set_up(1, p.EVERYTHING if asked else p.NO_LOG, asked)
            state.apply(move)
        self.counters[PLAYOUTS] += not self.spectates
        self.counters[CUT_OFF] += not (state.is_over or self.spectates)
        for seat in range(state.seats):
            self.results[seat] = state.result(seat)
            self.scores[seat] = bits_float(port[p.POINTS + seat])
        tree.learn(self.results, state.seats)
        if not self.spectates:
            self.diary.simulated(option, self.seat, self.scores)
        return self.results[self.seat]
