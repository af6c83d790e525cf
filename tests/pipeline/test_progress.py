"""The lines of progress that a log gets."""

from types import SimpleNamespace

import pytest

from cardlab.pipeline.execution import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_the_time_left_follows_the_slow_cell_that_ends_a_grid(clock, capsys):
    shown, total = progress.Progress(), 1_000_660
    shown.start(0, total)
    for done in (500_000, *range(1_000_000, 1_000_601, 60)):  # at the end, ten games a second
        clock.now += 6
        shown.update(done, total)
    last = capsys.readouterr().err.splitlines()[-1]
    assert last == "1,000,600 of 1,000,660 games (99%), 10 games/s, 6 s left"


def test_a_playtest_tells_no_time_left_since_its_games_differ_in_cost(clock, capsys):
    shown = progress.Progress()
    shown.foretells = False
    shown.start(0, 1000)
    for done in (100, 990):
        clock.now += 6
        shown.update(done, 1000)
    assert capsys.readouterr().err == "990 of 1,000 games (99%)\n"
