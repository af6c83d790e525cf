"""Every shipped experiment at a small size, and what the studies find."""

import pytest
from helpers import slow_but

import cardlab
from cardlab.experiments.deck_sizes import Design
from cardlab.pipeline.config.compose import Files
from cardlab.sims.decks.build import build_deck

QUICK = ("ride_the_bus", "new_deck", "deck_sizes")
SMALLER = {"war_rules": ["game.short_war=lose"]}
SMALLER["new_game"] = ["playtest=0.01"]
TESTED_APART = ("house_rules", "deck_variants")


@pytest.mark.parametrize(
    "experiment",
    slow_but(QUICK, [e for e in Files().options("experiment") if e not in TESTED_APART]),
)
def test_every_experiment(cli, store, experiment):
    words = [f"experiment={experiment}", *SMALLER.get(experiment, [])]
    words += ["trials=8" if experiment == "best_play" else "trials=300"]  # each deal is searched
    found = cli("run", *words, "--json").json
    page = store.local_artifact(found["run_id"], "report.html")
    assert (found["findings"] or found["fits"]) and found["errors"] == []
    assert len(list(page.parent.glob("figures/*.png"))) >= 2
    assert " nan" not in page.read_text().lower().split("data:image")[0]


def verdicts(*words):
    return [finding.verdict for finding in cardlab.run(*words, log=False).findings]


def test_the_joker_hypothesis_is_decided_by_many_games_and_not_by_200():
    assert verdicts("experiment=war_question")[2:] == ["undecided"] * 3
    decided = ["holds", "holds", "fails", "holds", "fails"]
    assert verdicts("experiment=war_jokers", "trials=50_000") == decided
    assert (
        verdicts("experiment=war_jokers", "deck.joker_probability=0", "trials=900")[2]
        == "undecided"
    )


@pytest.mark.slow
def test_the_study_draws_both_groups_though_its_first_cell_has_one(cli, store):
    found = cli(
        "run", "experiment=war_jokers", "deck.joker_probability=0,1", "trials=99", "--json"
    ).json
    name = "fit_p1_rounds_won_on_rounds.png"
    of_cell = store.local_artifact(found["cells"][0]["run_id"], name).read_bytes()
    assert store.local_artifact(found["run_id"], f"figures/{name}").read_bytes() != of_cell


def test_ride_the_bus_agrees_with_its_solver():
    assert verdicts("experiment=ride_the_bus", "trials=50_000") == [
        "holds",
        "fails",
        "holds",
        "holds",
    ]
    assert verdicts("experiment=ride_the_bus", "game.start=3,4,11", "method=exact")[0] == "holds"


def test_the_papers_figures():
    table = cardlab.run("experiment=new_deck", log=False).tables()["figures"]
    differing = table[~table["agrees"]]
    assert differing["published"].tolist() == [28, 15, 37, 47, 31, 37]
    assert differing["exact"].tolist() == pytest.approx([27, 15.7, 36, 48.4, 32.3, 39.2], abs=0.05)
    assert differing["likely reason"].all()


@pytest.mark.parametrize("design", [(3, 3, 4), (2, 5, 1), (4, 2, 6), (3, 4, 0)])
def test_the_formulas_of_deck_sizes_equal_counting(design):
    deck = build_deck(dict(zip(("categories", "options", "copies"), design, strict=True)))
    for relation in ("shares", "connects"):
        assert Design.of(deck.keys).connection(relation) == pytest.approx(deck.connection(relation))


@pytest.mark.slow
def test_deck_variants_compares_the_new_deck_with_the_standard_one():
    findings = cardlab.run(
        "experiment=deck_variants", "game.players=2", "trials=3000", log=False
    ).findings
    assert findings[0].claim == "With the new deck in place of the standard one, Shed is shorter."
    assert (findings[0].verdict, findings[11].verdict, len(findings)) == ("fails", "holds", 13)


@pytest.mark.slow
def test_house_rules_are_paired_game_by_game(store, cli):
    found = cli("run", "experiment=house_rules", "trials=300", "--json").json
    games = {cell["label"]: cell["params"]["game"] for cell in found["cells"]}
    assert len({(d["cell"], d["baseline"]) for d in found["differences"]}) == 16
    assert all(games[d["cell"]] == games[d["baseline"]] for d in found["differences"])
    assert "In cribbage, target=61 lowers length." in [f["claim"] for f in found["findings"]]
    again = cli("reproduce", "last", "--json").json
    assert again["reproduced"] and again["paired_differences"] == found["differences"]
