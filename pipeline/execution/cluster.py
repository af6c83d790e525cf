"""Starting or reaching a cluster: embedded, remote, Slurm, or a caller's own client."""

import json
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.config.settings import Cluster
from cardlab.pipeline.execution.dask_pool import DaskPool
from cardlab.pipeline.execution.local import local_cluster, worker_processes
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.roster import WorkerSource
from cardlab.pipeline.execution.slurm import SlurmJobs
from cardlab.pipeline.execution.worker_pool import WorkerPool
from cardlab.pipeline.plan.plan import Point
from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.errors import BadInput, Failure, first_line
from cardlab.sims.sampling.chunk import FEW_TRIALS

if TYPE_CHECKING:
    from distributed import Client

FEW_PLAIN_TRIALS = 1000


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


def _connect(target: object, timeout: float) -> "Client":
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


def _own_client(target: object, timeout: float, stack: ExitStack) -> "Client":
    stack.callback(_close, client := _connect(target, timeout))
    return client


def import_numba(keys: Cluster, points: Sequence[Point]) -> None:
    """For workers that are threads. Its late imports happen here, and cannot cross the driver's."""
    compiled = (point for point in points if not point.cell.plain)
    if keys.kind == "local" and any(p.trials > FEW_TRIALS or recipes_of(p.cell) for p in compiled):
        import numpy as np

        from cardlab.sims.sampling.native.counting import count

        count(np.zeros((1, 1), np.int32), [])


def wants_this_thread(keys: Cluster, points: Sequence[Point]) -> bool:
    """A few games are over before a cluster has started, and a debugger can stop only this thread."""
    cells, trials = [point.cell for point in points], sum(point.trials for point in points)
    if keys.kind != "local" or keys.dashboard:
        return False
    if not all(cell.plain for cell in cells):
        return trials <= FEW_TRIALS and not any(cell.watched or cell.counting.way for cell in cells)
    stops = any(re.search(r"breakpoint\(|set_trace\(", cell.source.text) for cell in cells)
    return trials <= FEW_PLAIN_TRIALS or stops or sys.gettrace() is not None or keys.workers == 1


@contextmanager
def pool_for(
    keys: Cluster,
    points: Sequence[Point],
    patience: float,
    progress: Progress,
    client: "Client | None" = None,
) -> Iterator[WorkerPool]:
    if not client and wants_this_thread(keys, points):
        yield WorkerPool()
        return
    from dask.system import CPU_COUNT

    plain, cores = any(point.cell.plain for point in points), keys.workers or CPU_COUNT
    with ExitStack() as stack:
        if client:
            source = WorkerSource(patience, "patience")
        elif keys.kind == "slurm":
            source = jobs = SlurmJobs(keys, plain, patience, progress.say)
            stack.callback(jobs.close)
            jobs.submit()
            progress.tell("The jobs are in Slurm's queue. Waiting for a first worker.")
            client = _own_client(jobs.cluster, 30, stack)
        elif keys.kind == "remote":
            client = _own_client(_address(keys), keys.timeout, stack)
            source = WorkerSource(keys.timeout, "cluster.timeout")
            if client.get_metadata("cluster-manager-info", None):  # it may start workers on demand
                source = WorkerSource(max(keys.timeout, patience), "patience")
            source.reconnect = lambda: _own_client(_address(keys), keys.timeout, stack)
        else:
            cluster = local_cluster(0 if plain else cores, keys.dashboard)
            stack.callback(_close, cluster)
            if plain:
                stack.enter_context(worker_processes(cluster, cores))
            client = _own_client(cluster, 30, stack)
            source = WorkerSource(patience, "patience", is_local=True)
        pool = DaskPool(client, source, keys.workers, patience, progress.say)
        stack.callback(pool.close)
        pool.start()
        with suppress(KeyError):  # a scheduler without a dashboard
            if (keys.dashboard or keys.kind == "remote") and (link := client.dashboard_link):
                progress.tell(f"Dask dashboard: {link}")
        yield pool
