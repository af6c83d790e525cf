"""The explorer without a browser. slow/test_browser.py has it with one."""

import shlex
from threading import Event

import pytest
from helpers import played

from cardlab import BadInput
from cardlab.pipeline.explorer import controls
from cardlab.pipeline.explorer.catalogue import Catalogue
from cardlab.pipeline.explorer.picture import picture_of
from cardlab.pipeline.explorer.refining import quick_session, refine
from cardlab.pipeline.views.charts import step_of
from cardlab.sims.game import built_in_games


def plan_of(game, deck, trials, **changes):
    catalogue = Catalogue([], [])
    widgets = {
        name: controls.control(name, key) for name, key in catalogue.keys(game, deck).items()
    }
    values = {
        name: getattr(widget, controls.value_name(widget)) for name, widget in widgets.items()
    }
    return catalogue.plan(game, deck, values | changes, trials, exact=True)


@pytest.mark.parametrize("game", built_in_games())
def test_the_last_picture_is_that_of_the_command_shown(game):
    plan = plan_of(game, "new_deck" if game in ("triads", "bounty") else "standard", 5000)
    with quick_session(plan) as session:
        *_, study = refine(session, plan, Event())
    cell = study.cells[0]
    assert cell.digest == played(shlex.split(plan.command)[2:]).digest
    assert cell.exact == (game in ("ride_the_bus", "triads"))
    bars = picture_of(study, cell.length, "").bars
    assert sum(bars["top"] * bars["width"]) == pytest.approx(
        step_of([cell], cell.length), abs=0.003
    )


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
        ("war", "standard", {"deck.jokers": 0}, "needs jokers"),
        ("ride_the_bus", "standard", {"game.draws": "{A:1},{A:2}"}, "sweep"),
        ("ride_the_bus", "standard", {"game.draws": "${oc.env:HOME}"}, "cannot hold"),
        ("./any.py", "standard", {}, "from the lists"),
    ],
)
def test_bad_combinations(game, deck, changes, message):
    with pytest.raises(BadInput, match=message):
        plan_of(game, deck, 200, **changes)
