"""The workers that a scheduler reports, and which of them can be given work."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cardlab.pipeline.execution import worker
from cardlab.sims.errors import Failure, first_line

FROZEN_SECONDS = 10.0  # without a heartbeat; a large cluster beats more slowly, and gets longer
SAME_CODE = "Install the same cardlab there as here, and start it again."
Known = Mapping[str, Mapping[str, Any]]  # what the scheduler says of each worker, by its address


@dataclass
class WorkerSource:
    """Where workers come from. As it stands, someone else starts them."""

    first_wait: float  # seconds, for a first worker
    key: str  # that sets those seconds
    is_local: bool = False
    reconnect: Callable[[], Any] | None = None  # gives a new client

    def watch(self, workers: Collection[str]) -> None:
        """Gets the names of those that are connected. Raises Failure if no more can come."""

    def later_wait(self, patience: float) -> float:
        """Seconds, for new workers once all have left."""
        return patience

    def none_came(self, address: str, key: str, but: str) -> Failure:
        return Failure(
            f"The scheduler at {address} has no workers{but}. Start some with "
            f"`dask worker {address}`, or wait longer with {key}=3600."
        )


def fault_of(code: object) -> str:
    if isinstance(code, BaseException):
        return f"cannot load cardlab ({first_line(code)})"
    return f"has other cardlab code ({str(code)[:8]}, and here it is {worker.CODE[:8]})"


class Roster:
    def __init__(self) -> None:
        self.working: dict[str, int] = {}  # each with its threads
        self.strangers: dict[str, str] = {}  # each with what is wrong with its code
        self.stalled: dict[str, str] = {}  # each with what it does instead of work
        self._ours: set[str] = set()
        self._beats: dict[str, tuple[float, float]] = {}  # the scheduler's time, and ours

    @property
    def is_mixed(self) -> bool:
        """Whether the cluster has workers that must get no work."""
        return bool(self.strangers or self.stalled)

    def unchecked(self, known: Known) -> set[str]:
        return set(known) - {*self._ours, *self.strangers}

    def update(self, known: Known, codes: Mapping[str, object]) -> list[str]:
        """`codes` are the answers of new workers. Returns what has become wrong with any."""
        before = {*self.strangers.values(), *self.stalled.values()}
        self._ours = {w for w in known if w in self._ours or codes.get(w) == worker.CODE}
        # A worker that could not be reached has probably left. If not, it is asked again.
        wrong = {
            w: f"The worker {_name(w, known)} {fault_of(code)}."
            for w, code in codes.items()
            if code != worker.CODE and not isinstance(code, OSError)
        }
        self.strangers = {w: why for w, why in (self.strangers | wrong).items() if w in known}
        self.stalled = {w: f"The worker {_name(w, known)} {how}." for w, how in self._idle(known)}
        self.working = {w: known[w]["nthreads"] for w in self._ours - self.stalled.keys()}
        strange = (f"{why} It gets no work. {SAME_CODE}" for why in set(wrong.values()) - before)
        idle = (f"{why} Its work goes to others." for why in set(self.stalled.values()) - before)
        return [*strange, *idle]

    def _idle(self, known: Known) -> Iterator[tuple[str, str]]:
        now, old = time.monotonic(), self._beats
        self._beats = {
            w: old[w] if w in old and old[w][0] == about["last_seen"] else (about["last_seen"], now)
            for w, about in known.items()
        }
        for address, (_, since) in self._beats.items():
            if now - since > FROZEN_SECONDS + len(known) / 50:
                yield address, "does not answer"
            elif known[address].get("status") == "paused":
                yield address, "is paused by Dask, since it is short of memory"


def _name(address: str, known: Known) -> str:
    name = known.get(address, {}).get("name", address)
    return address if name == address else f"{name} ({address})"
