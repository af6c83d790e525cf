"""The driver's loop: keep the workers fed, count what comes back, and save it."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from cardlab.pipeline.execution.checkpoints import Checkpoints
from cardlab.pipeline.execution.job import Job, seconds_left
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.retry import reason_to_give_up, was_lost
from cardlab.pipeline.execution.worker import Reply, play
from cardlab.pipeline.execution.worker_pool import POLL_SECONDS, WorkerPool
from cardlab.sims.errors import Failure

SAVE_SECONDS = 3.0
# A chunk lasts long enough for the driver to serve every core and still idle most of the time.
SECONDS_PER_CORE, MAX_CHUNK_SECONDS = 0.02, 200.0
# On a few cores, chunks grow with the age of the run, up to what a checkpoint may lag by.
YOUNG_SECONDS, OLD_SECONDS = 0.4, 2.0


@dataclass(frozen=True)
class Chunk:
    job: Job
    start: int
    stop: int
    attempts: int = 0
    not_before: float = 0.0


class Dispatcher:
    """Tasks are made as they are needed, and only about two for each core exist at a time."""

    def __init__(
        self,
        pool: WorkerPool,
        checkpoints: Checkpoints | None,
        progress: Progress,
        on_finish: Callable[[Job], None],
        chunk: int | None = None,
        longest: float = MAX_CHUNK_SECONDS,
    ) -> None:
        self.pool, self.checkpoints, self.progress = pool, checkpoints, progress
        self.on_finish, self.fixed, self.longest = on_finish, chunk, longest
        self.stop, self.began = threading.Event(), time.monotonic()
        self.open: dict[Job, int] = {}  # each with its goal, as last counted in the total
        self.done = self.total = 0
        self.flying: dict[Future[Reply], Chunk] = {}
        self.again: deque[Chunk] = deque()
        self.inbox: queue.SimpleQueue[Future[Reply] | Sequence[Job]] = queue.SimpleQueue()
        self.unsaved: dict[Job, None] = {}
        self.compiled: set[object] = set()  # the programs of which a chunk has come back

    def add(self, jobs: Sequence[Job]) -> None:
        """From any thread, at any time."""
        self.inbox.put(jobs)

    def run(self, until_idle: bool = False) -> None:
        """Until `stop` is set. The counts are saved whatever happens."""
        save_at, epoch = time.monotonic() + SAVE_SECONDS, self.pool.epoch
        try:
            while not self.stop.is_set():
                self._collect()
                for job in [job for job in self.open if job.dropped]:
                    del self.open[job]
                if not self.open:
                    if until_idle:
                        return
                    continue
                self.pool.check()
                if epoch != self.pool.epoch:
                    epoch = self.pool.epoch
                    self.again += self.flying.values()
                    self._abandon()
                self._feed()
                if time.monotonic() > save_at:
                    began = time.monotonic()
                    self._save()
                    save_at = began + max(SAVE_SECONDS, 40 * (time.monotonic() - began))
                self.progress.update(
                    self.done, self.total, seconds_left(self.open, self.pool.cores)
                )
        finally:
            self._save()
            self._abandon()
            if self.open:
                self.progress.end(self.done, self.total)

    def _admit(self, jobs: Sequence[Job]) -> None:
        idle = not self.open
        self.done = (0 if idle else self.done) + sum(job.tally.trials for job in jobs)
        self.total = (0 if idle else self.total) + sum(job.goal for job in jobs)
        self.open |= {job: job.goal for job in jobs}
        if idle:
            self.progress.start(self.done, self.total)

    def _abandon(self) -> None:
        for future in self.flying:
            future.cancel()
        self.flying.clear()

    def _next(self, unasked: float) -> Chunk | None:
        while self._retry_is_due():
            if (chunk := self.again.popleft()).job in self.open:
                return chunk
        cores = self.pool.cores
        by_age = min(YOUNG_SECONDS + (time.monotonic() - self.began) / 10, OLD_SECONDS)
        seconds = min(max(by_age, SECONDS_PER_CORE * cores), self.longest)
        for job in self.open:
            if self._waits_for_code(job):
                continue
            if found := job.next_chunk(seconds, cores, self.fixed, unasked):
                return Chunk(job, *found)
        return None

    def _waits_for_code(self, job: Job) -> bool:
        """One worker compiles a program, and the pool sends its code to the others."""
        if not self.pool.passes_code_on or job.program is None or job.program in self.compiled:
            return False
        return any(chunk.job.program == job.program for chunk in self.flying.values())

    def _feed(self) -> None:
        unasked = sum(job.seconds_unasked for job in self.open)
        while len(self.flying) + len(self.again) < self.pool.window or self._retry_is_due():
            if not self.pool.cores or not (chunk := self._next(unasked)):
                return
            future = self.pool.submit(play, chunk.job.packed, chunk.start, chunk.stop)
            self.flying[future] = chunk
            future.add_done_callback(self.inbox.put)

    def _retry_is_due(self) -> bool:
        return bool(self.again) and self.again[0].not_before <= time.monotonic()

    def _collect(self) -> None:
        try:
            future = self.inbox.get(timeout=0.05)
        except queue.Empty:
            return
        if not isinstance(future, Future):
            return self._admit(future)
        chunk = self.flying.pop(future, None)
        if chunk is None or chunk.job not in self.open:
            return
        if not was_lost(future):
            self._count(chunk, future.result())
        elif self.pool.cores and (reason := reason_to_give_up(future, chunk.attempts + 1)):
            failure = Failure(
                f"no worker could play trials {chunk.start} to {chunk.stop}: {reason}"
            )
            self._count(chunk, Reply(failure, 0))
        else:
            later = time.monotonic() + 2 * POLL_SECONDS  # the pool may need to drop a worker first
            self.again.append(Chunk(chunk.job, chunk.start, chunk.stop, chunk.attempts + 1, later))

    def _count(self, chunk: Chunk, reply: Reply) -> None:
        job, before = chunk.job, chunk.job.tally.trials
        job.accept(chunk.start, reply)
        self.compiled.add(job.program)
        self.done += job.tally.trials - before
        self.total += job.goal - self.open[job]
        self.open[job], self.unsaved[job] = job.goal, None
        if job.finished:
            del self.open[job], self.unsaved[job]
            self._save_one(job)
            if not self.open:
                self.progress.end(self.done, self.total)
            self.on_finish(job)

    def _save(self) -> None:
        for job in self.unsaved:
            self._save_one(job)
        self.unsaved.clear()

    def _save_one(self, job: Job) -> None:
        if self.checkpoints and job.tally.trials > job.saved:
            self.checkpoints.save(job.point, job.tally, job.finished and not job.error)
            job.saved = job.saved if self.checkpoints.broken else job.tally.trials
