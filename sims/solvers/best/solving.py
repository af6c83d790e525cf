"""From a game to its solution: which method suits it, and what that method finds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cardlab.sims.compiler.hash_table import hash_table
from cardlab.sims.compiler.records import allocate
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.events import Event
from cardlab.sims.engine.link import Driver, HandedBack, LinkedGame
from cardlab.sims.engine.port import HORIZON
from cardlab.sims.engine.trial import BY_ORDER
from cardlab.sims.errors import BadInput, FalseFact, Unsolved
from cardlab.sims.kit.pile import ALL_SEATS
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.best import equilibrium
from cardlab.sims.solvers.best import graph as g
from cardlab.sims.solvers.best.beliefs import BELIEVING
from cardlab.sims.solvers.best.branching import BRANCHING, PlainBrancher
from cardlab.sims.solvers.best.histories import WALKING_HISTORIES
from cardlab.sims.solvers.best.relation import Sides, Unrelated, refuse_if_unrelated
from cardlab.sims.solvers.best.values import BEST, NO_HORIZON, Endless, PositionGraph, TooSlow
from cardlab.sims.solvers.best.worlds import EXPLORING

MOST_WORLDS, MOST_ENDINGS = 8_000_000, 4_000_000
LINKS_A_WORLD = 6  # transitions, and arcs
FEW_WORLDS, QUICK_WORLDS, PLAIN_WORLDS = 10_000, 250_000, 20_000
MOST_JUDGED, MOST_SHARES = 300_000, 50_000_000
STORE_SIZE = 1 << 28


class Stage(NamedTuple):
    """The share of each action, from these steps of `table.capped` on."""

    steps: int
    shares: np.ndarray


class Mistakes(NamedTuple):
    """At each position: a rule of thumb's pick, and what that costs it in a game."""

    advised: np.ndarray
    costs: np.ndarray


@dataclass(frozen=True, eq=False)
class Found:
    """`bounds` hold the first seat's value. The last stage is that of step 0."""

    method: str
    built: g.Positions
    sides: Sides
    value: float
    bounds: tuple[float, float]
    stages: list[Stage]
    visits: np.ndarray
    is_shared: bool
    is_exact: bool = True
    exploitable: dict[str, float] = field(default_factory=dict)
    mistakes: dict[str, Mistakes] = field(default_factory=dict)


def positions_of(built: g.Positions) -> np.ndarray:
    return built.positions.numpy(built.position_count)


def first_actions(built: g.Positions) -> np.ndarray:
    return np.append(positions_of(built)["first_option"], built.action_count)


class _Secrets(Exception):
    pass


class Solver:
    """`most` bounds the worlds. Past it, and where no method suits, it raises Unsolved."""

    def __init__(self, cell: Cell, most: int = MOST_WORLDS) -> None:
        self.cell, self.code, self.most = cell, kernel.compiled(cell, BRANCHING), most
        self.store, self.backwards = np.empty(STORE_SIZE, np.int64), False
        self.compares_cards = kernel.compares_cards(cell, BRANCHING)

    def solve(self) -> Found:
        refuse_if_unrelated(self.cell)
        found = self._solved()
        if self.code and self.code.walks_through_sets:
            self.backwards = True
            if not np.isclose(self._solved().value, found.value, 1e-9, 0):
                raise BadInput(f"{self.cell.game.name}: {BY_ORDER}")
        return found

    def _solved(self) -> Found:
        """Horizons keep the steps of a cap out of the graph, but need a game that suits them."""
        if self.code and self.code.maps and self.cell.game.calls("capped"):
            with suppress(Unsolved):
                return self._with_steps(min(self.most, FEW_WORLDS))
            with suppress(Unsolved, Unrelated, Endless, HandedBack, _Secrets):
                graph = self._explored(False, self.most)
                return self._by_beliefs(graph, Sides.of(self.cell, graph))
        return self._with_steps(self.most)

    def _with_steps(self, most: int) -> Found:
        graph = self._explored(True, most)
        sides = Sides.of(self.cell, graph)
        try:
            return self._by_beliefs(graph, sides)
        except Endless:
            raise BadInput(
                f"game={self.cell.game.name} cannot be solved: play can go on for ever, and then has "
                "no result. Put `if table.capped(1000): return` in its loop."
            ) from None
        except _Secrets:
            if self.cell.seats > 2:
                raise self._unsolved("it has secrets, and more than two seats") from None
            if graph.relations.not_rivals & 1 << 1:  # If all endings are alike, they are both.
                raise self._unsolved("partners have secrets from each other") from None
        return self._by_histories(graph, sides)

    # The drivers

    def _unsolved(self, why: str) -> Unsolved:
        return Unsolved(self.cell.game.name, self.cell.bare.identity, why)

    def _too_large(self, limit: str) -> Unsolved:
        if not self.code or not self.code.maps:
            limit += ", since it does not compile to code whose states can be merged"
        return self._unsolved(f"it passes the limit of {limit}")

    def _drive(self, driver: Driver, own: g.WorldGraph | g.Positions) -> None:
        game = LinkedGame(self.cell, self.code, watcher=PlainBrancher, store=self.store)
        game.drive(driver, own, self.backwards)

    def _explored(self, counts_steps: bool, most: int, rule: str = "") -> g.WorldGraph:
        most = most if self.code else min(most, PLAIN_WORLDS)
        links = LINKS_A_WORLD * max(most, QUICK_WORLDS)
        graph = g.WorldGraph(most_worlds=most, most_transitions=links, most_events=links // 8)
        graph.rule, graph.counts_steps = word_number(rule), counts_steps
        graph.copies_apart = self.compares_cards
        graph.places, graph.news = hash_table(most), hash_table(graph.most_events + 1)
        graph.worlds, graph.points = (
            allocate(g.World, most),
            allocate(float, most * self.cell.seats),
        )
        graph.transitions, graph.facts = allocate(g.Transition, links), allocate(g.FactAtom, links)
        graph.events, graph.option_keys = allocate(Event, graph.most_events), allocate(int, links)
        try:
            self._drive(EXPLORING, graph)
        except HandedBack:
            if not counts_steps:  # It may have failed in a state that no count of steps leads to.
                raise
            self.code = None
            return self._explored(counts_steps, most, rule)
        if graph.verdict is g.Verdict.TOO_LARGE:
            raise self._too_large(
                f"{most:,} states, {links:,} moves between them, or 2 GB of copies"
            )
        return graph

    def _built(self, driver: Driver, graph: g.WorldGraph) -> g.Positions:
        most, is_tree = self.most, driver is WALKING_HISTORIES
        links = min(MOST_ENDINGS, 4 * most) if is_tree else LINKS_A_WORLD * most
        built = g.Positions(
            graph=graph, most_positions=most, most_actions=3 * most, most_links=links
        )
        built.viewer = max((graph.deciders & -graph.deciders).bit_length() - 1, 0)
        built.among_several = graph.deciders.bit_count() > 1
        built.places, built.label_places = hash_table(most), hash_table(max(most, links))
        built.positions, built.actions = allocate(g.Position, most), allocate(g.Action, 3 * most)
        built.arcs, built.endings = (
            allocate(g.Arc, links),
            allocate(g.Ending, links if is_tree else 0),
        )
        built.labels, built.story = allocate(int, max(most, links)), allocate(int, g.MOST_STORY)
        built.spare = allocate(int, graph.world_count + graph.event_count)
        self._drive(driver, built)
        if built.verdict is g.Verdict.SECRETS:
            raise _Secrets
        if built.verdict is g.Verdict.FALSE_FACT:
            raise BadInput(f"{self.cell.source.place(built.line)}\n{FalseFact.WHY}")
        if built.verdict is g.Verdict.TOO_LARGE:
            raise self._too_large(
                f"{most:,} positions, or {links:,} {'endings' if is_tree else 'moves'}"
            )
        return built

    def _under_each_rule(
        self, driver: Driver, built: g.Positions
    ) -> Iterator[tuple[str, g.Positions]]:
        """Random play, and each rule of thumb. One that makes the game too large is left out."""
        yield "random", built
        for rule in self.cell.shape.rules_of_thumb:
            with suppress(Unsolved, HandedBack, _Secrets):
                graph = self._explored(built.graph.counts_steps, self.most, rule)
                yield rule, self._built(driver, graph)

    # Seats who know the same

    def _by_beliefs(self, graph: g.WorldGraph, sides: Sides) -> Found:
        seers = (n & graph.deciders for n in range(ALL_SEATS + 1) if graph.audiences[n])
        if set(seers) - {0, graph.deciders}:
            raise _Secrets
        built = self._built(BELIEVING, graph)
        positions, stages = _graph_of(built, sides), list[Stage]()
        try:
            for layer in positions.layers():
                shares = positions.best_shares(layer.worths)
                if stages and np.array_equal(shares, stages[-1].shares):
                    stages.pop()
                stages.append(Stage(layer.steps, shares))
                if len(stages) * len(shares) > MOST_SHARES:
                    raise TooSlow
        except TooSlow:
            raise self._unsolved("its values take too long to settle") from None
        value, is_small = float(layer.values[0]), built.position_count <= MOST_JUDGED
        visits = positions.visits(shares) if is_small else np.ones(built.position_count)
        method = "dynamic programming over the game's states"
        found = Found(method, built, sides, value, (value, value), stages, visits, is_shared=True)
        for rule, again in self._under_each_rule(BELIEVING, built) if is_small else ():
            with suppress(Endless, TooSlow):
                self._judge(found, rule, again, layer.worths)
        return found

    def _judge(self, found: Found, rule: str, built: g.Positions, worths: np.ndarray) -> None:
        """What the best reply gains from the rule, or where all are partners, what the rule loses."""
        advised, graph = positions_of(built)["advised"], _graph_of(built, found.sides)
        chooses = positions_of(built)["seat"] >= 0
        if (advised[chooses] == g.MIXED_ADVICE).any():
            return  # It looks at what its seat has not seen, or tosses a coin of its own.
        sides = [chooses & (graph.signs == sign) for sign in (1, -1)]
        left = [graph.value(np.where(side, advised, BEST)) for side in sides if side.any()]
        if len(left) == 2:
            found.exploitable[rule] = (left[1] - left[0]) / 2
        elif left:
            found.exploitable[rule] = abs(found.value - left[0])
        is_alike = np.array_equal(graph.firsts, first_actions(found.built))
        if built is not found.built and is_alike and left:
            # As exploitability is, this is a mean over the sides, each against the best play.
            each = [
                graph.costs(np.where(side, advised, BEST), worths) for side in sides if side.any()
            ]
            costs = np.mean(each, axis=0)
            if costs.sum() <= found.exploitable[rule] * (1 + 1e-6):  # else the cap has a part in it
                found.mistakes[rule] = Mistakes(advised, costs)

    # Rivals with secrets

    def _by_histories(self, graph: g.WorldGraph, sides: Sides) -> Found:
        built = self._built(WALKING_HISTORIES, graph)
        form, spread = _form_of(built), np.ptp(_endings(built).results)
        shares, method = None, "a linear program in sequence form"
        if built.action_count <= equilibrium.MOST_LINEAR:
            shares = form.by_linear_program()
        if shares is None:
            shares = form.by_discounted_cfr(equilibrium.TARGET * spread)
            method = "discounted CFR in sequence form"
        reaches = form.reaches(shares)
        low, high = form.bounds(reaches)
        flow = np.add(*(form.plan(seat, shares) for seat in (0, 1)))
        visits = np.add.reduceat(flow, form.firsts[:-1])
        is_exact = bool(high - low <= equilibrium.CLOSED * abs(form.payoffs).sum())
        found = Found(
            method,
            built,
            sides,
            form.value(reaches),
            (low, high),
            [Stage(0, shares)],
            visits,
            False,
            is_exact,
        )
        for rule, again in self._under_each_rule(WALKING_HISTORIES, built):
            theirs, ruled = list(_endings(again).reaches.T), _form_of(again)
            found.exploitable[rule] = ruled.exploitability(theirs)
            advised = positions_of(again)["advised"]
            is_alike = np.array_equal(ruled.firsts, form.firsts) and g.MIXED_ADVICE not in advised
            if again is not built and is_alike:
                found.mistakes[rule] = Mistakes(advised, ruled.costs(advised, shares))
        return found


def _graph_of(built: g.Positions, sides: Sides) -> PositionGraph:
    positions, arcs = positions_of(built), built.arcs.numpy(built.link_count)
    actions, seats = built.actions.numpy(built.action_count), positions["seat"]
    return PositionGraph(
        first_actions(built),
        np.append(actions["first_edge"], len(arcs)),
        arcs["target"].astype(np.int32),
        arcs["chance"].copy(),
        actions["reward"].copy(),
        np.where(seats >= 0, np.take(sides.signs, seats, mode="clip"), 1.0),
        np.where(seats == HORIZON, positions["limit"], NO_HORIZON),
    )


class _Endings(NamedTuple):
    sequences: np.ndarray
    chances: np.ndarray
    results: np.ndarray
    reaches: np.ndarray


def _endings(built: g.Positions) -> _Endings:
    rows = built.endings.numpy(built.link_count)
    return _Endings(*(rows[name] for name in ("sequences", "chance", "result", "reaches")))


def _form_of(built: g.Positions) -> equilibrium.SequenceForm:
    positions, firsts, endings = positions_of(built), first_actions(built), _endings(built)
    parents = np.append(0, np.repeat(positions["parent"], np.diff(firsts)))
    ends, payoffs = endings.sequences.T.copy(), endings.chances * endings.results
    return equilibrium.SequenceForm(positions["seat"], firsts, parents, ends, payoffs)


def is_quickly_solved(cell: Cell) -> bool:
    with suppress(BadInput):
        solver = Solver(cell, QUICK_WORLDS)
        return bool(solver.code) and solver.solve().is_exact
    return False
