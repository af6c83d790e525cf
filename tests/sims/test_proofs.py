"""What is called exact, against an oracle and against games whose values are worked out by hand."""

import fuzzing
import numpy as np
import oracle
import pytest
from helpers import GAMES, case, cell_of, game, near, played, rows_of, slow_but

import cardlab
from cardlab import BadInput
from cardlab.sims.checks.facts import suggestions
from cardlab.sims.checks.sight import OPEN_PICK, slips_of
from cardlab.sims.errors import FalseFact
from cardlab.sims.sampling.preparation import make_here

slow = pytest.mark.slow
VALUES = {
    "exact/coop": 1,
    "exact/cap": (1 - 0.98**30) / 0.02,
    "exact/nim_pass": 0.5,
    "exact/key": 99,
    "exact/patience_flag": 1 - 495 / 270725,
    "exact/team": 4,
    "exact/draw_after_pull": 1,
    "secrets/monty": 2 / 3,
    "secrets/bluff_two_lines": 1 / 3,
    "secrets/sealed": -0.005,
    "secrets/asked_in_secret": 1 / 2,
    "secrets/signal_die": 3 / 4,
}
CHANCES = {
    "lam_rare quads": 1 / 20825,
    "short_names4 aces": 1 / 270725,
    "lam_max heart": 1 / 4,
    "amount rake": 0.004,
    "amount share": 1 / 3,
}


def solution(words):
    return make_here(cell_of(f"{words} bots=solved"))[0].about


def test_the_oracle_finds_kuhns_value():
    def play(table, rules, out):
        first, second = (hand[0].rank for hand in table.deck().deal(2, 1))
        sign = 1 if first > second else -1
        if table.choose(0, ("check", "bet")) == "bet":
            table.score(0, 2 * sign if table.choose(1, ("fold", "call")) == "call" else 1)
        elif table.choose(1, ("check", "bet")) == "bet":
            table.score(0, 2 * sign if table.choose(0, ("fold", "call")) == "call" else -1)
        else:
            table.score(0, sign)

    cards = [oracle.Card(rank, "s") for rank in (1, 2, 3)]
    assert oracle.value(oracle.endings(play, 2, cards), [1]) == pytest.approx(-1 / 18)


WON_ONLY_AT_THE_CAP, ALWAYS_LOST = 5011, 5031


@pytest.mark.parametrize("seed", slow_but([1], [*range(7), WON_ONLY_AT_THE_CAP, ALWAYS_LOST]))
def test_random_games_agree_with_the_oracle(folder, seed):
    assert fuzzing.check(folder, seed)


@pytest.mark.parametrize("name", slow_but(["exact/cap"], VALUES))
def test_values_worked_out_by_hand(name):
    found = solution(case(name))
    assert found["exact"] and found["values"][0] == pytest.approx(VALUES[name])


@slow
def test_thousands_of_options():
    assert solution(f"{case('exact/scale')} game.width=4000")["values"] == [pytest.approx(5)]


@slow
@pytest.mark.parametrize("player", ["mcts:100", "learned:3000"])
@pytest.mark.parametrize("name", ["secrets/monty", "secrets/signal_die"])
def test_no_player_knows_more_than_it_has_seen(name, player):
    found = played(f"{case(name)} bots={player} trials=3000").mean("p1_score")
    assert found.value < VALUES[name] + 4 * found.se


@slow
@pytest.mark.parametrize("name", ["sealed", "asked_in_secret"])
@pytest.mark.parametrize("player", ["mcts:100", "exploit:3000"])
def test_no_reply_to_the_solution_gains_from_a_secret(name, player):
    words, value = case(f"secrets/{name}"), VALUES[f"secrets/{name}"]
    second = played(f"{words} bots=[solved,{player}] trials=3000").mean("p1_score")
    first = played(f"{words} bots=[{player},solved] trials=3000").mean("p1_score")
    assert second.value > value - 4 * second.se and first.value < value + 4 * first.se


@slow
@pytest.mark.parametrize("bots", ["solved", "learned:100"])
def test_a_secret_as_a_fact_is_refused(bots):
    with pytest.raises((BadInput, FalseFact), match=r"(?s)line 8.*table\.show"):
        make_here(cell_of(f"{case('secrets/bluff_facts')} bots={bots}"))


@slow
@pytest.mark.parametrize("name", [name for name in VALUES if name.startswith("secrets/")])
def test_no_secret_is_suggested_as_a_fact(name):
    """The first seat's own card or die is all that may be named."""
    named = [text.rpartition("table.facts(")[2] for text in suggestions(cell_of(case(name)))]
    assert not [text for text in named if any(s in text for s in ("car=", "high=", "secret="))]


def test_an_open_pick_that_is_buried_gets_a_notice():
    assert [slip.text for slip in slips_of(cell_of(case("secrets/buried")))] == [OPEN_PICK]


@pytest.mark.parametrize("which", slow_but(["amount rake"], CHANCES))
def test_exact_chances(which):
    name, outcome = which.split()
    found = played(f"{case(f'exact/{name}')} method=exact").mean(outcome)
    assert found.value == pytest.approx(CHANCES[which], rel=1e-12)


@slow
def test_a_search_by_name_takes_no_card_that_only_has_the_word():
    found = played(f"{case('exact/fetch')} deck={GAMES}/exact/lands.csv method=exact")
    assert (found.mean("land").value, found.mean("dryad").value) == pytest.approx((1, 23 / 95))


@slow
def test_a_set_has_one_order_compiled_and_plain():
    words = f"{case('exact/set_rare')} trials=40000"
    compiled = played(words)
    assert compiled.digest == played(f"{words} plain=true").digest
    assert near(compiled.mean("straight"), 4 * 120 / 8**5 / 50)


@slow
def test_partners_with_secrets_get_a_player_and_no_claim(folder):
    body = """
        die = table.roll(2, seen_by=0)
        table.choose(0, (1, 2))
        won = table.choose(1, (1, 2)) == die
        table.score(0, won)
        table.score(1, won)
    """
    study = cardlab.solve(game(folder, "n=Count()", body), "trials=500", log=False)
    (found,) = (extras["solution"] for extras in study.cell_extras.values())
    assert not found["exact"] and 0.4 < found["bounds"][0] <= 1
    assert "not solved" in study.answer and "Best play" not in study.answer


@slow
def test_the_best_hold_of_a_video_poker_hand():
    """Of the 47 draws: the royal flush, a straight flush, 7 flushes, 6 straights and 8 high pairs."""
    found = solution(case("solve/video_poker"))
    assert found["exact"] and found["values"] == [pytest.approx((800 + 50 + 42 + 24 + 8) / 47)]


@slow
def test_a_list_that_is_half_made_is_part_of_the_state(folder):
    body = """
        offer = [prize for prize in (8, 1, 2, 4) if table.coin()]
        table.score(0, table.choose(0, [0, *offer]))
    """
    assert solution(game(folder, "", body))["values"] == [pytest.approx(4 + 1 + 1 / 4 + 1 / 16)]


@slow
def test_a_search_carries_nothing_over_from_the_game_before():
    cell = cell_of(f"{case('secrets/asked_in_secret')} bots=mcts:100")
    alone = [rows_of(cell, trial + 1, trial) for trial in range(40)]
    assert (np.concatenate(alone) == rows_of(cell, 40)).all()
