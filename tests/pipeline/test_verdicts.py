"""Playtests of games with planted flaws and of clean ones, matchups, and honest tuning."""

import shlex

import numpy as np
import pytest
from helpers import GAMES, case, game

from cardlab.pipeline.studies.matchups.choice import best_mix

slow = pytest.mark.slow
MARKET = """
    worth = {"Gold": rules.gold, "Iron": 2, "Wood": 2, "Dud": 0}
    table.score(1, rules.bonus)
    for turn in range(6):
        seat = turn % 2
        offer = [name for name in worth if table.chance(0.6)] + ["nothing"]
        name = table.choose(seat, offer)
        table.score(seat, worth.get(name, 0) + table.roll(4) + (turn == 0) * rules.start)
"""
OPTIONS = "GOAL = 'wins'\nOPTIONS = dict(bonus=Whole(0, 0, 9), gold=Whole(2, 0, 20), start=Whole(0, 0, 9))"


def playtest(cli, words, effort=0.15):
    return cli("playtest", *words.split(), f"playtest={effort}", "--json").json


@slow
def test_flaws_are_found_and_cured(cli, store, folder):
    words = game(folder, "n=Count()", MARKET, OPTIONS)
    found = playtest(cli, f"{words} game.start=2 game.gold=9", 0.3)
    assert found["goal"] == "wins" and found["player"]["beaten_by"] == []
    assert found["picks"][0]["name"] == "Gold" and "Dud" in found["never_worth_taking"]
    assert found["picks"][0]["taken"] > 0.9 * found["picks"][0]["offered"]
    seat = next(one for one in found["advice"] if "first seat" in one["text"])
    assert shlex.split(seat["command"])[-1].startswith(("game.bonus=", "game.start="))
    assert cli("reproduce", "last", "--trust-code", "--json").json["reproduced"]


@slow
def test_clean_games_raise_no_alarm(cli, store, folder):
    body = """
        for seat in (0, 1):
            name = table.choose(seat, ("Oak", "Ash", "Elm"))
            table.score(seat, table.roll(6) + table.roll(6))
    """
    found = playtest(cli, f"{game(folder, 'n=Count()', body)} seed=1,2,3", 0.05)
    assert not any(point["needed"] or point["never_worth_taking"] for point in found["points"])
    assert found["answer"].count("No sign of skill") == 3 and "seat scores" not in found["answer"]


DRAFT = """
hands = table.deck().deal(2, 6)
for _ in range(3):
    for seat in (0, 1):
        card = table.choose(seat, hands[seat], secret=True)
        hands[seat].remove(card)
        table.score(seat, card.worth + table.roll(6))
    hands = hands[::-1]
    table.pass_hands(hands)
"""


@slow
def test_a_draft_has_its_strong_card_and_its_useless_one(cli, store, folder):
    (folder / "cards.csv").write_text(
        "name,worth,count\nOak,3,6\nAsh,3,6\nElm,3,6\nGem,12,3\nMud,0,3\n"
    )
    found = playtest(cli, f"{game(folder, 'n=Count()', DRAFT)} deck=./cards.csv", 0.2)
    assert found["needed"][0] == "Gem" and "Mud" in found["never_worth_taking"]
    assert any("deck.worth.Gem=" in one["command"] for one in found["advice"])


@slow
def test_poker_is_judged_in_chips(cli, store):
    found = playtest(cli, f"{case('solve/kuhn')} deck.ranks=3 deck.suits=1")
    measures = found["measures"]
    assert found["player"]["name"] == "solved" and "The second seat scores" in found["answer"]
    assert measures["first_seat_advantage_in_points"]["estimate"] == pytest.approx(
        -1 / 18, abs=0.025
    )
    assert measures["worth_of_secrets_in_points"]["estimate"] > 0.05


@slow
def test_a_rule_of_thumb_that_wins_does_the_measuring(cli, store):
    found = playtest(cli, case("modern/flare"), 0.1)
    assert "convention" in found["player"]["name"] and "Skill matters" in found["answer"]


def test_the_length_is_the_count_of_turns(cli, store):
    assert playtest(cli, case("wrong/length_name"))["measures"]["length"]["estimate"] == 12


def test_the_best_mix_has_the_most_entropy():
    circle = np.array([[0, 1, -1, 1], [-1, 0, 1, 1], [1, -1, 0, 1], [-1, -1, -1, 0]], float)
    assert best_mix(circle) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=1e-3)
    assert best_mix(np.zeros((2, 2))) == pytest.approx([0.5, 0.5])


@slow
def test_matchups_find_a_circle_of_dice(cli, store, folder):
    top = """
        GOAL = "wins"
        DICE = {"a": (2, 4, 9), "b": (1, 6, 8), "c": (3, 5, 7), "d": (0, 0, 1)}
        OPTIONS = {"first": Choice(*DICE), "second": Choice(*DICE)}
    """
    body = "for seat, die in enumerate((rules.first, rules.second)):\n"
    body += "    table.score(seat, DICE[die][table.pick(3)])"
    found = cli(
        "matchups",
        game(folder, "n=Count()", body, top),
        "--sides",
        "game.first,game.second",
        "--json",
    ).json["matchups"]
    assert found["table"][0][1]["estimate"] == pytest.approx(5 / 9, abs=0.015)
    assert list(found["mix"].values()) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=0.08)
    assert (found["circle"], found["never_worth_taking"]) == (["a", "b", "c"], ["d"])


@slow
def test_matchups_name_no_best_side_by_chance(cli, store, folder):
    top = 'GOAL = "wins"\nOPTIONS = {"first": Choice("a", "b"), "second": Choice("a", "b")}'
    dice = game(
        folder, "n=Count()", "for seat in (0, 1):\n    table.score(seat, table.roll(6))", top
    )
    found = cli("matchups", dice, "--sides", "game.first,game.second", "--json").json
    assert found["answer"].startswith("No side clearly beats another.")
    assert found["matchups"]["mix"] is None


@slow
def test_matchups_of_decks_are_stored(cli, store):
    decks = f"decks=[{GAMES}/modern/red.csv,{GAMES}/modern/blue.csv]"
    found = cli("matchups", case("modern/duel"), decks, "bots=learned:4000", "--json").json[
        "matchups"
    ]
    assert found["names"] == ["red", "blue"] and found["table"][0][0]["estimate"] == 0
    assert cli("reproduce", "last", "--trust-code", "--json").json["matchups"] == found


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=slow) for n in (1, 2, 3))])
def test_tune_does_not_claim_what_cannot_be(cli, store, seed):
    words = [case("wrong/tune_false"), "game.knob=1,2,3,4", "trials=250", f"seed={seed}"]
    found = cli("tune", *words, "--want", "won>=0.5", "--json").json
    assert not found["met"] and found["verdict"] in ("undecided", "not met")


def test_tune_does_not_ignore_capped_games(cli, store):
    words = [case("wrong/tune_capped"), "game.sides=100,200", "trials=2000"]
    found = cli("tune", *words, "--want", "turns<=12", "--json").json
    assert found["verdict"] == "not met" and "capped" in found["answer"]


@slow
def test_a_player_that_wins_every_game_has_an_interval(cli, store, folder):
    body = """
        for turn in range(12):
            table.score(turn % 2, table.choose(turn % 2, range(10)))
    """
    skill = playtest(cli, game(folder, "n=Count()", body), 0.02)["measures"]["skill"]
    lowest_share = 0.025 ** (1 / skill["n"])  # Clopper and Pearson's, for n wins of n
    assert skill["estimate"] == 1
    assert skill["interval"] == pytest.approx([2 * lowest_share - 1, 1])
