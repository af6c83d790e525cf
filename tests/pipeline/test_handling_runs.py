"""Runs as things that people watch, send and delete."""

import getpass
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from helpers import game, point_of

import cardlab
from cardlab.pipeline.execution.job import Job
from cardlab.pipeline.tracking import recorder
from cardlab.pipeline.tracking.live import LiveCurves
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally

SMALL = ["game=ride_the_bus", "game.start=6,7", "trials=200"]


@pytest.mark.slow
def test_deleting_a_study_deletes_its_cells(store, cli):
    kept, gone = (cli("run", *SMALL, f"seed={seed}", "--json").json for seed in (1, 2))
    assert cli("delete", gone["run_id"], "abc123").status == 2 and len(store.search("")) == 6
    found = cli("delete", gone["run_id"][:8], "--json").json
    assert found == {"deleted": [{"run_id": gone["run_id"], "cells": 2}]}
    left = {run.info.run_id for run in store.search("")}
    assert left == {kept["run_id"], *(cell["run_id"] for cell in kept["cells"])}


def test_an_exported_folder_needs_no_store_and_runs_no_code_unasked(
    store, cli, folder, monkeypatch
):
    mine = game(folder, "n=Count()", "out.n = table.roll(6)", top="print('the code ran')")
    sent = cli("run", mine, "trials=300", "--json").json
    assert cli("export", "last", "there/sent/").status == 0
    assert cli("export", "last", "there/sent/").status == 2
    monkeypatch.chdir(folder / "there")
    shown = cli("show", "sent")
    assert "sent/report.html" in shown.out and "the code ran" not in shown.out + shown.err
    assert cli("compare", "sent", "sent/", "--json").json["pairs"][0]["config"] == {}
    assert cardlab.load("sent").digest == sent["digest"]
    assert "--trust-code" in cli("reproduce", "sent").err
    assert cli("reproduce", "sent", "--trust-code", "--json").json["reproduced"]
    assert [path.name for path in (folder / "there").iterdir()] == ["sent"]
    assert "no exported run" in cli("show", "./").err


@pytest.mark.slow
def test_without_a_log_nothing_is_written_and_mlflow_is_not_imported(folder):
    script = (
        "import sys; from cardlab.pipeline.cli import execute\n"
        "status = execute('run game=ride_the_bus trials=50 log=false'.split())\n"
        "sys.exit(status or 'mlflow' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and "Not recorded" in done.stdout, done.stderr
    assert not list(folder.iterdir())


def test_a_run_has_its_user_its_versions_and_each_finding_once(store, cli):
    found = cli("run", "experiment=ride_the_bus", "trials=300", "--json").json
    (run,) = store.studies()
    assert run.info.user_id == getpass.getuser()
    assert {"llvmlite", "optuna"} < set(json.loads(store.read(run, "versions.json")))
    logged = [n for n in run.data.metrics if n.startswith("finding.") and not n.endswith(".se")]
    assert len(logged) == sum("estimate" in finding for finding in found["findings"]) > 0


def test_the_live_estimate_is_that_of_the_games_so_far():
    point = point_of("game=ride_the_bus trials=1000")
    curves = LiveCurves([job := Job(point, Tally())], None, {})
    job.tally, job.played = play_chunk(point.cell, 0, 400), 400
    points = {name: (value, step) for name, value, step in curves.points()}
    so_far = cardlab.run("game=ride_the_bus", "trials=400", log=False).cells[0].mean("dealt")
    assert points["live.games"] == (400, 400)
    assert [points[n][0] for n in ("live.dealt", "live.dealt.se")] == pytest.approx(
        [so_far.value, so_far.se]
    )


def test_the_games_of_a_checkpoint_are_no_spike_in_the_rate():
    point, jobs = point_of("game=ride_the_bus trials=1000"), []
    curves = LiveCurves(jobs, None, {})
    jobs.append(Job(point, play_chunk(point.cell, 0, 400)))
    assert list(curves.points()) == []


def test_the_cells_of_a_large_grid_keep_their_metrics_and_picture(store, cli, monkeypatch):
    monkeypatch.setattr(recorder, "DETAILED_CELLS", 1)
    cell = store.find(cli("run", *SMALL, "--json").json["cells"][0]["run_id"])
    assert {"dealt.mean", "dealt.se", "dealt.distribution"} < set(cell.data.metrics)
    assert store.read(cell, "distribution.png").startswith(b"\x89PNG")


def test_a_store_of_a_newer_mlflow_asks_for_a_newer_mlflow(folder, cli, empty_database):
    shutil.copy(empty_database, folder)
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.execute("update alembic_version set version_num = 'f00dfeedf00d'")
    refused = cli("runs")
    assert "a newer MLflow wrote it" in refused.err and "db upgrade" not in refused.err


@pytest.mark.slow
def test_a_run_that_was_killed_as_it_began_can_be_named(store, cli, monkeypatch):
    def killed(*args):
        raise SystemExit

    monkeypatch.setattr(recorder.Recorder, "_log", killed)
    with pytest.raises(SystemExit):
        cardlab.run(*SMALL)
    name = store.studies()[0].info.run_id[:8]
    assert "goes on from the saved counts" in cli("show", name).err
    assert cli("delete", name).status == 0 and not store.studies()
