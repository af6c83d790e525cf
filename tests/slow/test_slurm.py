"""A real Slurm, from Debian's packages."""

import os
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest
from helpers import played
from processes import until
from slurm import CPUS, Slurm, why_not

ONE = ["cluster=slurm", "cluster.workers=1", "cluster.cores=1"]
ENDLESS = ["cardlab", "run", "game=ride_the_bus", "trials=1e12"]


@pytest.fixture(scope="module")
def running_slurm():
    if reason := why_not():
        (pytest.fail if os.environ.get("CARDLAB_NEEDS_SLURM") else pytest.skip)(reason)
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o755)
        slurm = Slurm(Path(home))
        try:
            slurm.start()
            yield slurm
        finally:
            slurm.stop()


@pytest.fixture
def slurm(running_slurm, store):
    yield running_slurm
    running_slurm.drain()


@pytest.fixture
def launch(slurm, start):
    prefix = [*slurm.prefix, "env", "--default-signal=HUP"]  # also when the tests run under nohup
    return lambda *words, **env: start(*words, prefix=prefix, env=slurm.env | env)


def test_plain_python_uses_every_core_of_a_job_and_gives_the_local_digest(slurm, launch):
    words = "game=ride_the_bus trials=30000"
    keys = ["plain=true", "cluster=slurm", "cluster.workers=2", "cluster.cores=2", "--json"]
    process = launch("cardlab", "run", *words.split(), *keys)
    assert process.json["cells"][0]["digest"] == played(words).digest
    (log,) = Path().glob("slurm-*.out")
    assert log.read_text().count("Start worker at") == 2 and not slurm.jobs()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_exit_leaves_a_job_behind(slurm, launch, long_run, number):
    process = launch(*ENDLESS, "cluster=slurm", "cluster.workers=128", "cluster.cores=2")
    long_run.under_way()
    assert len(slurm.jobs("PENDING")) == 64 - CPUS // 2
    os.killpg(process.popen.pid, number)
    if number == signal.SIGKILL:
        until(lambda: not slurm.jobs())
    else:
        assert process.status == 130 and not slurm.jobs()
    assert list(Path().glob("cardlab-checkpoints/*/*.gz"))


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("cluster.queue=short", ["invalid partition"]),
        ("cluster.walltime=03:00:00", ["can never start job", ": Partition"]),
        (
            "cluster.options={job_script_prologue:['echo no such module','exit 3']}",
            ["NonZeroExitCode", "no such module"],
        ),
    ],
)
def test_jobs_that_cannot_work_are_explained(slurm, launch, key, words):
    process = launch(*ENDLESS, *ONE, key)
    assert process.status == 1 and all(word in process.err for word in words), process.err
    assert not slurm.jobs()


def test_a_job_that_ends_is_replaced_however_long_the_next_one_waits(slurm, launch, long_run):
    process = launch(*long_run.words, *ONE, "patience=1")
    long_run.under_way()
    (first,) = slurm.jobs()
    slurm("scontrol", "update", "PartitionName=main", "State=DOWN")
    try:
        slurm("scancel", first)  # as Slurm does at the walltime
        process.says("Waiting for jobs in Slurm's queue.*PartitionDown")
        time.sleep(3)
    finally:
        slurm("scontrol", "update", "PartitionName=main", "State=UP")
    assert long_run.check(process) == 1


def test_no_stranger_gets_in_and_no_key_is_left(slurm, launch, long_run, open_to_strangers, folder):
    process = launch(*ENDLESS, *ONE)
    long_run.under_way()
    listening = [line.split() for line in slurm("ss", "-Hltnp")]
    ports = [line[3].rpartition(":")[2] for line in listening if "python" in line[-1]]
    assert len(ports) >= 2 and open_to_strangers(ports, prefix=slurm.prefix) == []
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not any(b"PRIVATE KEY" in path.read_bytes() for path in files)
    process.kill()


def test_a_plain_games_job_is_replaced_though_sbatch_refuses_it_once(slurm, launch, folder):
    sbatch = folder / "bin/sbatch"
    sbatch.parent.mkdir()
    real = shutil.which("sbatch", path=slurm.env["PATH"])
    refusing = f"rm {folder}/refuse 2>/dev/null && echo try later >&2 && exit 1"
    sbatch.write_text(f'#!/bin/sh\n{refusing}\nexec {real} "$@"\n')
    sbatch.chmod(0o755)
    keys = ["plain=true", "cluster=slurm", "cluster.workers=2", "cluster.cores=2"]
    process = launch(*ENDLESS, *keys, PATH=f"{sbatch.parent}:{slurm.env['PATH']}")
    until(lambda: list(folder.glob("cardlab-checkpoints/*/*.gz")))
    (first,) = slurm.jobs()
    (folder / "refuse").touch()
    slurm("scancel", first)
    process.says("refused a job.*try later")
    before = set(folder.glob("cardlab-checkpoints/*/*.gz"))
    until(lambda: set(slurm.jobs("RUNNING")) - {first})
    time.sleep(4)
    before |= set(folder.glob("cardlab-checkpoints/*/*.gz"))
    until(lambda: set(folder.glob("cardlab-checkpoints/*/*.gz")) - before)
    process.kill()


def test_a_sites_settings_and_a_users_habits_hide_nothing(slurm, launch):
    slurm("ip", "link", "add", "ib0", "type", "bridge")
    slurm("ip", "address", "add", "10.78.0.1/24", "dev", "ib0")
    slurm("ip", "link", "set", "ib0", "up")
    words = ["cardlab", "run", "game=ride_the_bus", *ONE, "cluster.queue=quiet", "--json"]
    late = "cluster.options={job_extra_directives:['--begin=now+6','--array=0']}"
    process = launch(*words, late, DASK_JOBQUEUE__SLURM__INTERFACE="ib0", SQUEUE_USERS="nobody")
    assert process.json["cells"][0]["digest"] == played("game=ride_the_bus").digest
    (log,) = Path().glob("slurm-*.out")
    assert "Registered to:" in log.read_text() and "tls://127." not in log.read_text()
