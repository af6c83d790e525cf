"""The workers that a study may use. None of these calls can block on a cluster that has gone."""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from cardlab.pipeline.playing import tasks
from cardlab.sims.errors import Failure, first_line

POLL_SECONDS, SILENCE_SECONDS = 1.0, 60.0
SAME_CODE = "Install the same cardlab there as here, and start it again."


class Crew:
    """The launching thread itself, which is where a debugger wants the game."""

    cores = 1
    epoch = 0  # when it changes, the chunks in flight may never come back

    @property
    def window(self) -> int:
        """How many chunks may be in flight."""
        return 1

    def submit(self, work: bytes, start: int, stop: int) -> Future[tasks.Reply]:
        future: Future[tasks.Reply] = Future()
        future.set_result(tasks.play(work, start, stop, tasks.CODE))
        return future

    def check(self) -> None:
        """Raises Failure if play cannot go on."""


class DaskCrew(Crew):
    """The workers of a Dask cluster that have our code. A thread watches them come and go."""

    def __init__(
        self, client: Any, most: int | None, patience: float, say: Callable[[str], None]
    ) -> None:
        self.client, self.most, self.patience, self.say = client, most, patience, say
        self.address = client.scheduler.address
        self.approved: dict[str, int] = {}
        self.strangers: dict[str, str] = {}
        self.cores = 0
        self._heard = self._staffed = time.monotonic()
        self._done = threading.Event()

    @property
    def window(self) -> int:
        """Two a core, so that none waits for the driver; one, if other cores are to stay free."""
        return self.cores if self.cores < sum(self.approved.values()) else 2 * self.cores + 1

    def _ask(self, method: Any, *args: Any, **options: Any) -> Any:
        async def call() -> Any:
            return await method(*args, **options)

        running = asyncio.run_coroutine_threadsafe(call(), self.client.loop.asyncio_loop)
        return running.result(SILENCE_SECONDS)

    def start(self, timeout: float) -> None:
        """Check the code of the scheduler and of the first workers, and then keep watch."""
        try:
            code = self._ask(self.client.run_on_scheduler, eval, tasks.ASK_CODE, {})
        except Exception as error:
            code = error
        if code != tasks.CODE:
            raise Failure(f"The scheduler at {self.address} {_fault(code)}. {SAME_CODE}")
        deadline = time.monotonic() + timeout
        while not self._inspect() and not self.cores:
            if time.monotonic() > deadline:
                raise Failure(
                    f"The scheduler at {self.address} has no workers. Start some with "
                    f"`dask worker {self.address}`, or wait longer with cluster.timeout=600."
                )
            time.sleep(0.2)
        if self.strangers:
            raise Failure("\n".join([*list(self.strangers.values())[:10], SAME_CODE]))
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._done.set()

    def _inspect(self) -> list[str]:
        """Look at the workers. Returns what is wrong with those that are new."""
        threads = self._ask(self.client.nthreads)
        self._heard = time.monotonic()
        new = [w for w in threads if w not in self.approved and w not in self.strangers]
        codes = {}
        if new:
            codes = self._ask(
                self.client.run, eval, tasks.ASK_CODE, {}, workers=new, on_error="return"
            )
        # A worker that could not be reached has probably left. If not, it is asked again.
        wrong = {w: c for w, c in codes.items() if c != tasks.CODE and not isinstance(c, OSError)}
        known = self._ask(self.client.scheduler.identity, n_workers=-1)["workers"] if wrong else {}
        found = {w: f"The worker {_name(w, known)} {_fault(code)}." for w, code in wrong.items()}
        good = {*self.approved, *(worker for worker, code in codes.items() if code == tasks.CODE)}
        before = (set(self.approved), bool(self.strangers))
        self.approved = {worker: n for worker, n in threads.items() if worker in good}
        self.strangers = {w: why for w, why in (self.strangers | found).items() if w in threads}
        if before[1] and (before[0] - set(self.approved) or not self.strangers):
            self.epoch += 1  # chunks may be tied to workers that have left
        self.cores = min(sum(self.approved.values()), self.most or 10**9)
        return list(found.values())

    def _watch(self) -> None:
        while not self._done.wait(POLL_SECONDS):
            had = self.cores
            with suppress(Exception):  # silence is noticed by `check`
                for fault in self._inspect():
                    self.say(f"{fault} It gets no work. {SAME_CODE}")
            if had and not self.cores and not self._done.is_set():
                self.say(f"All workers have left. Waiting up to {self.patience:g} s for others.")

    def check(self) -> None:
        now = time.monotonic()
        if self.client.status == "closed" or now - self._heard > SILENCE_SECONDS:
            raise Failure(f"The scheduler at {self.address} was lost. Start it again.")
        if self.cores:
            self._staffed = now
        elif now - self._staffed > self.patience:
            raise Failure(f"The scheduler at {self.address} has no workers left. Start some.")

    def submit(self, work: bytes, start: int, stop: int) -> Future[tasks.Reply]:
        async def played() -> tasks.Reply:
            only = list(self.approved) if self.strangers else None
            key = f"play-{uuid.uuid4().hex}"
            return await self.client.submit(
                tasks.play, work, start, stop, tasks.CODE, key=key, workers=only
            )

        return asyncio.run_coroutine_threadsafe(played(), self.client.loop.asyncio_loop)


def _name(address: str, workers: dict[str, Any]) -> str:
    name = workers.get(address, {}).get("name", address)
    return address if name == address else f"{name} ({address})"


def _fault(code: object) -> str:
    if isinstance(code, BaseException):
        return f"cannot load cardlab ({first_line(code)})"
    return f"has other cardlab code ({str(code)[:8]}, and here it is {tasks.CODE[:8]})"
