"""A session takes cells, plays them on a cluster and gives back results. It can be given more.

Games are played from a thread of their own, so they go on while the caller fits, draws and records.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.config.settings import Cluster
from cardlab.pipeline.execution.checkpoints import Checkpoints
from cardlab.pipeline.execution.cluster import import_numba, pool_for
from cardlab.pipeline.execution.dask_pool import DaskPool
from cardlab.pipeline.execution.dispatch import MAX_CHUNK_SECONDS, Dispatcher
from cardlab.pipeline.execution.job import Job
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.strategies import StrategyFolder, StrategyMaker
from cardlab.pipeline.plan.plan import Point
from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.sampling.tally import Records, Tally

if TYPE_CHECKING:
    from distributed import Client


class Session:
    """The cluster starts with the first cell that has games left to play.

    A job is the ticket for a cell. `longest` bounds the seconds of a chunk.
    """

    def __init__(
        self,
        cluster: Cluster,
        patience: float,
        progress: Progress,
        client: "Client | None" = None,
        checkpoints: Checkpoints | None = None,
        resume: bool = True,
        longest: float = MAX_CHUNK_SECONDS,
    ) -> None:
        self.cluster, self.client = cluster, client
        self.patience, self.progress = patience, progress
        self.checkpoints, self.resume, self.longest = checkpoints, resume, longest
        self._stack, self._starting = ExitStack(), threading.Lock()
        self._dispatcher: Dispatcher | None = None
        self._news, self._ended = threading.Condition(), set[Job]()
        self._failure: BaseException | None = None
        self.maker = StrategyMaker(
            StrategyFolder(checkpoints.folder) if checkpoints else None, resume, progress
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Saves the counts so far, and lets the cluster go."""
        self._stack.close()

    def add(
        self, points: Sequence[Point], meanwhile: Callable[[], None] = lambda: None
    ) -> list[Job]:
        """Returns once the players' strategies are made. Each cell starts as soon as it has its own."""
        saved = self.checkpoints if self.resume else None
        jobs = [Job(point, saved.load(point) if saved else Tally()) for point in points]
        if resumed := sum(job.tally.trials for job in jobs):
            self.progress.tell(
                f"Checkpoints hold {resumed:,} of the games. resume=false ignores them."
            )
        needs = {job: recipes_of(job.point.cell) for job in jobs}
        missing = self.maker.missing(list({one: None for some in needs.values() for one in some}))
        if missing or not all(job.finished for job in jobs):
            with self._starting:
                import_numba(self.cluster, points)
                has_workers = self._dispatcher and isinstance(self._dispatcher.pool, DaskPool)
                self._dispatcher = self._dispatcher if has_workers else self._start(points)

        def start_those_ready() -> None:
            ready = [job for job, recipes in needs.items() if all(map(self.maker.is_made, recipes))]
            for job in ready:
                del needs[job]
            self._dispatch_now(ready)

        def while_making() -> None:
            start_those_ready()
            meanwhile()

        start_those_ready()
        if missing and self._dispatcher:
            try:
                self.maker.make(missing, self._dispatcher.pool, while_making)
            except BaseException:
                for job in jobs:
                    job.dropped = True
                raise
            start_those_ready()
        return jobs

    def _dispatch_now(self, jobs: Sequence[Job]) -> None:
        waiting = [job for job in jobs if not job.finished]
        for job in set(jobs) - set(waiting):
            self._end(job)
        if waiting and self._dispatcher:
            self._dispatcher.add(waiting)
            if not isinstance(self._dispatcher.pool, DaskPool):
                self._dispatcher.run(until_idle=True)

    def _start(self, points: Sequence[Point]) -> Dispatcher:
        pool = self._stack.enter_context(
            pool_for(self.cluster, points, self.patience, self.progress, self.client)
        )
        dispatcher = Dispatcher(
            pool, self.checkpoints, self.progress, self._end, self.cluster.chunk, self.longest
        )
        if isinstance(pool, DaskPool):
            thread = threading.Thread(target=self._dispatch, args=[dispatcher], daemon=True)
            thread.start()
            self._stack.callback(thread.join)
            self._stack.callback(dispatcher.stop.set)
        return dispatcher

    def _dispatch(self, dispatcher: Dispatcher) -> None:
        try:
            dispatcher.run()
        except BaseException as error:
            with self._news:
                self._failure = error
                self._news.notify_all()

    def _end(self, job: Job) -> None:
        with self._news:
            self._ended.add(job)
            self._news.notify_all()

    def wait(self, jobs: Sequence[Job], seconds: float) -> list[Job]:
        """Those of the jobs that have ended, each given once. Raises if play cannot go on."""
        with self._news:
            self._news.wait_for(lambda: self._failure or self._ended.intersection(jobs), seconds)
            ended = [job for job in jobs if job in self._ended]
            self._ended.difference_update(ended)
            if self._failure and not ended:
                raise self._failure
        return ended

    def as_finished(
        self, jobs: Sequence[Job], meanwhile: Callable[[], None] = lambda: None
    ) -> Iterator[Job]:
        left, ready = dict.fromkeys(jobs), deque[Job]()
        while left:
            meanwhile()
            ready += [] if ready else self.wait(list(left), 0.2)
            if ready:
                del left[ready[0]]
                yield ready.popleft()

    def play(self, points: Sequence[Point]) -> list[CellResult]:
        """The results in the order of the points, without records, whose deals take long to write."""
        jobs = self.add(points)
        found = {
            job: CellResult.of(job.point, replace(job.tally, records=Records()), error=job.error)
            for job in self.as_finished(jobs)
        }
        return [found[job] for job in jobs]


def result_of(job: Job) -> CellResult:
    """Of a job that has not ended, the result so far."""
    return CellResult.of(job.point, job.tally, job.played, job.error, job.shortfall)
