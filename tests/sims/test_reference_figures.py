"""Published deals and known figures. Sampled figures must lie within four standard errors."""

from fractions import Fraction

import pytest
from helpers import near, played

BUS = [  # start, mean dealt, mean turned, P(dealt = start), P(emptied)
    (6, 19.414786, 19.414786, 0.095675, Fraction(0)),
    (9, 29.122180, 29.122180, 0.025589, Fraction(0)),
    (12, 38.829573, 37.717479, 0.006065, Fraction(3, 13)),
    (13, 41.714019, 39.809197, 0.003639, Fraction(13, 37)),
]


@pytest.mark.parametrize(("start", "dealt", "turned", "at_once", "emptied"), BUS)
def test_ride_the_bus(start, dealt, turned, at_once, emptied):
    expected = [dealt, turned, at_once, float(emptied)]
    sampled, exact = (
        played(f"game=ride_the_bus game.start={start} {how}")
        for how in ("trials=2e6", "method=exact")
    )
    for cell in (sampled, exact):
        found = [cell.mean("dealt"), cell.mean("turned")]
        found += [cell.probability("dealt", start), cell.mean("emptied")]
        assert all(near(a, b, 2e-7) for a, b in zip(found, expected, strict=True))
    assert Fraction(exact.outcomes["emptied"]["mean_fraction"]) == emptied


@pytest.mark.parametrize("start", range(12))
def test_the_mean_dealt_is_proportional_while_the_deck_cannot_run_out(start):
    outcomes = played(f"game=ride_the_bus game.start={start} method=exact").outcomes
    mean = start * Fraction(1366971089291519, 422452575880335)
    assert Fraction(outcomes["dealt"]["mean_fraction"]) == mean
    assert outcomes["turned"]["fractions"] == outcomes["dealt"]["fractions"]
    assert outcomes["emptied"]["fractions"] == {"0": "1"}


@pytest.mark.parametrize("how", ["trials=100", "method=exact"])
@pytest.mark.parametrize(("start", "dealt"), [(0, 0), (52, 52), (99, 52)])
def test_an_extreme_start_turns_nothing(start, dealt, how):
    outcomes = played(f"game=ride_the_bus game.start={start} {how}").outcomes
    assert outcomes["dealt"]["distribution"] == {str(dealt): 1}
    assert outcomes["turned"]["distribution"] == {"0": 1}


@pytest.mark.parametrize(
    ("words", "rounds", "wars", "r_squared", "residual_sd"),
    [
        ("", (235.80, 0.04), (14.836, 0.003), 0.99361, 7.61),
        ("deck.jokers=2", (271.81, 0.05), (16.050, 0.003), 0.99432, 8.31),
        ("game.pickup=winner_first", (177.50, 0.04), (13.322, 0.003), 0.98701, 7.83),
        ("game.pickup=winner_first deck.jokers=2", (220.39, 0.06), (14.995, 0.004), 0.99056, 8.67),
    ],
)
def test_war(words, rounds, wars, r_squared, residual_sd):
    cell = played(f"game=war trials=1e6 {words}")
    assert near(cell.mean("rounds"), *rounds)
    assert near(cell.mean("wars"), *wars)
    assert near(cell.probability("result", "p1"), 0.5, 1e-4)
    assert cell.fits[0].r_squared == pytest.approx(r_squared, abs=1.5e-4)
    assert cell.fits[0].residual_sd == pytest.approx(residual_sd, abs=0.03)


@pytest.mark.parametrize(("jokers", "share"), [(0, 0.36), (2, 0.50)])
def test_many_games_of_war_never_end_with_p1_first(jokers, share):
    cell = played(f"game=war game.pickup=p1_first deck.jokers={jokers} trials=40_000")
    assert cell.statuses["endless"] / 40_000 == pytest.approx(share, abs=0.012)
    assert sum(cell.statuses.values()) == cell.outcomes["result"]["n"] == 40_000
    assert cell.outcomes["rounds"]["n"] == cell.statuses["finished"]
    assert cell.outcomes["rounds"]["covers"] == "finished games"


# Delahaye and Mathieu, Pour la Science 567 (2025).
@pytest.mark.parametrize(
    ("pickup", "first", "second", "expected"),
    [
        (
            "last_played_first",
            "7 4 10 12 11 9 8 1 2 6 13 2 6 2 11 6 1 13 1 11 5 12 5 12 4 7",
            "9 9 10 7 8 4 9 6 10 10 3 3 5 3 8 13 3 11 7 2 4 12 1 8 5 13",
            {"result": "p1", "rounds": 5610, "wars": 428},
        ),
        (
            "high_first",
            "13 8 13 2 10 13 12 2 3 10 5 6 1 1 6 6 2 11 2 5 12 8 7 9 5 8",
            "12 5 4 1 9 11 7 6 1 10 3 9 7 4 11 10 3 8 4 7 12 11 13 3 9 4",
            {"result": "p2", "rounds": 4060, "wars": 342},
        ),
        (
            "last_played_first",
            "8 5 5 1 6 2 6 6 7 2 7 7 4 2 4 4",
            "8 1 8 8 6 5 5 1 7 3 3 1 4 3 3 2",
            {"result": "endless", "period": 48},
        ),
    ],
)
def test_published_deals_of_war(cli, pickup, first, second, expected):
    rules = ["game=war", "game.face_down=0", f"game.pickup={pickup}"]
    found = cli("play", *rules, f"--deal={first} / {second}", "--json").json
    assert expected.items() <= (found | found["outcomes"]).items()


def test_all_deals_of_war_with_three_ranks():
    cell = played(
        "game=war deck.ranks=3 game.face_down=0 game.pickup=last_played_first method=exact"
    )
    counts = {k: Fraction(v) * 34_650 for k, v in cell.outcomes["result"]["fractions"].items()}
    assert counts == {"p1": 16_579, "p2": 16_579, "draw": 772, "endless": 720}
    assert cell.trials == 34_650
    assert cell.outcomes["rounds"]["mean"] == pytest.approx(9.145889, abs=5e-7)
    assert (cell.outcomes["rounds"]["max"], cell.outcomes["rounds"]["se"]) == (37, 0)


@pytest.mark.parametrize(
    ("deal", "expected"),
    [  # Kleber (1999), Nessler (2022), Casella (2024)
        ("---JQ---K-A----A-J-K---QK-/-J-----------AJQA----K---Q", {"cards": 5790, "tricks": 805}),
        ("---AJ--Q---------QAKQJJ-QK/-----A----KJ-K--------A---", {"cards": 8344, "tricks": 1164}),
        (
            "---K---Q-KQAJ-----AAJ--J--/----------Q----KQ-J-----KA",
            {"result": "endless", "lead_in": 4, "period": 62},
        ),
    ],
)
def test_record_deals_of_beggar_my_neighbour(cli, deal, expected):
    found = cli("play", "game=beggar_my_neighbour", "--deal", deal, "--json").json
    assert expected.items() <= (found | found["outcomes"]).items()
    assert found["deal"] == deal


def test_random_deals_of_beggar_my_neighbour():
    cell = played("game=beggar_my_neighbour trials=200_000")
    assert near(cell.mean("cards"), 254, 1)
    assert near(cell.mean("tricks"), 35.2, 0.05)
