"""Censored lengths, counts, splines, ratios and designs: against stock statsmodels, and the truth."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers import case, game, near, played, rows_of

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.reports.answers import headline
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.sampling.chunk import play_chunk

UNTIL_ONE, BEND, WAGER = (case(f"sentences/{name}") for name in ("until_one", "bend", "wager"))
SURVIVAL = 'fits=[{formula: "turns ~ log(sides)", model: survival}]'
SAMPLES = 300  # of which a 95% interval misses 15 on average, and over 27 once in 900 times


def study_of(*words):
    plan = make_plan(words)
    return sample_of(plan, 0)


def sample_of(plan, number):
    """Each sample is another stretch of the cells' trials."""
    chunks = (play_chunk(p.cell, number * p.trials, (number + 1) * p.trials) for p in plan.points)
    return StudyResult.of(plan, list(map(CellResult.of, plan.points, chunks)))


def games_of(study):
    frames = (
        pd.DataFrame(rows_of(c.point.cell, c.trials), columns=c.point.cell.columns).assign(
            **{axis[5:]: c.params[axis] for axis in study.axes}
        )
        for c in study.cells
    )
    return pd.concat(frames, ignore_index=True)


def assert_same(fit, expected):
    assert fit.error is None
    assert [t.value for t in fit.terms.values()] == pytest.approx(list(expected.params), rel=1e-5)
    assert [t.se for t in fit.terms.values()] == pytest.approx(list(expected.bse), rel=1e-5)


def test_a_capped_length_is_a_bound_and_gets_no_slope():
    study = study_of(UNTIL_ONE, "game.sides=10,40,80", "fits=turns ~ sides", "trials=20000")
    for cell in study.cells:
        sides = cell.params["game.sides"]
        assert near(cell.at_least("turns"), sides * (1 - (1 - 1 / sides) ** 40))
    assert "at least" in headline(study)[0]
    assert "survival" in study.fits[0].error and not study.fits[0].terms


def test_survival_equals_cox_regression():
    study = study_of(UNTIL_ONE, "game.sides=10,40,80", SURVIVAL, "trials=700")
    games = games_of(study)
    cox = smf.phreg("turns ~ np.log(sides)", games, games["_status"] == 0, ties="breslow")
    assert_same(study.fits[0], cox.fit())
    assert near(study.fits[0].terms["log(sides)"], -1)


def test_a_count_model_equals_poisson_regression():
    study = study_of(BEND, "game.x=4,6,8", 'fits=[{formula: "y ~ x", model: count}]', "trials=500")
    stock = smf.glm("y ~ x", games_of(study), family=sm.families.Poisson())
    assert_same(study.fits[0], stock.fit(cov_type="HC0"))


def test_splines_equal_patsys():
    fits = 'fits=["y ~ bs(x, df=5)", "y ~ cr(x, df=4)"]'
    study = study_of(BEND, "game.x=range(0,12)", fits, "trials=300")
    games = games_of(study)
    assert_same(study.fits[0], smf.ols("y ~ bs(x, df=5)", games).fit(cov_type="HC0"))
    natural = smf.ols("y ~ 0 + cr(x, df=4)", games).fit()
    assert study.fits[1].residual_sd == pytest.approx(natural.scale**0.5)


def test_a_line_that_does_not_suit_names_a_formula_that_does():
    (fit,) = study_of(BEND, "game.x=range(0,12,2)", "fits=y ~ x", "trials=2000").fits
    assert fit.to_json()["lack_of_fit"]["df"] == 4 and fit.lack_of_fit.p < 1e-9
    assert "does not suit" in fit.suitability and fit.instead == "y ~ x + I(x**2)"


def test_statsmodels_summary_counts_the_games():
    (fit,) = played([BEND, "fits=z ~ log(y)", "trials=1000"]).fits
    text = str(fit.result.summary())
    assert fit.result.nobs == 1000 and " 1000" in text and f"{fit.r_squared:.3f}" in text


def test_a_paired_difference_of_wins_that_never_showed_may_be_one_in_hundreds(folder):
    body = "for seat in (0, 1):\n    table.score(seat, table.roll(6))"
    words = game(folder, "n=Count()", body, "OPTIONS = {'idle': Whole(0, 0, 1)}")
    study = study_of(words, "game.idle=0,1", "paired=true", "trials=1000")
    (gap,) = (d.estimate for d in study.differences if d.outcome == "p1_wins")
    assert gap.value == 0 and gap.high == pytest.approx(1 - 0.025 ** (1 / 1000), rel=0.01)


def misses(words, found, truth):
    plan = make_plan(words)
    estimates = (found(sample_of(plan, number)) for number in range(SAMPLES))
    return sum(not e.low <= truth <= e.high for e in estimates)


COVERED = {
    "ratio": (
        [WAGER, "+ratios.edge=won/bet", "trials=200"],
        lambda s: s.cells[0].ratios["edge"],
        0.15,
    ),
    "at_least": (
        [UNTIL_ONE, "game.sides=40", "trials=100"],
        lambda s: s.cells[0].at_least("turns"),
        40 * (1 - (39 / 40) ** 40),
    ),
    "survival": (
        [UNTIL_ONE, "game.sides=20,80", SURVIVAL, "trials=150"],
        lambda s: s.fits[0].terms["log(sides)"],
        -1,
    ),
    "count": (
        [BEND, "game.x=4,8", 'fits=[{formula: "y ~ x", model: count}]', "trials=100"],
        lambda s: s.fits[0].terms["x"],
        math.log(26.5 / 10.5) / 4,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", COVERED)
def test_intervals_cover(name):
    missed = misses(*COVERED[name])
    print(f"{name}: {missed} of {SAMPLES} missed")
    assert 4 <= missed <= 27


@pytest.mark.slow
def test_a_paired_difference_of_ratios_covers(folder):
    body = "out.bet = table.roll(5)\nout.won = out.bet * table.chance(rules.p)"
    words = game(folder, "won=Count(), bet=Count()", body, "OPTIONS = {'p': Real(0.5, 0, 1)}")
    asked = [words, "game.p=0.5,0.7", "paired=true", "+ratios.rate=won/bet", "trials=200"]
    missed = misses(
        asked, lambda s: next(d.estimate for d in s.differences if d.outcome == "rate"), 0.2
    )
    print(f"paired ratio: {missed} of {SAMPLES} missed")
    assert 4 <= missed <= 27


@pytest.mark.slow
def test_a_true_formula_is_seldom_said_not_to_suit():
    plan = make_plan([BEND, "game.x=range(0,12,2)", "fits=y ~ x + I(x**2)", "trials=60"])
    chances = np.array([sample_of(plan, n).fits[0].lack_of_fit.p for n in range(SAMPLES)])
    print(f"lack of fit: {(chances < 0.05).sum()} below 0.05, {(chances < 0.01).sum()} below 0.01")
    assert 4 <= (chances < 0.05).sum() <= 27


@pytest.mark.slow
def test_a_ratio_can_be_exact_watched_and_wanted(cli):
    words = [WAGER, "+ratios.edge=won/bet", "log=false", "--json"]
    (cell,) = cli("run", *words, "method=exact").json["cells"]
    assert cell["ratios"]["edge"]["estimate"] == pytest.approx(0.15)
    (cell,) = cli("run", *words, "precision.outcome=edge", "precision.absolute=0.05").json["cells"]
    low, high = cell["ratios"]["edge"]["interval"]
    assert cell["precision"]["reached"] and 0.08 < high - low <= 0.1
    found = cli(
        "tune", BEND, "game.x=range(4,9)", "+ratios.r=y/z", "--want", "r=1.857+-0.1", *words[2:]
    )
    assert found.json["best"]["params"] == {"game.x": 7}


@pytest.mark.parametrize("design", ["sobol", "latin", "random"])
def test_a_design_samples_the_grid_and_fits_a_surface(design, folder):
    top = "OPTIONS = {'a': Real(0, 0, 9), 'b': Whole(0, 0, 99)}"
    words = game(folder, "y=Amount()", "out.y = rules.a**2 + rules.b + table.roll(6)", top)
    asked = [words, "game.a=interval(0,4)", "game.b=interval(0,99)", f"design={design}"]
    study = study_of(*asked, "points=16", "trials=200")
    values = [cell.params["game.a"] for cell in study.cells]
    assert len(study.cells) == 16 and all(type(c.params["game.b"]) is int for c in study.cells)
    assert design == "random" or sorted(int(4 * a) for a in values) == list(range(16))
    assert near(study.fits[0].terms["I(a ** 2)"], 1) and study.fits[0].lack_of_fit.suits
