import asyncio
import subprocess
import sys

import pytest
from distributed import Client
from helpers import played

import cardlab


def test_run_and_load(store):
    study = cardlab.run("experiment=war_question")
    for one in (study, cardlab.load(study.run_id[:6])):
        assert one.digest == study.digest
        summary = one.summary().set_index("outcome")
        assert summary.loc["rounds", "mean"] == study.cells[0].mean("rounds").value
        assert one.distributions().query("outcome == 'wars'")["probability"].sum() == pytest.approx(
            1
        )
        assert one.cells[0].fits[0].result.params["rounds"] == pytest.approx(0.5, abs=0.02)
        assert one.figures()["fit_p1_rounds_won_on_rounds"].axes[0].get_xlabel() == "rounds played"
        assert len(one.tables()["hypothesis"]) == len(one.findings) == 5


def test_a_callers_client_is_used_and_left_open_even_inside_an_event_loop(folder):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with Client(processes=False, worker_dashboard_address="127.0.0.1:0", **loopback) as client:

        async def as_in_a_notebook():
            return cardlab.run("game=ride_the_bus", "trials=9000", client=client, log=False)

        study = asyncio.run(as_in_a_notebook())
        assert study.cells[0].digest == played("game=ride_the_bus trials=9000").digest
        assert "play" in client.run_on_scheduler(
            lambda dask_scheduler: list(dask_scheduler.task_prefixes)
        )
        assert client.submit(abs, -1).result() == 1
    assert not list(folder.iterdir())


@pytest.mark.slow
def test_the_callers_state_is_left_alone(store):
    script = """
import logging, os, signal, warnings
import dask, distributed, hydra, matplotlib, mlflow, statsmodels.api
from hydra.core.global_hydra import GlobalHydra
import cardlab

def state():
    root = logging.getLogger()
    return dict(
        hydra=GlobalHydra.instance().hydra, version=hydra.version.getbase(),
        uri=mlflow.get_tracking_uri(), run=mlflow.active_run(), environment=dict(os.environ),
        logging=(root.level, list(root.handlers)), mine=logging.getLogger("mine").disabled,
        dask=logging.getLogger("distributed").level, scheduler=dask.config.get("scheduler", None),
        signal=signal.getsignal(signal.SIGINT), filters=list(warnings.filters),
        font=matplotlib.rcParams["font.size"], folder=os.getcwd(),
    )

mlflow.set_tracking_uri("sqlite:///mlflow.db")
logging.basicConfig(level=logging.ERROR)
with hydra.initialize(version_base="1.2"), mlflow.start_run() as mine:
    before = state()
    cardlab.run("game=war", "trials=100", store="sqlite:///other/mlflow.db")
    print([key for key, value in state().items() if value != before[key]])
    print(len(mlflow.search_runs(search_all_experiments=True)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["[]", "1"], done.stderr
    assert cardlab.load(store="sqlite:///other/mlflow.db").cells[0].trials == 100


@pytest.mark.parametrize("start", [10, 13, 30])
def test_a_short_log_axis_can_be_read(folder, start):
    study = cardlab.run("game=ride_the_bus", f"game.start={start}", "method=exact", log=False)
    tail = study.figures()["dealt_distribution"].axes[1]
    low, high = tail.get_ylim()
    assert sum(low <= tick <= high for tick in tail.get_yticks()) >= 3


def test_the_bars_of_one_cell_carry_their_intervals(folder):
    study = cardlab.run("game=war", "trials=200", log=False)
    (whiskers,) = study.figures()["rounds_other_outcomes"].axes[0].collections
    share = study.cells[0].probability("result", "p1")
    assert whiskers.get_segments()[0][:, 1] == pytest.approx([share.low, share.high])
