"""Workers as Slurm jobs. dask-jobqueue submits them, and we watch them in the queue and cancel them.

All jobs of a launch share a name of their own, by which one command finds or cancels them all.
"""

import math
import re
import signal
import subprocess
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.settings import Cluster
from cardlab.pipeline.execution.exit_hooks import BEFORE_EXIT
from cardlab.sims.errors import BadInput, Failure

LOOPBACK = "127.0.0.1"
POLL_SECONDS, CANCEL_SECONDS, DEATH_SECONDS = 3.0, 60.0, 40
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
    return str(subprocess.run(words, check=True, timeout=30, **options).stdout)


def _cluster_class() -> Any:
    """Importing dask-jobqueue replaces the handler of Ctrl-C with one that exits 0."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        from dask_jobqueue import SLURMCluster
    except ImportError:
        raise BadInput("cluster=slurm needs one more package: pip install dask-jobqueue") from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)
    return SLURMCluster


class SlurmJobs:
    """Plain Python holds the GIL, so with `plain` each core of a job gets a process."""

    def __init__(self, keys: Cluster, plain: bool, say: Callable[[str], None]) -> None:
        self.keys, self.plain, self.say = keys, plain, say
        self.name = f"{keys.options.get('job_name', 'cardlab')}-{uuid.uuid4().hex[:8]}"
        self.cluster: Any = None
        self._janitor: subprocess.Popen[bytes] | None = None
        self._worked: set[str] = set()  # the jobs that have had a worker
        self._polled, self._said = 0.0, ""
        self._closing, self._lock = threading.Event(), threading.Lock()

    def _arguments(self) -> dict[str, Any]:
        import dask.config

        keys, options = self.keys, self.keys.options
        scheduler = {"dashboard_address": f"{LOOPBACK}:0", **options.get("scheduler_options", {})}
        if not (keys.interface or options.get("interface") or "interface" in scheduler):
            scheduler.setdefault("host", LOOPBACK)
        usual = dask.config.get("jobqueue.slurm.worker-extra-args", None) or []
        # A later address, which is the user's, wins.
        extra = [f"--dashboard-address={LOOPBACK}:0", *options.get("worker_extra_args", usual)]
        named = ("cores", "memory", "walltime", "queue", "account", "interface")
        return {
            **{key: getattr(keys, key) for key in named},
            "processes": keys.cores if self.plain else 1,
            "death_timeout": DEATH_SECONDS,
            **options,
            "job_name": self.name,
            "scheduler_options": scheduler,
            "worker_extra_args": extra,
        }

    def submit(self) -> None:
        make = _cluster_class()
        BEFORE_EXIT.add(self.cancel)
        try:
            self._janitor = subprocess.Popen(
                ["sh", "-c", JANITOR, self.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            self.cluster = make(**self._arguments())
            self._scale()
            self.cluster.sync(_submitted, self.cluster)
        except Exception as error:
            reason = " ".join(str(error.__cause__ or error).split())[-400:]
            raise Failure(
                f"Slurm's jobs could not be submitted: {reason}. Check the cluster keys."
            ) from None

    def _scale(self) -> None:
        self.cluster.scale(jobs=math.ceil((self.keys.workers or 1) / self.keys.cores))

    def _queue(self) -> dict[str, QueuedJob]:
        listed = _slurm_command("squeue", "-h", "-t", "all", "-n", self.name, "-o", "%i|%T|%r")
        jobs = (QueuedJob(*line.split("|", 2)) for line in listed.splitlines())
        return {job.number: job for job in jobs}

    def watch(self, workers: Collection[str]) -> None:
        """Replaces jobs that have ended, as at their walltime. Raises if the jobs cannot work.

        `workers` are the names of those that are connected.
        """
        ours = {name: str(job.job_id) for name, job in list(self.cluster.workers.items())}
        bases = {*workers, *(name.rpartition("-")[0] for name in workers)}  # NAME-0 is of job NAME
        self._worked |= {number for name, number in ours.items() if name in bases}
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
            for name, number in ours.items():
                job = queue.get(number, QueuedJob(number, "GONE", "None"))
                never = job.state in WAITING and NEVER.fullmatch(job.reason)
                if never or (job.state not in LIVING and number not in self._worked):
                    if not workers:
                        raise Failure(_explain(job))
                    self.say(f"{_explain(job)}\nThe other workers go on.")
                    self._worked.add(number)
                if never or job.state not in LIVING:
                    self.cluster.worker_spec.pop(name, None)
            self._scale()
        self._tell_wait([] if workers else [job for job in queue.values() if job.state in WAITING])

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
        if self.cluster is not None:
            self.cluster.worker_spec.clear()  # so that none is submitted again
        self.cancel()
        if self.cluster is not None:
            self.cluster.workers.clear()  # so that none is cancelled again, one at a time
            with suppress(Exception):
                self.cluster.close(timeout=10)
        if self._janitor:
            self._janitor.kill()
            self._janitor.communicate()


async def _submitted(cluster: Any) -> None:
    """Dask only logs a refusal by sbatch. Asked again, a job raises it."""
    with suppress(Exception):
        await cluster
    for job in [job for job in cluster.workers.values() if job.job_id is None][:1]:
        await job.start()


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
