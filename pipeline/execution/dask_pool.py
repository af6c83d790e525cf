"""The workers of a Dask cluster. None of these calls can block on a cluster that has gone."""

import asyncio
import os
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.execution import worker
from cardlab.pipeline.execution.roster import SAME_CODE, Known, Roster, WorkerSource, fault_of
from cardlab.pipeline.execution.worker_pool import POLL_SECONDS, WorkerPool
from cardlab.sims import cache
from cardlab.sims.agents.strategies import held
from cardlab.sims.errors import Failure

if TYPE_CHECKING:
    from distributed import Client

ANSWER_SECONDS, FIRST_ANSWER_SECONDS, QUIET_SECONDS = 15.0, 60.0, 5.0
SPARE_TASKS = 8  # An adaptive cluster grows only while tasks wait.


class DaskPool(WorkerPool):
    """A thread watches the workers come and go, and finds the scheduler again if it is lost."""

    def __init__(
        self,
        client: "Client",
        source: WorkerSource,
        most: int | None,
        patience: float,
        say: Callable[[str], None],
    ) -> None:
        self.client, self.source, self.most = client, source, most
        self.patience, self.say = patience, say
        self.address, self.roster = client.scheduler.address, Roster()
        self.passes_code_on = not source.is_local
        self._failure: Failure | None = None  # what the watching thread has found
        self._asked: dict[str, Future[Any]] = {}  # new workers, for their code
        self._demand: Any = None  # a task that stands for the work, while there is no worker
        self._machine_code: dict[str, bytes] = {}
        self._offered: set[str] = set()  # the names of machine code that workers have had
        self._heard = self._staffed = time.monotonic()
        self._is_cut_off = False
        self._done = threading.Event()

    @property
    def cores(self) -> int:
        if self._is_cut_off or self.client.status != "running":
            return 0
        return min(sum(self.roster.working.values()), self.most or 10**9)

    @property
    def window(self) -> int:
        """Two a core, so that none waits for the driver; one, if other cores are to stay free."""
        if self.most and self.cores < sum(self.roster.working.values()):
            return self.cores
        return 2 * self.cores + (1 if self.source.is_local else SPARE_TASKS)

    def _send(self, method: Any, *args: Any, **options: Any) -> Future[Any]:
        async def call() -> Any:
            return await method(*args, **options)

        return asyncio.run_coroutine_threadsafe(call(), self.client.loop.asyncio_loop)

    def start(self) -> None:
        """Check the code of the scheduler and of the first workers, and then keep watch."""
        began, has_said = time.monotonic(), False
        try:
            self._check_scheduler()
            while True:
                news = self._inspect()
                if self.roster.strangers:
                    raise Failure(
                        "\n".join([*list(self.roster.strangers.values())[:10], SAME_CODE])
                    )
                for line in news:
                    self.say(line)
                if self.cores:
                    break
                waited, is_answering = time.monotonic() - began, self._is_answering()
                if waited > self.source.first_wait and not is_answering:
                    raise self._none_came(self.source.key)
                if QUIET_SECONDS < waited < self.source.first_wait - 1 and not has_said:
                    has_said = True
                    self.say(f"Waiting up to {self.source.first_wait:g} s for a first worker.")
                time.sleep(0.05)
        except (OSError, asyncio.CancelledError):
            raise Failure(f"The scheduler at {self.address} was lost. Start it again.") from None
        self._staffed = time.monotonic()
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._done.set()
        self._demand = None

    def _is_answering(self) -> bool:
        return bool(set(self._asked) - self.roster.stalled.keys())

    def _none_came(self, key: str) -> Failure:
        stalled = " ".join(list(self.roster.stalled.values())[:5])
        return self.source.none_came(self.address, key, stalled and f" that work ({stalled})")

    def _check_scheduler(self) -> None:
        asked = self._send(self.client.run_on_scheduler, eval, worker.ASK_CODE, {})
        error = asked.exception(FIRST_ANSWER_SECONDS)
        if isinstance(error, OSError):
            raise error
        if (code := error or asked.result()) != worker.CODE:
            raise Failure(f"The scheduler at {self.address} {fault_of(code)}. {SAME_CODE}")

    def _inspect(self) -> list[str]:
        """Look at the workers. Returns what has become wrong with any."""
        if self.client.status != "running":
            raise ConnectionError
        asked = self._send(self.client.scheduler.identity, n_workers=-1)
        known, roster = asked.result(ANSWER_SECONDS)["workers"], self.roster
        self._heard, had, was_mixed = time.monotonic(), set(roster.working), roster.is_mixed
        news = roster.update(known, self._codes(known))
        if roster.is_mixed != was_mixed or (roster.is_mixed and had - roster.working.keys()):
            self.epoch += 1  # tasks may be tied to workers that will never play them
        if self._machine_code and (new := roster.working.keys() - had):
            self._send(self._hand_out, dict(self._machine_code), new)
        if known:
            self._demand = None
        elif self._demand is None:
            self._demand = self.client.submit(os.getpid, pure=False)
        self.source.watch([str(about["name"]) for about in known.values()])
        return news

    def _codes(self, known: Known) -> dict[str, object]:
        """Each new worker is asked apart, so that one that is frozen holds up no other."""
        new = self.roster.unchecked(known) - self._asked.keys()
        ask = partial(self._send, self.client.run, eval, worker.ASK_CODE, {}, on_error="return")
        self._asked = {w: f for w, f in self._asked.items() if w in known}
        self._asked |= {address: ask(workers=[address]) for address in new}
        wait([self._asked[address] for address in new], timeout=3)
        answers = [self._asked.pop(w) for w, future in list(self._asked.items()) if future.done()]
        return {w: c for one in answers if not one.exception() for w, c in one.result().items()}

    def _watch(self) -> None:
        while not self._done.wait(POLL_SECONDS):
            had = bool(self.roster.working)
            try:
                news = self._inspect()
                if self._is_cut_off:
                    news.append("The scheduler answers again.")
                    self.epoch, self._is_cut_off = self.epoch + 1, False
                if had and not self.roster.working:
                    seconds = self.source.later_wait(self.patience)
                    left = "No worker can work" if self.roster.stalled else "All workers have left"
                    news.append(f"{left}. Waiting up to {seconds:g} s for others.")
            except Failure as failure:
                self._failure = failure
                return
            except (Exception, asyncio.CancelledError):  # `check` says when it has been too long
                self._find_scheduler()
                continue
            for line in () if self._done.is_set() else news:
                self.say(line)

    def _find_scheduler(self) -> None:
        if self._done.is_set():
            return
        if not self._is_cut_off:
            self._is_cut_off = True
            self.say(
                f"The scheduler at {self.address} does not answer. "
                f"Trying for up to {self.patience:g} s."
            )
        if self.source.reconnect:
            with suppress(Exception):
                old, self.client = self.client, self.source.reconnect()
                self.roster, self._asked, self._demand = Roster(), {}, None
                threading.Thread(target=old.close, daemon=True).start()

    def check(self) -> None:
        now = time.monotonic()
        if self._failure:
            raise self._failure
        is_for_good = self.client.status == "closed" and not self.source.reconnect
        if is_for_good or (self._is_cut_off and now - self._heard > self.patience):
            raise Failure(f"The scheduler at {self.address} was lost. Start it again.")
        if self.cores or self._is_cut_off:
            self._staffed = now
        elif now - self._staffed > max(self.source.later_wait(self.patience), 3 * POLL_SECONDS):
            raise self._none_came("patience")

    async def _hand_out(self, code: dict[str, bytes], workers: Iterable[str]) -> None:
        """A worker that misses it compiles for itself."""
        with suppress(Exception):
            sent = self.client.run(cache.receive, code, workers=list(workers), on_error="ignore")
            await asyncio.wait_for(sent, ANSWER_SECONDS)

    async def _pass_code_on(self, names: set[str], key: str) -> None:
        """From the worker that has the result of this task to all the others."""
        self._offered |= names
        with suppress(Exception):
            maker = (await self.client.scheduler.who_has(keys=[key]))[key]
            asked = self.client.run(cache.code_named, names, workers=list(maker))
            for code in (await asyncio.wait_for(asked, ANSWER_SECONDS)).values():
                self._machine_code |= code
                if others := self.roster.working.keys() - set(maker):
                    await self._hand_out(code, others)

    def submit(
        self, function: Callable[..., worker.Reply], *args: object, is_urgent: bool = False
    ) -> Future[worker.Reply]:
        """A strategy is sent only after a worker has said that it lacks it."""
        client = self.client

        async def call(*sent: worker.Sent) -> worker.Reply:
            options = {
                "key": (key := f"{function.__name__}-{uuid.uuid4().hex}"),
                "workers": list(self.roster.working) if self.roster.is_mixed else None,
                "priority": int(is_urgent),
            }
            with warnings.catch_warnings(action="ignore") if sent else nullcontext():  # of its size
                task = client.submit(function, *args, worker.CODE, *sent, **options)
            reply: worker.Reply = await task
            if self.passes_code_on and (names := set(reply.compiled) - self._offered):
                await self._pass_code_on(names, key)
            return reply

        async def played() -> worker.Reply:
            reply, lacked = await call(), set[str]()
            while isinstance(reply.result, list) and not lacked.issuperset(reply.result):
                lacked.update(reply.result)
                reply = await call([strategy for key in lacked if (strategy := held(key))])
            if isinstance(reply.result, list):
                return worker.Reply(Failure("its players' strategies do not fit in memory"), 0)
            return reply

        try:
            return asyncio.run_coroutine_threadsafe(played(), client.loop.asyncio_loop)
        except RuntimeError:  # the client has just closed
            (lost := Future[worker.Reply]()).cancel()
            return lost
