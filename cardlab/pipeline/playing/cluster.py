"""Starting or reaching a cluster: embedded, remote, Slurm, or a caller's own client."""

import json
import logging
import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.plan import Plan
from cardlab.pipeline.playing.crew import Crew, DaskCrew
from cardlab.pipeline.playing.progress import Progress
from cardlab.sims.errors import BadInput, Failure, first_line

LOOPBACK = "127.0.0.1"
DASHBOARD_TRIALS = 10**8  # a shorter run is over before its dashboard has loaded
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


def _embedded(keys: Mapping[str, Any], dashboard: bool) -> Any:
    """Kernels release the GIL, so threads are as fast as processes, and start and end at once."""
    import dask.config
    from dask.system import CPU_COUNT
    from distributed import LocalCluster, Worker
    from numba.core.registry import cpu_target

    class PlainWorker(Worker):
        """An address keeps it on loopback, but would also make it load Bokeh for a dashboard."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"dashboard": False})

    # Numba's late imports happen here, so that they cannot cross the driver's in another thread.
    cpu_target.target_context.refresh()
    routes: dict[str, Any] = {} if dashboard else {"distributed.scheduler.http.routes": []}
    with dask.config.set(_QUIET | routes):
        return LocalCluster(
            n_workers=1,
            threads_per_worker=keys["workers"] or CPU_COUNT,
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


def _slurm(keys: Mapping[str, Any]) -> Any:
    try:
        from dask_jobqueue import SLURMCluster
    except ImportError:
        raise BadInput("cluster=slurm needs one more package: pip install dask-jobqueue") from None
    given = {
        key: keys[key] for key in ("cores", "memory", "walltime", "queue", "account", "interface")
    }
    given |= {"processes": 1, "scheduler_options": {"dashboard_address": f"{LOOPBACK}:0"}}
    if not keys["interface"] and "scheduler_options" not in keys["options"]:
        given["scheduler_options"]["host"] = LOOPBACK
    cluster = None
    try:
        cluster = SLURMCluster(**given | keys["options"])
        cluster.scale(jobs=math.ceil(keys["workers"] / keys["cores"]))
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


def _address(keys: Mapping[str, Any]) -> str:
    if keys["address"]:
        return str(keys["address"])
    try:
        return str(json.loads(Path(keys["scheduler_file"]).expanduser().read_bytes())["address"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BadInput(
            f"cluster.scheduler_file={keys['scheduler_file']} cannot be read: {first_line(error)}. "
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
def crew_for(plan: Plan, progress: Progress, client: Any = None) -> Iterator[Crew]:
    keys, kind = plan.cluster, "given" if client else plan.cluster["kind"]
    if kind == "local" and plan.points[0].work.plain:
        yield Crew()
        return
    long_run = sum(point.trials for point in plan.points) >= DASHBOARD_TRIALS
    dashboard = kind != "local" or keys["dashboard"] or long_run
    with ExitStack() as stack:
        if kind == "remote":
            client = _connect(_address(keys), keys["timeout"])
        elif kind != "given":
            cluster = _embedded(keys, dashboard) if kind == "local" else _slurm(keys)
            stack.callback(_close, cluster)
            client = _connect(cluster, 30)
        if kind != "given":
            stack.callback(_close, client)
        if kind == "slurm":
            progress.tell("The jobs are in Slurm's queue. Waiting for a first worker.")
        crew = DaskCrew(client, keys["workers"], plan.patience, progress.say)
        stack.callback(crew.close)
        crew.start(keys.get("timeout", 5.0))
        with suppress(KeyError):  # a scheduler without a dashboard
            if dashboard and (link := client.dashboard_link):
                progress.tell(f"Dask dashboard: {link}")
        yield crew
