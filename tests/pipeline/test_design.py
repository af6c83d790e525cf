"""Paired cells, playtests and tuning."""

import shlex

import pytest
from helpers import game, near, played

import cardlab
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.pairing import from_first
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.sampling.chunk import play_chunk

DUEL = """
hands = table.deck().deal(2, 3)
for turn in range(3):
    guesses = [table.choose(seat, (0, 1, 2), secret=True) for seat in (0, 1)]
    for seat in (0, 1):
        table.score(seat, table.roll(6) + rules.meaning * guesses[seat])
        table.score(seat, rules.strong * (hands[seat][turn].name == "4c"))
table.score(0, rules.head_start)
"""
FLAWS = "OPTIONS = {'meaning': Whole(1), 'strong': Whole(0), 'head_start': Whole(0)}"


@pytest.mark.slow
def test_paired_differences_cover_the_exact_ones():
    points = make_plan(["game=ride_the_bus", "game.start=9,10", "paired=true"]).points
    first, second = (played(f"game=ride_the_bus game.start={n} method=exact") for n in (9, 10))
    truth, covered = second.mean("dealt").value - first.mean("dealt").value, 0
    for start in range(0, 200_000, 500):
        cells = [CellResult.of(p, play_chunk(p.cell, start, start + 500)) for p in points]
        gap = next(from_first(cells)).estimate
        covered += gap.low <= truth <= gap.high
    assert 368 <= covered <= 392


@pytest.mark.slow
def test_a_paired_run_is_sharper_and_reproduces(store, cli):
    words = "game=blackjack bots=threshold game.stand=15,16 paired=true trials=1e6"
    found = cli(
        "run", *words.split(), "precision.difference=true", "precision.absolute=0.01", "--json"
    ).json
    gap, cell = found["differences"][0], found["cells"][1]
    assert (gap["outcome"], gap["baseline"], gap["n"]) == ("payoff", "stand=15", cell["trials"])
    assert gap["se"] < min(0.0052, cell["outcomes"]["payoff"]["se"] * 2**0.5 / 2)
    assert cli("reproduce", "last", "--json").json["paired_differences"] == found["differences"]


@pytest.mark.slow
def test_a_playtest_finds_planted_flaws_and_no_others(store, cli, folder):
    mine = game(folder, "", DUEL, FLAWS)

    def playtest(*words):
        return cardlab.playtest(mine, "playtest=0.02", *words, log=False)

    clean = playtest().answer
    assert all(part in clean for part in ("are fair", "Skill matters", "No card stands out"))
    assert "No sign of skill" in playtest("game.meaning=0").answer
    assert "The first seat wins" in playtest("game.head_start=2", "goal=wins").answer
    found = cli("playtest", mine, "game.strong=100", "playtest=0.02", "--json").json
    assert found["cards"][0]["name"] == "4c" and "to be dealt 4c is worth" in found["answer"]
    assert [found["measures"][name]["estimate"] for name in ("length", "options")] == [6, 3]
    # With the card a seat always wins. Without it, the other seat has it 3 times in 49.
    assert found["cards"][0]["estimate"] == pytest.approx(1 - 46 / 49 / 2, abs=0.02)
    again = cli("reproduce", "last", "--trust-code", "--json").json
    assert again["measures"] == found["measures"] == cli("show", "last", "--json").json["measures"]


@pytest.mark.slow
def test_a_playtest_of_a_game_without_choices(folder):
    study = cardlab.playtest("game=war", "deck.jokers=0,2", "playtest=0.05", log=False)
    for point in study.extras["points"]:
        assert set(point["measures"]) == {
            "first_seat_advantage",
            "seat_2_advantage",
            "length",
            "stalemates",
        }
    assert "do not apply" in study.answer and "seats" in study.figures()


@pytest.mark.slow
def test_a_card_has_a_worth_where_a_label_names_the_winner(store, cli, folder):
    body = """
        hands = table.deck().deal(2, 3)
        holders = [seat for seat in (0, 1) if any(card.name == "4c" for card in hands[seat])]
        out.winner = f"p{1 + (holders[0] if holders else table.pick(2))}"
    """
    found = cli("playtest", game(folder, "winner=Label('p2', 'p1')", body), "--json").json
    assert "to be dealt 4c is worth" in found["answer"]
    best = found["cards"][0]
    assert abs(best["estimate"] - (1 - 46 / 49 / 2)) < 4 * best["se"]
    assert cli("reproduce", "last", "--trust-code", "--json").json["cards"] == found["cards"]


@pytest.mark.slow
def test_tuning_meets_a_want_on_any_cluster(store, cli):
    words = ["game=ride_the_bus", "game.start=range(2,20)", "deck.ranks=interval(8,20)"]
    found = cli("tune", *words, "--want", "dealt=30", "--json").json
    exact = played([*found["best"]["command"].split()[2:], "method=exact"]).mean("dealt")
    assert found["met"] and abs(exact.value - 30) <= 0.3
    assert near(exact, *(found["best"]["outcomes"]["dealt"][key] for key in ("estimate", "se")))
    alone = cardlab.tune(
        words, "cluster.workers=1", "cluster.chunk=700", want="dealt=30", log=False
    )
    assert (alone.digest, alone.extras["games"]) == (found["digest"], found["games"])
    assert cli("reproduce", "last", "--json").json["best"] == found["best"]


@pytest.mark.slow
def test_wants_that_cannot_be_met_or_read(folder, cli):
    words = ["game=ride_the_bus", "game.start=3,6,9"]
    study = cardlab.tune(words, want=["dealt>=19", "turned<=5"], log=False)
    assert not study.extras["met"] and "No setting met" in study.answer
    assert cardlab.tune(words, want="dealt=max", log=False).extras["best"]["params"] == {
        "game.start": 9
    }
    assert "Did you mean 'dealt'" in cli("tune", *words, "--want", "delt=3").err


@pytest.mark.parametrize(
    ("words", "want", "message"),
    [
        ("game=ride_the_bus game.start=3,6", "first_seat_advantage<=0", "needs scores"),
        ("game=war game.face_down=1,2", "drama=max", "needs a game with choices"),
        ("game=blackjack game.stand=15,16", "skill=max", "p1_score=max"),
    ],
)
def test_a_measure_that_does_not_apply_cannot_be_wanted(folder, cli, words, want, message):
    refused = cli("tune", *words.split(), "--want", want)
    assert refused.status == 2 and message in refused.err


@pytest.mark.slow
def test_partners_are_measured_in_points(folder):
    body = """
        for seat in range(4):
            gain = table.choose(seat, range(2 + seat % 2)) + table.roll(2)
            table.score(seat, gain)
            table.score((seat + 2) % 4, gain)
    """
    study = cardlab.playtest(game(folder, "", body), "playtest=0.005", log=False)
    measures = study.extras["measures"]
    assert "fairness does not apply" in study.answer and "first_seat_advantage" not in measures
    gain = measures["skill_in_points"]  # the best of two gains 1/2, and the best of three 1
    assert abs(gain["estimate"] - 0.75) < 3 * gain["se"] and measures["options"]["estimate"] == 2.5
    both = measures["skill_together_in_points"]
    assert abs(both["estimate"] - 1.5) < 3 * both["se"]


@pytest.mark.slow
def test_tuning_finds_where_two_narrow_wants_cross_from_a_file(folder):
    (folder / "cross.yaml").write_text(
        "game: ride_the_bus\nwant: [dealt=31.5+-0.3, emptied=0.133+-0.01]\ngrid:\n"
        "  game.start: range(2,22)\n  deck.ranks: range(13,18)\n"
        "  game.draws.A: range(1,7)\n  game.draws.K: range(1,7)\n  game.draws.Q: range(0,4)\n"
    )
    found = cardlab.tune("experiment=./cross.yaml", log=False).extras
    exact = played([*shlex.split(found["best"]["command"])[2:], "method=exact"])
    assert found["met"] and abs(exact.mean("dealt").value - 31.5) <= 0.3
    assert abs(exact.mean("emptied").value - 0.133) <= 0.01
