"""A driver, a scheduler, two workers and an MLflow server, on hosts that share nothing."""

import os
import shutil
import time
from types import SimpleNamespace

import hosts
import pytest
from helpers import GAMES
from processes import until


@pytest.fixture
def site(start, tmp_path_factory):
    if reason := hosts.why_not():
        (pytest.fail if os.environ.get("CARDLAB_NEEDS_SLURM") else pytest.skip)(reason)
    network = hosts.Network(tmp_path_factory.mktemp("hosts"))
    names = ("store", "scheduler", "east", "west", "driver", "colleague")
    site = SimpleNamespace(network=network, **{name: network.host(name) for name in names})
    uri, address = f"http://{site.store.address}:5000", f"tcp://{site.scheduler.address}:8786"

    def on(host, *words, **env):
        return start(*words, **host.options | {"env": host.options["env"] | env})

    def dask(host, *words):
        process = on(host, "dask", *words, "--host", host.address, "--no-dashboard")
        process.says("Scheduler at|Registered to")
        return process

    def cardlab(host, *words):
        keys = ["cluster=remote", f"cluster.address={address}", "cluster.timeout=20", "--json"]
        return on(host, "cardlab", *words, *keys, MLFLOW_TRACKING_URI=uri)

    serving = ("mlflow", "server", "--host", site.store.address, "--workers", 1)
    server = on(site.store, *serving, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    site.cardlab, site.start_scheduler = cardlab, lambda: dask(site.scheduler, "scheduler")
    site.start_worker = lambda host: dask(
        host, "worker", address, "--nthreads=1", "--name", host.name
    )
    site.running = [site.start_scheduler(), *map(site.start_worker, (site.east, site.west))]
    server.says("startup complete")
    yield site
    network.close()


def test_every_kind_of_work_gives_the_local_digest_and_is_compiled_once(site, cli):
    mine = shutil.copy(GAMES / "sentences/family.py", site.driver.home)
    for words in (
        "run game=ride_the_bus game.start=6,7,8 trials=1e5",
        f"run game={mine} game.skill=1 bots=mcts:8 trials=2000",
        "learn game=kuhn bots=learned:3000 trials=1000",
        "solve game=kuhn trials=1000",
    ):
        there = site.cardlab(site.driver, *words.split())
        there.popen.wait(600)
        assert there.json["digest"] == cli(*words.split(), "log=false", "--json").json["digest"]
    assert [path.name for path in site.driver.home.glob("ml*")] == []
    again = site.cardlab(site.colleague, *"learn game=kuhn bots=learned:3000 trials=1000".split())
    assert again.json["cells"][0]["played"] == 0 and "Training" not in again.err


def test_a_worker_the_driver_and_the_scheduler_are_cut_off_in_turn(site, long_run):
    words, counts = long_run.words[1:-1], site.driver.home / "cardlab-checkpoints"

    def saved():
        return {path.name for path in counts.glob("*/*.gz")}

    def goes_on():
        before = saved()
        until(lambda: saved() - before)

    endless = site.cardlab(site.driver, "run", "game=war", "trials=1e13")
    goes_on()
    site.network.cut(site.east)
    endless.says("east .* does not answer")
    goes_on()
    site.network.connect(site.east)
    site.network.cut(site.driver)
    endless.says("scheduler .* does not answer. Trying for up to 600 s")
    time.sleep(45)
    site.network.connect(site.driver)
    endless.says("answers again")
    goes_on()
    endless.kill()

    process = site.cardlab(site.driver, *words)
    goes_on()
    for one in site.running:
        one.kill()
    process.says("does not answer")
    site.start_scheduler()
    site.start_worker(site.west)
    assert long_run.check(process) == 1


def test_a_colleague_goes_on_from_the_counts_of_a_driver_that_was_killed(site, long_run):
    site.running[1].kill()
    first = site.cardlab(site.driver, *long_run.words[1:-1])
    until(lambda: list(site.store.home.rglob("counts/*.gz")))
    time.sleep(1)
    first.kill()
    assert 0 < long_run.check(site.cardlab(site.colleague, *long_run.words[1:-1])) < 1
