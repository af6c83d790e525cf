"""Summaries and fits on tallies, against pandas and statsmodels on the raw rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import played, rows_of

import cardlab
from cardlab import Estimate
from cardlab.experiments._joker_question import Line
from cardlab.pipeline.analysis import design, regression
from cardlab.pipeline.analysis.anova import shares_of_variation
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.reports.sheets import effects_sheet
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.sampling.chunk import play_chunk

WAR = ["game=war", "deck.jokers=2", "deck.joker_probability=0.5", "trials=4000"]


def raw(result):
    cell = result.point.cell
    frame = pd.DataFrame(rows_of(cell, result.trials), columns=cell.columns).astype("int64")
    return frame[frame["_status"] == 0]


def assert_same(fit, expected):
    assert (fit.error, fit.n) == (None, expected.nobs)
    assert [t.value for t in fit.terms.values()] == pytest.approx(list(expected.params), rel=1e-6)
    assert [t.se for t in fit.terms.values()] == pytest.approx(list(expected.bse), rel=1e-6)


def test_summaries():
    result = played([*WAR, "game.pickup=p1_first"])
    rounds, found = raw(result)["rounds"], result.outcomes["rounds"]
    assert found["n"] == len(rounds) < 4000
    expected = [rounds.mean(), rounds.sem(), rounds.std(), rounds.min(), rounds.max()]
    assert [found[key] for key in ("mean", "se", "sd", "min", "max")] == pytest.approx(expected)
    for share, value in found["quantiles"].items():
        assert value == np.quantile(rounds, float(share), method="inverted_cdf")
    shares = rounds.astype(str).value_counts(normalize=True).to_dict()
    assert found["distribution"] == pytest.approx(shares)


def test_the_default_fits_of_war():
    result = played(WAR)
    assert [fit.where for fit in result.fits] == [{"jokers": 0}, {"jokers": 2}] * 2
    for fit in result.fits:
        rows = raw(result).query(f"jokers == {fit.where['jokers']}")
        expected = smf.ols(fit.fit.formula, rows).fit(cov_type="HC0")
        assert_same(fit, expected)
        assert fit.r_squared == pytest.approx(expected.rsquared)
        assert fit.residual_sd == pytest.approx(expected.scale**0.5)


@pytest.mark.parametrize(
    "formula",
    [
        "np.log(rounds) ~ wars + I(wars**2)",
        "rounds ~ wars * C(jokers)",
        "rounds ~ wars:p1_jokers - 1",
    ],
)
def test_other_linear_fits(formula):
    result = played([*WAR, f"fits={formula}"])
    assert_same(result.fits[0], smf.ols(formula, raw(result)).fit(cov_type="HC0"))


def test_a_logistic_fit():
    result = played([*WAR, "fits=result == 'p1' ~ p1_top_cards + p1_jokers"])
    rows = raw(result).assign(won=lambda rows: 1 * (rows["result"] == 0))
    expected = smf.logit("won ~ p1_top_cards + p1_jokers", rows).fit(cov_type="HC0", disp=False)
    assert_same(result.fits[0], expected)
    assert result.fits[0].r_squared == pytest.approx(expected.prsquared)


@pytest.mark.parametrize("reduced", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_exported_rows_give_the_same_fits_in_stock_statsmodels(store, cli, monkeypatch, reduced):
    if reduced:
        monkeypatch.setattr(regression, "WHOLE_VALUES", 0)
        monkeypatch.setattr(design, "KEPT_VALUES", 0)
        monkeypatch.setattr(design, "BLOCK_VALUES", 5000)
    formulas = {
        "rounds ~ wars + p1_top_cards": "rounds ~ wars + p1_top_cards",
        "wars ~ rounds - 1": "wars ~ rounds - 1",
        "rounds ~ C(p1_top_cards) - 1": "rounds ~ C(p1_top_cards) - 1",
        "rounds > 300 ~ p1_top_cards": "I(1 * (rounds > 300)) ~ p1_top_cards",
        "wars ~ rounds + face_down": "wars ~ rounds + face_down",
    }
    fits = f"fits={list(formulas)}"
    study = cli("run", "game=war", "game.face_down=1,3", "trials=1500", fits, "--json").json
    assert cli("export", "last", "rows.csv").status == 0
    rows = pd.read_csv("rows.csv").rename(columns={"game.face_down": "face_down"})
    first = study["cells"][0]
    assert len(first["fits"]) == 4 and len(study["fits"]) == 1
    for fit in first["fits"] + study["fits"]:
        own = rows if fit in study["fits"] else rows[rows["cell"] == first["label"]]
        make = smf.logit if fit["model"] == "logistic" else smf.ols
        expected = make(formulas[fit["formula"]], own).fit(cov_type=fit["cov_type"])
        for field, values in (("estimate", expected.params), ("se", expected.bse)):
            found = [term[field] for term in fit["terms"].values()]
            assert found == pytest.approx(list(values), rel=1e-6, abs=1e-9), fit["formula"]
        r_squared = expected.prsquared if fit["model"] == "logistic" else expected.rsquared
        assert fit["r_squared"] == pytest.approx(r_squared, rel=1e-6)


def test_a_reduced_fit_finds_a_separating_term(monkeypatch):
    monkeypatch.setattr(regression, "WHOLE_VALUES", 0)
    words = ["game=ride_the_bus", "game.start=6,9,12", "trials=2000", "fits=dealt < 11 ~ C(start)"]
    assert cardlab.run(words, log=False).fits[0].infinite == ["C(start)[T.12]"]


def test_shares_of_variation():
    a, b = ("x", "x", "y", "y"), ("u", "v", "u", "v")
    assert shares_of_variation((0, 1, 2, 3), (a, b))[0] == pytest.approx([0.8, 0.2])
    own, shared = shares_of_variation((0, 0, 2, 2), (a, a))
    assert (own, shared) == (pytest.approx([0, 0]), pytest.approx(1))


def test_axes_that_move_together_cannot_be_told_apart():
    words = "game=ride_the_bus game.start=4,8,12 deck.ranks=11,12,13 seed=0,1 trials=300"
    study = cardlab.run(words.split(), "together=[game.start,deck.ranks]", log=False)
    rows = effects_sheet(study).rows
    assert any(
        row[1] == "game.start, deck.ranks" and "cannot be told apart" in row[2] for row in rows
    )
    assert sum(float(row[2].partition("%")[0]) for row in rows if "%" in row[2]) <= 100.1


def test_a_fit_across_the_grid():
    plan = make_plan(["experiment=ride_the_bus", "trials=500"])
    cells = [CellResult.of(p, play_chunk(p.cell, 0, p.trials)) for p in plan.points]
    rows = pd.concat(raw(cell).assign(start=cell.params["game.start"]) for cell in cells)
    assert_same(
        StudyResult.of(plan, cells).fits[0], smf.ols("dealt ~ start", rows).fit(cov_type="HC0")
    )


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["fits=rounds ~ jokers"], "jokers has only one value"),
        (["deck.jokers=2", "deck.joker_probability=1e-9"], "no finished games"),
        (["game.max_rounds=1"], "no finished games"),
        (["trials=2"], "need more than 2 games"),
        (["fits=rounds ~ p1_top_cards + p2_top_cards"], "follows from the others"),
        (["fits=rounds ~ log(p1_wars_won)"], "log(0)"),
        (["fits=rounds > 200 ~ rounds"], "separate"),
    ],
)
def test_a_fit_that_cannot_be_made_says_why(words, reason):
    result = played(["game=war", "trials=2000", *words])
    assert any(reason in (fit.error or "") for fit in result.fits), result.fits
    assert result.outcomes["result"]["n"] == result.trials


def test_the_errors_of_the_joker_question_match_the_spread_between_samples():
    rows = raw(played(["game=war", "trials=300_000"]))[["rounds", "p1_rounds_won"]].to_numpy(float)
    lines = [Line(*part.T, np.ones(len(part)), False) for part in np.split(rows, 150)]
    for statistic in ("mean_x", "sd_x", "slope", "r_squared", "residual_sd", "bend"):
        estimates = [line.get(statistic) for line in lines]
        spread = np.std([e.value for e in estimates])
        assert np.mean([e.se for e in estimates]) == pytest.approx(spread, rel=0.2), statistic


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(271.8123, 0.2196), "271.81 ± 0.22"),
        (Estimate(12345.6, 996), "12,300 ± 1,000"),
        (Estimate(-0.0001, 0.12), "0.00 ± 0.12"),
        (Estimate(1 / 3, 0), "0.333333"),
    ],
)
def test_numbers_are_rounded_to_their_error(estimate, text):
    assert str(estimate) == text
