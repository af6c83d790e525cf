"""The driver's memory, its start, and what a chunk costs it and the scheduler."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from measuring import Figure, cardlab, scratch, start

from cardlab.pipeline.execution.dispatch import MAX_CHUNK_SECONDS

LOCAL = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


def peak_megabytes(folder: Path, trials: str) -> float:
    driver, peak = (
        start(folder, "cardlab", "run", "game=ride_the_bus", f"trials={trials}", "resume=false"),
        0,
    )
    with suppress(psutil.Error):
        while driver.poll() is None:
            peak = max(peak, driver.memory_info().rss)
            time.sleep(0.02)
    if driver.wait():
        raise SystemExit("The run failed.")
    return peak / 1e6


def first_checkpoint(trials: str) -> float:
    with scratch() as folder:
        began, driver = (
            time.perf_counter(),
            start(folder, "cardlab", "run", "game=war", f"trials={trials}"),
        )
        while not any(folder.glob("cardlab-checkpoints/*/*.gz")) and driver.poll() is None:
            time.sleep(0.02)
        driver.kill()
        driver.wait()
        return time.perf_counter() - began


def cpu(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def chunk_costs(folder: Path, words: str, size: int, chunks: int) -> tuple[float, float]:
    """Processor seconds a chunk, of the driver and of a scheduler in a process of its own.

    The same games are played in few chunks and in many, so that all other costs drop out.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        scheduler = start(folder, "dask", "scheduler", "--port", str(port), *LOCAL)
        worker = start(folder, "dask", "worker", address, "--nthreads", "2", "--no-nanny", *LOCAL)
        for process in (scheduler, worker):
            stack.callback(process.wait)  # or its time would count as that of a later driver
            stack.callback(process.kill)
        keys = f"{words} cluster=remote cluster.address={address} cluster.timeout=60"

        def spent(size: int, count: int) -> tuple[float, float]:
            def now() -> tuple[float, float]:
                return sum(psutil.Process().cpu_times()[2:4]), cpu(scheduler)

            before = now()
            cardlab(folder, f"{keys} cluster.chunk={size} trials={size * count}")
            return now()[0] - before[0], now()[1] - before[1]

        spent(size, 2)
        few, many = spent(10 * size, chunks // 10), spent(size, chunks)
    more = chunks - chunks // 10
    return (many[0] - few[0]) / more, (many[1] - few[1]) / more


def figures() -> Iterator[Figure | str]:
    with scratch() as folder:
        cardlab(folder, "game=ride_the_bus trials=1000")
        pairs = [(peak_megabytes(folder, "1e9"), peak_megabytes(folder, "1e8"))]
        yield Figure("The driver's peak memory at 10^9 trials, to 10^8", pairs, "MB")
        cardlab(folder, "game=war trials=1000")
        pairs = [(first_checkpoint("1e12"), first_checkpoint("1e8"))]
        yield Figure("Time to the first checkpoint at 10^12 trials, to 10^8", pairs, "s")
        for game, size, chunks in (("ride_the_bus", 100_000, 3000), ("war", 500_000, 300)):
            driver, scheduler = chunk_costs(folder, f"game={game}", size, chunks)
            cores = MAX_CHUNK_SECONDS / max(driver, scheduler)
            yield (
                f"| A chunk of {size:,} games of `{game}` | "
                f"**{round(cores, -3):,.0f}** cores "
                f"| driver {1000 * driver:.1f} ms, scheduler {1000 * scheduler:.1f} ms |"
            )
