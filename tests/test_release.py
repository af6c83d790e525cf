"""What every later release must keep: the digests, and the stored files. Never edit these.

CI runs this file on Python 3.11 and 3.13, and on Numba's generic processor.
"""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from helpers import played, slow_if_long
from mlflow.store.db.utils import _upgrade_db
from sqlalchemy import create_engine

import cardlab
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.execution.checkpoints import read_tally
from cardlab.sims.agents.strategies import Strategy
from cardlab.sims.loading.game import built_in_games
from cardlab.sims.loading.versions import CORRECTIONS, LEARNER, PLAYERS
from cardlab.sims.sampling.tally import Tally

FORMAT_1 = Path(__file__).parent / "fixtures/format1"
FORMAT_2 = FORMAT_1.with_name("format2")
FORMAT_3 = FORMAT_1.with_name("format3")
FORMAT_4 = FORMAT_1.with_name("format4")
STORED = "7190a7b3395042790ec11ae9b78944fa67fe1ee8d1ad4e8265f1668f49c8f198"
PINNED = {
    "game=ride_the_bus game.start=13": "d995e1cb37fd8489",
    "game=ride_the_bus deck.jokers=2 deck.joker_probability=0.3 "
    "+game.draws.Joker=5 seed=7": "67c6e68661bcff88",
    "game=ride_the_bus game.start=13 method=exact": "b591aa138b7785b2",
    "game=war": "003a286a6fdcffbe",
    "game=war deck.jokers=2 deck.joker_probability=0.5 seed=7": "71a63fb6c5f586f6",
    "game=war game.pickup=p1_first game.short_war=last_card": "9ccff436468787be",
    "game=war game.pickup=reshuffle": "32feabea49d0d341",
    "game=war deck.ranks=3 game.face_down=0 "
    "game.pickup=last_played_first method=exact": "0fa9feaede68f712",
    "game=beggar_my_neighbour": "f1ea39aa8309eeee",
    "game=shed game.players=3 game.strategy=[keep_options,random]": "affa4200ec5f94d6",
    "game=shed deck=new_deck": "2312d606750f32f1",
    "game=triads deck=new_deck": "8cc34cd1d3db498f",
    "game=oh_hell": "54b8ec0e32be0292",
    "game=crazy_eights bots=[long_suit,random]": "e7a761b1dd2bc3ce",
    "game=blackjack bots=threshold": "e75ebc8b7dd0afaa",
    "game=poker_hands": "4437a8907cc9c733",
    "game=bounty deck=new_deck": "21a3494e8eb314a6",
    "game=war deck.count.K=2": "7f4f79b7d8c60112",
    "game=kuhn deck.ranks=3 deck.suits=1": "497952a0b33e9bb6",
    "game=leduc deck.ranks=3 deck.suits=2": "f6fbec9f4e77e830",
    "game=pig bots=hold_at": "80ba27d0896bc5fe",
    "game=golf bots=tallest": "8b8a47131997077e",
    "game=blackjack game.split=true": "8c75523aaddf3174",
    "game=hearts bots=[steady,random]": "a8267442121a4752",
    "game=euchre bots=[steady,random]": "9a87c0255be6ef28",
    "game=gin_rummy bots=[steady,random]": "6a1185a84a8c04d3",
    "game=cribbage bots=[steady,random]": "103138d0dd07f56a",
    "game=go_fish bots=[steady,random]": "532e51a1ebcd98bf",
    "game=goofspiel bots=[steady,random]": "936206ab1aaef49b",
    "game=scopa bots=[steady,random]": "c27bb9f5c8d2814b",
    "game=president bots=[steady,random]": "7dc84c5aca2ddcb2",
}


@pytest.mark.parametrize("words", slow_if_long(PINNED))
def test_pinned_digests(words):
    assert played(f"{words} trials=10_000").digest[:16] == PINNED[words]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "digest"),
    [
        # Version 5 of the players changed these two, from b5f9f6e9b5eb499f and bf044eb821efb629.
        ("game=oh_hell bots=[mcts:20,flat:10,peek:10]", "3f57d3c967e00236"),
        ("game=crazy_eights bots=mcts:10", "fc54e98bb6ad30b2"),
        # Version 2 of the learner changed this one, from 56edf4aee6f895ed.
        ("game=oh_hell bots=[learned:300,random]", "0c9199158e17984d"),
        ("game=euchre bots=[learned:3000+steady,steady]", "487a66cbdc09b7ae"),
        ("game=leduc deck.ranks=3 deck.suits=2 bots=[solved,random]", "e9c02cddced2cfe9"),
    ],
)
def test_pinned_digests_of_players(words, digest):
    assert played(f"{words} trials=100").digest[:16] == digest


def test_every_game_is_pinned():
    assert {words.split()[0] for words in PINNED} == {f"game={name}" for name in built_in_games()}


@pytest.fixture
def old_store(folder):
    """The database is kept as SQL, and upgraded as a user would. Pictures are left out."""
    shutil.copytree(FORMAT_1, folder, dirs_exist_ok=True)
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.executescript((FORMAT_1 / "mlflow.sql").read_text("utf-8"))
    _upgrade_db(create_engine(f"sqlite:///{folder / 'mlflow.db'}"))


def test_a_store_of_format_1_opens_and_reproduces(old_store, cli):
    shown = cli("show", "last", "--json").json
    assert (shown["digest"], len(shown["cells"]), len(shown["findings"])) == (STORED, 4, 5)
    study = cardlab.load(trust_code=True)
    assert [cell.to_json()["outcomes"] for cell in study.cells] == [
        cell["outcomes"] for cell in shown["cells"]
    ]
    assert study.cells[2].outcomes["emptied"]["mean_fraction"] == "13/37"
    assert "fit_p1_rounds_won_on_rounds" in study.figures()
    assert cli("export", shown["cells"][1]["run_id"], "rows.csv", "--trust-code").status == 0
    assert cli("reproduce", "last", "--trust-code", "--json").json["digest"] == STORED


def test_the_configs_of_format_1_reproduce_without_their_store(store, cli):
    largest = max(FORMAT_1.rglob("config.yaml"), key=lambda path: path.stat().st_size)
    assert cli("reproduce", largest, "--trust-code", "--json").json["digest"] == STORED


def test_a_checkpoint_of_format_1_opens_and_equals_fresh_counts(old_store, cli):
    (listed,) = cli("checkpoints", "--json").json["checkpoints"]
    assert (listed["game"], listed["trials"], listed["state"]) == ("war", 40, "finished")
    fresh = played(
        "game=war game.pickup=p1_first deck.jokers=2 deck.joker_probability=0.5 trials=40"
    )
    saved = read_tally(Path(listed["file"]))
    assert (saved.digest, saved.records) == (fresh.digest, fresh.tally.records)


def opened(run):
    stored = json.loads((run / "result.json").read_text("utf-8"))
    tallies = json.loads(gzip.decompress((run / "tallies.json.gz").read_bytes()))
    for cell, tally in zip(stored["cells"], tallies["tallies"], strict=True):
        assert CellResult.from_json(cell, Tally.from_json(tally)).outcomes == cell["outcomes"]
    return stored


@pytest.mark.parametrize(
    "run",
    [
        FORMAT_2 / "paired",
        FORMAT_2 / "tune",
        pytest.param(FORMAT_3 / "solve", marks=pytest.mark.slow),
        FORMAT_3 / "decks",
        *(
            pytest.param(FORMAT_4 / run, marks=pytest.mark.slow)
            for run in ("learn", "solve", "paired")
        ),
    ],
    ids=lambda run: f"{run.parent.name}-{run.name}",
)
def test_a_run_opens_and_reproduces(store, cli, run):
    again = cli("reproduce", run / "config.yaml", "--json", "--trust-code").json
    assert again["reproduced"] and again["digest"] == opened(run)["digest"]


@pytest.mark.slow
def test_a_playtest_of_format_2_opens_and_names_its_correction(store, cli):
    assert opened(FORMAT_2 / "playtest")["cells"]
    again = cli("reproduce", FORMAT_2 / "playtest/config.yaml")
    assert again.status == 1 and CORRECTIONS[PLAYERS][0].text in again.out + again.err


@pytest.mark.slow
def test_reproduce_names_a_player_that_differs(store, cli, folder):
    config = yaml.safe_load((FORMAT_4 / "learn/config.yaml").read_text())
    config["cells"][0]["joint_digests"]["learned:200+honest"] = "0"
    (folder / "edited.yaml").write_text(yaml.safe_dump(config))
    again = cli("reproduce", "edited.yaml")
    assert again.status == 1 and "kuhn differs in learned:200+honest." in again.out


@pytest.mark.slow
def test_a_training_of_format_3_opens_whole_and_names_its_correction(store, cli):
    learned = cardlab.load(FORMAT_3 / "learn").cell_extras["kuhn"]["learned"]
    stored = opened(FORMAT_3 / "learn")["cells"][0]["learned"]
    assert {name: learned[name] for name in stored} == stored
    assert learned["curve"] and learned["rules"]
    again = cli("reproduce", FORMAT_3 / "learn/config.yaml")
    assert again.status == 1 and CORRECTIONS[LEARNER][0].text in again.out + again.err


@pytest.mark.parametrize("run", ["learn", "solve"])
@pytest.mark.parametrize("stored", [FORMAT_3, FORMAT_4], ids=lambda path: path.name)
def test_the_stored_players_open(stored, run):
    players = [Strategy.from_bytes(p.read_bytes()) for p in (stored / run).glob("players/*.npz")]
    assert players and all(player.about["done"] for player in players)


def test_a_checkpoint_of_format_2_is_resumed(store, cli, folder):
    shutil.copytree(FORMAT_2 / "cardlab-checkpoints", folder / "cardlab-checkpoints")
    words = "game=blackjack bots=threshold game.stand=15,16 deck.count.K=2 paired=true trials=250"
    found = cli("run", *words.split(), "--json").json
    assert [cell["played"] for cell in found["cells"]] == [50, 50]
    assert found["differences"][0]["n"] == 250


@pytest.mark.parametrize("stored", ["release3", "format4"])
def test_a_later_checkpoint_is_resumed(store, cli, folder, stored):
    shutil.copytree(
        FORMAT_1.with_name(stored) / "cardlab-checkpoints", folder / "cardlab-checkpoints"
    )
    words = "game=pig bots=hold_at trials=250"
    (cell,) = cli("run", *words.split(), "--json").json["cells"]
    assert (cell["played"], cell["digest"]) == (50, played(words).digest)


def test_a_checkpoint_of_the_first_release_is_resumed(store, cli, folder):
    shutil.copytree(FORMAT_1.with_name("release1"), folder, dirs_exist_ok=True)
    (cell,) = cli("run", "game=ride_the_bus", "trials=50", "--json").json["cells"]
    assert (cell["played"], cell["digest"]) == (10, played("game=ride_the_bus trials=50").digest)
