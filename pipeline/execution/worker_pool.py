"""The workers that a study may use. None of these calls can block on a cluster that has gone."""

import asyncio
import threading
import time
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from cardlab.pipeline.execution import worker
from cardlab.pipeline.execution.slurm import SlurmJobs
from cardlab.sims.agents.strategies import Recipe, Strategy, held
from cardlab.sims.errors import Failure, first_line

POLL_SECONDS, SILENCE_SECONDS = 1.0, 60.0
FROZEN_SECONDS = 10.0  # without a heartbeat; a large cluster beats more slowly, and gets longer
SAME_CODE = "Install the same cardlab there as here, and start it again."


class WorkerPool:
    """The launching thread itself, which is where a debugger wants the game."""

    cores = 1
    epoch = 0  # when it changes, the chunks in flight may never come back

    @property
    def window(self) -> int:
        """How many chunks may be in flight."""
        return 1

    def submit(self, cell: bytes, start: int, stop: int) -> Future[worker.Reply]:
        return self._task(worker.play, cell, start, stop)

    def advance(self, recipe: Recipe, so_far: Strategy | None) -> Future[worker.Reply]:
        return self._task(worker.make, recipe, so_far)

    def _task(self, function: Callable[..., worker.Reply], *args: Any) -> Future[worker.Reply]:
        future: Future[worker.Reply] = Future()
        future.set_result(function(*args, worker.CODE))
        return future

    def check(self) -> None:
        """Raises Failure if play cannot go on."""


class DaskPool(WorkerPool):
    """The workers of a Dask cluster that have our code. A thread watches them come and go."""

    def __init__(
        self,
        client: Any,
        most: int | None,
        patience: float,
        say: Callable[[str], None],
        jobs: SlurmJobs | None = None,
    ) -> None:
        self.client, self.most, self.patience, self.say = client, most, patience, say
        self.address = client.scheduler.address
        self.approved: dict[str, int] = {}
        self.strangers: dict[str, str] = {}
        self.frozen: set[str] = set()
        self.cores = 0
        self.jobs, self._timeout = jobs, 0.0
        self._failure: Failure | None = None  # what the watching thread has found
        self._asked: dict[str, Future[Any]] = {}
        self._beats: dict[str, tuple[float, float]] = {}  # the scheduler's time, and ours
        self._mixed = False  # the cluster has workers that must get no work
        self._heard = self._staffed = time.monotonic()
        self._done = threading.Event()

    @property
    def window(self) -> int:
        """Two a core, so that none waits for the driver; one, if other cores are to stay free."""
        return self.cores if self.cores < sum(self.approved.values()) else 2 * self.cores + 1

    def _send(self, method: Any, *args: Any, **options: Any) -> Future[Any]:
        async def call() -> Any:
            return await method(*args, **options)

        return asyncio.run_coroutine_threadsafe(call(), self.client.loop.asyncio_loop)

    def _ask(self, method: Any, *args: Any, **options: Any) -> Any:
        return self._send(method, *args, **options).result(SILENCE_SECONDS)

    def start(self, timeout: float) -> None:
        """Check the code of the scheduler and of the first workers, and then keep watch."""
        try:
            code = self._ask(self.client.run_on_scheduler, eval, worker.ASK_CODE, {})
        except Exception as error:
            code = error
        if code != worker.CODE:
            raise Failure(f"The scheduler at {self.address} {_fault(code)}. {SAME_CODE}")
        self._timeout, deadline = timeout, time.monotonic() + timeout
        while not self._inspect() and not self.cores:
            if time.monotonic() > deadline and not set(self._asked) - self.frozen:
                if self.jobs:
                    raise self._queued_too_long()
                but = f" that answer ({', '.join(self.frozen)} is silent)" if self.frozen else ""
                raise Failure(
                    f"The scheduler at {self.address} has no workers{but}. Start some with "
                    f"`dask worker {self.address}`, or wait longer with cluster.timeout=600."
                )
            time.sleep(0.05)
        if self.strangers:
            raise Failure("\n".join([*list(self.strangers.values())[:10], SAME_CODE]))
        self._staffed = time.monotonic()
        threading.Thread(target=self._watch, daemon=True).start()

    def _queued_too_long(self) -> Failure:
        return Failure(
            f"No job has left Slurm's queue in {self._timeout:g} s. Ask for less, or wait longer "
            "with cluster.timeout."
        )

    def close(self) -> None:
        self._done.set()

    def _inspect(self) -> list[str]:
        """Look at the workers. Returns what is wrong with the code of those that are new."""
        known = self._ask(self.client.scheduler.identity, n_workers=-1)["workers"]
        self._heard, had, was_mixed = time.monotonic(), set(self.approved), self._mixed
        codes = self._codes(known)
        # A worker that could not be reached has probably left. If not, it is asked again.
        wrong = {w: c for w, c in codes.items() if c != worker.CODE and not isinstance(c, OSError)}
        found = {w: f"The worker {_name(w, known)} {_fault(code)}." for w, code in wrong.items()}
        good = {*had, *(address for address, code in codes.items() if code == worker.CODE)}
        frozen = self._silent(known)
        for address in frozen - self.frozen:
            self.say(
                f"The worker {_name(address, known)} does not answer. Its work goes to others."
            )
        self.approved = {w: known[w]["nthreads"] for w in known if w in good - frozen}
        self.strangers = {w: why for w, why in (self.strangers | found).items() if w in known}
        self.frozen, self._mixed = frozen, bool(self.strangers or frozen)
        if self._mixed != was_mixed or (self._mixed and had - set(self.approved)):
            self.epoch += 1  # chunks may be tied to workers that will never play them
        self.cores = min(sum(self.approved.values()), self.most or 10**9)
        if self.jobs:
            self.jobs.watch([str(about["name"]) for about in known.values()])
        return list(found.values())

    def _codes(self, known: dict[str, Any]) -> dict[str, object]:
        """Each new worker is asked apart, so that one that is frozen holds up no other."""
        new = set(known) - {*self.approved, *self.strangers, *self._asked}
        ask = partial(self._send, self.client.run, eval, worker.ASK_CODE, {}, on_error="return")
        self._asked = {w: f for w, f in self._asked.items() if w in known}
        self._asked |= {address: ask(workers=[address]) for address in new}
        wait([self._asked[address] for address in new], timeout=3)
        answers = [self._asked.pop(w) for w, future in list(self._asked.items()) if future.done()]
        return {w: c for one in answers if not one.exception() for w, c in one.result().items()}

    def _silent(self, known: dict[str, Any]) -> set[str]:
        now, old = time.monotonic(), self._beats
        self._beats = {
            w: old[w] if w in old and old[w][0] == about["last_seen"] else (about["last_seen"], now)
            for w, about in known.items()
        }
        longest = FROZEN_SECONDS + len(known) / 50
        return {address for address, (_, since) in self._beats.items() if now - since > longest}

    def _watch(self) -> None:
        while not self._done.wait(POLL_SECONDS):
            had = self.cores
            with suppress(Exception):  # silence is noticed by `check`
                try:
                    for fault in self._inspect():
                        self.say(f"{fault} It gets no work. {SAME_CODE}")
                except Failure as failure:
                    self._failure = failure
                    return
            if had and not self.cores and not self._done.is_set():
                wait = (
                    "for Slurm's next job" if self.jobs else f"up to {self.patience:g} s for others"
                )
                self.say(f"All workers have left. Waiting {wait}.")

    def check(self) -> None:
        now = time.monotonic()
        if self._failure:
            raise self._failure
        if self.client.status == "closed" or now - self._heard > SILENCE_SECONDS:
            raise Failure(f"The scheduler at {self.address} was lost. Start it again.")
        if self.cores:
            self._staffed = now
        elif self.jobs:  # each job that ends is replaced, so one is always on its way
            if now - self._staffed > self._timeout:
                raise self._queued_too_long()
        elif now - self._staffed > self.patience:
            raise Failure(f"The scheduler at {self.address} has no workers left. Start some.")

    def _task(self, function: Callable[..., worker.Reply], *args: Any) -> Future[worker.Reply]:
        """A strategy is sent only after a worker has said that it lacks it."""

        async def call(*sent: worker.Sent) -> worker.Reply:
            only = list(self.approved) if self._mixed else None
            key = f"{function.__name__}-{uuid.uuid4().hex}"
            with warnings.catch_warnings(action="ignore") if sent else nullcontext():  # of its size
                task = self.client.submit(
                    function, *args, worker.CODE, *sent, key=key, workers=only
                )
            return await task

        async def played() -> worker.Reply:
            reply, lacked = await call(), set[str]()
            while isinstance(reply.result, list) and not lacked.issuperset(reply.result):
                lacked.update(reply.result)
                reply = await call([strategy for key in lacked if (strategy := held(key))])
            if isinstance(reply.result, list):
                return worker.Reply(Failure("its players' strategies do not fit in memory"), 0)
            return reply

        return asyncio.run_coroutine_threadsafe(played(), self.client.loop.asyncio_loop)


def _name(address: str, workers: dict[str, Any]) -> str:
    name = workers.get(address, {}).get("name", address)
    return address if name == address else f"{name} ({address})"


def _fault(code: object) -> str:
    if isinstance(code, BaseException):
        return f"cannot load cardlab ({first_line(code)})"
    return f"has other cardlab code ({str(code)[:8]}, and here it is {worker.CODE[:8]})"
