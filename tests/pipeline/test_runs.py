"""Whole launches on the embedded cluster, and the commands that read them."""

import csv
import gzip
import json
import shutil

import pandas as pd
import pytest
import yaml
from helpers import played

from cardlab.pipeline.config import compose
from cardlab.pipeline.plan.stored import to_config
from cardlab.pipeline.studies.registry import make_plan

BUS = ["game=ride_the_bus", "game.start=6,13", "trials=30_000"]
ENDLESS = ["game=war", "game.pickup=p1_first", "deck.ranks=5", "trials=500", "fits=[]"]


def test_what_mlflow_keeps(cli, store):
    found = cli("run", "game=war", "deck.jokers=0,2", "trials=3000", "--json").json
    client = store.client
    parent = client.get_run(found["run_id"])
    assert (
        parent.info.run_name.startswith("war by deck.jokers ") and parent.info.status == "FINISHED"
    )
    assert parent.data.tags["cardlab.digest"] == found["digest"]
    assert "workflowType=machine_learning" in found["link"]
    cell = found["cells"][1]
    (child,) = store.search("params.`deck.jokers` = '2'")
    assert (child.info.run_id, child.info.run_name) == (cell["run_id"], "jokers=2")
    assert child.data.tags["mlflow.parentRunId"] == found["run_id"]
    assert {"numba", "cardlab", "code"} <= set(json.loads(child.data.tags["cardlab.versions"]))
    assert child.data.metrics["rounds.mean"] == cell["outcomes"]["rounds"]["mean"]
    assert child.data.metrics["rounds.se"] == cell["outcomes"]["rounds"]["se"]
    assert len(client.get_metric_history(cell["run_id"], "rounds.distribution")) > 30
    names = {artifact.path for artifact in client.list_artifacts(cell["run_id"])}
    assert {
        "config.yaml",
        "distribution.png",
        "distributions.csv",
        "fits.txt",
        "records.json",
    } <= names
    table = client.load_table(child.info.experiment_id, "distributions.json", [cell["run_id"]])
    assert table.groupby("outcome")["probability"].sum().tolist() == pytest.approx([1] * 14)
    assert (cell["method"], cell["trials"], cell["played"]) == ("sample", 3000, 3000)
    assert cell["fits"][0]["where"] == {"jokers": 2}
    assert cli("show", found["run_id"][:8], "--json").json == found
    assert cli("show", cell["run_id"], "--json").json["cells"] == [cell]
    assert cli("runs", "--json").json["runs"][0]["run_id"] == found["run_id"]
    assert "jokers=2  3,000" in cli("show", "last").out


def test_a_digest_is_the_same_on_any_cluster_and_in_any_grid(cli, store):
    expected = played("game=ride_the_bus game.start=13 trials=30_000")
    for words in (
        ["cluster.workers=1", "cluster.chunk=997"],
        ["cluster.workers=3", "game.start=13"],
    ):
        cell = cli("run", *BUS, *words, "resume=false", "--json").json["cells"][-1]
        assert (cell["digest"], cell["played"]) == (expected.digest, 30_000)
        assert cell["records"] == expected.records


@pytest.mark.slow
def test_exact_cells_go_the_same_way(cli, store):
    words = ["game=ride_the_bus", "game.start=13", "method=exact,sample", "trials=2000", "--json"]
    exact, sampled = cli("run", *words).json["cells"]
    emptied = exact["outcomes"]["emptied"]
    assert (emptied["fractions"]["1"], emptied["se"], exact["method"]) == ("13/37", 0, "exact")
    assert store.client.get_run(exact["run_id"]).data.metrics["emptied.se"] == 0
    pair = cli("compare", exact["run_id"], sampled["run_id"], "--json").json["pairs"][0]
    assert pair["outcomes"]["dealt"]["difference"]["se"] == sampled["outcomes"]["dealt"]["se"]
    assert cli("reproduce", "last", "--json").json["reproduced"]


@pytest.mark.slow
def test_reproduce_needs_neither_conf_nor_the_deck_file_nor_the_counts(
    cli, store, folder, monkeypatch
):
    (folder / "mine.csv").write_text("rank,suit,count\nA,x,5\n7,x,20\nK,y,5\n")
    first = cli("run", *BUS, "deck=mine.csv", "--json").json
    (folder / "mine.csv").unlink()
    shutil.copytree(compose.CONF, folder / "conf")
    (folder / "conf/game/ride_the_bus.yaml").write_text("name: ride_the_bus\ndraws: {A: 1}\n")
    monkeypatch.setattr(compose, "CONF", folder / "conf")
    again = cli("reproduce", "last", "--json").json
    assert (again["digest"], again["reproduced"]) == (first["digest"], True)
    assert [cell["played"] for cell in again["cells"]] == [30_000, 30_000]

    config = yaml.safe_load(store.local_artifact(first["run_id"], "config.yaml").read_text())
    config["cells"][1]["seed"] = 5
    (folder / "edited.yaml").write_text(yaml.safe_dump(config))
    result = cli("reproduce", "edited.yaml")
    assert result.status == 1
    assert "start=13 differs" in result.out and "start=6 differs" not in result.out


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: c.update(format=99), "later release"),
        (lambda c: c.pop("format"), "not stored by cardlab"),
        (lambda c: c.pop("decks"), "incomplete"),
        (lambda c: c.update(question=["a"]), "question"),
        (lambda c: c["fits"][0].update(formula="rounds ~ I(exit())"), "is code"),
        (lambda c: c["games"][0].update(name="./other.py"), "holds no source"),
        (lambda c: c["games"][0].update(file="a.py", source="exit()"), "--trust-code"),
    ],
)
def test_a_stored_config_is_checked_before_use(cli, folder, edit, message):
    config = to_config(make_plan(["game=war"])) | {"digest": "0" * 64}
    edit(config)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    result = cli("reproduce", "config.yaml")
    assert (result.status, message in result.err) == (2, True), result.err


def test_export_and_replay_give_what_was_counted(cli, store, folder):
    (cell,) = cli("run", *ENDLESS, "--json").json["cells"]
    assert (
        cli("export", "last", "rows.parquet").status
        == cli("export", "last", "rows.csv").status
        == 0
    )
    for rows in (pd.read_parquet("rows.parquet"), pd.read_csv("rows.csv")):
        assert rows["trial"].tolist() == list(range(500))
        assert rows["rounds"].isna().sum() == cell["statuses"]["endless"] > 0
        assert rows["rounds"].mean() == pytest.approx(cell["outcomes"]["rounds"]["mean"])
        shares = rows["result"].value_counts(normalize=True).to_dict()
        assert shares == pytest.approx(cell["outcomes"]["result"]["distribution"])
    longest = cli("replay", "last", "--trial", "longest", "--json").json
    assert longest["outcomes"]["rounds"] == cell["outcomes"]["rounds"]["max"]
    assert longest["outcomes"].items() <= rows.loc[longest["trial"]].to_dict().items()
    assert "repeats with period" in cli("replay", "last", "--trial", "endless").out
    assert cli("replay", "last", "--trial", "500").status == 2
    assert cli("export", "last", "rows.xlsx").status == 2
    cli("export", "last", "summary.csv", "--summary")
    summary = pd.read_csv("summary.csv").set_index("outcome")
    assert summary.loc["rounds", "se"] == pytest.approx(cell["outcomes"]["rounds"]["se"])


@pytest.mark.slow
def test_compare(cli, store):
    def run(*words):
        return cli("run", "game=ride_the_bus", *words, "--json").json

    small, large, other = (
        run("trials=2000"),
        run("trials=8000"),
        run("trials=2000", "game.start=11"),
    )
    printed = cli("compare", small["run_id"], large["run_id"]).out
    assert "share their first 2,000 trials" in printed and "trials: 2000 -> 8000" in printed
    (pair,) = cli("compare", small["run_id"], other["run_id"], "--json").json["pairs"]
    a, b = (one["cells"][0]["outcomes"]["dealt"] for one in (small, other))
    gap = pair["outcomes"]["dealt"]["difference"]
    assert (pair["config"], pair["independent"]) == ({"game.start": [10, 11]}, True)
    assert gap["estimate"] == pytest.approx(b["mean"] - a["mean"])
    assert gap["se"] == pytest.approx((a["se"] ** 2 + b["se"] ** 2) ** 0.5)


@pytest.mark.slow
def test_users_text_stays_text(cli, store, folder):
    name, card = "=1+1 <script>alert(1)</script> $x^$ 'q' %", "@<b>ace</b>"
    (folder / "odd.yaml").write_text(
        yaml.safe_dump({"name": name, "cards": [{"name": card, "count": 30}]})
    )
    found = cli(
        "run", "game=shed", "deck=odd.yaml,standard", f"name={name}", "trials=50", "--json"
    ).json
    page = store.local_artifact(found["run_id"], "report.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>" not in page
    assert "<script" not in store.client.get_run(found["run_id"]).data.tags["mlflow.note.content"]
    cli("export", "last", "rows.csv")
    for path in (folder / "rows.csv", store.local_artifact(found["run_id"], "tables/records.csv")):
        cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
        assert f"'{name}" in cells and not any(cell.startswith(("=", "@")) for cell in cells)
    assert cli("show", "a' OR '1'='1").status == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "figures"),
    [
        (["game.start=5"], {"distribution", "other_outcomes"}),
        (["game.start=5,7,9"], {"along_axis", "distribution", "other_outcomes"}),
        (
            ["game.start=5,9", "deck.suits=2,4", "deck.aces=low,high"],
            {"heat_map", "lines", "axes", "distribution"},
        ),
    ],
)
def test_a_grid_gets_a_report_with_no_study_module(cli, store, words, figures):
    found = cli("run", "game=ride_the_bus", "trials=500", *words, "--json").json
    page = store.local_artifact(found["run_id"], "report.html")
    assert {path.stem.removeprefix("dealt_") for path in page.parent.glob("figures/*")} == figures
    assert page.read_text().count("data:image/png") == len(figures)
    assert (
        "cardlab reproduce config.yaml" in page.read_text()
        and page.with_name("config.yaml").exists()
    )
    assert ("game.start matters most" in page.read_text()) == (len(words) > 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "words", [["trials=1"], ["trials=20", "game.max_rounds=1", "seed=1,2", "deck.jokers=0,2"]]
)
def test_a_study_with_next_to_no_games_still_gets_its_report(cli, store, words):
    found = cli("run", "game=war", *words, "--json").json
    assert found["errors"] == []
    assert "NaN" not in json.dumps(found)


def test_a_deleted_experiment_does_not_block_the_next_run(cli, store):
    store.client.delete_experiment(store.experiment())
    found = cli("run", "game=ride_the_bus", "trials=10", "--json").json
    assert cli("show", "last", "--json").json["run_id"] == found["run_id"]
    tallies = store.local_artifact(found["run_id"], "tallies.json.gz")
    tallies.write_bytes(gzip.compress(b"{")[:-3])
    assert "is damaged" in cli("show", "last").err
