"""Stored runs, looked at anew: `analyse`, `run --from`, `cardlab.runs` and tags."""

from pathlib import Path

import pytest
from helpers import case

import cardlab

WAR = ["game=war", "game.face_down=1,3", "trials=300", "fits=[]", "+tags.ticket=42"]


@pytest.mark.slow
def test_analyse_plays_only_for_a_joint_count_that_was_not_kept(cli, store):
    first = cli("run", *WAR, "--json").json
    result = cli("analyse", "last", "fits=rounds ~ face_down", "outcome=wars", "--json")
    anew = result.json
    assert anew["run_id"] != first["run_id"] and anew["digest"] == first["digest"]
    assert [cell["played"] for cell in anew["cells"]] == [0, 0] and "played" not in result.err
    direct = cli("run", *WAR, "fits=rounds ~ face_down", "log=false", "--json").json
    assert anew["fits"] == direct["fits"] != []
    result = cli("analyse", "last", "+ratios.rate=wars/rounds", "--json")
    assert "rounds and wars together, so 600 of its games must be played again" in result.err
    cell = result.json["cells"][0]
    wars, rounds = (cell["outcomes"][name]["mean"] for name in ("wars", "rounds"))
    assert cell["ratios"]["rate"]["estimate"] == pytest.approx(wars / rounds)
    assert cli("reproduce", "last", "--json").json["reproduced"]
    refused = cli("analyse", "last", "seed=3")
    assert refused.status == 2 and "run --from" in refused.err


@pytest.mark.slow
def test_analyse_runs_no_stored_game(store, folder):
    study = cardlab.run(case("sentences/bend"), "game.x=1,2,3", "trials=100")
    Path("mine.py").write_text(
        "from cardlab import Answer\ndef analyse(study):\n    yield Answer(f'{len(study.cells)} cells')"
    )
    anew = cardlab.analyse(study, "study=./mine.py", "fits=y ~ x")
    assert anew.answer == "3 cells" and anew.fits[0].n == 300 and anew.cells[0].point is None
    page = anew._repr_html_()
    assert "3 cells" in page and "<table>" in page and "<img" in page
    with pytest.raises(cardlab.BadInput, match="--trust-code"):
        cardlab.analyse(study.run_id, "fits=y ~ z")


@pytest.mark.slow
def test_a_stored_config_runs_again_with_changes(cli, store):
    first = cli("run", *WAR, "--json").json
    same = cli("run", "--from", "last", "resume=false", "+tags.who=me", "--json").json
    assert same["digest"] == first["digest"]
    changed = cli("run", "--from", first["run_id"][:8], "deck.jokers=0,2", "--json").json
    direct = cli("run", *WAR, "deck.jokers=0,2", "log=false", "--json").json
    assert changed["digest"] == direct["digest"]

    frame = cardlab.runs()
    assert list(frame["game.face_down"]) == [1, 3, 1, 3, 1, 1, 3, 3]
    assert frame["game.face_down"].dtype.kind == "i" and set(frame["tags.ticket"]) == {"42"}
    mine = cardlab.runs("tags.who = 'me' and params.`game.face_down` = '3'")
    assert list(mine["rounds.mean"]) == [first["cells"][1]["outcomes"]["rounds"]["mean"]]
    with pytest.raises(cardlab.BadInput, match="filter"):
        cardlab.runs("who is me")


def test_every_label_has_a_metric_of_its_own(cli, store):
    (cell,) = cli("run", case("sentences/labels"), "trials=500", "--json").json["cells"]
    metrics = store.client.get_run(cell["run_id"]).data.metrics
    result, end = (cell["outcomes"][name]["distribution"] for name in ("result", "end"))
    assert [metrics["result.plus_1"], metrics["result.minus_1"]] == [result["+1"], result["-1"]]
    assert [metrics["end.победа"], metrics["end.ничья"]] == [end["победа"], end["ничья"]]


def test_an_amounts_curve_is_drawn_at_its_values(cli, store):
    (cell,) = cli("run", case("sentences/wager"), "trials=500", "--json").json["cells"]
    curve = store.client.get_metric_history(cell["run_id"], "won.distribution")
    assert {point.step for point in curve if point.value} == {-5, -1, 1, 5}
