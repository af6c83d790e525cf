"""What every built-in game must do. A new game is found by itself, and needs a playthrough."""

import ast
import os
from pathlib import Path

import pytest
from helpers import cell_of, played, point_of, slow_but, slow_if_long
from hypothesis import given
from hypothesis import strategies as st

from cardlab import BadInput
from cardlab.sims.checks import conformance
from cardlab.sims.engine.notation import read_deal, write_deal
from cardlab.sims.engine.trial import play_trial
from cardlab.sims.loading.game import built_in, built_in_games
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally

PLAYTHROUGHS = Path(__file__).parents[1] / "playthroughs"


def usual(game):
    """The game on the first deck that can carry it."""
    try:
        return point_of(f"game={game}") and f"game={game}"
    except BadInput:
        return f"game={game} deck=new_deck"


@pytest.mark.parametrize("game", slow_but(["ride_the_bus", "shed", "kuhn"], built_in_games()))
def test_conformance(game):
    titles = []
    for title, cell in conformance.variations(cell_of(usual(game))):
        conformance.check(cell, 3)
        titles.append(title)
    assert titles[0] == "as given"


@pytest.mark.parametrize("game", built_in_games())
def test_the_rules_use_only_the_public_kit(game):
    nodes = list(ast.walk(ast.parse(built_in(game).text)))
    imports = {
        getattr(n, "module", None) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)
    }
    assert imports - {"collections", "collections.abc", "itertools"} == {"cardlab.kit"}
    assert not [n.attr for n in nodes if isinstance(n, ast.Attribute) and n.attr.startswith("_")]


@pytest.mark.parametrize("game", slow_if_long(built_in_games()))
def test_playthrough(cli, game):
    """The first line is the command. REWRITE=1 writes the rest anew, to be read in the diff."""
    path = PLAYTHROUGHS / f"{game}.txt"
    command, _, expected = path.read_text("utf-8").partition("\n")
    found = cli(*command.split()[2:]).out
    if os.environ.get("REWRITE"):
        path.write_text(f"{command}\n{found}", "utf-8")
    assert found == expected


@given(
    game=st.sampled_from(["war", "ride_the_bus", "shed", "beggar_my_neighbour"]),
    ranks=st.integers(4, 9),
    suits=st.integers(4, 6),
    jokers=st.integers(0, 3),
    variation=st.integers(0, 20),
    trial=st.integers(0, 10**12),
)
@pytest.mark.slow
def test_no_card_is_lost_or_doubled(game, ranks, suits, jokers, variation, trial):
    deck = f"deck.ranks={ranks} deck.suits={suits} deck.jokers={jokers}"
    cells = [cell for _, cell in conformance.variations(cell_of(f"game={game} {deck}"))]
    result = play_trial(cells[variation % len(cells)], trial)
    assert result.lost_and_doubled() == ([], [])
    assert sum(map(len, result.table._transcript.piles)) == ranks * suits + jokers


@pytest.mark.slow
@given(st.lists(st.integers(1, 2999), max_size=6, unique=True), st.randoms())
def test_chunks_of_any_size_add_up_in_any_order(cuts, random):
    work = point_of("game=war game.pickup=p1_first deck.ranks=5").cell
    edges = [0, *sorted(cuts), 3000]
    parts = [play_chunk(work, a, b) for a, b in zip(edges, edges[1:], strict=False)]
    random.shuffle(parts)
    assert sum(parts, Tally()).to_json() == play_chunk(work, 0, 3000).to_json()


def test_records_are_the_extreme_trials_and_their_deals_play_the_same():
    result = played("game=war game.pickup=p1_first deck.ranks=5 trials=300")
    cell = result.point.cell
    games = [play_trial(cell, n).outcomes for n in range(300)]
    finished = [(game["rounds"], n) for n, game in enumerate(games) if game["rounds"]]
    trials = {kind: [record["trial"] for record in kept] for kind, kept in result.records.items()}
    assert trials["shortest"] == [n for _, n in sorted(finished)[:3]]
    assert trials["longest"] == [n for _, n in sorted((-r, n) for r, n in finished)[:3]]
    assert trials["endless"] == [n for n, g in enumerate(games) if g["result"] == "endless"][:3]
    for record in (record for kept in result.records.values() for record in kept):
        hands, _ = read_deal(cell, record["deal"])
        assert play_trial(cell, 0, hands).outcomes == games[record["trial"]]


@pytest.mark.parametrize("game", slow_if_long(sorted(set(built_in_games()) - {"pig"})))
def test_a_written_deal_reads_back(game):
    """Pig has no cards."""
    cell = cell_of(usual(game))
    hands, overused = read_deal(cell, write_deal(cell, 5))
    assert not overused
    assert play_trial(cell, 5, hands).row == play_trial(cell, 5).row


def test_a_written_deal_keeps_the_order_of_cards_that_are_taken_from_below():
    cell = cell_of("game=blackjack bots=threshold")
    for trial in range(30):
        hands, _ = read_deal(cell, write_deal(cell, trial))
        assert play_trial(cell, trial, hands).row == play_trial(cell, trial).row


@pytest.mark.parametrize(
    "deal",
    ["1 13 10/11 12", "A,K,10 / J,Q", " a, k ,T/j q ", "ace king 10 / Jack QUEEN", "AK10/JQ"],
)
def test_a_deal_reads_however_it_is_typed(cli, deal):
    assert cli("play", "game=war", f"--deal={deal}", "--json").json["deal"] == "A K 10 / J Q"


@pytest.mark.parametrize(
    ("deal", "message"),
    [
        ("A X / 2", "no card"),
        ("A K /", "empty hand"),
        ("A/K/Q", "3 hands"),
        ("Joker/2", "deck.jokers=2"),
    ],
)
def test_a_wrong_deal_is_bad_input(cli, deal, message):
    result = cli("play", "game=war", f"--deal={deal}")
    assert (result.status, message in result.err) == (2, True)
