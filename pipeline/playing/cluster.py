"""Starting or reaching a cluster: embedded, remote, Slurm, or a caller's own client."""

import json
import logging
import math
import re
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.plan import Point
from cardlab.pipeline.config.settings import Cluster
from cardlab.pipeline.playing.crew import Crew, DaskCrew
from cardlab.pipeline.playing.progress import Progress
from cardlab.sims.errors import BadInput, Failure, first_line

LOOPBACK = "127.0.0.1"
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

    from cardlab.sims.native.counting import count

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


def _submit_jobs(cluster: Any, keys: Cluster) -> None:
    """Asked again and again, this replaces jobs whose workers have gone, as at their walltime."""
    cluster.scale(jobs=math.ceil((keys.workers or 1) / keys.cores))


def _slurm(keys: Cluster) -> Any:
    import dask.config

    try:
        from dask_jobqueue import SLURMCluster
    except ImportError:
        raise BadInput("cluster=slurm needs one more package: pip install dask-jobqueue") from None
    given: dict[str, Any] = {
        key: getattr(keys, key)
        for key in ("cores", "memory", "walltime", "queue", "account", "interface")
    }
    given["processes"] = 1
    scheduler = {"dashboard_address": f"{LOOPBACK}:0", **keys.options.get("scheduler_options", {})}
    if not (keys.interface or keys.options.get("interface") or "interface" in scheduler):
        scheduler.setdefault("host", LOOPBACK)
    usual = dask.config.get("jobqueue.slurm.worker-extra-args", None) or []
    extra = [f"--dashboard-address={LOOPBACK}:0", *keys.options.get("worker_extra_args", usual)]
    cluster = None
    try:
        arguments: dict[str, Any] = given | {**keys.options, "scheduler_options": scheduler}
        arguments["worker_extra_args"] = extra  # a later address, which is the user's, wins
        cluster = SLURMCluster(**arguments)
        _submit_jobs(cluster, keys)
        cluster.sync(cluster._correct_state)
        for job in [job for job in cluster.workers.values() if job.job_id is None][:1]:
            cluster.sync(job.start)  # Dask only logs a refusal by sbatch; asked again, it raises
    except Exception as error:
        if cluster is not None:
            _close(cluster)
        reason = " ".join(str(error.__cause__ or error).split())[:400]
        raise Failure(
            f"Slurm's jobs could not be submitted: {reason}. Check the cluster keys."
        ) from None
    return cluster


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
def crew_for(
    keys: Cluster, points: Sequence[Point], patience: float, progress: Progress, client: Any = None
) -> Iterator[Crew]:
    from dask.system import CPU_COUNT

    if not client and _wants_this_thread(keys, points):
        yield Crew()
        return
    kind, cores, cluster = "given" if client else keys.kind, keys.workers or CPU_COUNT, None
    long_run = sum(point.trials for point in points) >= DASHBOARD_TRIALS
    dashboard = kind != "local" or keys.dashboard or long_run
    with ExitStack() as stack:
        if kind == "remote":
            client = _connect(_address(keys), keys.timeout)
        elif kind != "given":
            plain = kind == "local" and any(point.cell.plain for point in points)
            cluster = (
                _slurm(keys) if kind == "slurm" else _embedded(0 if plain else cores, dashboard)
            )
            stack.callback(_close, cluster)
            if plain:
                stack.enter_context(_processes(cluster.scheduler_address, cores))
            client = _connect(cluster, 30)
        if kind != "given":
            stack.callback(_close, client)
        crew = DaskCrew(client, keys.workers, patience, progress.say)
        stack.callback(crew.close)
        if kind == "slurm":
            progress.tell("The jobs are in Slurm's queue. Waiting for a first worker.")
            crew.upkeep = lambda: _submit_jobs(cluster, keys)
        crew.start(keys.timeout)
        with suppress(KeyError):  # a scheduler without a dashboard
            if dashboard and (link := client.dashboard_link):
                progress.tell(f"Dask dashboard: {link}")
        yield crew
