"""Players that search: honest, strong, and the same compiled and plain."""

import io

import pytest
from helpers import GAMES, cell_of, game, near, played

from cardlab import BadInput
from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.trial import play_with

RIDDLES = f"game={GAMES}/riddles.py deck.ranks=2 trials=600"
ORACLES = f"game={GAMES}/small_oracles.py"
BLIND = (
    "hidden_card in_a_variable worked_out coming_die secret_choice picked_blind forgets_a_shuffle "
    "shown_after_a_shuffle with_replacement picked_twice"
)
SURE = "remembers counts_cards deduces_a_void after_a_reshuffle open_choice revealed_secret"
pytestmark = pytest.mark.slow  # each game's search takes some seconds to compile


@pytest.mark.parametrize("bot", ["mcts:40", "flat:40"])
@pytest.mark.parametrize("riddle", BLIND.split() + SURE.split())
def test_a_player_knows_what_it_has_seen_and_no_more(riddle, bot):
    result = played(f"{RIDDLES} game.riddle={riddle} bots=[{bot},random]")
    assert near(result.mean("p1_score"), 1 if riddle in SURE else 0.5)
    assert result.compiled and "handed_back" not in result.tally.notices


def test_a_shown_card_does_not_tell_where_it_came_from():
    result = played(f"{RIDDLES} game.riddle=whose_was_higher bots=[mcts:40,random] deck.ranks=13")
    assert near(result.mean("p1_score"), 0.5)


@pytest.mark.parametrize(
    ("riddle", "rate"), [("hidden_card", 1), ("secret_choice", 1), ("coming_die", 0.5)]
)
def test_peek_sees_every_card_but_not_the_future(riddle, rate):
    assert near(
        played(f"{RIDDLES} game.riddle={riddle} bots=[peek:20,random]").mean("p1_score"), rate
    )


def test_partners_work_together():
    assert played(f"{RIDDLES} game.riddle=partners bots=mcts:20").mean("p2_score").value == 1


@pytest.mark.parametrize("last", ["True", "False"])
def test_simultaneous_choices_favour_no_seat(folder, last):
    body = f"""
        prizes, bids = [1, 2, 3, 4, 5], [[1, 2, 3, 4, 5], [1, 2, 3, 4, 5]]
        while prizes:
            prize = prizes.pop(table.pick(len(prizes)))
            a, b = table.choose(0, bids[0], secret=True), table.choose(1, bids[1], secret={last})
            table.show((a, b))
            for seat, bid, other in ((0, a, b), (1, b, a)):
                bids[seat].remove(bid)
                table.score(seat, prize * (bid > other))
    """
    assert near(played(f"{game(folder, '', body)} bots=mcts:128 trials=4000").mean("p1_wins"), 0.5)


def test_kuhn_poker():
    kuhn = f"{ORACLES} game.which=kuhn deck.ranks=3 deck.suits=1"
    assert played(f"{kuhn} method=exact").outcomes["p1_score"]["mean_fraction"] == "1/8"
    # Flat search plays its own later moves at random, and in the second seat it has none.
    assert near(played(f"{kuhn} bots=[random,flat:400] trials=4000").mean("p2_score"), 5 / 12)
    assert near(played(f"{kuhn} bots=[random,mcts:400] trials=4000").mean("p2_score"), 5 / 12)
    assert near(played(f"{kuhn} bots=[mcts:400,random] trials=4000").mean("p1_score"), 1 / 2)


def test_a_searching_player_expects_good_replies_from_all_but_random_seats(folder):
    body = """
        out.risk = table.choose(0, (0, 1))
        gain = (-1 if table.choose(1, range(9)) == 4 else 3) if out.risk else 1
        table.score(0, gain)
        table.score(1, -gain)
    """
    words = f"{game(folder, 'risk=YesNo()', body)} trials=40"
    risks = [
        played(f"{words} bots=[mcts:2000,{b}]").mean("risk").value for b in ("random", "mcts:20")
    ]
    assert risks == [1, 0]


@pytest.mark.parametrize(("reds", "worth"), [(1, 1 / 2), (2, 2 / 3), (3, 17 / 20), (4, 1)])
def test_stopping_at_will(folder, reds, worth):
    (folder / "two.csv").write_text(f"name,colour,count\nR,red,{reds}\nB,black,{reds}\n")
    words = f"{ORACLES} game.which=stopping deck=./two.csv bots=mcts:{50 * 3**reds}"
    assert near(played(f"{words} trials=1500").mean("p1_score"), worth)


def test_oh_hell_is_played_well_and_without_peeking():
    assert near(played("game=oh_hell deck.ranks=7 game.hand=9").mean("p2_score"), 3.991, 0.01)
    assert (
        6.6
        < played("game=oh_hell bots=[random,mcts:100,random] trials=600").mean("p2_score").value
        < 7.8
    )


@pytest.mark.parametrize(
    "words",
    [
        "game=oh_hell bots=[mcts:12,flat:6,peek:6] game.hand=4",
        "game=crazy_eights bots=[mcts:3,long_suit] deck.ranks=5 game.hand=3 game.wild=2",
        f"game={GAMES}/riddles.py game.riddle=after_a_reshuffle bots=mcts:9",
    ],
)
def test_plain_python_reaches_the_same_moves(words):
    compiled, plain = (played(f"{words} trials=6 plain={way}") for way in ("false", "true"))
    assert compiled.digest == plain.digest and (compiled.compiled, plain.compiled) == (True, False)
    assert compiled.tally.notices["playouts"] == plain.tally.notices["playouts"]


def test_bots_are_an_axis_and_a_run_with_them_is_stored_whole(cli, store, folder):
    found = cli("run", "game=oh_hell", "bots=random,[mcts:20,random]", "trials=300", "--json").json
    assert [cell["label"] for cell in found["cells"]] == ["bots=random", "bots=[mcts:20,random]"]
    outcomes = found["cells"][1]["outcomes"]
    assert sum(outcomes[f"p{n}_wins"]["mean"] for n in (1, 2, 3)) == pytest.approx(1)
    assert cli("reproduce", "last", "cluster.chunk=7", "--json").json["reproduced"]
    assert cli("export", "last", "rows.csv").status == 0
    shown = cli("replay", "last", "--cell", "1", "--trial", "5", "--json").json
    row = (folder / "rows.csv").read_text().splitlines()[306].split(",")
    assert float(row[-6]) == shown["outcomes"]["p1_score"]
    assert sum(shown["decisions"][0]["simulations"]) == 20
    assert (
        cli("run", "game=oh_hell", "bots=mcts:1000", "--dry-run", "--json").json["cells"][0][
            "trials"
        ]
        == 300
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("game=war bots=mcts", "never calls table.choose"),
        ("game=oh_hell bots=mtcs", "Did you mean 'mcts'"),
        ("game=oh_hell bots=mcts:0", "from 1 to"),
        ("game=oh_hell bots=mcts method=exact", "no tree of chance"),
    ],
)
def test_players_that_cannot_play_are_refused(words, message):
    with pytest.raises(BadInput, match=message):
        played(words)


def test_choices_without_scores_are_refused_a_searching_player(folder):
    with pytest.raises(BadInput, match="no scores"):
        played(f"{game(folder, 'n=Count()', 'out.n = table.choose(0, range(3))')} bots=mcts")


def test_check_names_options_that_depend_on_an_unseen_card(cli, folder):
    game(
        folder, "n=Count()", "stock = table.deck()\nout.n = table.choose(0, range(stock.top.rank))"
    )
    result = cli("check", "mine.py")
    assert result.status == 1 and "line 6" in result.err and "has not seen" in result.err
    game(
        folder,
        "n=Count()",
        "stock = table.deck().face_up()\nout.n = table.choose(0, range(stock.top.rank))",
    )
    assert cli("check", "mine.py").status == 0


def test_endless_playouts_and_missing_worlds_are_counted(cli, store, folder):
    body = """
        stock = table.deck()
        table.choose(0, (1, 2))
        table.show(sum(card.rank * 14**n for n, card in enumerate(stock)))
        if table.choose(0, ("stop", "spin")) == "spin":
            table.score(0, -1)
            while not table.capped(101_000):
                table.choose(1, (0,))
        table.score(0, 0)
    """
    words = game(folder, "n=Count()", body, "OPTIONS = dict(players=Whole(2))")
    shown = cli("run", words, "bots=[mcts:4,random]", "trials=5", "deck.suits=1").out
    assert "playouts were cut off" in shown and "no deal was found" in " ".join(shown.split())


def test_a_human_sees_only_their_own_cards_and_survives_a_slip(cli, monkeypatch):
    words = ["play", "game=oh_hell", "bots=[human,mcts:20]"]
    monkeypatch.setattr("sys.stdin", io.StringIO("x\n99\n" + "1\n" * 9))
    during, after = cli(*words).out.split("The game is over")
    mine, second, _, _ = (
        hand.split() for hand in after.split("Deal: ")[1].splitlines()[0].split("/")
    )
    before_the_lead = during.split("Your turn")[1]
    assert all(card in before_the_lead for card in mine) and not set(second) & set(
        before_the_lead.split()
    )
    assert (
        during.count("is not on offer") == 2 and "expecting" in after and "expecting" not in during
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
    result = cli(*words)
    assert result.status == 0 and "left unfinished" in result.out


def test_a_human_sees_the_dice(cli, folder, monkeypatch):
    body = "out.n = table.roll(6)\ntable.score(0, table.choose(0, range(6)) + 1 == out.n)"
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
    shown = cli("play", game(folder, "n=Count()", body), "bots=human").out
    die = shown.split("A die shows ")[1][0]
    assert shown.index("A die") < shown.index("Your turn") and f"n={die}," in shown


def test_oh_hell_move_for_move_against_openspiel():
    import pyspiel

    rules = {"players": 3, "num_suits": 4, "num_cards_per_suit": 13, "num_tricks_fixed": 5}
    theirs, cell = pyspiel.load_game("oh_hell", rules), cell_of("game=oh_hell")

    def action(option):
        if isinstance(option, int):
            return 52 + option
        return (option.rank - 2) % 13 * 4 + "cdsh".index(option.suit[0])

    class Following(PlainDealer):
        def fill(self, stock, size):
            super().fill(stock, size)
            for move in (5, 2, *map(action, stock[:16])):  # tricks, dealer, hands and trump
                state.apply_action(move)

        def decide(self, table, seat, options, secret, advised):
            assert state.current_player() == seat
            assert state.legal_actions() == sorted(map(action, options))
            pick = super().decide(table, seat, options, secret, advised)
            state.apply_action(action(options[pick]))
            return pick

    for trial in range(300):
        state = theirs.new_initial_state()
        table = play_with(Following(cell, trial), trial).table
        assert state.is_terminal() and state.returns() == table._scores
