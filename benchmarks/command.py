"""Whole processes, from the command to the stored result, with compiled code in the cache."""

import random
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

import psutil
from measuring import (
    ENV,
    Figure,
    cardlab,
    cell_of,
    python,
    scratch,
    seconds,
    side_by_side,
    start,
)

from cardlab.sims.sampling.chunk import play_chunk

LONG_RUN, TURN_SECONDS = 300_000_000, 4
OPEN_STORE = """
import distributed, hydra, matplotlib.pyplot, mlflow, numba, statsmodels.api
client = mlflow.MlflowClient("sqlite:///mlflow.db")
client.search_experiments()
"""
BARE_CELLS = """
import sys, matplotlib.pyplot as plt, mlflow
from mlflow.entities import Metric, Param
client = mlflow.MlflowClient("sqlite:///mlflow.db")
for cell in range(int(sys.argv[1])):
    run = client.create_run("0").info.run_id
    metrics = [Metric(f"m{n}", n, 0, 0) for n in range(10)]
    client.log_batch(run, metrics, [Param(f"p{n}", "1") for n in range(10)])
    figure, ax = plt.subplots()
    ax.plot(range(40), [n * n + cell for n in range(40)])
    client.log_figure(run, figure, "plot.png")
    plt.close(figure)
    client.set_terminated(run)
"""


def plain_loop(first: int) -> int:
    deck = [4, 3, 2, 1, *[0] * 9] * 4
    pile: list[int] = []

    def deal(cards: int) -> None:
        for _ in range(min(cards, len(deck))):
            pile.append(card := random.choice(deck))
            deck.remove(card)

    deal(first)
    while pile and deck:
        pile.remove(card := random.choice(pile))
        deal(card)
    return 52 - len(deck)


def plain_study() -> float:
    """5,000 games for each start, scaled to a million."""
    return 200 * seconds(lambda: [plain_loop(n) for n in range(6, 14) for _ in range(5000)])


def two_bare_kernels() -> float:
    cell, games = cell_of("game=war"), 2_000_000
    play_chunk(cell, 0, 100)
    with ThreadPoolExecutor(2) as pool:
        times = pool.map(lambda first: seconds(play_chunk, cell, first, first + games), (0, games))
        return sum(games / taken for taken in times) / 1e6


def small() -> Iterator[Figure]:
    with scratch() as folder:
        cardlab(folder, "experiment=ride_the_bus trials=1000")
        cardlab(folder, "game=war trials=1000")
        for game in ("ride_the_bus", "war"):
            pairs = side_by_side(
                lambda game=game: cardlab(folder, f"game={game} trials=1000"),  # type: ignore[misc]
                lambda: python(folder, "-c", OPEN_STORE),
                5,
            )
            yield Figure(
                f"A small run of `{game}`, to imports and opening the store",
                pairs,
                "s",
            )
        pairs = side_by_side(plain_study, lambda: cardlab(folder, "experiment=ride_the_bus"), 5)
        yield Figure("A plain Python loop, to the `ride_the_bus` study, recorded", pairs, "s")
    pairs = side_by_side(plain_study, until_the_findings, 7)
    yield Figure("A plain Python loop, to that study's table and findings", pairs, "s")


def until_the_findings() -> float:
    """In a new folder, so the store is yet to be made."""
    command = [sys.executable, "-m", "cardlab", "run", "experiment=ride_the_bus"]
    with scratch() as folder:
        began = time.perf_counter()
        with Popen(command, cwd=folder, env=ENV, stdout=PIPE, stderr=DEVNULL, text=True) as run:
            assert run.stdout
            next(line for line in run.stdout if line.startswith("HOLDS"))
            taken = time.perf_counter() - began
            run.stdout.read()
    return taken


def long() -> Iterator[Figure]:
    """A machine's speed drifts, so the run is paused now and then for the bare side."""
    with scratch() as folder:
        cardlab(folder, "game=war trials=1000")
        bare, ours = [two_bare_kernels()], 0.0
        run = start(folder, "cardlab", "run", "game=war", f"trials={LONG_RUN}", "cluster.workers=2")
        while True:
            began = time.perf_counter()
            with suppress(psutil.TimeoutExpired):
                run.wait(TURN_SECONDS)
            ours += time.perf_counter() - began
            if not run.is_running():
                break
            run.suspend()
            bare.append(two_bare_kernels())
            run.resume()
        if run.wait():
            raise SystemExit("The run failed.")
    pairs = [(LONG_RUN / ours / 1e6, statistics.mean(bare))]
    name = "300 million games of War on two workers, to two bare kernels"
    yield Figure(name, pairs, "million games/s")


def grid() -> Iterator[Figure]:
    def cells(count: int) -> float:
        with scratch() as folder:
            return cardlab(
                folder,
                f"game=ride_the_bus game.start=range(6,16) seed=range({count // 10}) trials=1000",
            )

    hundred, thousand = cells(100), cells(1000)
    with scratch() as folder:
        bare = python(folder, "-c", BARE_CELLS, "1000")
    yield Figure("1,000 small cells, to bare MLflow and matplotlib", [(thousand, bare)], "s")
    yield Figure("1,000 small cells, to 100", [(thousand, hundred)], "s")
