"""What the driver asks of its workers."""

from collections.abc import Callable
from concurrent.futures import Future

from cardlab.pipeline.execution import worker

POLL_SECONDS = 1.0


class WorkerPool:
    """As it stands, the launching thread itself, which is where a debugger wants the game."""

    epoch = 0  # when it changes, the tasks in flight may never come back
    passes_code_on = False  # whether the machine code behind a reply has reached all the workers

    @property
    def cores(self) -> int:
        return 1

    @property
    def window(self) -> int:
        """How many chunks may be in flight."""
        return 1

    def submit(
        self, function: Callable[..., worker.Reply], *args: object, is_urgent: bool = False
    ) -> Future[worker.Reply]:
        """A function of `worker`. Other tasks wait for one that is urgent."""
        future: Future[worker.Reply] = Future()
        future.set_result(function(*args, worker.CODE))
        return future

    def check(self) -> None:
        """Raises Failure if play cannot go on."""
