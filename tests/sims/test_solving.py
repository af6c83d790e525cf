"""The best play, against published figures, OpenSpiel, and plain searches written for one game."""

from functools import cache

import pytest
from helpers import GAMES, case, cell_of, game, near, played, rows_of, slow_but

import cardlab
from cardlab import BadInput
from cardlab.pipeline.analysis.solutions import winnable
from cardlab.pipeline.reports.strategy_charts import in_words
from cardlab.sims.engine.notation import write_deal
from cardlab.sims.sampling.preparation import make_here
from cardlab.sims.solvers.best import equilibrium

slow = pytest.mark.slow
BLACKJACK = "game=blackjack game.replacement=true"
LEDUC = "game=leduc deck.ranks=3 deck.suits=2"


def solution(words):
    return make_here(cell_of(f"{words} bots=solved"))[0].about


@pytest.mark.parametrize(
    ("words", "value", "digits"),
    [
        (f"{case('solve/kuhn')} deck.ranks=3 deck.suits=1", -1 / 18, 12),
        (f"{case('solve/pig')} game.goal=20", 0.6155585, 7),
        pytest.param(case("solve/stopping"), 2.624476, 6, marks=slow),
        pytest.param(f"{case('solve/leduc')} deck.ranks=3 deck.suits=2", -0.08561, 5, marks=slow),
        pytest.param(f"{BLACKJACK} game.double=false", -0.0242081, 7, marks=slow),
        pytest.param(BLACKJACK, -0.0108674, 7, marks=slow),
        pytest.param(f"{BLACKJACK} game.split=true", -0.0057039, 7, marks=slow),
        pytest.param("game=pig", 0.530593, 6, marks=slow),
        pytest.param(case("solve/liars_dice"), -0.0271, 4, marks=slow),
    ],
)
def test_published_values_and_their_play(words, value, digits):
    assert solution(words)["values"][0] == pytest.approx(
        value, abs=0.6 * 10**-digits + 1e-4 * ("liars" in words)
    )
    assert near(played(f"{words} bots=solved trials=20000").mean("p1_score"), value)


def test_kuhn_poker_in_full():
    found = solution(f"{case('solve/kuhn')} deck.ranks=3 deck.suits=1")
    assert (found["information_sets"], found["exact"]) == (12, True)
    assert found["exploitable"]["random"] == pytest.approx(0.458333, abs=1e-6)
    (bluff,) = (
        row for row in found["strategy"] if row["facts"] == {"cards": "As", "so_far": "check"}
    )
    assert bluff["play"] == pytest.approx({"check": 2 / 3, "bet": 1 / 3})


@slow
@pytest.mark.parametrize("most_linear", [4000, 0])
def test_openspiel_finds_the_same_exploitability(monkeypatch, no_strategies, most_linear):
    import pyspiel

    monkeypatch.setattr(equilibrium, "MOST_LINEAR", most_linear)
    found, theirs = solution(LEDUC), pyspiel.load_game("leduc_poker")
    rows = {
        (row["facts"]["cards"], row["facts"]["so_far"]): row["play"] for row in found["strategy"]
    }
    policy, ranks, moves = {}, ["A", "2", "3"], ["fold", "call", "raise"]

    def walk(state, cards, story):
        for action in state.legal_actions():
            if state.is_chance_node() and len(cards) < 2:
                walk(state.child(action), [*cards, ranks[action // 2]], story)
                continue
            if not state.is_chance_node():
                play = rows[cards[state.current_player()], ", ".join(story)]
                policy[state.information_state_string()] = [
                    (a, play.get(moves[a], 0) / sum(play.values())) for a in state.legal_actions()
                ]
            walk(
                state.child(action),
                cards,
                [*story, ranks[action // 2] if state.is_chance_node() else moves[action]],
            )

    walk(theirs.new_initial_state(), [], [])
    assert pyspiel.exploitability(theirs, policy) == pytest.approx(
        found["exploitability"], abs=2e-5
    )
    assert found["exploitability"] < 1e-3 and found["exact"] == bool(most_linear)
    assert found["exploitable"]["random"] == pytest.approx(2.373611, abs=1e-6)


def without(folder, source, fact):
    text = source.read_text("utf-8")
    assert fact in text
    (folder / "mine.py").write_text(text.replace(fact, ""), "utf-8")
    return f"game={folder}/mine.py"


@pytest.mark.parametrize(
    ("source", "fact", "words"),
    [
        (GAMES / "solve/pig.py", "yours=banked[1 - seat], ", "game.goal=12"),
        pytest.param(GAMES / "solve/pig.py", ", turn=turn", "game.goal=12", marks=slow),
        pytest.param(GAMES / "solve/stopping.py", "red=red, ", "", marks=slow),
    ],
)
def test_a_fact_that_is_left_out_changes_no_value(folder, source, fact, words):
    whole = solution(f"game={source} {words}")["values"]
    assert solution(f"{without(folder, source, fact)} {words}")["values"] == pytest.approx(whole)


@slow
def test_a_hint_that_no_fact_holds_is_not_lost(folder):
    body = """
        hidden = table.roll(2, seen_by=())
        table.show(hidden if table.chance(0.8, seen_by=()) else 3 - hidden)
        table.facts(turn=1)
        table.score(0, table.choose(0, (1, 2)) == hidden)
    """
    assert solution(game(folder, "n=Count()", body))["values"] == [pytest.approx(0.8)]


@slow
@pytest.mark.parametrize(
    ("words", "reason"),
    [("game=oh_hell", "3 seats"), ("game=crazy_eights goal=wins", r"limit of \d")],
)
def test_what_cannot_be_solved_is_refused_with_a_way_on(words, reason):
    with pytest.raises(BadInput, match=rf"(?s){reason}.*cardlab learn"):
        solution(words)


def can_clear(ranks, columns, height):
    piles = [ranks[n * height : (n + 1) * height] for n in range(columns)]
    stock = ranks[columns * height :]

    @cache
    def clears(heights, turned, top):
        for n, left in enumerate(heights):
            card, rest = piles[n][left - 1], (*heights[:n], left - 1, *heights[n + 1 :])
            if left and abs(card - top) == 1 and clears(rest, turned, card):
                return True
        return not any(heights) or (
            turned < len(stock) and clears(heights, turned + 1, stock[turned])
        )

    return clears((height,) * columns, 1, stock[0])


def test_perfect_play_equals_a_plain_search():
    cell = cell_of("game=golf game.columns=5 game.height=4 deck.ranks=9 deck.suits=3 bots=perfect")
    deals = (write_deal(cell, n).split() for n in range(40))
    expected = [can_clear([1 if c[0] == "A" else int(c[0]) for c in deal], 5, 4) for deal in deals]
    assert rows_of(cell, 40)[:, cell.won_column].tolist() == expected and 5 < sum(expected) < 35


@slow
def test_perfect_play_with_too_few_facts_is_still_right(folder):
    source, words = (
        GAMES.parents[1] / "sims/games/golf.py",
        "game.columns=4 game.height=3 deck.ranks=8 deck.suits=2",
    )
    cell = cell_of(f"{without(folder, source, ' top=top,')} {words} bots=perfect")
    deals = (write_deal(cell, n).split() for n in range(100))
    expected = [can_clear([1 if c[0] == "A" else int(c[0]) for c in deal], 4, 3) for deal in deals]
    assert rows_of(cell, 100)[:, cell.won_column].tolist() == expected


@slow
def test_deals_that_are_not_settled_widen_the_interval():
    found = played("game=golf bots=perfect:300 trials=60")
    share, left = winnable(found), found.tally.notices["unsettled"]
    assert found.statuses["capped"] == left > 30 and share.high - share.low > left / 60


@slow
def test_golf_can_be_won_as_often_as_published():
    assert near(
        winnable(played(f"{case('solve/golf')} game.wrap=false bots=perfect trials=60")), 0.451
    )


@slow
def test_black_hole_can_be_won_as_often_as_published():
    share = winnable(played(f"{case('solve/black_hole')} bots=perfect trials=50"))
    assert 0.6 < share.low < 0.8694 < share.high


@slow
def test_solve_takes_a_grid_and_is_stored(cli, store, folder):
    found = cli("solve", *case("solve/pig").split(), "game.goal=5,6", "trials=2000", "--json").json
    for solved in (cell["solution"] for cell in found["cells"]):
        assert (
            solved["exact"]
            and sum(solved["values"]) == pytest.approx(1)
            and solved["exploitable"]["random"] > 0
        )
        assert set(solved["strategy"][0]["facts"]) == {"mine", "yours", "turn"}
    assert cli("export", "last", "sent/").status == 0 and list(
        (folder / "sent/tables").glob("strategy*.csv")
    )
    assert cli("reproduce", "last", "--trust-code", "--json").json["reproduced"]


@pytest.mark.parametrize(
    "words",
    slow_but(
        ["game=kuhn deck.ranks=3 deck.suits=1"],
        [
            "game=kuhn deck.ranks=3 deck.suits=1",
            "game=kuhn",
            "game=pig game.goal=25 game.hold=9",
            BLACKJACK,
        ],
    ),
)
def test_a_mistake_differs_from_the_solution_and_costs_no_more_than_the_rule(words):
    found = solution(words)
    ((rule, mistakes),) = found["mistakes"].items()
    assert mistakes
    for row in mistakes:
        assert row["play"].get(row["rule_plays"], 0) < 1
        assert 0 < row["cost"] <= found["exploitable"][rule] + 1e-12


@slow
def test_each_situation_of_blackjack_has_one_row():
    study = cardlab.solve(*BLACKJACK.split(), "trials=100", log=False)
    table = study.tables()["strategy"].set_index(["hand", "dealer", "allowed moves"])
    assert table.index.is_unique
    assert table.loc[("hard 11", "6", "stand, hit, double"), "best move"] == "double"
    assert table.loc[("hard 11", "6", "stand, hit"), "best move"] == "hit"
    (axes,) = next(iter(study.figures().values())).axes
    assert "ace" in [label.get_text() for label in axes.get_xticklabels()] and axes.get_title(
        "left"
    )


def test_mixed_numbers_are_readable():
    assert in_words({"9": 0.003, "10": 0.997}) == "pick 9 (0.3% of the time), else pick 10"
