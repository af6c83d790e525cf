"""The cluster on this machine. Threads need no socket, and processes speak TLS."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.execution.keys import NO_PAGES, environment_of, new_keys

if TYPE_CHECKING:
    from distributed import LocalCluster

LOOPBACK = "127.0.0.1"
# Housekeeping that one worker in this process does not need, and that would take its cores.
_QUIET: dict[str, Any] = {
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.admin.system-monitor.disk": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.worker-ttl": None,
}


def local_cluster(threads: int, dashboard: bool) -> "LocalCluster":
    """Kernels release the GIL, so threads are as fast as processes, and start and end at once.

    With no threads, it waits for `worker_processes`.
    """
    import dask.config
    from distributed import LocalCluster, Worker

    class ClosedWorker(Worker):
        """Dask has no option to go without the HTTP server."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"dashboard": False})

        def start_http_server(self, *args: object, **options: object) -> None:
            pass

    with dask.config.set(_QUIET | ({} if dashboard else NO_PAGES)):
        cluster = LocalCluster(
            n_workers=1 if threads else 0,
            threads_per_worker=threads or 1,
            processes=False,
            worker_class=ClosedWorker,
            protocol="inproc" if threads else "tls",
            security=None if threads else new_keys(),
            host=None if threads else LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": dashboard},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        )
    if not dashboard:
        close_pages(cluster)
    return cluster


def close_pages(cluster: "LocalCluster") -> None:
    async def stop() -> None:
        cluster.scheduler.http_server.stop()

    cluster.sync(stop)


@contextmanager
def worker_processes(cluster: "LocalCluster", count: int) -> Iterator[None]:
    """For plain Python, which holds the GIL. Each ends when its scheduler is gone."""
    command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--no-nanny", "--nthreads=1", "--memory-limit=0", "--death-timeout=60"]
    command += [f"--host={LOOPBACK}", "--no-dashboard", f"--dashboard-address={LOOPBACK}:0"]
    quiet, env = subprocess.DEVNULL, os.environ | environment_of(cluster.security)
    workers = [
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=env)
        for _ in range(count)
    ]
    try:
        yield
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
