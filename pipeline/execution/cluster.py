"""Starting or reaching a cluster: embedded, remote, Slurm, or a caller's own client."""

import json
import logging
import re
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.settings import Cluster
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.slurm import LOOPBACK, SlurmJobs
from cardlab.pipeline.execution.worker_pool import DaskPool, WorkerPool
from cardlab.pipeline.plan.plan import Point
from cardlab.sims.errors import BadInput, Failure, first_line

DASHBOARD_TRIALS = 10**8  # a shorter run is over before its dashboard has loaded
FEW_PLAIN_TRIALS = 1000  # are over before other processes have started
# Housekeeping that one worker in this process does not need, and that would take its cores.
_QUIET: dict[str, Any] = {
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.admin.system-monitor.disk": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.comm.require-encryption": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.http.routes": [],
}


def _embedded(threads: int, dashboard: bool) -> Any:
    """Kernels release the GIL, so threads are as fast as processes, and start and end at once."""
    import dask.config
    import numpy as np
    from distributed import LocalCluster, Worker

    from cardlab.sims.sampling.native.counting import count

    class PlainWorker(Worker):
        """An address keeps it on loopback, but would also make it load Bokeh for a dashboard."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"dashboard": False})

    if threads:  # Numba's late imports happen here, and cannot cross the driver's in a thread
        count(np.zeros((1, 1), np.int32), [])
    routes: dict[str, Any] = {} if dashboard else {"distributed.scheduler.http.routes": []}
    with dask.config.set(_QUIET | routes):
        return LocalCluster(
            n_workers=1 if threads else 0,
            threads_per_worker=threads or 1,
            processes=False,
            worker_class=PlainWorker,
            protocol="tcp",
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": dashboard},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        )


def _address(keys: Cluster) -> str:
    if keys.address:
        return str(keys.address)
    try:
        return str(json.loads(Path(str(keys.scheduler_file)).expanduser().read_bytes())["address"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BadInput(
            f"cluster.scheduler_file={keys.scheduler_file} cannot be read: {first_line(error)}. "
            "Give the file that `dask scheduler --scheduler-file FILE` wrote."
        ) from None


def _connect(target: Any, timeout: float) -> Any:
    from distributed import Client

    try:
        with warnings.catch_warnings(action="ignore"):  # the code check says what matters
            return Client(target, timeout=timeout, set_as_default=False)
    except Exception as error:
        kind = BadInput if isinstance(error, ValueError) else Failure
        raise kind(
            f"The scheduler at {target} cannot be reached: {first_line(error)}. Check "
            "cluster.address (tcp://HOST:8786), and that `dask scheduler` runs there."
        ) from None


def _close(thing: Any) -> None:
    with suppress(Exception):  # the counts are in; a cluster that closes badly changes nothing
        thing.close(timeout=10)


@contextmanager
def _processes(address: str, count: int) -> Iterator[None]:
    """Workers for plain Python, which holds the GIL. Each ends when its scheduler is gone."""
    command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
    command += ["--nthreads=1", "--memory-limit=0", "--death-timeout=60", f"--host={LOOPBACK}"]
    command += ["--no-dashboard", f"--dashboard-address={LOOPBACK}:0"]
    quiet = subprocess.DEVNULL
    workers = [
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) for _ in range(count)
    ]
    try:
        yield
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


def _wants_this_thread(keys: Cluster, points: Sequence[Point]) -> bool:
    """A debugger can stop only a game that is played by the launching thread."""
    cells = [point.cell for point in points]
    stops = any(re.search(r"breakpoint\(|set_trace\(", cell.source.text) for cell in cells)
    few = sum(point.trials for point in points) <= FEW_PLAIN_TRIALS and cells[0].plain
    debugged = stops or sys.gettrace() is not None or keys.workers == 1
    return keys.kind == "local" and (few or (debugged and all(cell.plain for cell in cells)))


@contextmanager
def pool_for(
    keys: Cluster, points: Sequence[Point], patience: float, progress: Progress, client: Any = None
) -> Iterator[WorkerPool]:
    from dask.system import CPU_COUNT

    if not client and _wants_this_thread(keys, points):
        yield WorkerPool()
        return
    kind, cores = "given" if client else keys.kind, keys.workers or CPU_COUNT
    long_run = sum(point.trials for point in points) >= DASHBOARD_TRIALS
    dashboard = kind != "local" or keys.dashboard or long_run
    plain = any(point.cell.plain for point in points)
    jobs = SlurmJobs(keys, plain, progress.say) if kind == "slurm" else None
    with ExitStack() as stack:
        if jobs:
            stack.callback(jobs.close)
            jobs.submit()
            progress.tell("The jobs are in Slurm's queue. Waiting for a first worker.")
            client = _connect(jobs.cluster, 30)
        elif kind == "remote":
            client = _connect(_address(keys), keys.timeout)
        elif kind == "local":
            cluster = _embedded(0 if plain else cores, dashboard)
            stack.callback(_close, cluster)
            if plain:
                stack.enter_context(_processes(cluster.scheduler_address, cores))
            client = _connect(cluster, 30)
        if kind != "given":
            stack.callback(_close, client)
        pool = DaskPool(client, keys.workers, patience, progress.say, jobs)
        stack.callback(pool.close)
        pool.start(keys.timeout)
        with suppress(KeyError):  # a scheduler without a dashboard
            if dashboard and (link := client.dashboard_link):
                progress.tell(f"Dask dashboard: {link}")
        yield pool
