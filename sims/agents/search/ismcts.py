"""Information-set search: each simulation starts from a copy of a determinization at the decision.

The options take turns, and those of one round meet the same determinization and the same dice. The
worse half is dropped from time to time, which is known as sequential halving.
"""

import math
from enum import Enum, auto

from cardlab.sims.agents.job import Seat
from cardlab.sims.agents.maths import ln
from cardlab.sims.agents.player import REAL, Context
from cardlab.sims.agents.search.history import History
from cardlab.sims.agents.search.replay import ROOT
from cardlab.sims.agents.search.sampler import Sampler
from cardlab.sims.agents.search.tree import BASE_VISITS, Tree
from cardlab.sims.compiler.hash_table import ABSENT
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.port import BY_ITSELF, MAX_PLAYOUT, Logging
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.dealer import NO_ADVICE
from cardlab.sims.kit.pile import ALL_SEATS, MAX_SEATS

# The sampler's work for each simulation, in events of its replays. Short replays are allowed more.
EARLY_WORK, EARLY_SIMULATIONS, LATE_WORK, SHORT_REPLAY, MOST_STEPS = 30, 300, 4, 120, 60
WIDEST_NODE = 1000
CLEAR_GAIN, FEWEST_ROUNDS = 1.2, 5  # to leave the base's move
SWAPS_A_WORLD = 4
TEACHING, FIRST_LESSONS = 3, 48  # simulations as a spectator: for each of the budget, and on trial


class Method(Enum):
    FLAT = auto()
    MCTS = auto()
    PEEK = auto()


class Search:
    def __init__(self, sampler: Sampler, context: Context) -> None:
        self.state, self.dice, self.job = context.state, context.dice, context.job
        self.sampler, self.statistics, self.network = sampler, context.statistics, context.network
        self.tree, self.counts = Tree(), context.job.counts
        self.model = context.job.seats[0].model  # the rollout policy, if that is a network
        self.worlds = 0.0  # about how many independent determinizations a decision has met
        self.keys: list[int] = []  # of the options
        self.running: list[int] = []  # those not dropped yet; of equal options, the first
        # For each option: its results less those of the base's move in the same rounds, and squared.
        self.gains: list[float] = []
        self.squares: list[float] = []
        self.seen, self.results = [0] * MAX_SEATS, [0.0] * MAX_SEATS
        self.first_keys = [0] * MAX_SEATS
        self.seat = self.copy = self.public = 0
        self.method, self.base = Method.MCTS, NO_ADVICE  # The base's move is the one to beat.
        self.teaches = self.spectates = self.secret = False
        # Seats as bits: those that play well, those in the tree, and those that choose at once.
        self.thinkers, self.asked, self.at_once = context.asked, 0, 0

    @property
    def has_base(self) -> bool:
        return self.base != NO_ADVICE

    @property
    def peeks(self) -> bool:
        return self.method is Method.PEEK

    @outlined
    def decide(self, history: History, public: History, method: Method, seat: Seat) -> int:
        """The real game waits for this seat, and is copied at REAL."""
        state, count, budget = self.state, self.state.count, seat.budget
        self.seat, self.method, self.model = state.seat, method, seat.model
        self.base, self.secret = state.port.advised, state.port.secret
        if self.model:
            self.base = self.network.advice(self.model)
        self._list_options(count)
        self.tree.clear(budget, count)
        self.statistics.begin_search(count)
        self.counts.decisions += 1
        self.copy = REAL if self.peeks else ROOT
        has_company = method is Method.MCTS and self.thinkers != 1 << self.seat
        self.sampler.replayer.with_secrets = has_company
        if len(self.running) > 1:
            can_teach = has_company and history.has_secrets and self.teaches
            if can_teach and not self.has_base and not self.secret:
                self._teach_the_others(public, budget)
            if not self.peeks and not self.sampler.begin(history):
                self.counts.without_world += 1
            else:
                self._simulate_rounds(budget)
                if not self.peeks and self.sampler.is_stuck:
                    self.counts.unmixed += 1
        pick = self._best()
        self.statistics.searched(pick)
        return pick

    def _teach_the_others(self, public: History, budget: int) -> None:
        """In this seat's own determinizations the others would learn to act on its secrets. So they
        learn first in a spectator's, where a game is small enough for their nodes to recur."""
        sampler, tree = self.sampler, self.tree
        self.teaches = sampler.begin(public)
        self.asked, self.at_once, self.spectates = self.thinkers, 0, True
        for n in range(TEACHING * budget if self.teaches else 0):
            if n == FIRST_LESSONS and tree.nodes.count > FIRST_LESSONS * 3 // 4:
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
            if count > WIDEST_NODE or key not in self.keys:
                self.running.append(option)
                other = self.dice.below(len(self.running))  # So no place wins the ties.
                self.running[-1], self.running[other] = self.running[other], option
            self.keys.append(key)
            self.gains.append(0.0)
            self.squares.append(0.0)
        if self.has_base:
            if count <= WIDEST_NODE:
                self.base = self.keys.index(self.keys[self.base])
            place = self.running.index(self.base)
            self.running[place], self.running[0] = self.running[0], self.base

    def _simulate_rounds(self, budget: int) -> None:
        """Each option is tried once, however small the budget."""
        sampler, tree, budget = self.sampler, self.tree, max(budget, len(self.running))
        shortness = max(1.0, SHORT_REPLAY / max(sampler.kept.cost, 10))
        work = (EARLY_WORK * min(budget, EARLY_SIMULATIONS) + LATE_WORK * budget) * shortness
        spent, next_cut, is_first = sampler.cost, self._next_cut(budget), True
        while tree.simulations < budget:
            halves = self.method is not Method.FLAT and len(self.running) > 2
            if halves and tree.simulations >= next_cut:
                self._drop_the_worse_half()
                next_cut = self._next_cut(budget)
            if not self.peeks:
                share = 0.15 + 0.85 * (tree.simulations + len(self.running)) / budget
                self._next_world(spent + work * share, is_first)
            counter = self.dice.bits() << 15
            if is_first:
                self._find_who_is_asked(counter)
            self._simulate_round(counter, budget)
            is_first = False
        self.worlds = budget + 0.0
        if not self.peeks and sampler.has_unknowns:
            self.worlds = 1 + sampler.renewals + sampler.moves / SWAPS_A_WORLD

    def _next_world(self, allowed: float, is_first: bool) -> None:
        """Until the sampler has a fresh one, or has done the allowed work. The first takes longer."""
        sampler, steps = self.sampler, 5 * MOST_STEPS if is_first else MOST_STEPS
        for _ in range(steps if sampler.can_move else 0):
            if sampler.cost > allowed:
                break
            is_fresh = sampler.step()
            if is_first:
                is_fresh = sampler.steps > 8 and sampler.moves > 8
            if is_fresh:
                break
        sampler.new_future()

    def _simulate_round(self, counter: int, budget: int) -> None:
        base_result = 0.0
        for option in self.running:
            if self.tree.simulations < budget or self.has_base:
                result = self._simulate(option, counter)
                if option == self.base:
                    base_result = result
                self.gains[option] += result - base_result
                self.squares[option] += (result - base_result) * (result - base_result)

    def _next_cut(self, budget: int) -> int:
        cuts = max(1, (len(self.running) - 1).bit_length())
        return self.tree.simulations + (budget - self.tree.simulations) // cuts

    def _drop_the_worse_half(self) -> None:
        """By Shell's sort. The base's move stays, as the one that the others are measured by."""
        running, start, mean = self.running, int(self.has_base), self.tree.mean
        gap = len(running)
        while gap > 1:
            gap = max(1, gap * 5 // 11)
            for n in range(start + gap, len(running)):
                option, place = running[n], n
                while place - gap >= start and mean(running[place - gap]) < mean(option):
                    running[place], place = running[place - gap], place - gap
                running[place] = option
        del running[max(2, (len(running) + 1) // 2) :]

    def _best(self) -> int:
        best = self.running[0]
        for option in self.running:
            if self.tree.mean(option) > self.tree.mean(best):
                best = option
        rounds = self.tree.edges[best].visits
        if not self.has_base or best == self.base:
            return best
        gain, error = self.gain_of(best)
        # The best of many options is often lucky.
        is_clear = gain > CLEAR_GAIN * math.sqrt(ln(len(self.keys) + 0.0)) * error
        return best if is_clear and min(rounds + 0.0, self.worlds) >= FEWEST_ROUNDS else self.base

    @outlined
    def gain_of(self, option: int) -> tuple[float, float]:
        """Over the base's move, with its error. Rounds in one determinization say little."""
        rounds = max(self.tree.edges[option].visits, 1)
        gain = self.gains[option] / rounds
        spread = max(self.squares[option] - rounds * gain * gain, 0.0) / max(rounds - 1, 1)
        return gain, math.sqrt(spread / max(min(rounds + 0.0, self.worlds), 1.0))

    # One simulation

    def _ask(self, seats: int) -> None:
        """The imagined game is to wait at these seats' choices."""
        logging = Logging.EVERYTHING if seats else Logging.NOTHING
        self.state.set_up(True, Logging.PICKS if self.model else logging, seats)

    def _begin(self, option: int, counter: int, asks: int) -> None:
        state, port, seats = self.state, self.state.port, self.job.seats
        state.restore(self.copy)
        self._ask(asks)
        port.slots = port.known_dice = port.hidden_dice = self.public = 0
        port.gives_views = port.gives_facts = bool(self.model)
        port.key, port.counter = self.dice.key, counter
        for seat in range(state.seats):  # A seat that plays well is played by this one's own base.
            thinks = self.thinkers & (1 << seat) and not seats[seat].rule
            port.rules[seat] = seats[self.seat if thinks else seat].rule
            self.seen[seat] = 0 if self.peeks else self.sampler.kept.secrets[seat]
        self.seen[self.seat] = blend(self.seen[self.seat], 1) if self.spectates else 0
        state.apply(option)

    def _observe(self, seats: int) -> None:
        """Adds the latest events to what these seats have seen."""
        state = self.state
        for event in state.events():
            if event.is_public:
                self.public = blend(self.public, event.key_for(0, state.classes))
            elif seers := event.seats & seats:
                for seat in range(state.seats):
                    if seers & (1 << seat):
                        self.seen[seat] = blend(self.seen[seat], event.key_for(seat, state.classes))

    def _find_who_is_asked(self, counter: int) -> None:
        """A seat that chooses before it can learn anything of this secret pick chooses at the same
        time. Its pick is taken for a random one, as an earlier seat's is, so the order favours none."""
        state, me = self.state, 1 << self.seat
        self.asked = 0 if self.method is Method.FLAT or self.model else self.thinkers
        self.at_once = 0
        if not self.secret or self.asked in (0, me):
            return
        self.at_once = self.asked ^ me
        for turn in range(min(len(self.running), 8)):
            self._begin(self.running[turn], counter, ALL_SEATS)
            waiting = self.at_once
            while waiting and not state.is_over and state.seat != self.seat:
                self._observe(ALL_SEATS)
                seat, key = state.seat, blend(self.public, self.seen[state.seat])
                if waiting & (1 << seat):
                    if turn and key != self.first_keys[seat]:
                        self.at_once ^= 1 << seat
                    self.first_keys[seat] = key
                    waiting ^= 1 << seat
                state.apply(BY_ITSELF)
            self.at_once &= ~waiting

    def _follow_the_network(self) -> None:
        """To the end, for each seat that plays well."""
        state = self.state
        self.network.begin_playout(self.seat)
        for _ in range(MAX_PLAYOUT):
            if state.is_over or not self.thinkers & (1 << state.seat):
                return
            state.apply(self.network.playout_pick(self.model))

    def _follow_the_tree(self, asked: int) -> None:
        """Until this seat has left it. From there the game plays on by itself."""
        state, tree, at_once = self.state, self.tree, self.at_once
        while not state.is_over and asked & (1 << state.seat):
            self._observe(asked)
            seat, move, first = state.seat, BY_ITSELF, ABSENT
            if at_once & (1 << seat):
                at_once ^= 1 << seat
            else:
                if state.count <= WIDEST_NODE:
                    node = blend(blend(self.public, self.seen[seat]), seat)
                    first = tree.edges_of(node, state.count)
                if first == ABSENT:
                    asked ^= 1 << seat
                else:
                    move = tree.descend(seat, first, state.count, state.port.advised, self.dice)
                    asked &= ~tree.left
            if not asked & (1 << self.seat):
                asked = 0
            self._ask(asked)
            state.apply(move)

    @outlined
    def _simulate(self, option: int, counter: int) -> float:
        state, tree = self.state, self.tree
        tree.set_out(edge := 0 if self.spectates else option, self.seat)
        is_known = tree.edges[edge].visits >= (BASE_VISITS if self.has_base else 1)
        asked = self.asked if is_known or tree.taught else 0
        self._begin(option, counter, self.thinkers if self.model else asked)
        if self.model:
            self._follow_the_network()
        else:
            self._follow_the_tree(asked)
        for seat in range(state.seats):
            self.results[seat] = state.result(seat)
        tree.learn(self.results, state.seats)
        if not self.spectates:
            self.counts.playouts += 1
            if not state.is_over:
                self.counts.cut_off += 1
            self.statistics.simulated(option, self.seat, state)
        return self.results[self.seat]
