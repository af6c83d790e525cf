"""What came with the classic games: a game in play, choices of several, and default decks."""

import io

import pytest
from helpers import case, cell_of, game, near, played

import cardlab
from cardlab.sims.engine.table_talk import present_trick


def finished(position, bot):
    while not position.is_over:
        position.apply(position.advice(bot))
    return position


def test_a_game_in_play_ends_as_the_trial_of_a_run_does():
    words = ["game=euchre", "seed=3"]
    end = finished(cardlab.start(*words, "bots=[human,steady]"), "steady")
    again = finished(cardlab.start(*words, deal=end.deal), "steady")
    assert (again.scores, again.outcomes) == (end.scores, end.outcomes)
    assert end.seat is None and end.options == []


def test_a_copy_goes_its_own_way():
    first = cardlab.start("game=hearts", "game.passing=none")
    seat, options, twin = first.seat, first.options, first.copy()
    assert sum(finished(twin, "random").scores) in (26, 78)
    assert (first.seat, first.options, first.is_over) == (seat, options, False)


def test_a_move_that_is_not_on_offer_is_refused():
    position = cardlab.start("game=pig")
    with pytest.raises(cardlab.BadInput, match="not among the options"):
        position.apply("rol")
    with pytest.raises(cardlab.BadInput, match="only once it is over"):
        _ = position.outcomes


@pytest.mark.slow
def test_advice_comes_from_what_the_seat_knows():
    words = ["game=kuhn", "deck.ranks=3", "deck.suits=1"]
    picks = {cardlab.start(*words, deal=d).advice("mcts:20") for d in ("2 / A / 3", "2 / 3 / A")}
    assert len(picks) == 1


@pytest.mark.slow
def test_no_choice_in_fib_has_more_options_than_cards():
    position = cardlab.start(*case("players/fib").split())
    for _ in range(40):
        seen = position.observation
        hand = next(pile for pile in seen.piles if pile.owner == seen.seat)
        assert len(seen.options) <= max(hand.size, 2)
        position.apply(position.advice("random"))


def test_choose_some_gives_each_option_at_most_once_and_follows_a_rule(folder):
    body = """
        some = table.choose_some(0, [1, 2, 4, 8], 2, 3, top=[8, 4])
        out.size, out.different, out.total = len(some), len(set(some)) == len(some), sum(some)
    """
    words = game(folder, "size=Count(), different=YesNo(), total=Count()", body)
    free, ruled = (played(f"{words} bots={bot} trials=400") for bot in ("random", "top"))
    assert free.distribution("size")[0].tolist() == [2, 3] and free.mean("different").value == 1
    assert ruled.distribution("total")[0].tolist() == [12]


def test_a_fact_about_options_is_told_for_each(folder):
    body = "table.facts(square=lambda n: n * n)\ntable.score(0, table.choose(0, (2, 3)))"
    assert cardlab.start(game(folder, "", body)).observation.option_facts == {"square": ["4", "9"]}


def test_a_default_deck_gives_way_to_the_users(folder):
    words = game(folder, "n=Count()", "out.n = len(table.deck())", 'DEFAULT_DECK = {"ranks": 5}')
    sizes = [len(cell_of(f"{words} {more}").deck) for more in ("", "deck.suits=2", "deck=set")]
    assert sizes == [20, 10, 81]


def test_a_new_game_from_a_built_in_one_plays_like_it(cli, folder):
    assert cli("new", "mine", "--from", "goofspiel").status == 0
    assert near(played(f"game={folder}/mine.py trials=2000").mean("p1_wins"), 0.5)


@pytest.mark.parametrize(
    ("layers", "to_play", "cards"),
    [
        ([0, 1, 2, 2, 0], 1, 2),
        ([0, 1, 2], 1, 0),
        ([0], 1, 1),
        ([0, 0, 1, 0], 1, None),
        ([], 0, None),
    ],
)
def test_the_present_trick(layers, to_play, cards):
    assert present_trick(layers, to_play) == cards


def test_the_terminal_table(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n1\n1\n"))
    shown = cli("play", "game=oh_hell", "bots=[human,random]").out
    assert "(yours): 2d 4d 5d 8d 2s" in shown
    assert "laid: Ks 5s in this round; before it, 8s 2s 3s 6d 9s 5d 9c" in shown


def test_facts_count_seats_from_one(folder):
    body = """
        for seat in range(2):
            maker = seat
            table.facts(maker=maker, bid=1)
            table.score(seat, table.choose(seat, (0, 1)))
    """
    seen = cardlab.start(game(folder, "", body)).observation
    assert seen.facts == {"maker": "player 1", "bid": "1"}
