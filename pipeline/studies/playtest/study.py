"""The rounds of a playtest: a tournament, measures with its winner, and then trials of cures."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.execution.progress import duration
from cardlab.pipeline.plan.expansion import expand, question_of, with_notes
from cardlab.pipeline.plan.plan import Point, Purpose, load_study, study_source
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.studies.playtest.cells import (
    Variant,
    among_equals,
    match,
    searchable,
    variants_of,
)
from cardlab.pipeline.studies.playtest.cures import AS_IT_IS, changes_for, flaws_of
from cardlab.pipeline.studies.playtest.measures import Playtest, peeking
from cardlab.pipeline.studies.playtest.standings import WITHOUT, is_search
from cardlab.pipeline.study import Round, Study
from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.errors import BadInput
from cardlab.sims.loading.bots import Bots
from cardlab.sims.loading.cell import Cell

MOST_PICKS, MOST_NEED_DEALS = 24, 20_000
EQUALS = (0.2, 0.04, 0.03)  # of the budget: for the games of the best player, and of the next two


def shunning(cell: Cell, learner: str, pick: str) -> Cell:
    """One learned player goes without the pick, and plays the same deals with it."""
    usual = match(cell, learner, learner)
    return match(cell, f"{learner}{WITHOUT}{pick}", learner).with_seating(baseline=usual)


def picks_of(cell: Cell) -> list[str]:
    """Words, and the cards of a deck that has few different ones."""
    named, faces = layout_of(cell).named, dict.fromkeys(face.name for face in cell.deck.faces)
    words = [name for name in named.values() if name not in faces]
    offered = [name for name in faces if name in named.values()]
    return offered + words if len(offered) + len(words) <= MOST_PICKS else words[:MOST_PICKS]


def _measuring(variant: Variant, test: Playtest) -> Iterator[Point]:
    cell, best = variant.cell, test.player
    quick = [name for name in test.strengths if not is_search(name) and name != "random"]
    for name, share in zip(dict.fromkeys([best, *quick, "random"]), EQUALS, strict=False):
        equals = among_equals(cell, name)
        if cell.bots == Bots() and name not in test.tables and variant.affords(equals, share):
            yield variant.point(equals, share, f"equal players, {name}")
    peek, honest = peeking(best)
    hosts = test.hosts_of_peek
    pairs = (
        [(best, "random"), (peek, hosts), (honest, hosts)]
        if test.by_shares
        else [(peek, peek), (honest, honest)]
    )
    yield from variant.matches({pair: 0.035 for pair in pairs if pair not in test.matches})
    picks = [] if test.outplays_learner else picks_of(cell)
    for n, pick in enumerate(picks):
        one = shunning(cell, variant.learner, pick).with_counting(explained=n == 0)
        point = variant.point(one, 0.14 / len(picks), f"without {pick}")
        yield replace(point, trials=min(point.trials, MOST_NEED_DEALS))


def _curing(request: Request, variant: Variant, test: Playtest) -> Iterator[Point]:
    """Each change is played by the best quick player; a learner is trained again, for less long.

    Such a learner also plays the game as it is, or its weaker play could pass for a cure.
    """
    tried: dict[tuple[str, str | None], Cell] = {}
    for flaw in flaws_of(test):
        for change in changes_for(flaw, variant.cell):
            with suppress(BadInput):  # the game refuses it
                changed = expand(request.adding(change, "study=null")).points[0].cell
                tried[change, flaw.pick] = changed.with_seating(stream=variant.cell.seating.stream)
    learner = variant.workload.learner(0.2 * variant.seconds / max(len(tried), 4))
    player = (
        test.hosts_of_peek if searchable(variant.cell) and variant.cell.bots == Bots() else None
    )
    player = learner if player == variant.learner else player
    picks = dict.fromkeys(pick for _, pick in tried if pick or player == learner)
    tried |= {(AS_IT_IS, pick): variant.cell for pick in picks}
    for (change, pick), cell in tried.items():
        one = shunning(cell, learner, pick) if pick else among_equals(cell, player)
        label = f"{change} | {f'without {pick}' if pick else 'equal players'}"
        point = variant.point(one.with_counting(statistics=False), 0.12 / max(len(tried), 4), label)
        yield replace(
            point, trials=min(point.trials, MOST_NEED_DEALS), purpose=Purpose(change=change)
        )


def as_playtest(request: Request) -> Request:
    """The request to `run` that makes a playtest of this one."""
    grid = next(request.each_experiment()).grid
    if grid.sets("trials") and "trials" not in grid.files.given:
        raise BadInput("A playtest sets its own trials. For four times the games, add playtest=4.")
    return request.by_verb(
        "playtest", *(() if grid.sets("playtest") else ("playtest=1", "study=null"))
    )


class PlaytestStudy(Study):
    def __init__(self, request: Request) -> None:
        plan, effort = expand(request, "playtest of "), request.keys["playtest"]
        self.request, self.variants = request, variants_of(plan.points, effort)
        self.results: list[CellResult] = []
        self.rounds = self._later_rounds()
        report = plan.study or study_source("playtest")
        asked = request.without("playtest") if effort == 1 else request
        overrides = [word for word in asked.overrides if word != "study=null"]
        folders = list(map(str, request.config_dirs))
        plan = replace(
            plan,
            points=[point for variant in self.variants for point in variant.first_points()],
            study=report,
            question=plan.question or question_of(load_study(report)),
            search={"overrides": overrides, "config_dirs": folders, "effort": effort},
        )
        super().__init__(with_notes(plan))

    def first_round(self) -> Round:
        seconds = sum(one.seconds for one in self.variants if one.cell.shape.chooses)
        if not seconds:
            return Round(self.plan.points)
        cores = min(self.plan.cluster.workers or os.cpu_count() or 1, 4)
        news = f"This takes about {duration(15 + seconds / cores)}. A lower playtest= is quicker."
        return Round(self.plan.points, news, is_even=False)

    def next_round(self, results: Sequence[CellResult]) -> Round | None:
        self.results += results
        return next(self.rounds, None)

    def _test(self, variant: Variant) -> Playtest:
        return Playtest("", [c for c in self.results if c.purpose == Purpose(variant.name)])

    def _later_rounds(self) -> Iterator[Round]:
        """Cures are looked for only where there is no grid."""
        points, news = list[Point](), []
        for variant in self.variants:
            if searchable(variant.cell):
                test = self._test(variant)
                points += _measuring(variant, test)
                whose = f"{variant.name}: " if variant.name else ""
                news.append(f"{whose}Measuring with {test.player}, the strongest player.")
        if points:
            yield Round(points, "\n".join(news), is_even=False)
        first, *others = self.variants
        if not others and (points := list(_curing(self.request, first, self._test(first)))):
            yield Round(points, f"Trying {len(points)} changes on small samples.", is_even=False)
