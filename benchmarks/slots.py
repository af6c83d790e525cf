"""How well the driver fills a large cluster. This is simulated: Dask is real, but a task sleeps for
as long as its games would take, in place of playing them."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from unittest.mock import patch

from distributed import Client
from measuring import Figure

from cardlab.pipeline.config.settings import read_cluster
from cardlab.pipeline.execution import worker
from cardlab.pipeline.execution.local import local_cluster
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.session import Session
from cardlab.pipeline.plan.plan import Point
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.studies.playtest.study import as_playtest
from cardlab.pipeline.studies.registry import make_plan, study_for
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally

QUIET, GRID_SECONDS = Progress(shown=False), 120


def simulated(rounds: Sequence[Sequence[Point]], costs: Mapping[str, float], slots: int) -> float:
    """The seconds that these rounds take. `costs` has those of a trial, by a cell's identity."""
    tallies = {p.cell.identity: play_chunk(p.cell, 0, 1) for points in rounds for p in points}

    def sleep(cell: Cell, start: int, stop: int) -> Tally:
        time.sleep((stop - start) * costs[cell.identity])
        return replace(tallies[cell.identity], trials=stop - start)

    with (
        patch.object(worker, "play_chunk", sleep),
        local_cluster(slots, dashboard=False) as cluster,
        Client(cluster, set_as_default=False) as client,
        Session(read_cluster({}), 600, QUIET, client) as session,
    ):
        began = time.perf_counter()
        for points in rounds:
            assert not any(job.error for job in session.as_finished(session.add(points)))
        return time.perf_counter() - began


def real_playtest(words: str) -> tuple[list[Sequence[Point]], dict[str, float]]:
    """Its rounds, and what a trial of each cell costs once the code is compiled."""
    study = study_for(as_playtest(Request(words.split())))
    rounds, costs, round = [], {}, study.first_round()
    with Session(read_cluster({}), 600, QUIET) as session:
        while round:
            rounds.append(round.points)
            round = study.next_round(session.play(round.points))
    for point in (point for points in rounds for point in points):
        began, trials = time.thread_time(), max(2, point.trials // 10)
        play_chunk(point.cell, 1000, 1000 + trials)
        costs[point.cell.identity] = (time.thread_time() - began) / trials
    return rounds, costs


def figures() -> Iterator[Figure]:
    trials = 10**9
    points = make_plan(["game=ride_the_bus", "game.start=range(2,22)", f"trials={trials}"]).points
    costs = {p.cell.identity: 256 * GRID_SECONDS / len(points) / trials for p in points}
    pairs = [(GRID_SECONDS, simulated([points], costs, 256))]
    yield Figure("Simulated: the efficiency of a long grid on 256 slots", pairs, "s")
    rounds, costs = real_playtest("game=oh_hell")
    work = sum(p.trials * costs[p.cell.identity] for points in rounds for p in points)
    pairs = [(work, simulated(rounds, costs, 32))]
    yield Figure("Simulated: a playtest without its training, one slot to 32", pairs, "s")
