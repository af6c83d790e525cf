"""One launch, from a plan to a stored study."""

import os
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.execution.checkpoints import FOLDER, Checkpoints
from cardlab.pipeline.execution.compilation import ready
from cardlab.pipeline.execution.job import Job
from cardlab.pipeline.execution.progress import Progress, duration
from cardlab.pipeline.execution.session import Session, result_of
from cardlab.pipeline.plan.plan import Plan, Point
from cardlab.pipeline.playtest.rounds import next_points
from cardlab.pipeline.reports.study import Study, analysed
from cardlab.pipeline.tracking.live import LiveCurves
from cardlab.pipeline.tracking.recorder import Recorder, status_after
from cardlab.pipeline.tracking.store import Store, our_defaults
from cardlab.sims.errors import BadInput, Failure
from cardlab.sims.kit.outcomes import FINE, FINER
from cardlab.sims.loading.cell import Cell

RECORD_AFTER_SECONDS = 2.0
KEPT = "The counts so far are kept, and the same command goes on from them."


def _report_failure(plan: Plan, cell: CellResult, progress: Progress) -> None:
    if cell.error:
        progress.say(f"{cell.label} failed in {cell.error['message']}")
    if cell.error and cell.error["trial"] is not None and plan.command.startswith("cardlab run"):
        which = f" --cell {plan.points.index(cell.point)}" if len(plan.points) > 1 else ""
        command = plan.command.replace("cardlab run", "cardlab play", 1)
        progress.say(f"To replay it: {command}{which} --trial {cell.error['trial']}")


class _TooCoarse(Exception):
    """With the point in which a rare score has turned out to be no whole number of hundredths."""


def _with_finer_scores(plan: Plan, failed: Cell) -> Plan:
    def finer(cell: Cell) -> Cell:
        baseline = cell.baseline and finer(cell.baseline)
        parts = FINE if cell.game is failed.game else cell.score_parts
        return replace(cell, score_parts=parts, baseline=baseline)

    return replace(plan, points=[replace(point, cell=finer(point.cell)) for point in plan.points])


class _Recording:
    """The study's run, opened when it is first needed.

    Trouble with the store does not stop play. The record is then made afresh at the end.
    """

    def __init__(
        self, store: Store, plan: Plan, tags: Mapping[str, str], progress: Progress
    ) -> None:
        self.plan = plan
        self.start: Callable[[], Recorder] = lambda: Recorder(store, self.plan, tags)
        self.recorder: Recorder | None = None
        self.broken, self.progress = False, progress

    def opened(self) -> Recorder:
        self.recorder = self.recorder or self.start()
        return self.recorder

    def extend(self, plan: Plan) -> None:
        self.plan = plan
        if self.recorder:
            self.recorder.plan = plan

    def attempt(self, step: Callable[..., Any], *args: Any) -> Any:
        try:
            return None if self.broken else step(*args)
        except Failure as failure:
            self.broken = True
            self.progress.say(f"{failure}\nThe study will be recorded again when it ends.")

    def abandon(self, status: str) -> None:
        if self.recorder:
            self.recorder.abandon(status)
        self.recorder = None

    def finish(self, study: Study) -> Study:
        if recorded := self.attempt(self.opened().finish, study):
            return recorded
        self.abandon("FAILED")
        return self.opened().finish(study)


def _import_ahead(plan: Plan) -> None:
    """While the games are played, and not after them, when the other cores would stand idle."""
    import_module("scipy.special")
    if any(point.fits for point in plan.points):
        import_module("statsmodels.genmod.generalized_linear_model")


def launch(
    plan: Plan,
    store: Store | None,
    progress: Progress,
    client: Any = None,
    tags: Mapping[str, str] | None = None,
    checkpoints: bool = True,
    known: Callable[[Study], None] = lambda study: None,
    afresh: bool = False,
) -> Study:
    """Play the plan and record it. Cells that fail are in the study's `errors`.

    `known` gets the study before it is recorded. With `afresh`, even players are trained again.
    """
    for point in (point for point in plan.points if point.cell.bots.human):
        raise BadInput(
            f"bots={written(point.cell.bots.written)} has a human, who plays with `cardlab play`."
        )
    store, checkpoints = (store, checkpoints) if plan.log else (None, False)
    plan = replace(plan, points=list(ready(plan.points, progress.say).values()))
    if not plan.points and (faults := analysed(Study.of(plan, [])).errors):
        raise BadInput(faults[0])  # nothing is played, or lost
    saved = (
        Checkpoints(Path(FOLDER).absolute(), progress.say) if checkpoints and plan.points else None
    )
    record = _Recording(store, plan, tags or {}, progress) if store else None
    if seconds := sum(one.likely_seconds for one in plan.variants if one.cell.chooses):
        progress.foretells = False  # one of its games may cost a million of another cell's
        cores = plan.cluster.workers or os.cpu_count() or 1
        progress.tell(
            f"This takes about {duration(15 + seconds / min(cores, 4))}. A lower playtest= is quicker."
        )
    jobs, results = list[Job](), dict[Point | None, CellResult]()
    with ExitStack() as stack:
        stack.enter_context(our_defaults())
        stack.enter_context(warnings.catch_warnings())  # threads can mix up the caller's filters
        if saved and plan.resume:
            stack.enter_context(saved.alone(plan.key))
        reuse = plan.resume and not afresh
        session = Session(plan.cluster, plan.patience, progress, client, saved, reuse)
        unrecorded: list[CellResult] = []
        began, curves = time.monotonic(), LiveCurves(jobs, plan.outcome, session.maker.stages)

        def meanwhile() -> None:
            """A short run gives its answer first. A long one records cells as they finish."""
            if record and time.monotonic() > began + RECORD_AFTER_SECONDS and (jobs or curves.due):
                record.opened().beat(curves)
                while unrecorded:
                    record.attempt(record.opened().cell, unrecorded.pop(0))

        try:
            stack.enter_context(session)
            points = plan.points
            while True:
                session.prepare(points, meanwhile)
                jobs += (added := session.add(points))
                if record and store and not store.is_at_hand:
                    record.opened()  # so a fault in the store shows before any answer
                _import_ahead(plan)
                began = began if results else time.monotonic()
                for cell in map(result_of, session.as_finished(added, meanwhile)):
                    results[cell.point] = cell
                    if cell.error and FINER in cell.error["message"] and cell.point:
                        raise _TooCoarse(cell.point)
                    _report_failure(plan, cell, progress)
                    unrecorded.append(cell)
                study = Study.of(plan, [results[point] for point in plan.points])
                if study.errors or not (points := next_points(plan, study, progress)):
                    break
                points = list(ready(points, lambda _: None).values())
                plan = replace(plan, points=[*plan.points, *points])
                if record:
                    record.extend(plan)
            study = analysed(study)
            known(study)
            return record.finish(study) if record else study
        except _TooCoarse as coarse:
            if record:
                record.abandon("KILLED")
            plan = _with_finer_scores(plan, coarse.args[0].cell)
        except BaseException as error:
            if record:
                record.abandon(status_after(error))
            stack.close()
            if isinstance(error, Failure) and saved and any(job.saved for job in jobs):
                raise Failure(f"{error}\n{KEPT}") from error
            raise
    progress.say(
        "A score was no whole number of hundredths, so all are counted again, more finely."
    )
    return launch(plan, store, progress, client, tags, checkpoints, known, afresh)
