"""One launch, from a plan to a stored study.

Games are played from a thread of their own, so they go on while this thread opens the store,
fits, draws and records.
"""

import queue
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from cardlab.pipeline.analysis.cells import CellResult
from cardlab.pipeline.analysis.study import Study
from cardlab.pipeline.config.plan import Plan, Point
from cardlab.pipeline.playing.checkpoints import FOLDER, Checkpoints
from cardlab.pipeline.playing.cluster import crew_for
from cardlab.pipeline.playing.crew import DaskCrew
from cardlab.pipeline.playing.dispatch import Dispatcher
from cardlab.pipeline.playing.job import Job
from cardlab.pipeline.playing.progress import Progress
from cardlab.pipeline.tracking.recorder import Recorder
from cardlab.pipeline.tracking.store import Store, our_defaults
from cardlab.sims.errors import BadInput, Failure, TrialFailed
from cardlab.sims.tally import Tally

KEPT = "The counts so far are kept, and the same command goes on from them."
Events = queue.SimpleQueue[Job | BaseException]


def compile_users_games(points: Sequence[Point]) -> None:
    """Code that cannot be compiled is bad input, so it is found before there is a run."""
    cells = {p.cell.game: p.cell for p in points if not p.cell.source.built_in and not p.work.plain}
    for cell in cells.values():
        from cardlab.sims.native.runner import Runner

        Runner(cell)


def _report_failure(plan: Plan, job: Job, progress: Progress) -> None:
    progress.say(f"{job.point.label} failed in {job.error}")
    if isinstance(job.error, TrialFailed):
        which = f" --cell {plan.points.index(job.point)}" if len(plan.points) > 1 else ""
        command = plan.command.replace("cardlab run", "cardlab play", 1)
        progress.say(f"To replay it: {command}{which} --trial {job.error.trial}")


@contextmanager
def _playing(
    plan: Plan, jobs: list[Job], saved: Checkpoints | None, progress: Progress, client: Any
) -> Iterator[Events]:
    """Yields a queue that gets each job when it is finished, or else the reason why play ended."""
    events: Events = queue.SimpleQueue()

    def finished(job: Job) -> None:
        if job.error:
            _report_failure(plan, job, progress)
        events.put(job)

    def play() -> None:
        try:
            dispatcher.run()
        except BaseException as error:
            events.put(error)

    for job in jobs:
        if job.finished:
            finished(job)
    if all(job.finished for job in jobs):
        yield events
        return
    with crew_for(plan, progress, client) as crew:
        dispatcher = Dispatcher(jobs, crew, saved, progress, finished, plan.cluster["chunk"])
        if not isinstance(crew, DaskCrew):
            dispatcher.run()
            yield events
            return
        thread = threading.Thread(target=play, name="cardlab-dispatch", daemon=True)
        thread.start()
        try:
            yield events
        finally:
            dispatcher.stop.set()
            thread.join()


class _Record:
    """Trouble with the store does not stop play. The record is then made afresh at the end."""

    def __init__(
        self, store: Store, plan: Plan, tags: Mapping[str, str], progress: Progress
    ) -> None:
        self.start = lambda: Recorder(store, plan, tags)
        self.recorder, self.broken, self.progress = self.start(), False, progress

    def cell(self, cell: CellResult) -> None:
        try:
            if not self.broken:
                self.recorder.cell(cell)
        except Failure as failure:
            self._break(failure)

    def _break(self, failure: Failure) -> None:
        self.broken = True
        self.progress.say(f"{failure}\nThe study will be recorded again when it ends.")

    def finish(self, study: Study) -> None:
        try:
            if not self.broken:
                return self.recorder.finish(study)
        except Failure as failure:
            self._break(failure)
        self.recorder.abandon("FAILED")
        self.recorder = self.start()
        for cell in study.all_cells:
            self.recorder.cell(cell)
        self.recorder.finish(study)


def _import_ahead(plan: Plan) -> None:
    """While the games are played, and not after them, when the other cores would stand idle."""
    import_module("matplotlib.figure")
    if any(point.fits for point in plan.points):
        import_module("statsmodels.genmod.generalized_linear_model")


def _results(events: Events, count: int, record: _Record | None) -> dict[Point, CellResult]:
    results: dict[Point, CellResult] = {}
    while len(results) < count:
        if record and not record.broken:
            record.recorder.beat()
        try:
            job = events.get(timeout=0.2)
        except queue.Empty:
            continue
        if isinstance(job, BaseException):
            raise job
        results[job.point] = CellResult.of(
            job.point, job.tally, job.played, job.error, job.shortfall
        )
        if record:
            record.cell(results[job.point])
    return results


def launch(
    plan: Plan,
    store: Store | None,
    progress: Progress,
    client: Any = None,
    tags: Mapping[str, str] | None = None,
    checkpoints: bool = True,
) -> Study:
    """Play the plan and record it. Cells that fail are in the study's `errors`."""
    compile_users_games(plan.points)
    if not plan.points and (faults := Study.of(plan, []).errors):  # nothing is played, or lost
        raise BadInput(faults[0])
    saved = (
        Checkpoints(Path(FOLDER).absolute(), progress.say) if checkpoints and plan.points else None
    )
    record = None
    with ExitStack() as stack:
        stack.enter_context(our_defaults())
        stack.enter_context(warnings.catch_warnings())  # threads can mix up the caller's filters
        if saved and plan.resume:
            stack.enter_context(saved.alone(plan.key))
        jobs = [Job(p, saved.load(p) if saved and plan.resume else Tally()) for p in plan.points]
        if resumed := sum(job.tally.trials for job in jobs):
            progress.tell(f"Checkpoints hold {resumed:,} of the games. resume=false ignores them.")
        try:
            events = stack.enter_context(_playing(plan, jobs, saved, progress, client))
            record = _Record(store, plan, tags or {}, progress) if store else None
            if record:
                _import_ahead(plan)
            results = _results(events, len(jobs), record)
            study = Study.of(plan, [results[point] for point in plan.points])
            if record:
                record.finish(study)
        except BaseException as error:
            if record:
                record.recorder.abandon("FAILED" if isinstance(error, Exception) else "KILLED")
            stack.close()
            if isinstance(error, Failure) and saved and any(job.saved for job in jobs):
                raise Failure(f"{error}\n{KEPT}") from error
            raise
    return study
