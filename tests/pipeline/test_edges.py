"""Fits and intervals where the usual formulas give way, and a store's bad moments."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import GAMES, game, near, played, point_of
from mlflow.exceptions import MlflowException, RestException
from mlflow.protos.databricks_pb2 import TEMPORARILY_UNAVAILABLE
from sqlalchemy.exc import OperationalError

import cardlab
from cardlab.pipeline.analysis.axes import average
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.comparison import differences
from cardlab.pipeline.analysis.findings import proportion
from cardlab.pipeline.tracking import store as stores
from cardlab.sims.loading.cell import digest_of
from cardlab.sims.sampling import tally
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Records


def fit_of(*words):
    return cardlab.run("game=ride_the_bus", *words, log=False).fits[0]


def test_a_separating_term_has_no_estimate_and_the_others_stand():
    fit = fit_of("game.start=6,9,12", "trials=2000", "fits=dealt < 11 ~ C(start)")
    share = played("game=ride_the_bus game.start=6 trials=2000").distribution("dealt")
    p = share[1][share[0] < 11].sum()
    assert fit.infinite == ["C(start)[T.12]"] and "no finite estimate" in fit.summary
    assert fit.terms["Intercept"].value == pytest.approx(np.log(p / (1 - p)))


def test_an_interval_next_to_certainty_is_written_with_its_digits():
    assert str(proportion(100_000, 100_000)) == "1 [0.999963, 1]"
    assert str(proportion(0, 1000)) == "0 [0, 0.0037]"


@pytest.mark.slow
def test_a_rare_event_is_not_separation(folder):
    assert fit_of("game.start=range(6,14)", "method=exact", "fits=dealt > 42 ~ start").error is None
    rare = game(
        folder,
        "x=Count(), y=YesNo()",
        "out.x = table.pick(2)\nout.y = table.pick(2) <= out.x and all(table.coin() for _ in range(29))",
    )
    (fit,) = played([rare, "method=exact", "fits=y == 1 ~ x"]).fits
    assert fit.terms["x"].value == pytest.approx(np.log(2), rel=1e-6)


@pytest.mark.slow
def test_a_polynomial_equals_numpys():
    terms = " + ".join(f"I(rounds**{power})" for power in range(1, 7))
    cell = played(["game=war", "trials=20000", f"fits=wars ~ {terms}"])
    x, y, n = cell.counts("rounds", "wars").to_numpy(float).T
    wanted = np.polynomial.Polynomial.fit(x, y, 6, w=np.sqrt(n)).convert().coef
    assert [term.value for term in cell.fits[0].terms.values()] == pytest.approx(wanted, rel=1e-5)


@pytest.mark.slow
def test_large_tables_merge_pack_and_overflow(folder, monkeypatch):
    wide = game(folder, "a=Count(), b=Count()", "out.a, out.b = table.pick(900), table.pick(900)")
    cell = played([wide, "trials=500_000", "fits=a ~ b"])
    table = cell.tally.table("a", "b")
    assert table.counts.sum() == 500_000 and len(np.unique(table.keys, axis=0)) == len(table.keys)
    assert table.digest == digest_of([*table.keys.T.tolist(), table.counts.tolist()])
    assert tally.Counts.from_json(json.loads(json.dumps(table.to_json()))).digest == table.digest
    monkeypatch.setattr(tally, "MAX_DISTINCT", 1000)
    past = played([wide, "trials=500_000", "fits=a ~ b"])
    assert "limit" in past.fits[0].error and past.digest == cell.digest


def test_intervals_near_0():
    never = proportion(0, 1000)
    assert (never.low, never.high) == pytest.approx((0, 1 - 0.025**0.001))
    assert never.between(high=1e-9) == "undecided" and proportion(2, 1000).low > 0


def test_cells_that_share_trials_are_tested_once():
    words = "experiment=ride_the_bus game.start=9 trials=10000,20000,30000,40000,50000 seed=4"
    finding = cardlab.run(words.split(), log=False).findings[0]
    assert (finding.verdict, finding.estimate.n) == ("holds", 50_000)


def test_a_least_number_of_games():
    words = "game=ride_the_bus precision.absolute=5 precision.minimum=30000 trials=1e6"
    assert cardlab.run(words.split(), log=False).cells[0].trials == 33_000


@pytest.mark.slow
def test_noise_is_no_answer(store, cli):
    words = "game=war deck.jokers=0,2 game.face_down=1,3 outcome=result trials=2e4"
    assert "no more than sampling error" in " ".join(cli("run", *words.split()).out.split())


@pytest.mark.parametrize("code", ["REQUEST_LIMIT_EXCEEDED", "DEADLINE_EXCEEDED"])
def test_a_busy_server_is_tried_again_for_as_long_as_it_takes(monkeypatch, code):
    store, answers = stores.Store("http://127.0.0.1:9", lambda text: None), iter(range(1200))
    monkeypatch.setattr(stores.time, "sleep", lambda seconds: None)

    def call():
        if next(answers, None) is not None:
            raise RestException({"error_code": code})
        return "done"

    assert store.patiently(call) == "done"


@pytest.mark.slow
def test_a_run_is_found_behind_many_newer_experiments(store, cli):
    run = cli("run", "game=ride_the_bus", "trials=10", "--json").json["run_id"]
    for number in range(1010):
        store.client.create_experiment(f"newer {number}")
    assert store.find("last").info.run_id == run


@pytest.mark.parametrize(
    "outage",
    [
        OperationalError("select 1", {}, ConnectionError("server closed the connection")),
        MlflowException("the database is starting up", TEMPORARILY_UNAVAILABLE),
    ],
)
def test_a_databases_outage_is_waited_out(monkeypatch, outage):
    store, faults = stores.Store("postgresql://127.0.0.1:9/runs", lambda text: None), [outage] * 3
    monkeypatch.setattr(stores.time, "sleep", lambda seconds: None)

    def call():
        if faults:
            raise faults.pop()
        return "done"

    assert store.patiently(call) == "done"


@pytest.mark.slow
def test_chance_marks_few_comparisons_of_runs_that_differ_only_in_seed():
    point, marked = point_of("game=war deck.jokers=2 deck.joker_probability=0.5 fits=[]"), 0
    for first in range(0, 200_000, 1000):
        a, b = (
            replace(CellResult.of(point, counts), stream=str(start))
            for start in (first, first + 500)
            for counts in [replace(play_chunk(point.cell, start, start + 500), records=Records())]
        )
        gaps = [gap for *_, gap in differences(a, b)]
        marked += any(gap.differs_from(0, len(gaps)) for gap in gaps)
    assert marked <= 12  # of 200. Without the allowance it is about 50


def test_cells_that_differ_only_in_the_relation_share_their_errors():
    words = "game=ride_the_bus game.start=6,9 deck.relation=rank_or_suit,sequence trials=2000"
    study = cardlab.run(words.split(), "fits=dealt ~ start", log=False)
    a, b = (cell.mean("dealt") for cell in study.cells[:2])
    assert a == b and average([a, b]).se == pytest.approx(a.se)
    alone = fit_of("game.start=6,9", "trials=2000", "fits=dealt ~ start")
    assert study.fits[0].terms["start"].se == pytest.approx(alone.terms["start"].se)


def test_a_least_number_of_games_finds_the_jackpot():
    words = f"game={GAMES}/wrong/jackpot.py precision.outcome=win precision.absolute=0.1 trials=1e6"
    (cell,) = cardlab.run(words.split(), "precision.minimum=1e5", log=False).cells
    assert near(cell.mean("win"), 13.5) and not cell.precision["reached"]


@pytest.mark.slow
def test_a_level_that_one_game_has_is_as_uncertain_as_one_game():
    cell = played(["game=war", "trials=3000", "fits=rounds ~ C(p1_rank_sum) - 1"])
    games = cell.counts("p1_rank_sum").set_index("p1_rank_sum")["_count"]
    terms = [cell.fits[0].terms[f"C(p1_rank_sum)[{n}]"] for n in games[games == 1].index]
    errors = [(term.high - term.value) / 1.96 for term in terms]
    assert "rests on few games" in cell.fits[0].summary
    assert errors and errors == pytest.approx(
        [cell.outcomes["rounds"]["sd"]] * len(errors), rel=0.05
    )
