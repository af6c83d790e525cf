"""Faults of the driver, the disk and the store. Each ends in the right digest or a clear error."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from helpers import game
from processes import LOOPBACK, free_port, listens, until

SMALL = ["cardlab", "run", "game=ride_the_bus", "trials=1000", "--json"]
ONE_CORE = "cluster.workers=1"
INTERRUPTED = """
import ctypes, os, signal, time
def interrupt(*args):
    signal.raise_signal(signal.SIGINT)
try:
    {place}
    time.sleep(60)
finally:
    os.write(1, b"unwound")
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_goes_on(start, store, cli, long_run, how):
    first = start(*long_run.words, ONE_CORE)
    long_run.under_way()
    (run,) = until(store.studies)
    until(lambda: store.studies()[0].data.metrics)
    assert first.addresses() == set()
    first.popen.send_signal(how)
    assert first.status == (-9 if how == signal.SIGKILL else 130)
    assert first.group() == []
    (listed,) = cli("runs", "--json").json["runs"]
    assert listed["status"] == "KILLED" and (listed["trials"] or how == signal.SIGKILL)
    assert "goes on from the saved counts" in cli("show", run.info.run_id).err
    assert 0 < long_run.check(start(*long_run.words)) < 1


@pytest.mark.parametrize("delay", [0.5, 1.5, 3])
def test_an_interrupt_during_start_up_harms_nothing(start, delay):
    first = start("cardlab", "run", "game=war", "trials=1e12")
    time.sleep(delay)
    first.popen.send_signal(signal.SIGINT)
    assert (first.status, first.group()) == (130, [])
    assert start(*SMALL).json["cells"][0]["trials"] == 1000


@pytest.mark.parametrize(
    "place",
    [
        "ctypes.CFUNCTYPE(None)(interrupt)()",
        "type('Gone', (), {'__del__': interrupt})()",
        "type('Owner', (), {'part': type('Part', (), {'__set_name__': interrupt})()})",
    ],
    ids=["callback from C", "finaliser", "wrapped in another error"],
)
def test_an_interrupt_that_python_drops_or_wraps_still_unwinds(start, folder, place):
    (folder / "mine.py").write_text(INTERRUPTED.format(place=place))
    process = start("cardlab", "run", "game=./mine.py")
    assert (process.status, process.out) == (130, "unwound")
    assert process.err.strip() == "Interrupted. The same command goes on from the saved counts."


def test_two_launches_at_once_on_a_new_store(start, cli):
    both = [start(*SMALL, f"seed={seed}") for seed in (1, 2)]
    ids = {process.json["run_id"] for process in both}
    assert {run["run_id"] for run in cli("runs", "--json").json["runs"]} == ids


def test_the_same_study_twice_at_once_is_played_once(start, store, long_run):
    both = [start(*long_run.words) for _ in range(2)]
    assert sorted(map(long_run.check, both)) == [0, 1]


def test_the_experiment_is_deleted_during_the_run(start, store, cli, long_run):
    process = start(*long_run.words, ONE_CORE)
    long_run.under_way()
    (run,) = until(store.studies)
    until(lambda: store.local_artifact(run.info.run_id, "config.yaml"))
    store.client.delete_experiment(run.info.experiment_id)
    long_run.check(process)
    assert cli("show", "last", "--json").json["digest"] == process.json["digest"]


def test_a_disk_that_fills_up(start, store, long_run):
    process = start(*long_run.words, ONE_CORE)
    long_run.under_way()
    (run,) = until(store.studies)
    until(lambda: store.local_artifact(run.info.run_id, "config.yaml"))
    resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, (5000, 5000))
    assert process.status == 1
    assert "Make room on the disk" in process.err and "counts so far are kept" in process.err
    assert long_run.check(start(*long_run.words)) < 1


def test_a_read_only_folder(start, folder):
    def obey_permissions():
        if os.geteuid() == 0:
            ctypes.CDLL(None).prctl(24, 1)  # PR_CAPBSET_DROP, CAP_DAC_OVERRIDE

    folder.chmod(0o555)
    process = start(*SMALL, preexec_fn=obey_permissions)
    assert process.status == 1
    assert "a folder that can be written to" in process.err
    folder.chmod(0o755)
    assert not list(folder.iterdir())


def test_a_remote_store_serves_every_command_and_may_be_down_for_a_while(
    start, long_run, folder, tmp_path_factory
):
    home, port = tmp_path_factory.mktemp("server"), free_port()
    env = {"MLFLOW_TRACKING_URI": f"http://{LOOPBACK}:{port}"}

    def serve():
        server = start(
            *("mlflow", "server", "--host", LOOPBACK, "--port", port, "--workers", 1),
            cwd=home,
            env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        )
        until(lambda: listens(port))
        return server

    def cardlab(*words):
        return start("cardlab", *words, env=env)

    absent = cardlab(*SMALL[1:])
    assert absent.status == 1 and "Start the server" in absent.err
    assert cardlab("checkpoints", "--clear").status == 0
    server = serve()
    process = cardlab(*long_run.words[1:], ONE_CORE)
    until(lambda: list(home.rglob("config.yaml")))
    server.kill()
    process.says("does not answer")
    serve()
    long_run.check(process)

    small = cardlab(*SMALL[1:]).json
    assert small["link"].startswith(env["MLFLOW_TRACKING_URI"])
    assert cardlab("show", "last", "--json").json == small
    assert [run["status"] for run in cardlab("runs", "--json").json["runs"]] == ["FINISHED"] * 2
    for words in (
        "export last rows.csv",
        "replay last --trial 3",
        "compare last last",
        "ui",
        "reproduce last",
    ):
        assert cardlab(*words.split()).status == 0, words
    assert {path.name for path in folder.iterdir()} == {"cardlab-checkpoints", "rows.csv"}


def test_a_failed_run_keeps_its_status_in_a_closed_pipe(store, folder):
    failing = game(folder, "n=Count()", "out.n = 1 // table.pick(400)")
    reader, writer = os.pipe()
    os.close(reader)
    for words, status in (([failing], 1), (["game=ride_the_bus"], 0)):
        command = [sys.executable, "-m", "cardlab", "run", *words]
        assert subprocess.run(command, stdout=writer, stderr=writer).returncode == status
    os.close(writer)
