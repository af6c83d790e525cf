"""From a game to its solution: which method suits it, and what that method finds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.link import HandedBack, Link
from cardlab.sims.engine.port import MAX_OPTIONS
from cardlab.sims.errors import BadInput
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.best import histories as h
from cardlab.sims.solvers.best import positions as g
from cardlab.sims.solvers.best import survey as s
from cardlab.sims.solvers.best import work as w
from cardlab.sims.solvers.best.branching import BRANCHING, PlainBrancher
from cardlab.sims.solvers.best.describing import Namer, two_that_differ

MOST_STEPS, CHECK_STEPS, MOST_OPENINGS, PLAIN_COST = 400_000_000, 1_000_000, 300_000, 2000
STORE_SIZE = 1 << 27
QUICK_SIZE, QUICK_STEPS = 60_000, 10_000_000
MOST_JUDGED = 300_000
SHRINK = (
    "To shrink it, use fewer cards or lower limits, or merge positions with table.facts(…). "
    "For a strong player instead: cardlab learn game={}"
)


@dataclass(frozen=True)
class Built:
    """What a driver wrote: positions or information sets, their options, edges or endings."""

    nodes: np.ndarray
    options: np.ndarray
    links: np.ndarray
    words: np.ndarray

    @cached_property
    def firsts(self) -> np.ndarray:
        return np.append(self.nodes[:, g.FIRST_OPTION], len(self.options))

    def words_of(self, node: int) -> list[int]:
        end = self.nodes[node + 1, g.FIRST_WORD] if node + 1 < len(self.nodes) else len(self.words)
        return list(self.words[self.nodes[node, g.FIRST_WORD] : end].tolist())


@dataclass(frozen=True)
class Found:
    """`mistakes` has, for each rule of thumb, what its pick costs a game at each node."""

    method: str
    built: Built
    value: float
    shares: np.ndarray
    visits: np.ndarray
    exploitability: float
    exploitable: dict[str, float]
    mistakes: dict[str, tuple[np.ndarray, np.ndarray]]
    is_exact: bool = True
    by_facts: bool = False


class Solver:
    def __init__(self, cell: Cell) -> None:
        self.cell, self.namer = cell, Namer(cell)
        self.code: Runnable | None = None
        self.fault: BadInput | None = None  # why its positions cannot be merged
        self.size = 0.0  # about how many positions or endings the chosen method will meet
        self.store = np.empty(STORE_SIZE, np.int64)
        self.constant = self.sign = 0.0  # the second seat gets constant + sign * the first's result
        # If so, a card that is shuffled back is not like its copies.
        self.compares_cards = kernel.compares_cards(cell, BRANCHING)
        with suppress(NotCompiled):
            self.code = None if cell.plain else kernel.bound(cell, BRANCHING)

    def _refusal(self, why: str) -> BadInput:
        game = self.cell.game
        name = game.name if game.source.built_in else f"./{game.name}.py"
        return BadInput(f"game={game.name} cannot be solved: {why}\n{SHRINK.format(name)}")

    def _drive(
        self,
        driver: Callable[..., None],
        singles: Any,
        *arrays: np.ndarray,
        rule: str = "",
        steps: int = MOST_STEPS,
    ) -> np.ndarray:
        task = np.zeros(w.TASK_SIZE, np.int64)
        task[[w.RULE, w.COPIES_APART]] = word_number(rule), self.compares_cards
        task[w.MOST_STEPS] = steps if self.code else max(steps // PLAIN_COST, 2000)
        link = Link(self.cell, self.code, watcher=PlainBrancher, store=self.store)
        try:
            link.drive(driver, singles, task, *arrays)
        except HandedBack:
            self.code = None
            for array in arrays[: -1 if driver in (g.build, h.build) else None]:
                array[:] = 0
            return self._drive(driver, singles, *arrays, rule=rule, steps=steps)
        if task[w.VERDICT] == w.FALSE_FACT:
            place = self.cell.source.place(int(task[w.SPLIT]))
            raise BadInput(f"{place}\nA fact here depends on a card that the chooser has not seen.")
        return task

    def _build(self, driver: Callable[..., None], rule: str = "", steps: int = MOST_STEPS) -> Built:
        is_tree = driver is h.build
        nodes = np.empty((w.MOST_POSITIONS + 1, g.NODE_SIZE), np.int64)
        links = np.empty(
            (w.MOST_ENDINGS, h.ENDING_SIZE) if is_tree else (w.MOST_EDGES, 2), np.int64
        )
        words = np.empty(w.MOST_WORDS + 1000, np.int64)
        options = np.zeros((w.MOST_OPTIONS, h.OPTION_SIZE if is_tree else g.OPTION_SIZE), np.int64)
        addresses = np.array([array.ctypes.data for array in (nodes, links, words, options)])
        tables = [*([] if is_tree else [_merge_table()]), np.zeros(2 * g.TABLE_SIZE, np.int64)]
        task = self._drive(
            driver, (h if is_tree else g).SINGLES, *tables, addresses, rule=rule, steps=steps
        )
        if task[w.VERDICT] == w.SECRETS:
            raise _HasSecrets
        if task[w.VERDICT]:
            raise self.fault or self._refusal(
                f"it passed the limits of {w.MOST_POSITIONS:,} positions, {w.MOST_ENDINGS:,} endings "
                f"and 3 GB of memory, after {task[w.NODES]:,} positions."
            )
        sizes = task[[w.NODES, w.OPTIONS, w.EDGES, w.WORDS]]
        return Built(
            *(array[:n] for array, n in zip((nodes, options, links, words), sizes, strict=True))
        )

    def _relate(self, first: np.ndarray, second: np.ndarray) -> None:
        """Two seats must be opposed, or else partners."""
        if self.cell.seats > 1 and len(first):
            self.sign = -1.0 if np.ptp(first + second) < 1e-9 else 1.0
            self.constant = float(second[0] - self.sign * first[0])
            if np.ptp(second - self.sign * first) > 1e-9:
                raise self._refusal(
                    "its two seats are neither opposed, with scores that add up to a constant, nor "
                    "partners, so there is no one best play. If both want to win, add goal=wins."
                )

    def solve(self) -> Found:
        with suppress(_HasSecrets):
            return self.method()()
        return self.method(has_secrets=True)()

    def is_quick(self) -> bool:
        """The estimate of the size is a lower bound, so a game that seems small is walked whole."""
        with suppress(BadInput, _HasSecrets):
            driver = g.build if self.method() == self._by_positions else h.build
            if self.size <= QUICK_SIZE:
                return len(self._build(driver, steps=QUICK_STEPS).nodes) <= 4 * QUICK_SIZE
        return False

    def method(self, has_secrets: bool = False) -> Callable[[], Found]:
        """Within seconds, or else BadInput with the reason and the game's size."""
        if self.cell.seats > 2:
            raise self._refusal(
                f"it has {self.cell.seats} seats, and with more than two there is no one best play."
            )
        walks, kind = np.zeros((s.WALKS, s.WALK_SIZE), np.int64), np.zeros(2, np.int64)
        self._drive(s.survey, s.SINGLES, walks, kind)
        endings, openings, first, second, is_over = walks.view(float).T
        self._relate(first[is_over > 0], second[is_over > 0])
        size = f"it has about {endings.mean():.1e} ways to be played, and the limit is {w.MOST_ENDINGS:,}."
        fits = is_over.all() and endings.mean() < 2 * w.MOST_ENDINGS / (1 if self.code else 200)
        if not (has_secrets or kind[s.HAS_SECRETS]) and (
            kind[s.HAS_FACTS] or self.sign > 0 or not fits
        ):
            with suppress(_HasSecrets):
                fault = self.fault = (
                    self._fault_of_facts(size)
                    if openings.mean() < MOST_OPENINGS
                    else self._refusal(size)
                )
                if not fault:
                    return self._by_positions
                if not fits or self.sign > 0:
                    raise fault
        if self.sign > 0:
            raise self._refusal("partners with secrets from each other have no one best play.")
        if not fits:
            raise self._refusal(size)
        self.size = endings.mean()
        return self._by_histories

    def _fault_of_facts(self, size: str) -> BadInput | None:
        table, visits = np.zeros(2 * g.TABLE_SIZE, np.int64), np.zeros(g.TABLE_SIZE, np.int64)
        failed = np.zeros(max(w.ROOM, 2 * MAX_OPTIONS), np.int64)
        task = self._drive(
            g.check, g.SINGLES, _merge_table(), table, visits, failed, steps=CHECK_STEPS
        )
        if task[w.VERDICT] == w.SECRETS:
            raise _HasSecrets
        if task[w.VERDICT] == w.TOO_FEW_FACTS:
            first, line = g.G_SIZE + failed[g.G_COUNT], int(failed[g.G_LINE])
            facts = self.namer.facts(failed[first : first + 3 * failed[g.G_FACTS]].tolist())
            shown = [
                f"\n  In {which}: {text}"
                for which, text in zip(
                    ("one", "another"), two_that_differ(self.cell, line, facts), strict=False
                )
            ]
            return self._refusal(
                f"its facts leave out something that matters, and without them {size}\n"
                f"{self.cell.source.place(line)}\nTwo positions with the facts {facts} play "
                f"differently.{''.join(shown)}"
            )
        once, twice = (int((visits == n).sum()) for n in (1, 2))
        estimate = self.size = task[w.NODES] + once * (once - 1) / (
            2 * (twice + 1)
        )  # Chao's lower bound
        if task[w.VERDICT] or estimate > w.MOST_POSITIONS:
            many = (
                f"it has at least {estimate:.1e} positions, and the limit is {w.MOST_POSITIONS:,}."
            )
            return self._refusal(size if task[w.VERDICT] else many)
        return None

    def _by_positions(self) -> Found:
        from cardlab.sims.solvers.best.values import BEST, PositionGraph

        built = self._build(g.build)
        seats, links = built.nodes[:, g.SEAT], built.links
        graph = PositionGraph(
            built.firsts,
            np.append(built.options[:, g.FIRST_EDGE], len(links)),
            links[:, 0].astype(np.int32),
            links[:, 1].copy().view(float),
            built.options[:, g.REWARD].copy().view(float),
            np.where(seats == 1, self.sign, 1.0),
        )
        value, worths = graph.solve()
        shares, regrets = graph.best_shares(worths), graph.regrets(worths)
        exploitable, mistakes, counts = {}, dict[str, Any](), np.diff(built.firsts)
        for rule in ("", *self.cell.rules_of_thumb) if len(seats) <= MOST_JUDGED else ():
            advised = (self._build(g.build, rule) if rule else built).nodes[:, g.ADVISED]
            sides = [seats == 0, seats == 1] if self.sign < 0 else [seats >= 0]
            left = [graph.solve(np.where(side, advised, BEST))[0] for side in sides]
            exploitable[rule or "random"] = (left[1] - left[0]) / 2 if left[1:] else value - left[0]
            place = np.arange(1, len(worths)) - np.repeat(built.firsts[:-1], counts)
            each = np.repeat(advised, counts)
            follows = np.append(1, np.where(each < 0, np.repeat(1 / counts, counts), each == place))
            costs = np.add.reduceat(regrets * follows, built.firsts[:-1]) * graph.visits(follows)
            mistakes |= {rule: (advised, costs)} if rule else {}
        method = "dynamic programming over positions merged by their facts"
        visits = graph.visits(shares) if len(seats) <= MOST_JUDGED else np.ones(len(seats))
        return Found(
            method, built, value, shares, visits, 0.0, exploitable, mistakes, by_facts=True
        )

    def _by_histories(self) -> Found:
        from cardlab.sims.solvers.best import equilibrium as e

        built = self._build(h.build)
        chances, first, second = built.links[:, h.CHANCE : h.REACHES].view(float).T
        self._relate(first, second)
        seats, ends = built.nodes[:, g.SEAT], built.links[:, : h.CHANCE].T.copy()
        form = e.SequenceForm(
            seats, built.firsts, built.options[:, h.PARENT], ends, chances * first
        )
        shares, method = None, "a linear program in sequence form"
        if self.cell.seats == 1:
            shares, method = (
                form.best_reply(0, np.ones(len(first))),
                "backward induction over all histories",
            )
        elif len(built.options) <= e.MOST_LINEAR:
            shares = form.by_linear_program()
        if shares is None:
            shares, method = (
                form.by_regrets(e.TARGET * np.ptp(first)),
                "discounted CFR in sequence form",
            )
        reaches = form.reaches(shares)
        value, exploitable, mistakes = form.value(reaches), {}, {}
        for rule in ("", *self.cell.rules_of_thumb):
            again = self._build(h.build, rule) if rule else built
            theirs = list(again.links[:, h.REACHES :].view(float).T)
            alone = self.cell.seats == 1
            exploitable[rule or "random"] = (
                value - form.value(theirs) if alone else form.exploitability(theirs)
            )
            if rule:
                mistakes[rule] = (
                    again.nodes[:, g.ADVISED],
                    form.costs(again.nodes[:, g.ADVISED], theirs),
                )
        gap = form.exploitability(reaches) if self.cell.seats > 1 else 0.0
        flow = np.add(*(form.plan(seat, shares) for seat in (0, 1)))
        visits = np.add.reduceat(flow, built.firsts[:-1])
        return Found(
            method,
            built,
            value,
            shares,
            visits,
            gap,
            exploitable,
            mistakes,
            gap < 1e-9 * (1 + np.ptp(first)),
        )

    def row(self, found: Found, node: int) -> dict[str, Any]:
        built, namer = found.built, self.namer
        first, end = built.firsts[node : node + 2]
        names = [namer.option(int(key), n) for n, key in enumerate(built.options[first:end, 0])]
        play: dict[str, float] = {}
        for name, share in zip(names, found.shares[first:end].tolist(), strict=True):
            play[name] = play.get(name, 0.0) + share
        return {
            "seat": int(built.nodes[node, g.SEAT]),
            "line": int(built.nodes[node, g.LINE]),
            "facts": (namer.facts if found.by_facts else namer.history)(built.words_of(node)),
            "options": names,
            "play": {name: share for name, share in play.items() if share > 1e-6},
            "reached": bool(found.visits[node] > 0),
        }


class _HasSecrets(Exception):
    """Found only after the survey."""


def _merge_table() -> np.ndarray:
    return np.zeros(3 * g.MERGE_SIZE, np.int64)
