"""The explorer without a browser. slow/test_explorer_page.py has it with one."""

import shlex
from dataclasses import replace
from threading import Event
from urllib.parse import parse_qsl

import pytest
from helpers import played, slow_but

from cardlab import BadInput
from cardlab.pipeline.explorer.catalogue import Catalogue, misfits
from cardlab.pipeline.explorer.picture import picture_of
from cardlab.pipeline.explorer.refining import quick_session, refine
from cardlab.pipeline.explorer.view import View
from cardlab.pipeline.reports.charts import step_of
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.loading.game import built_in_games


def plan_of(game, deck, trials, **changes):
    return Catalogue([], []).plan(View(game, deck, trials, changes))


@pytest.mark.parametrize("game", slow_but(["ride_the_bus", "oh_hell"], built_in_games()))
def test_the_last_picture_is_that_of_the_command_shown(game):
    plan = plan_of(game, "new_deck" if game in ("triads", "bounty") else "standard", 5000)
    with quick_session(plan) as session:
        *_, study = refine(session, plan, Event())
    cell = study.cells[0]
    assert cell.digest == played(shlex.split(plan.command)[2:]).digest
    assert cell.exact == (game in ("kuhn", "ride_the_bus", "triads"))
    bars = picture_of(study).bars
    if game == "poker_hands":  # it leads with a label
        assert sum(bars["top"]) == pytest.approx(1)
    else:
        area = sum(bars["top"] * bars["width"])
        assert area == pytest.approx(step_of([cell], cell.length), abs=0.003)


@pytest.mark.slow
def test_it_refines_and_can_be_cancelled():
    cancelled, seen = Event(), []
    plan = plan_of("war", "standard", 10**12)
    with quick_session(plan) as session:
        for study in refine(session, plan, cancelled):
            seen.append(study.cells[0].trials)
            if len(seen) == 2:
                cancelled.set()
        assert session.play(plan_of("war", "standard", 50).points)[0].trials == 50
    assert len(seen) == 2 and 0 < seen[0] < seen[1]


@pytest.mark.parametrize(
    ("game", "deck", "changes", "message"),
    [
        ("war", "new_deck", {}, "no order"),
        ("war", "standard", {"deck.joker_probability": "0.5"}, "needs jokers"),
        ("ride_the_bus", "standard", {"game.draws": "{A:1},{A:2}"}, "sweep"),
        ("ride_the_bus", "standard", {"game.draws": "${oc.env:HOME}"}, "cannot hold"),
        ("./any.py", "standard", {}, "from the lists"),
    ],
)
def test_bad_combinations(game, deck, changes, message):
    with pytest.raises(BadInput, match=message):
        plan_of(game, deck, 200, **changes)


@pytest.mark.parametrize(
    "words",
    [
        "game=ride_the_bus deck=new_deck game.draws={Filled:2,Red:1}",
        "game=ride_the_bus +game.draws.K=1 deck.count.hearts=5 seed=3 outcome=emptied",
        "game=war fits=wars~rounds deck.jokers=2 deck.aces=high outcome=result",
        "game=war +fits=wars~rounds game.face_down=1,2",
        "game=oh_hell bots=[mcts:7,random] game.players=4",
        "game=shed deck=new_deck deck.copies=2",
        "game=ride_the_bus deck=./pets.csv game.draws={Otter:2} deck.cost.Otter=3 deck.fill.Cat=30",
        "experiment=./inner/mine.yaml",
        "experiment=war_jokers",
        pytest.param("experiment=deck_variants", marks=pytest.mark.slow),
    ],
)
def test_it_opens_on_the_cell_that_run_would_play(folder, words):
    (folder / "pets.csv").write_text("name,cost,count\nOtter,1,5\nCat,2,9\nBarn Owl,4,2\n")
    (folder / "inner").mkdir()
    (folder / "inner/mine.yaml").write_text(
        "game: ride_the_bus\ndeck: ../pets.csv\ngrid:\n  game.draws: [{Cat: 1}, {Cat: 2}]\n"
    )
    catalogue, theirs = Catalogue(words.split(), []), make_plan(words.split())
    view = replace(catalogue.opening.view, exact=False)
    assert not list(misfits(view, catalogue.keys(view)))
    ours = catalogue.plan(view.at_address(dict(parse_qsl(view.address[1:]))))
    for plan in (ours, make_plan(shlex.split(ours.command)[2:])):
        assert plan.points[0].cell.identity == theirs.points[0].cell.identity
        assert (plan.points[0].fits, plan.outcome) == (theirs.points[0].fits, theirs.outcome)


def test_an_address_cannot_set_what_no_control_can():
    catalogue = Catalogue([], [])
    query = {"study": "./any.py", "deck.cards": "any.csv", "game.face_down": "x", "bots.1": "human"}
    view = catalogue.opening.view.at_address(query)
    assert set(dict(misfits(view, catalogue.keys(view)))) == set(query)


@pytest.mark.slow
def test_games_with_jokers_keep_their_colour():
    def colours(probability):
        changes = {"deck.jokers": "2", "deck.joker_probability": probability}
        plan = plan_of("war", "standard", 50, **changes)
        with quick_session(plan) as session:
            *_, study = refine(session, plan, Event())
        return picture_of(study, "p1_rounds_won ~ rounds").scatter.lines["colour"]

    assert colours("1") == colours("0.5")[1:]
