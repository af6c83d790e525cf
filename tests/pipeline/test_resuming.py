"""Checkpoints and precision. Interrupted processes are in slow/."""

import pytest
from helpers import played, point_of

from cardlab import CellResult
from cardlab.pipeline.execution.dispatch import Dispatcher
from cardlab.pipeline.execution.job import Job
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.worker import Reply
from cardlab.pipeline.execution.worker_pool import WorkerPool
from cardlab.pipeline.launch import launch
from cardlab.pipeline.reports.terminal import caveats
from cardlab.pipeline.studies.registry import make_plan
from cardlab.pipeline.study import Study
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally

BUS = "game=ride_the_bus"


def run(words):
    return launch(Study(make_plan(f"{BUS} {words}".split())), None, Progress(shown=False))


def counts(words):
    return [cell.played for cell in run(words).cells]


def test_nothing_is_played_twice(folder):
    assert counts("trials=5000") == [5000]
    assert counts("trials=5000") == [0]
    assert counts("trials=8000") == [3000]
    assert counts("trials=8000 game.start=9,10") == [8000, 0]
    assert counts("trials=8000 resume=false") == [8000]
    assert counts("trials=8000 seed=1") == [8000]
    assert counts("trials=8000 game.draws={A:4}") == [8000]
    for trials in (100, 6000, 9000):
        fresh = played(f"{BUS} trials={trials}")
        assert run(f"trials={trials}").cells[0].tally.to_json() == fresh.tally.to_json()


def test_a_new_fit_needs_new_joint_counts(folder):
    run("trials=3000")
    (cell,) = run("trials=3000 fits=dealt~turned").cells
    assert (cell.played, cell.fits[0].n) == (3000, 3000)


@pytest.mark.parametrize(
    "damage",
    [lambda d: b"", lambda d: d[:-20], lambda d: d[:400] + b"x" + d[401:], lambda d: b"[]"],
)
def test_a_damaged_checkpoint_is_noticed_and_played_again(cli, folder, capsys, damage):
    digest = run("trials=3000").digest
    (path,) = folder.glob("cardlab-checkpoints/*/*.gz")
    path.write_bytes(damage(path.read_bytes()))
    assert cli("checkpoints", "--json").json["checkpoints"][0]["state"] == "damaged"
    study = run("trials=3000")
    assert (study.digest, study.cells[0].played) == (digest, 3000)
    assert "is damaged" in capsys.readouterr().err


def test_checkpoints_are_shown_and_cleared(cli):
    run("trials=3000 game.start=3,4")
    assert "start=4 3,000 finished" in " ".join(cli("checkpoints").out.split())
    assert cli("checkpoints", "--clear", "--json").json == {"cleared": 2}
    assert counts("trials=3000 game.start=3") == [3000]


def test_a_folder_that_cannot_be_written_does_not_stop_play(folder, capsys):
    (folder / "cardlab-checkpoints").write_text("in the way")
    assert run("trials=3000").cells[0].digest == played(f"{BUS} trials=3000").digest
    assert "Checkpoints cannot be written" in capsys.readouterr().err


def stopped(words, chunk=None):
    job = Job(point_of(f"{BUS} {words}"), Tally())
    return finish(job, chunk)


def finish(job, chunk=None):
    dispatcher = Dispatcher(WorkerPool(), None, Progress(shown=False), lambda job: None, chunk)
    dispatcher.add([job])
    dispatcher.run(until_idle=True)
    return job


def test_where_a_cell_stops_does_not_depend_on_the_cluster_or_on_checkpoints(folder):
    words = "precision.absolute=0.1 trials=1e9"
    expected = stopped(words, chunk=777).tally
    run("trials=500_000")
    run("precision.absolute=0.3 trials=1e9")
    for cluster in ("cluster.workers=3 cluster.chunk=5000", "cluster.workers=1 resume=false"):
        (cell,) = run(f"{words} {cluster}").cells
        assert (cell.trials, cell.digest) == (expected.trials, expected.digest)
    assert 0.085 < 1.96 * cell.mean("dealt").se <= 0.1


def test_the_ceiling_is_reported_and_an_unseen_event_stops_nothing(folder):
    study = run("game.start=11,13 precision.outcome=emptied precision.relative=5% trials=50_000")
    never, often = study.cells
    assert (never.trials, never.precision["reached"]) == (50_000, False)
    assert often.trials < 5000 and often.precision["reached"]
    assert "hit the ceiling of `trials`: start=11" in caveats(study)[0]


@pytest.mark.parametrize(
    ("words", "truth"),
    [
        ("precision.absolute=0.4", lambda cell: cell.mean("dealt")),
        ("precision.value=13 precision.relative=30%", lambda cell: cell.probability("dealt", 13)),
    ],
)
@pytest.mark.slow
def test_intervals_at_the_stop_cover_the_exact_answer(words, truth):
    exact, covered = truth(played(f"{BUS} game.start=13 method=exact")).value, 0
    for point in make_plan(f"{BUS} game.start=13 {words} seed=range(400)".split()).points:
        job = finish(Job(point, Tally()))
        found = truth(CellResult.of(point, job.tally))
        covered += found.low <= exact <= found.high
    assert 0.92 <= covered / 400 <= 0.98  # 95%, give or take three standard errors


def test_a_first_chunk_that_waited_for_the_compiler_does_not_keep_chunks_short():
    job = Job(point_of(f"{BUS} trials=1e12"), Tally())
    for seconds in (10, 0.001, 0.01):
        start, stop = job.next_chunk(0.4, 2, None)
        job.accept(start, Reply(play_chunk(job.point.cell, start, stop), seconds))
    start, stop = job.next_chunk(0.4, 2, None)
    assert stop - start > 1_000_000


def test_chunks_shrink_at_the_end_of_a_study_and_not_of_each_cell():
    def size(unasked):
        job = Job(point_of(f"{BUS} trials=100000"), Tally())
        start, stop = job.next_chunk(5, 256, None)
        job.accept(start, Reply(play_chunk(job.point.cell, start, stop), 1))
        start, stop = job.next_chunk(5, 256, None, unasked)
        return (stop - start) / job.rate

    assert size(unasked=10_000) == pytest.approx(5, rel=0.01) and size(unasked=0) < 1
