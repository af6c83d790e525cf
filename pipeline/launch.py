"""One launch, from a study to its record. Every kind of study runs in this one loop."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.execution.checkpoints import FOLDER, Checkpoints
from cardlab.pipeline.execution.compilation import ready
from cardlab.pipeline.execution.job import Job
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.session import Session, result_of
from cardlab.pipeline.plan.plan import Plan, Point
from cardlab.pipeline.reports.study_result import StudyResult, analysed
from cardlab.pipeline.study import Round, Study
from cardlab.pipeline.tracking.live import LiveCurves
from cardlab.pipeline.tracking.recorder import Manifest, Recorder, status_after
from cardlab.pipeline.tracking.sharing import SharedCounts
from cardlab.pipeline.tracking.store import Store, our_defaults
from cardlab.sims.errors import BadInput, Failure, Unsolved

RECORD_AFTER_SECONDS = 2.0
KEPT = "The counts so far are kept, and the same command goes on from them."


def _report_failure(plan: Plan, cell: CellResult, progress: Progress) -> None:
    if cell.error:
        progress.say(f"{cell.label} failed in {cell.error['message']}")
    if cell.error and cell.error["trial"] is not None and plan.replay:
        which = f" --cell {plan.points.index(cell.point)}" if len(plan.points) > 1 else ""
        progress.say(f"To replay it: {plan.replay}{which} --trial {cell.error['trial']}")


class _Recording:
    """The study's run, opened when it is first needed.

    Trouble with the store does not stop play. The record is then made afresh at the end.
    """

    def __init__(
        self, store: Store, plan: Plan, tags: Mapping[str, str], progress: Progress
    ) -> None:
        self.store, self.plan, self.tags = store, plan, tags
        self.recorder: Recorder | None = None
        self.broken, self.progress = False, progress
        self.shared: SharedCounts | None = None
        self.jobs: list[Job] = []

    @property
    def games(self) -> int:
        return sum(job.tally.trials for job in self.jobs)

    def opened(self) -> Recorder:
        if not self.recorder:
            self.recorder = Recorder(self.store, Manifest.of(self.plan, self.tags))
            self.recorder.describe()
        return self.recorder

    def extend(self, plan: Plan) -> None:
        self.plan = plan
        if self.recorder:
            self.recorder.manifest = Manifest.of(plan, self.tags)

    def attempt(self, step: Callable[..., Any], *args: Any) -> Any:
        try:
            return None if self.broken else step(*args)
        except Failure as failure:
            self.broken = True
            self.progress.say(f"{failure}\nThe study will be recorded again when it ends.")

    def abandon(self, status: str) -> None:
        if self.recorder:
            self.recorder.abandon(status, self.games)
        self.recorder = None

    def finish(self, study: StudyResult) -> StudyResult:
        self.opened()
        if recorded := self.attempt(self._finish, study):
            return recorded
        self.abandon("FAILED")
        return self._finish(study)

    def _finish(self, study: StudyResult) -> StudyResult:
        recorder = self.opened()
        if self.shared:
            self.store.patiently(self.shared.send, recorder.run_id, self.plan.points)
        return recorder.finish(study)


def _import_ahead(plan: Plan) -> None:
    """While the games are played, and not after them, when the other cores would stand idle."""
    import_module("scipy.special")
    if any(point.fits for point in plan.points):
        import_module("statsmodels.genmod.generalized_linear_model")


class _Rounds:
    """Plays a study's rounds. `plan` has the points that are kept, and `results` what they gave."""

    def __init__(self, study: Study, session: Session, record: _Recording | None) -> None:
        self.study, self.session, self.record = study, session, record
        self.plan, self.progress = replace(study.plan, points=[]), session.progress
        self.jobs, self.results = record.jobs if record else list[Job](), list[CellResult]()
        self.unrecorded: list[tuple[int, CellResult]] = []  # each with its position
        self.curves = LiveCurves(self.jobs, study.plan.outcome, session.maker.stages)
        self.began = time.monotonic()

    def play(self, round: Round, prepared: Callable[[Round], Round]) -> None:
        """Until the study has no more rounds, or a cell that is kept has failed."""
        while True:
            if round.news:
                self.progress.tell(round.news)
            if self.record and self.record.shared and self.session.resume:
                self.record.shared.fetch(round.points)
            try:
                results = self._kept(round) if round.is_kept else self._unkept(round)
            except Unsolved as failure:
                round = prepared(self.study.instead(round, failure))
                continue
            if any(cell.error for cell in self.results):
                return
            if not (later := self.study.next_round(results)):
                return
            round = prepared(later)

    def _unkept(self, round: Round) -> list[CellResult]:
        with self.progress.silenced():
            return self.session.play(round.points)

    def _kept(self, round: Round) -> list[CellResult]:
        self.plan = replace(
            self.study.plan, points=[*self.plan.points[: len(self.results)], *round.points]
        )
        self.progress.foretells = round.is_even
        if self.record:
            self.record.extend(self.plan)
        jobs = self.session.add(round.points, self._meanwhile)
        self.jobs += jobs
        if self.record and not self.record.store.is_at_hand:
            self.record.opened()  # so a fault in the store shows before any answer
        _import_ahead(self.plan)
        if not self.results:
            self.began = time.monotonic()
        found, positions = {}, {job: n for n, job in enumerate(jobs, len(self.results))}
        for job in self.session.as_finished(jobs, self._meanwhile):
            found[job] = cell = result_of(job)
            _report_failure(self.plan, cell, self.progress)
            self.unrecorded.append((positions[job], cell))
        results = [found[job] for job in jobs]
        self.results += results
        return results

    def _meanwhile(self) -> None:
        """A short run gives its answer first. A long one records cells as they finish."""
        is_long = time.monotonic() > self.began + RECORD_AFTER_SECONDS
        if self.record and is_long and (self.jobs or self.curves.due):
            recorder = self.record.opened()
            recorder.beat(self.curves)
            if self.record.shared:
                self.record.shared.send_if_due(recorder.run_id, self.plan.points)
            while self.unrecorded:
                self.record.attempt(self.record.opened().cell, *self.unrecorded.pop(0))


def _refuse_humans(points: Sequence[Point]) -> None:
    for point in points:
        if point.cell.bots.human:
            raise BadInput(
                f"bots={written(point.cell.bots.written)} has a human, who plays with `cardlab play`."
            )


def launch(
    study: Study,
    store: Store | None,
    progress: Progress,
    client: object = None,
    tags: Mapping[str, str] | None = None,
    checkpoints: bool = True,
    known: Callable[[StudyResult], None] = lambda result: None,
    afresh: bool = False,
) -> StudyResult:
    """Play the study and record it. Cells that fail are in the result's `errors`.

    `known` gets the result before it is recorded. With `afresh`, even players are trained again.
    """
    say_once = cache(progress.say)

    def prepared(round: Round) -> Round:
        _refuse_humans(round.points)
        with progress.if_slow("Compiling the game."):
            return replace(round, points=list(ready(round.points, say_once).values()))

    plan, first = study.plan, prepared(study.first_round())
    if not first.points and (faults := analysed(StudyResult.of(plan, [])).errors):
        raise BadInput(faults[0])  # nothing is played, or lost
    saved = None
    if checkpoints and plan.log and first.points:
        saved = Checkpoints(Path(FOLDER).absolute(), progress.say)
    record = _Recording(store, plan, tags or {}, progress) if store and plan.log else None
    session = Session(
        plan.cluster, plan.patience, progress, client, saved, plan.resume and not afresh
    )
    if record and saved and session.maker.folder:
        record.shared = SharedCounts(record.store, saved, session.maker.folder)
    rounds = _Rounds(study, session, record)
    with ExitStack() as stack:
        stack.enter_context(our_defaults())
        stack.enter_context(warnings.catch_warnings())  # threads can mix up the caller's filters
        if saved and plan.resume:
            stack.enter_context(saved.alone(replace(plan, points=first.points).key))
        try:
            stack.enter_context(session)
            rounds.play(first, prepared)
            with progress.if_slow("Analysing the counts."):
                result = analysed(StudyResult.of(rounds.plan, rounds.results))
            known(result)
            with progress.if_slow("Drawing the report, and recording the run in MLflow."):
                return record.finish(result) if record else result
        except BaseException as error:
            if record:
                record.abandon(status_after(error))
            stack.close()
            if isinstance(error, Failure) and any(job.saved for job in rounds.jobs):
                raise Failure(f"{error}\n{KEPT}") from error
            raise
