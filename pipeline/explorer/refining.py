"""Pictures of a cell while it is played, so that one comes soon and the work can be dropped."""

import time
from collections.abc import Callable, Iterator
from threading import Event

from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.session import Session, result_of
from cardlab.pipeline.plan.plan import Plan
from cardlab.pipeline.reports.study_result import StudyResult, analysed
from cardlab.sims.agents.registry import recipes_of

CHUNK_SECONDS, PICTURE_SECONDS = 0.05, 0.4


def quick_session(plan: Plan) -> Session:
    """With short chunks, so that a dropped view soon frees the cores."""
    return Session(plan.cluster, plan.patience, Progress(shown=False), longest=CHUNK_SECONDS)


class _Dropped(Exception):
    pass


def refine(
    session: Session, plan: Plan, cancelled: Event, tell: Callable[[str], None] = lambda text: None
) -> Iterator[StudyResult]:
    """The study on ever more of its first trials. The last one is that of `cardlab run`."""
    recipes, told = recipes_of(plan.points[0].cell), [""]

    def meanwhile() -> None:
        if cancelled.is_set():
            raise _Dropped
        text = (
            f"Making the {recipes[-1].bot.name} player: {session.maker.done(recipes):.0%} so far …"
        )
        if text != told[-1]:
            tell(text)
            told.append(text)

    try:
        (job,) = session.add(plan.points, meanwhile)
    except _Dropped:
        return
    due, shown = time.monotonic() + 2 * CHUNK_SECONDS, 0
    try:
        while not cancelled.is_set():
            ended, now = session.wait([job], CHUNK_SECONDS), time.monotonic()
            if job.error:
                raise job.error
            # The first deals in dictionary order are no sample, so an exact answer comes whole.
            grown = job.tally.trials > shown and job.point.cell.counting.method == "sample"
            if ended or (grown and now > due and not job.finished):
                shown = job.tally.trials
                yield analysed(StudyResult.of(plan, [result_of(job)]))
                if ended:
                    return
                due = time.monotonic() + max(PICTURE_SECONDS, time.monotonic() - now)
    finally:
        job.dropped = True
