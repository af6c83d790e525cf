"""What a seat knows: no more than it has seen, and no less."""

import io
import itertools
import random
from collections import Counter
from fractions import Fraction

import pytest
from helpers import GAMES, case, cell_of, game, near, played

from cardlab.sims.checks.sight import slips_of
from cardlab.sims.errors import TrialFailed
from cardlab.sims.loading.game import built_in_games

SEARCH, SIX = "bots=[mcts:200,random]", "deck.ranks=3 deck.suits=2"
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "words", "value"),
    [
        ("monty", f"game.host=open {SEARCH}", 2 / 3),
        ("monty", f"game.host=secret {SEARCH}", 2 / 3),
        ("monty", f"game.host=hidden_die {SEARCH}", 2 / 3),
        pytest.param("copies_leak", f"deck={GAMES}/sight/redblue.csv {SEARCH}", 2 / 3, marks=slow),
        pytest.param("private_signal", "bots=mcts:200", 1, marks=slow),
        pytest.param("blind_hand", f"{SIX} game.talk=hint bots=mcts:200", 0.8, marks=slow),
        pytest.param("blind_hand", f"{SIX} game.talk=silent bots=mcts:200", 1 / 3, marks=slow),
        pytest.param("probe", f"game.case=blind {SEARCH}", 0.5, marks=slow),
        pytest.param("probe", f"game.case=peeked {SEARCH}", 1, marks=slow),
        pytest.param("probe", "game.case=signal bots=[mcts,honest]", 1, marks=slow),
    ],
)
def test_puzzles_get_their_known_values(name, words, value):
    assert near(played(f"{case(f'sight/{name}')} {words} trials=800").mean("p1_score"), value)


@slow
@pytest.mark.parametrize(("cards", "best"), [(2, 0.3048), (3, 0.4109), (5, 0.5453)])
def test_a_sum_tells_no_more_than_it_does(cards, best):
    """The best is counted over all deals, for a seat that knows the sum and its own hand."""
    found = played(f"{case('sight/sum_leak')} game.cards={cards} {SEARCH} trials=5000").mean(
        "p1_score"
    )
    assert best - 0.12 < found.value < best + 3 * found.se


@slow
def test_the_order_of_secret_bids_favours_no_seat():
    assert near(
        played(f"{case('sight/symmetric_seats')} bots=mcts:200 trials=6000").mean("p1_wins"), 0.5
    )


def secrets_game(seed):
    """A hidden hand and a hidden die, of which some function is shown, and then a random seat's
    pick from options that depend on them. Returns its rules, and each view's true distribution."""
    rng = random.Random(seed)
    a, b, m, n = rng.randint(0, 3), rng.randint(1, 3), rng.randint(2, 4), rng.randint(2, 3)
    told, offered = f"({a} * x + {b} * y + die) % {m}", f"range(1 + (x * y + die) % {n})"
    body = f"""
        x, y = (card.rank for card in table.deck().deal(1, 2, seen_by="nobody")[0])
        die = table.roll(3, seen_by=())
        out.told = {told}
        table.show(out.told)
        out.said = table.choose(1, {offered})
        table.score(0, table.choose(0, (1, 2, 3, 4)) == x)
    """
    truth = {}
    for (x, y), die in itertools.product(itertools.permutations([1, 2, 3, 4] * 2, 2), (1, 2, 3)):
        options = eval(offered, {"x": x, "y": y, "die": die})
        for said in options:
            view = (eval(told, {"x": x, "y": y, "die": die}), said)
            truth.setdefault(view, Counter())[x] += Fraction(1, len(options))
    return body, truth


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=slow) for n in range(1, 6))])
def test_determinizations_follow_the_true_distribution(cli, folder, seed):
    """An option's mean result is the share of the determinizations in which it is the right guess."""
    body, truth = secrets_game(seed)
    words = [game(folder, "told=Count(), said=Count()", body), "deck.ranks=4", "deck.suits=2"]
    for trial in range(8):
        found = cli("play", *words, "bots=[flat:24000,random]", "--trial", trial, "--json").json
        weights = truth[found["outcomes"]["told"], found["outcomes"]["said"]]
        expected = [float(weights[x] / weights.total()) for x in (1, 2, 3, 4)]
        assert found["decisions"][-1]["estimates"] == pytest.approx(expected, abs=0.07)


def slips(words):
    return [(slip.place[1], slip.text) for slip in slips_of(cell_of(words))]


@pytest.mark.parametrize(
    ("words", "line", "fix"),
    [
        (f"{case('sight/probe')} game.case=deal_then_seen_by", 26, 'seen_by="others"'),
        (f"{case('sight/probe')} game.case=deal_then_face_down", 28, 'seen_by="nobody"'),
        (f"{case('sight/probe')} game.case=facedown_play", 37, "secret=True"),
        (f"{case('sight/probe')} game.case=passed_hand", 46, "pass_hands"),
        (f"{case('sight/blind_hand')} {SIX} game.talk=silent_cards", 19, "offer places"),
        (case("modern/flare"), 15, 'seen_by="others"'),
        (case("modern/bento"), 54, "pass_hands"),
    ],
)
def test_a_slip_gets_its_line_and_its_fix(words, line, fix):
    ((found, text),) = slips(words)
    assert found == line and fix in text


@pytest.mark.parametrize(
    ("body", "fix"),
    [
        ("odd = table.pick(3)\ntable.show('you', to=odd)", "deal a secret"),
        (
            "stock = table.deck()\nhands = [[stock.draw()] for _ in range(3)]",
            "nobody has been shown",
        ),
        ("stock = table.deck()\ntable.facts(top=stock.top)", "a fact here"),
    ],
)
def test_other_slips(folder, body, fix):
    rest = "\nfor seat in range(3):\n    table.score(seat, table.choose(seat, (0, 1)))"
    assert fix in slips(game(folder, "n=Count()", body + rest))[0][1]


@slow
def test_sound_games_get_no_notice():
    decks = {"bounty": "deck=new_deck", "triads": "deck=new_deck"}
    shipped = [f"game={name} {decks.get(name, '')}" for name in built_in_games()]
    sound = [
        case(name) for name in ("modern/realm", "modern/clash", "modern/moles", "sight/sum_leak")
    ]
    assert [words for words in shipped + sound if slips(words)] == []


def test_a_search_refuses_a_fact_that_its_seat_cannot_know(folder):
    body = (
        "stock = table.deck()\ntable.facts(top=stock.top)\ntable.score(0, table.choose(0, (0, 1)))"
    )
    with pytest.raises(TrialFailed, match=r"(?s)line 6.*has not seen"):
        played(f"{game(folder, 'n=Count()', body)} bots=mcts:9 trials=9")


def test_teams_win_whole_and_the_goal_is_followed(folder):
    body = "table.team(0, 2)\ntable.team(1, 3)\ntable.score(0, 1)\ntable.score(3, 0)"
    found = played(f"{game(folder, 'n=Count()', body)} trials=9")
    assert [found.mean(f"p{n}_wins").value for n in (1, 2, 3, 4)] == [1, 0, 1, 0]
    body = """
        out.risk = table.choose(0, (0, 1))
        table.score(0, 9 * table.coin() if out.risk else 2)
        table.score(1, 1)
    """
    words = f"{game(folder, 'risk=YesNo()', body, name='risky')} bots=mcts:100 trials=20"
    assert [played(f"{words} goal={goal}").mean("risk").value for goal in ("points", "wins")] == [
        1,
        0,
    ]


@slow
@pytest.mark.parametrize("name", ["bento", "clash", "court", "flare", "moles", "realm"])
def test_modern_games_are_searched_compiled(name):
    found = played(f"{case(f'modern/{name}')} bots=[mcts:4,random] trials=3")
    assert found.compiled and "handed_back" not in found.tally.notices


@slow
def test_a_search_builds_on_a_rule_of_thumb():
    wins = [
        played(f"{case('modern/realm')} bots={bots} trials=40").mean(name).value
        for bots, name in (
            ("[mcts:200+money,money]", "p1_wins"),
            ("[money,mcts:200+money]", "p2_wins"),
        )
    ]
    assert sum(wins) / 2 > 0.55


@slow
@pytest.mark.parametrize(
    ("k", "n", "least"), [(2, 26_000, 0.99), (3, 20_000, 1), (4, 20_000, 1), (5, 5000, 1)]
)
def test_wide_and_long_games(k, n, least):
    found = played(f"{case('wrong/wide_long')} game.k={k} game.n={n} bots=mcts trials=2")
    assert found.mean("p1_score").value >= least and set(found.tally.notices) <= {
        "decisions",
        "playouts",
        "checked",
    }


def test_a_person_sees_the_table_and_can_ask_and_undo(cli, folder, monkeypatch):
    body = """
        hands = table.deck().deal(2, 3)
        hands = hands[1:] + hands[:1]
        table.pass_hands(hands)
        for pot in (4, 5):
            table.facts("Your card?", pot=pot)
            card = table.choose(0, hands[0])
            hands[0].remove(card)
            table.score(0, card.rank)
    """
    words = game(folder, "n=Count()", body)
    monkeypatch.setattr("sys.stdin", io.StringIO("u\n?\n1\nu\n2\n1\n"))
    shown = cli("play", words, "bots=human", "deck.ranks=1", "deck.suits=1", "deck.packs=6").out
    for text in (
        "hands (yours): As As As",
        "hands of player 2: 3 unseen",
        "Your card?",
        "would take [",
    ):
        assert text in shown
    assert (shown.count("pot: 4"), shown.count("pot: 5")) == (
        2,
        2,
    ) and "no move to take back" in shown


def test_a_stored_game_as_one_seat_saw_it(cli, store):
    cli("run", "game=oh_hell", "trials=5")
    hands = cli("replay", "last", "--trial", "2", "--json").json["deal"].split("/")
    first = cli("replay", "last", "--trial", "2", "--seat", "2", "--json").json["observations"][0]
    assert [pile["cards"] for pile in first["piles"] if pile["owner"] is not None] == [
        None,
        hands[1].split(),
        None,
    ]
    assert cli("replay", "last", "--trial", "2", "--seat", "4").status == 2
