"""A playtest's verdict is tested as an interval is: on seeded games whose truth is known."""

import itertools
import os
import re

import pytest
from helpers import GAMES, case

import cardlab

pytestmark = pytest.mark.slow
SEEDS = int(os.environ.get("SEEDS", 0))  # for each of the 16 kinds; by default five kinds get one


def false_claims(answer, edge, skill, cap):
    """The game is described in its file."""
    claims = {
        r"The game is (unfair|slightly uneven)": edge > 0,
        r"\. The (second seat|team of the second and fourth seats) wins": False,
        r"The seats are fair": edge == 0,
        r"Skill matters": skill > 0,
        r"No sign of skill": skill == 0,
        r"A player needs (?!high:)": False,
        r"A player needs|too strong|never worth taking": skill > 0,
        r"high (is|are) never worth|secret[^.]* never worth": False,
        r"never end": False,
        r"reach the cap": cap,
        r"A game has (?!at least)": not cap,
        r"The deal matters|depends on who plays": False,
    }
    text = " ".join(answer.split())
    return [claim for claim, is_true in claims.items() if re.search(claim, text) and not is_true]


def test_under_one_verdict_in_twenty_holds_a_false_claim(folder):
    wrong, kinds = {}, list(itertools.product((0, 1), (0, 1), (False, True), (False, True)))
    if SEEDS == 0:  # every pair of traits still meets
        kinds = [kinds[n] for n in (0, 7, 11, 13, 14)]
    for edge, skill, teams, cap in kinds:
        rules = f"game.edge={edge} game.skill={skill} game.teams={teams} game.cap={cap}".split()
        for seed in range(SEEDS or 1):
            words = [case("sentences/family"), *rules, f"seed={seed}", "playtest=0.02"]
            answer = cardlab.playtest(*words, log=False).answer
            assert not edge or "unfair" in answer, "a verdict that says nothing is not false"
            if claims := false_claims(answer, edge, skill, cap):
                wrong[" ".join(words[1:])] = claims
    verdicts = len(kinds) * (SEEDS or 1)
    print(f"{len(wrong)} of {verdicts} verdicts hold a false claim: {wrong}")
    assert len(wrong) < verdicts / 20


def matchups(name):
    words = f"game={GAMES}/sentences/{name}.py"
    return cardlab.matchups(words, sides="game.first,game.second", log=False).extras["matchups"]


def test_capped_games_count_in_matchups():
    found = matchups("stall")
    assert found["table"][1][0]["estimate"] == pytest.approx(0.8, abs=0.01)
    assert found["never_worth_taking"] == ["turtle"]


def test_matchups_play_their_mirrors_and_follow_the_goal():
    found = matchups("greedy_sides")
    assert [found["table"][n][n]["estimate"] for n in (0, 1)] == pytest.approx([10, 1], abs=0.03)
    assert found["mix"] == {"farmer": 1, "raider": 0}
