"""The search for settings that meet the wants. Batches are fixed, so any cluster finds the same."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import finite
from cardlab.pipeline.config.overrides import typed
from cardlab.pipeline.config.ratios import Ratio, read_ratios
from cardlab.pipeline.config.settings import group_of, read_cluster, read_tags
from cardlab.pipeline.plan.expansion import affordable_trials, check_ratios
from cardlab.pipeline.plan.plan import Plan, Point, Purpose, label_of, study_source
from cardlab.pipeline.plan.request import Request, top_level
from cardlab.pipeline.studies.playtest import cells as playtest_cells
from cardlab.pipeline.studies.tune.proposals import REFUSED, Positions, Proposer
from cardlab.pipeline.studies.tune.standing import MISSED, Standing
from cardlab.pipeline.studies.tune.wants import MEASURES, Space, check_want, measurable, read_want
from cardlab.pipeline.study import Round, Study
from cardlab.sims.errors import BadInput, Failure
from cardlab.sims.loading.cell import Cell

BATCH, FINALISTS, GROWTH, FIRST_GAMES = 12, 3, 4, 250
HOPE = 2.5  # a setting stays in while it could be the best, were it this many errors better
MOST_GAMES = 2_000_000  # for a setting; where players search, twice the default of a run


@dataclass
class Candidate:
    cells: list[Cell]
    ceiling: int
    ratios: tuple[Ratio, ...]
    games: int = 0
    standing: Standing | None = None
    enough: dict[Cell, int] = field(default_factory=dict)

    def loss(self, errors: float = 0) -> float:
        return self.standing.loss(errors) if self.standing else math.inf

    @property
    def known(self) -> bool:
        return self.games >= self.ceiling or bool(self.standing and self.standing.blur <= 1)


Rounds = Generator[Round, Sequence[CellResult], None]


class TuneStudy(Study):
    """Only the last round is kept, in which the best few settings are played again."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.space = space = Space(request.overrides, request.config_dirs)
        tree = space.tree([0] * len(space.axes))
        self.keys = keys = top_level(space.grid, tree)
        wanted = self.keys["want"]
        self.wants = [
            read_want(text) for text in (wanted if isinstance(wanted, list) else [wanted])
        ]
        if not self.wants:
            raise BadInput("Say what you want, such as --want turns=30 --want winner.p1=0.5.")
        if self.keys["method"] == "exact" or self.keys["paired"] or self.keys["playtest"]:
            raise BadInput("A search sets its own budgets. Remove method, paired and playtest.")
        self.tried: dict[Positions, Candidate] = {}
        self.refused: dict[Positions, str] = {}
        self.games, self.rounds = 0, self._search()
        self.news = [f"Searching {space.size:,} settings, {BATCH} at a time."]
        wishes = " and ".join(want.text for want in self.wants)
        plan = Plan(
            name="",
            command=request.command("tune"),
            points=[],
            question=keys["question"] or f"Which settings give {wishes}?",
            study=study_source("tune"),
            cluster=read_cluster(group_of(tree, "cluster")),
            tags=read_tags(group_of(tree, "tags")),
            log=keys["log"],
            resume=keys["resume"],
            patience=keys["patience"],
            notes=list(space.grid.files.notices),
        )
        super().__init__(plan)

    def first_round(self) -> Round:
        return next(self.rounds)

    def next_round(self, results: Sequence[CellResult]) -> Round | None:
        try:
            return self.rounds.send(results)
        except StopIteration:
            return None

    def _round(self, points: Sequence[Point], is_kept: bool) -> Round:
        news, self.news = "\n".join(self.news), []
        return Round(points, news, is_kept)

    def _candidate(self, setting: Positions) -> Candidate:
        point = self.space.point(setting)
        check_ratios(read_ratios(self.keys["ratios"]), [point.words])
        for want in self.wants:
            check_want(want, point)
        needs = [MEASURES[w.name] for w in self.wants if w.name not in measurable(point)]
        cells = [
            playtest_cells.match(point.cell, *match) for match in dict.fromkeys(needs) if match
        ]
        in_points = [MEASURES.get(want.name) for want in self.wants if "_in_points" in want.name]
        cells += [
            playtest_cells.match(point.cell, pair[1], pair[1])
            for pair in dict.fromkeys(in_points)
            if pair
        ]
        if None in needs:
            cells.append(playtest_cells.among_equals(point.cell))
        elif len(needs) < len(self.wants):
            cells.append(point.cell)
        searched = [2 * affordable_trials(cell) for cell in cells if cell.searches]
        given = self.space.grid.sets("trials")
        ceiling = point.trials if given else max(searched, default=MOST_GAMES)
        return Candidate(cells, ceiling, point.ratios)

    def _points(self, candidate: Candidate, games: int) -> list[Point]:
        """A match plays a game for each seat, and no more games once its want is clearly met."""
        budgets = {cell: min(games, candidate.enough.get(cell, games)) for cell in candidate.cells}
        return [
            Point(cell, max(2, games // len(cell.turns) ** 2), ratios=candidate.ratios)
            for cell, games in budgets.items()
        ]

    def _play_more(self, candidates: Sequence[Candidate]) -> Rounds:
        for one in candidates:
            one.games = min(one.ceiling, one.games * GROWTH or FIRST_GAMES)
        wanted = [self._points(one, one.games) for one in candidates]
        every = [point for points in wanted for point in points]
        if sum(point.trials * point.cell.simulations for point in every) > 200_000:
            self.news.append(f"Playing {len(candidates)} of them {candidates[0].games:,} times.")
        results = iter((yield self._round(every, is_kept=False)))
        self.games += sum(point.trials * len(point.cell.turns) for point in every)
        for one, points in zip(candidates, wanted, strict=True):
            cells = [next(results) for _ in points]
            for error in (cell.error for cell in cells if cell.error):
                setting = next(s for s, candidate in self.tried.items() if candidate is one)
                raise Failure(f"{self.label(setting)} failed in {error['message']}")
            one.standing = Standing.of(self.wants, cells)
            for cell in (
                cell for cell in one.cells if cell.seating.guest and cell not in one.enough
            ):
                match = (cell.seating.guest and cell.seating.guest.written, cell.bots.written)
                own = [want for want in self.wants if MEASURES.get(want.name) == match]
                if (
                    not any(w.direction for w in own)
                    and replace(one.standing, wants=own).miss(2 * HOPE) <= 0
                ):
                    one.enough[cell] = GROWTH * one.games

    def _race(self, racing: Sequence[Candidate], worst: float = MISSED) -> Rounds:
        """The most hopeful third goes on to more games, until the best is well known or past hope."""
        while racing:
            yield from self._play_more(racing)
            bar = min(worst, *(one.loss(HOPE) for one in self.tried.values()))
            hopeful = [one for one in racing if not one.known and one.loss(-HOPE) <= bar]
            racing = sorted(hopeful, key=Candidate.loss)[: -(-len(racing) // 3)]

    def _found(self) -> bool:
        aimless = not any(want.direction for want in self.wants)
        return aimless and any(
            c.standing and c.standing.miss(HOPE) <= 0 for c in self.tried.values()
        )

    def _try(self, batch: Sequence[Positions], proposer: Proposer) -> Rounds:
        for setting in batch:
            try:
                self.tried[setting] = self._candidate(setting)
            except BadInput as fault:
                self.refused[setting] = str(fault)
        yield from self._race([self.tried[s] for s in batch if s in self.tried])
        for setting in batch:
            proposer.learn(
                setting, self.tried[setting].loss() if setting in self.tried else REFUSED
            )
        self.news.append(f"{len(self.tried):,} settings, {self.games:,} games")

    def _search(self) -> Rounds:
        proposer = Proposer(self.space, self.keys["seed"])
        while (left := self.keys["settings"] - len(self.tried) - len(self.refused)) > 0:
            standings = {s: one.standing for s, one in self.tried.items() if one.standing}
            if not (
                batch := proposer.batch(min(BATCH, left), standings, {*self.tried, *self.refused})
            ):
                break
            yield from self._try(batch, proposer)
            if self._found():
                break
        if not self.tried:
            raise BadInput(f"No setting can be played. {next(iter(self.refused.values()))}")
        if not self._found():
            unknown = (one for one in self.tried.values() if not one.known)
            yield from self._race(sorted(unknown, key=lambda c: c.loss(-1))[:FINALISTS], math.inf)
        self.plan = self._final_plan()
        yield self._round(self.plan.points, is_kept=True)

    def label(self, setting: Positions) -> str:
        values = self.space.values(setting)
        return label_of({"game": "", **values}, list(values))

    def _final_plan(self) -> Plan:
        best = sorted(self.tried, key=lambda setting: self.tried[setting].loss(HOPE))[:FINALISTS]
        points, finalists = [], []
        for setting in best:
            one, values = self.tried[setting], self.space.values(setting)
            blur = one.standing.blur if one.standing else 1
            more = max(blur, 1) * (GROWTH if setting == best[0] else 1)  # so that it is decided
            games = min(one.ceiling, max(FIRST_GAMES, math.ceil(one.games * more / 100) * 100))
            for point in self._points(one, games):
                fresh = replace(point.cell, seed=(point.cell.seed + 1) % 2**63)
                guest, name = fresh.seating.guest, self.label(setting)
                label = f"{name}: {guest.written} among {fresh.bots.written}" if guest else name
                points.append(replace(point, cell=fresh, label=label, purpose=Purpose(name)))
            kept = self.request.without(*values, "want", "settings", "trials")
            if "want" in self.space.grid.files.given:
                kept = kept.adding("want=[]")
            run = kept.adding(*(f"{k}={typed(v)}" for k, v in values.items())).command("run")
            finalists.append({"label": self.label(setting), "params": values, "command": run})
        history = [
            [
                dict(self.space.values(setting)),
                {n: finite(e.value) for n, e in one.standing.found.items()},
            ]
            for setting, one in self.tried.items()
            if one.standing
        ]
        return replace(
            self.plan,
            name=self.keys["name"] or f"tune {points[0].cell.game.name}",
            points=points,
            axes=[key for key in self.space.values(best[0]) if key in points[0].params],
            search={
                "wants": [want.text for want in self.wants],
                "games": self.games,
                "space": self.space.size,
                "refused": [len(self.refused), next(iter(self.refused.values()), "")],
                "finalists": finalists,
                "history": history,
            },
        )
