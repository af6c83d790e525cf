"""When a task that a worker has lost is given up."""

from concurrent.futures import Future

from cardlab.pipeline.execution.worker import Reply
from cardlab.sims.errors import first_line

MAX_ATTEMPTS = 6


def was_lost(future: Future[Reply]) -> bool:
    """A mistake of the game is no loss: it comes back as a reply."""
    return future.cancelled() or future.exception() is not None


def reason_to_give_up(lost: Future[Reply], attempts: int) -> str | None:
    """A task that was cancelled is always tried again."""
    if lost.cancelled() or attempts < MAX_ATTEMPTS:
        return None
    return first_line(lost.exception() or Exception())
