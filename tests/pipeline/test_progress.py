"""The lines of progress that a log gets."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers import point_of

from cardlab.pipeline.execution import progress
from cardlab.pipeline.execution.job import Job, seconds_left
from cardlab.pipeline.execution.worker import Reply
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_no_time_is_foretold_until_every_cell_has_shown_its_pace():
    point = replace(point_of("game=pig plain=true"), trials=1030)
    quick, slow = jobs = [Job(point, Tally()), Job(point, Tally())]
    for job, seconds in ((quick, 0.1), (slow, 10.0)):
        assert seconds_left(jobs, 2) is None
        for start in (0, 10, 20):
            job.accept(start, Reply(play_chunk(point.cell, start, start + 10), seconds))
    assert seconds_left(jobs, 2) == pytest.approx((10 + 1000) / 2)


@pytest.mark.parametrize(("foretells", "more"), [(True, ", 148 games/s, 7 s left"), (False, "")])
def test_a_playtest_tells_no_time_left_since_more_rounds_follow(clock, capsys, foretells, more):
    shown = progress.Progress()
    shown.foretells = foretells
    shown.start(0, 1000)
    for done in (100, 990):
        clock.now += 6
        shown.update(done, 1000, 7.0)
    assert capsys.readouterr().err == f"990 of 1,000 games (99%){more}\n"
