"""One cell while it is played: which chunk comes next, and the ordered prefix that is counted."""

import math
import pickle
from collections.abc import Iterable
from functools import cached_property

from cardlab.pipeline.execution.precision import RUNGS, next_rung, shortfall
from cardlab.pipeline.execution.worker import Reply
from cardlab.pipeline.plan.plan import Point
from cardlab.sims.agents.registry import kinds_among
from cardlab.sims.errors import CardlabError
from cardlab.sims.loading.bots import PERFECT
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.chunk import entry_for
from cardlab.sims.sampling.tally import Tally

FIRST_CHUNK, FIRST_PLAIN_CHUNK = 4096, 16
STEADY_CHUNKS, STEADY_SECONDS = 3, 0.05
GROWTH, WIDE_CHUNK = 64, 500_000  # a chunk whose games are mostly distinct rows must stay small


def first_chunk(cell: Cell) -> int:
    """Before the game's speed is known."""
    size = (
        FIRST_PLAIN_CHUNK
        if cell.plain
        else FIRST_CHUNK
        if cell.source.built_in
        else FIRST_CHUNK // 16
    )
    size = 2 if cell.bots.has(PERFECT) else size
    return max(1, size // (1 + 10 * cell.simulations))


class Job:
    def __init__(self, point: Point, saved: Tally) -> None:
        self.point, self.tally = point, saved
        self.asked = self.saved = saved.trials
        self.played = self.timed = 0  # trials, and chunks that were long enough to time
        self._wide = False
        self.dropped = False  # nobody wants its result any more
        self.error: CardlabError | None = None
        self.shortfall = math.inf
        self.early: dict[int, Tally | CardlabError] = {}  # replies that overtook an earlier chunk
        self.rate, self._largest, self._started = 0.0, 0, False
        self._judge()

    @cached_property
    def packed(self) -> bytes:
        return pickle.dumps(self.point.cell)

    @cached_property
    def program(self) -> object:
        """Equal for jobs that are likely to run the same machine code. None if it runs none."""
        cell = self.point.cell
        if cell.plain or not self.point.trials:
            return None
        return cell.game, entry_for(cell.turns[0]), tuple(kinds_among(cell.turns[0].bots))

    @property
    def finished(self) -> bool:
        counted_all = self.tally.trials == self.point.trials and bool(self.tally.tables)
        return bool(self.error) or counted_all or self.shortfall <= 1

    @property
    def goal(self) -> int:
        """The trials that the cell will have in the end, as far as is known."""
        if self.finished:
            return self.tally.trials
        if math.isinf(self.shortfall):
            return self.point.trials
        return min(self.point.trials, next_rung(min(int(self._need()), self.point.trials)))

    def _need(self) -> float:
        return max(self._judged * self.shortfall**2, self.tally.trials)

    def _judge(self) -> None:
        precision, trials = self.point.precision, self.tally.trials
        if precision and trials and (trials in RUNGS or trials == self.point.trials):
            self.shortfall, self._judged = shortfall(precision, self.point.cell, self.tally), trials

    @property
    def seconds_unasked(self) -> float:
        """Of one core, for the trials that are sure to be asked for. 0 while the pace is unknown."""
        is_known = self.rate and not self.point.precision
        return (self.point.trials - self.asked) / self.rate if is_known else 0.0

    def next_chunk(
        self, seconds: float, cores: int, fixed: int | None, unasked: float = 0.0
    ) -> tuple[int, int] | None:
        """The next range to play, of about `seconds`. None if there is none, or none yet.

        `unasked` is the sum of `seconds_unasked` over the study's jobs.
        """
        if self.point.trials == 0:  # one task for the solver
            self._started, first = True, not self._started
            return (0, 0) if first else None
        limit = end = self.point.trials
        if self.point.precision:  # look ahead only as far as the cell will surely need
            sure = (
                0 if math.isinf(self.shortfall) else min(0.8 * self._need(), 8 * self.tally.trials)
            )
            limit = min(limit, next_rung(int(min(max(sure, self.tally.trials), limit))))
            end = min(limit, next_rung(self.asked))
        waits_for_rate = self._started and not self.rate and not fixed
        failing = any(isinstance(reply, CardlabError) for reply in self.early.values())
        if self.asked >= limit or waits_for_rate or failing or len(self.early) > 4 * cores + 8:
            return None
        size = first_chunk(self.point.cell)
        if self.rate:  # shorter near the study's end, so that the cores finish together
            left = max(end - self.asked, self.rate * unasked / 2)
            share = max(self.rate * seconds / 8, left / cores)
            size = math.ceil(min(self.rate * seconds, share, GROWTH * self._largest))
            size = min(size, WIDE_CHUNK) if self._wide else size
        start, self._started = self.asked, True
        self.asked = min(end, start + (fixed or size))
        return start, self.asked

    def accept(self, start: int, reply: Reply) -> None:
        """Replies count in trial order, failures too, so the first failure is the one reported."""
        assert isinstance(result := reply.result, Tally | CardlabError)
        self.early[start] = result
        if isinstance(result, Tally):
            self.played += result.trials
            self._wide = any(2 * len(t.counts) > result.trials for t in result.tables.values())
            # A short chunk is mostly overhead, so it may raise the rate, but not lower it.
            rate = result.trials / max(reply.seconds, 1e-4)
            telling = result.trials * 4 >= self._largest or reply.seconds > 1
            self.rate = rate if telling else max(rate, self.rate)
            self.timed += telling and reply.seconds > STEADY_SECONDS
            self._largest = max(self._largest, result.trials)
        while not self.finished and self.tally.trials in self.early:
            run, position = [self.tally], self.tally.trials
            while isinstance(part := self.early.get(position), Tally):
                run.append(part)
                del self.early[position]
                position += part.trials
                if self.point.precision and position in RUNGS:
                    break
            try:
                if len(run) == 1 and isinstance(part, CardlabError):
                    raise part
                self.tally = Tally.sum(run)
            except CardlabError as error:
                self.error = error
            self._judge()
        if self.finished:
            self.early.clear()


def seconds_left(jobs: Iterable[Job], cores: int) -> float | None:
    """None until each job has shown its own pace, since cells may differ in cost by any factor."""
    total = 0.0
    for job in jobs:
        if not cores or job.timed < STEADY_CHUNKS or job.point.precision:
            return None
        total += (job.point.trials - job.tally.trials) / job.rate
    return total / max(cores, 1)
