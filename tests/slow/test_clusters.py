"""Stock `dask scheduler` and `dask worker` processes, which share no folder with the driver."""

import os
import signal

import pytest
from distributed import Client, LocalCluster
from helpers import played
from processes import LOOPBACK, free_port, until

import cardlab

LOCAL = ["--host", LOOPBACK, "--dashboard-address", f"{LOOPBACK}:0"]

COUNTS_COMPILATIONS = """
from cardlab.sims.compiler.llvm import machine
def optimised(text, compile=machine.optimised):
    with open({log!r}, "a") as log:
        log.write("compiled ")
    return compile(text)
machine.optimised = optimised
"""


class Cluster:
    def __init__(self, start, home, protocol="tcp", env=None):
        self.start, self.home, self.env, port = start, home, env or {}, free_port()
        self.address = f"{protocol}://{LOOPBACK}:{port}"
        self.keys = ["cluster=remote", f"cluster.address={self.address}"]
        words = ["--port", port, "--protocol", protocol, "--scheduler-file", home / "at.json"]
        self.scheduler = start("dask", "scheduler", *LOCAL, *words, cwd=home, env=self.env)
        self.scheduler.says("Scheduler at")

    def worker(self, *words, env=None):
        words = [self.address, *LOCAL, "--nthreads", 1, *words]
        worker = self.start("dask", "worker", *words, cwd=self.home, env=env or self.env)
        worker.says("Registered to")
        return worker


@pytest.fixture
def cluster(start, store, tmp_path_factory):
    return Cluster(start, tmp_path_factory.mktemp("cluster"))


def test_a_users_game_and_deck_travel_to_workers(start, cluster, cli, folder):
    cli("new", "mine")
    (folder / "deck.csv").write_text("rank,suit,count\n1,a,9\n2,b,9\n2,a,9\n")
    cluster.worker()
    words = "game=./mine.py deck=deck.csv trials=20000"
    where = ["cluster=remote", f"cluster.scheduler_file={cluster.home / 'at.json'}"]
    process = start("cardlab", "run", *words.split(), *where, "--json")
    assert process.json["cells"][0]["digest"] == played(words).digest
    assert f"Dask dashboard: http://{LOOPBACK}" in process.err


def test_a_worker_is_killed(start, cluster, long_run):
    doomed, _ = cluster.worker(), cluster.worker()
    process = start(*long_run.words, *cluster.keys)
    long_run.under_way()
    doomed.kill()
    assert long_run.check(process) == 1


def test_all_workers_are_killed_and_replaced(start, cluster, long_run):
    doomed = cluster.worker()
    process = start(*long_run.words, *cluster.keys)
    long_run.under_way()
    doomed.kill()
    process.says("All workers have left")
    cluster.worker(), cluster.worker()
    assert long_run.check(process) == 1


def test_the_scheduler_is_lost(start, cluster, store, long_run):
    cluster.worker()
    process = start(*long_run.words, *cluster.keys, "patience=3")
    long_run.under_way()
    cluster.scheduler.kill()
    assert process.status == 1
    assert "was lost" in process.err and "counts so far are kept" in process.err
    assert [run.info.status for run in store.studies()] == ["FAILED"]
    assert 0 < long_run.check(start(*long_run.words)) < 1


def test_a_worker_with_other_code_is_named_and_gets_no_work(start, cluster, long_run, other_code):
    cluster.worker()
    process = start(*long_run.words, *cluster.keys)
    process.says("Dask dashboard")
    cluster.worker("--name", "latecomer", env=other_code)
    process.says("latecomer .* has other cardlab code")
    long_run.check(process)
    refused = start("cardlab", "run", *cluster.keys)
    assert refused.status == 1 and "latecomer" in refused.err


def test_clusters_that_cannot_be_used_leave_no_run(
    start, store, other_code, cluster, tmp_path_factory
):
    stranger = Cluster(start, tmp_path_factory.mktemp("stranger"), env=other_code)
    nowhere = ["cluster=remote", f"cluster.address=tcp://{LOOPBACK}:{free_port()}"]
    cases = {
        "no workers": cluster.keys,
        "other cardlab": stranger.keys,
        "cannot be reached": nowhere,
    }
    for message, keys in cases.items():
        process = start("cardlab", "run", *keys, "cluster.timeout=2")
        assert process.status == 1 and message in process.err
    assert store.studies() == []


def test_tls_through_dasks_own_settings(start, store, tmp_path_factory):
    from distributed.security import Security

    home, made, prefix = (
        tmp_path_factory.mktemp("tls"),
        Security.temporary(),
        "DASK_DISTRIBUTED__COMM__",
    )
    (home / "key.pem").write_text(made.tls_client_key)
    (home / "cert.pem").write_text(made.tls_client_cert)
    env = {f"{prefix}REQUIRE_ENCRYPTION": "True", f"{prefix}TLS__CA_FILE": str(home / "cert.pem")}
    for role in ("CLIENT", "SCHEDULER", "WORKER"):
        env |= {
            f"{prefix}TLS__{role}__{f.upper()}": str(home / f"{f}.pem") for f in ("key", "cert")
        }
    cluster = Cluster(start, home, "tls", env)
    cluster.worker()
    expected = played("game=ride_the_bus").digest
    for where in (cluster.keys, ["resume=false"]):  # the embedded cluster works beside them too
        found = start("cardlab", "run", "game=ride_the_bus", *where, "--json", env=env).json
        assert found["cells"][0]["digest"] == expected


def test_a_frozen_worker_is_named_and_its_chunks_are_played_elsewhere(start, cluster, long_run):
    frozen = cluster.worker("--name", "icy")
    cluster.worker()
    process = start(*long_run.words, *cluster.keys)
    process.says("Dask dashboard")
    os.killpg(frozen.popen.pid, signal.SIGSTOP)
    process.says("icy .* does not answer")
    long_run.check(process)


def test_a_worker_that_is_frozen_at_launch_is_named(start, cluster):
    os.killpg(cluster.worker("--name", "icy").popen.pid, signal.SIGSTOP)
    process = start("cardlab", "run", "game=ride_the_bus", *cluster.keys, "cluster.timeout=2")
    assert process.status == 1 and "icy" in process.err and "Check the path" not in process.err
    cluster.worker()
    found = start("cardlab", "run", "game=ride_the_bus", *cluster.keys, "--json").json
    assert found["cells"][0]["digest"] == played("game=ride_the_bus").digest


def test_the_designers_commands_on_a_remote_cluster(start, cluster, cli):
    cluster.worker()
    for words in (
        "run game=blackjack bots=threshold game.stand=15,16 paired=true trials=2e4",
        "playtest game=oh_hell game.hand=2 playtest=0.002",
        "tune game=ride_the_bus game.start=range(2,20) deck.ranks=range(9,15) --want dealt=30",
    ):
        there = start("cardlab", *words.split(), *cluster.keys, "--json").json
        resumed, here = (cli(*words.split(), f"resume={how}", "--json").json for how in (1, 0))
        assert there["digest"] == resumed["digest"] == here["digest"]
        assert there["findings"] == resumed["findings"] == here["findings"]
        assert not any(cell["played"] for cell in resumed["cells"])


def test_the_processes_of_a_local_run_answer_no_stranger(start, cluster, open_to_strangers, folder):
    stock = int(cluster.address.rpartition(":")[2])
    assert open_to_strangers([stock]) == [stock]
    process = start("cardlab", "run", "game=war", "plain=true", "trials=1e9", "cluster.workers=2")
    until(lambda: list(folder.glob("cardlab-checkpoints/*/*.gz")))
    assert process.addresses() == {LOOPBACK}
    assert open_to_strangers([socket.port for socket in process.sockets()]) == []


def test_a_paused_worker_is_named_and_its_chunks_are_played_elsewhere(start, cluster, long_run):
    cluster.worker("--name", "full"), cluster.worker()
    process = start(*long_run.words, *cluster.keys)
    long_run.under_way()

    def fill_up(dask_worker):
        if dask_worker.name == "full":
            dask_worker.memory_manager.memory_pause_fraction = 1e-6

    with Client(cluster.address, set_as_default=False) as client:
        client.run(fill_up)
    process.says("full .* is paused")
    long_run.check(process)


def test_an_adaptive_cluster_starts_from_no_workers(folder):
    places = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"}
    with LocalCluster(n_workers=0, threads_per_worker=1, **places) as adaptive:
        adaptive.adapt(minimum=0, maximum=2)
        with Client(adaptive, set_as_default=False) as client:
            study = cardlab.run("game=ride_the_bus", client=client, log=False)
    assert study.cells[0].digest == played("game=ride_the_bus").digest


def test_one_worker_compiles_for_all(start, cluster, folder, tmp_path_factory):
    homes = [tmp_path_factory.mktemp("cache") for _ in range(2)]
    for home in homes:
        (home / "sitecustomize.py").write_text(COUNTS_COMPILATIONS.format(log=str(folder / "log")))
        cluster.worker(
            env={
                "XDG_CACHE_HOME": str(home),
                "PYTHONPATH": f"{home}:{os.environ.get('PYTHONPATH', '')}",
            }
        )
    words = ["game=pig", "game.goal=20,21,22", "trials=3e5", "cluster.chunk=10000"]
    assert start("cardlab", "run", *words, *cluster.keys).status == 0
    assert (folder / "log").read_text() == "compiled "
    assert all(list(home.glob("cardlab/games/*")) for home in homes)
