"""Workers as Slurm jobs. dask-jobqueue submits them, and we watch them in the queue and cancel them.

All jobs of a launch share a name of their own, by which one command finds or cancels them all.
"""

import itertools
import math
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.settings import Cluster
from cardlab.pipeline.execution.exit_hooks import BEFORE_EXIT
from cardlab.pipeline.execution.keys import NO_PAGES, environment_of, new_keys
from cardlab.pipeline.execution.local import LOOPBACK, close_pages
from cardlab.pipeline.execution.roster import WorkerSource
from cardlab.sims.errors import BadInput, Failure

POLL_SECONDS, CANCEL_SECONDS, DEATH_SECONDS = 3.0, 60.0, 40
FIRST_PAUSES = (0, 1, 2)  # seconds before each try of the first job
LOG_LINES = 12
WAITING, LIVING = ("PENDING",), ("PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "COMPLETING")
# Slurm's reasons for which a waiting job will never start.
NEVER = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config|Inactive)|BadConstraints|DependencyNeverSatisfied"
    r"|Invalid(Account|QOS)|\w*(PerJob|PerNode)\w*|QOSMin\w+|MaxMemPerLimit|launch.failed.*"
)
# It waits for its input to close, which happens however the driver ends, even by `kill -9`.
JANITOR = 'read _; for _ in 1 2; do scancel --name="$0"; sleep 2; done'


@dataclass(frozen=True)
class QueuedJob:
    number: str
    state: str
    reason: str


def _slurm_command(*words: str) -> str:
    """In its own session, so that Ctrl-C at the terminal does not cut it short."""
    options: dict[str, Any] = {"capture_output": True, "text": True, "start_new_session": True}
    return str(subprocess.run(words, check=True, timeout=30, env=_unfiltered(), **options).stdout)


def _unfiltered() -> dict[str, str]:
    """The environment without the variables by which a user's habits would hide jobs."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}


def _jobqueue() -> Any:
    """Importing dask-jobqueue replaces the handler of Ctrl-C with one that exits 0."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        import dask_jobqueue.slurm
    except ImportError:
        raise BadInput("cluster=slurm needs one more package: pip install dask-jobqueue") from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)
    return dask_jobqueue.slurm


def _private_classes() -> tuple[type, type]:
    """dask-jobqueue would write the keys into the current folder, and the script for all to read."""
    slurm = _jobqueue()

    class PrivateJob(slurm.SLURMJob):  # type: ignore[name-defined]
        @contextmanager
        def job_file(self) -> Iterator[str]:
            with tempfile.NamedTemporaryFile("w", suffix=".sh") as file:
                file.write(self.job_script())
                file.flush()
                yield file.name

    class PrivateCluster(slurm.SLURMCluster):  # type: ignore[name-defined]
        def _get_worker_security(self, security: object) -> Any:
            is_in_memory = "\n" in (getattr(security, "tls_worker_key", None) or "")
            return None if is_in_memory else security

    return PrivateCluster, PrivateJob


class SlurmJobs(WorkerSource):
    """Plain Python holds the GIL, so with `plain` each core of a job gets a process."""

    def __init__(
        self, keys: Cluster, plain: bool, patience: float, say: Callable[[str], None]
    ) -> None:
        super().__init__(keys.timeout, "cluster.timeout")
        self.keys, self.plain, self.patience, self.say = keys, plain, patience, say
        self.name = f"{keys.options.get('job_name', 'cardlab')}-{uuid.uuid4().hex[:8]}"
        self.cluster: Any = None
        self._janitor: subprocess.Popen[bytes] | None = None
        self._jobs: dict[str, str] = {}  # the number of each, by the name of its worker
        self._worked: set[str] = set()  # the jobs that have had a worker
        self._names = (f"cardlab{number}" for number in itertools.count())
        self._refused_since: float | None = None
        self._polled, self._said = 0.0, ""
        self._closing, self._lock = threading.Event(), threading.Lock()

    def later_wait(self, patience: float) -> float:
        """Each job that ends is replaced, so one is always on its way."""
        return self.first_wait

    def none_came(self, address: str, key: str, but: str) -> Failure:
        return Failure(
            f"No job has left Slurm's queue in {self.first_wait:g} s. Ask for less, or wait longer "
            "with cluster.timeout."
        )

    def _setting(self, name: str) -> Any:
        """The user's, or else the site's."""
        import dask.config

        section = self.keys.options.get("config_name", "slurm")
        return self.keys.options.get(name, dask.config.get(f"jobqueue.{section}.{name}", None))

    def _arguments(self) -> dict[str, Any]:
        keys, security = self.keys, new_keys()
        interface = keys.interface or self._setting("interface")
        scheduler = {"dashboard_address": f"{LOOPBACK}:0", "dashboard": keys.dashboard}
        scheduler |= self._setting("scheduler_options") or {}
        if keys.interface and "scheduler_options" not in keys.options:  # it wins over the site's
            scheduler = {k: v for k, v in scheduler.items() if k not in ("host", "interface")}
        if not (interface or "interface" in scheduler):
            scheduler.setdefault("host", LOOPBACK)
        # A later address, which is the user's, wins.
        extra = ["--no-dashboard", f"--dashboard-address={LOOPBACK}:0"]
        exports = [f"export {k}={shlex.quote(v)}" for k, v in environment_of(security).items()]
        return {
            **{
                key: getattr(keys, key)
                for key in ("cores", "memory", "walltime", "queue", "account")
            },
            "processes": keys.cores if self.plain else 1,
            "death_timeout": DEATH_SECONDS,
            **keys.options,
            "security": security,
            "protocol": "tls://",
            "interface": interface,
            "job_name": self.name,
            "scheduler_options": scheduler,
            "worker_extra_args": [*extra, *(self._setting("worker_extra_args") or ())],
            "job_script_prologue": [*exports, *(self._setting("job_script_prologue") or ())],
        }

    def submit(self) -> None:
        import dask.config

        cluster_class, job_class = _private_classes()
        BEFORE_EXIT.add(self.cancel)
        try:
            self._janitor = subprocess.Popen(
                ["sh", "-c", JANITOR, self.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                env=_unfiltered(),
            )
            with dask.config.set({} if self.keys.dashboard else NO_PAGES):
                self.cluster = cluster_class(job_cls=job_class, **self._arguments())
            if not self.keys.dashboard:
                close_pages(self.cluster)
            for pause in FIRST_PAUSES:
                time.sleep(pause)
                if not (refusal := self._fill_up()) or self._jobs:
                    return
        except Exception as error:
            refusal = str(error.__cause__ or error)
        raise _not_submitted(refusal)

    def _fill_up(self) -> str:
        """Submits the jobs that are lacking. Returns why sbatch has refused one, if it has.

        They are not left to `cluster.scale`, which gives a new job the name of the one that it
        replaces, and then takes it for that one.
        """

        async def started(name: str) -> str:
            spec = self.cluster.new_spec
            job = spec["cls"](self.cluster.scheduler_address, name=name, **spec["options"])
            await job.start()
            return str(job.job_id)

        wanted = math.ceil((self.keys.workers or 1) / self.keys.cores)
        while len(self._jobs) < wanted and not self._closing.is_set():
            try:
                name = next(self._names)
                self._jobs[name] = self.cluster.sync(started, name)
            except RuntimeError as error:
                return str(error).rpartition("stderr:")[2].strip()
        return ""

    def _queue(self) -> dict[str, QueuedJob]:
        """With hidden partitions too. A job of an array is listed under the array's number."""
        listed = _slurm_command("squeue", "-ah", "-t", "all", "-n", self.name, "-o", "%F|%T|%r")
        jobs = [QueuedJob(*line.split("|", 2)) for line in listed.splitlines()]
        return {job.number: job for job in sorted(jobs, key=lambda job: job.state in LIVING)}

    def watch(self, workers: Collection[str]) -> None:
        """Replaces jobs that have ended, as at their walltime. Raises if the jobs cannot work."""
        bases = {name.partition("-")[0] for name in workers}  # NAME-0 is of job NAME
        self._worked |= {number for name, number in self._jobs.items() if name in bases}
        if time.monotonic() < self._polled + POLL_SECONDS:
            return
        self._polled = time.monotonic()
        with self._lock:
            if self._closing.is_set():
                return
            try:
                queue = self._queue()
            except (OSError, subprocess.SubprocessError):
                return  # a busy controller answers the next time
            for name, number in list(self._jobs.items()):
                job = queue.get(number, QueuedJob(number, "GONE", "None"))
                never = job.state in WAITING and NEVER.fullmatch(job.reason)
                if (never or job.state not in LIVING) and number not in self._worked:
                    if not workers:
                        raise Failure(_explain(job))
                    self.say(f"{_explain(job)}\nThe other workers go on.")
                    self._worked.add(number)
                if job.state not in LIVING:
                    del self._jobs[name]
            self._bear_with(self._fill_up())
        self._tell_wait([] if workers else [job for job in queue.values() if job.state in WAITING])

    def _bear_with(self, refusal: str) -> None:
        if not refusal:
            self._refused_since = None
        elif self._refused_since is None:
            self._refused_since = time.monotonic()
            self.say(f"Slurm has refused a job, which will be submitted again: {refusal[-400:]}")
        elif self._jobs:
            self._refused_since = time.monotonic()
        elif time.monotonic() > self._refused_since + self.patience:
            raise _not_submitted(refusal)

    def _tell_wait(self, jobs: list[QueuedJob]) -> None:
        reasons = Counter(job.reason for job in jobs if job.reason != "None")
        said = ", ".join(sorted(reasons))
        if said and said != self._said:
            counts = ", ".join(f"{reason} ({n})" for reason, n in reasons.most_common())
            self.say(f"Waiting for jobs in Slurm's queue. Slurm's reasons: {counts}.")
        self._said = said

    def cancel(self) -> None:
        """All at once, and it waits until they have left the queue. From any thread, any time."""
        self._closing.set()
        deadline, empty = time.monotonic() + CANCEL_SECONDS, 0
        with self._lock, suppress(OSError, subprocess.SubprocessError):
            while self.cancel in BEFORE_EXIT and empty < 2 and time.monotonic() < deadline:
                _slurm_command("scancel", "--name", self.name)
                left = any(job.state in LIVING for job in self._queue().values())
                empty = 0 if left else empty + 1  # twice, since an sbatch may be under way
                time.sleep(0.2)
            BEFORE_EXIT.discard(self.cancel)

    def close(self) -> None:
        self.cancel()
        if self.cluster is not None:
            with suppress(Exception):
                self.cluster.close(timeout=10)
        if self._janitor:
            self._janitor.kill()
            self._janitor.communicate()


def _not_submitted(refusal: str) -> Failure:
    reason = " ".join(refusal.split())[-400:].rstrip(".")
    return Failure(f"Slurm's jobs could not be submitted: {reason}. Check the cluster keys.")


def _explain(job: QueuedJob) -> str:
    if job.state in WAITING:
        return (
            f"Slurm can never start job {job.number}: {job.reason}. Check cluster.walltime, "
            "cluster.cores, cluster.memory and cluster.queue against the queue's limits."
        )
    text = (
        f"Slurm's job {job.number} ended before its worker had connected ({job.state}, reason "
        f"{job.reason}). Check cluster.options, and that the nodes reach cluster.interface."
    )
    with suppress(OSError, subprocess.SubprocessError):
        about = _slurm_command("scontrol", "show", "job", job.number)
        for log in re.findall(r"StdErr=(.+)", about)[:1]:
            lines = Path(log).read_text("utf-8", "replace").splitlines()[-LOG_LINES:]
            return "\n  ".join([f"{text}\nThe end of {log}:", *(lines or ["(it is empty)"])])
    return text
