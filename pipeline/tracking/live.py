"""The curves of a study while it plays. Their step is the number of games played so far."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cardlab.pipeline.execution.job import Job
from cardlab.pipeline.tracking.metrics import Metric
from cardlab.sims.agents.strategies import Recipe, Strategy
from cardlab.sims.kit.outcomes import Label

FIRST_GAP, LONGEST_GAP = 2.0, 60.0  # seconds between two points; the gap grows with the run
MOST_COST = 0.002  # of the time of one core


class LiveCurves:
    def __init__(
        self, jobs: Sequence[Job], outcome: str | None, stages: Mapping[Recipe, Strategy | None]
    ) -> None:
        self.jobs, self.outcome, self.stages = jobs, outcome, stages
        self._told: dict[Recipe, int] = {}
        self._began = self._due = time.monotonic()
        self._last = (self._began, 0)

    def _played(self) -> int:
        """In this launch. The games of a checkpoint would be a spike in the rate."""
        return sum(job.played for job in self.jobs)

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due and (
            self._played() > self._last[1] or any(self._untold().values())
        )

    def _untold(self) -> dict[Recipe, list[Any]]:
        """The new points of each training's curve."""
        curves = {r: s.about.get("curve", []) for r, s in list(self.stages.items()) if s}
        return {r: curve[self._told.get(r, 0) :] for r, curve in curves.items() if curve}

    def rest(self, cost: float) -> None:
        """After a point that took this many seconds of the processor."""
        now = time.monotonic()
        gap = min(max(FIRST_GAP, (now - self._began) / 20), LONGEST_GAP)
        self._due = now + max(gap, min(cost / MOST_COST, 5 * gap))

    def points(self) -> Iterator[Metric]:
        """The estimate is that of the first cell that is still being played."""
        (then, before), now, played = self._last, time.monotonic(), self._played()
        self._last, games = (now, played), sum(job.tally.trials for job in self.jobs)
        for n, (recipe, points) in enumerate(self._untold().items()):
            self._told[recipe] = self._told.get(recipe, 0) + len(points)
            name = f"training.result.{n + 1}" if n else "training.result"
            yield from (Metric(name, point["estimate"], point["games"]) for point in points)
            yield from (Metric(f"{name}.se", point["se"], point["games"]) for point in points)
        if played == before:
            return
        yield Metric("live.games", games, games)
        yield Metric("live.games_per_second", (played - before) / (now - then), games)
        started = [(n, job) for n, job in enumerate(self.jobs) if job.tally.trials > 1]
        for number, job in [pair for pair in started if not pair[1].finished][:1] or started[-1:]:
            if len(self.jobs) > 1:
                yield Metric("live.cell", number, games)
            yield from (Metric(name, value, games) for name, value in self._estimate(job))

    def _estimate(self, job: Job) -> Iterator[tuple[str, float]]:
        cell = job.point.cell
        name = self.outcome if self.outcome in cell.outcomes else cell.length
        kind = cell.outcomes[name]
        values, counts = job.tally.values(name, kind.at_deal)
        if cell.counting.way or (n := counts.sum()) < 2:  # a part of an enumeration is no sample
            return
        numbers = values == 0 if isinstance(kind, Label) else values / kind.scale
        mean = np.average(numbers, weights=counts)
        yield f"live.{name}", mean
        yield (
            f"live.{name}.se",
            np.sqrt(np.average((numbers - mean) ** 2, weights=counts) / (n - 1)),
        )
