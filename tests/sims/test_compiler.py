"""Ordinary Python, compiled: it equals plain Python, or hands the trial back."""

import random
import runpy
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import programs
import pytest
from helpers import GAMES, cell_of, game, near, played, point_of, rows_of

import cardlab
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.trial import play_trial
from cardlab.sims.errors import Failure
from cardlab.sims.sampling.chunk import play_chunk

NATURAL = sorted(path.stem for path in (GAMES / "natural").glob("*.py"))
EXPECTED = {
    "blackjack": ("payoff", -0.056, 0.001),
    "whist": ("ns", 6.25, 0.005),
    "war_for_several": ("rounds", 454, 1),
    "lands": ("three", 0.890, 0.001),
    "clock": ("won", 1 / 13, 0),
    "cribbage": ("points", 4.7692, 0),
    "baccarat": ("on_banker", -0.010117, 0),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NATURAL)
def test_a_natural_game_is_compiled_whole_and_equals_plain(name):
    deck = f"deck={GAMES}/natural/forest.csv" if name == "lands" else ""
    result = played(
        f"game={GAMES}/natural/{name}.py {deck} trials={20_000 if name in EXPECTED else 300}"
    )
    assert result.compiled and set(result.tally.notices) <= {"checked", "lost"}
    assert result.tally.notices["checked"] > 30  # each of these equalled the plain game
    if name in EXPECTED:
        outcome, mean, se = EXPECTED[name]
        assert near(result.mean(outcome), mean, se)


@pytest.mark.slow
@pytest.mark.parametrize("name", "blackjack eights lands poker war_for_several whist".split())
def test_a_natural_game_agrees_with_the_script_that_it_is_timed_against(name):
    script = runpy.run_path(str(GAMES.parents[1] / "benchmarks/scripts.py"))[name]
    random.seed(0)
    values = [script() for _ in range(1000 if name == "war_for_several" else 20_000)]
    deck = f"deck={GAMES}/natural/forest.csv" if name == "lands" else ""
    result = played(f"game={GAMES}/natural/{name}.py {deck} trials=20_000")
    if name == "poker":
        found, values = result.probability("hand", "pair"), [value == 1 for value in values]
    else:
        found = result.mean(next(iter(result.outcomes)))
    assert near(found, np.mean(values), np.std(values) / len(values) ** 0.5)


@pytest.mark.slow
def test_random_programs_equal_plain_python():
    found = sum((programs.compare(seed, 12) for seed in range(10)), Counter())
    assert found["programs"] >= 9 and found["equal"] > 60


@pytest.mark.slow
def test_more_random_programs():
    found = sum((programs.compare(seed) for seed in range(10, 40)), Counter())
    assert found["programs"] > 26 and found["equal"] > 10 * found["handed back"]


@pytest.mark.parametrize(
    ("name", "outcome", "mean"),
    [("treble", "impossible", 0), ("halve", "prize", 1.807), ("empty_word", "trumps", 0.998)],
)
def test_what_64_bits_or_a_number_for_a_word_would_get_wrong(name, outcome, mean):
    assert near(played(f"game={GAMES}/wrong/{name}.py").mean(outcome), mean)


@pytest.mark.parametrize("plain", ["plain=true", "plain=false"])
@pytest.mark.parametrize(
    ("top", "body", "message"),
    [
        ("", "out.n += 1\nout.yes += 1\nout.yes += 1", "line 7: out.yes \\+= 1\n.*is a YesNo"),
        (
            "SEEN = [0]",
            "out.n = 1\nSEEN[0] += 1\nout.n = 2",
            "line 6: SEEN.*\n.*outlives the trial",
        ),
        ("def f(x=[]):\n    x.append(1)", "f()", "line 3: x.append.*\n.*outlives"),
        (
            "class C:\n    n = 0\nONE = C()",
            "if table.chance(0.05): ONE.n += 1",
            "ONE.n.*\n.*outlives",
        ),
        ("TURNS = (n for n in range(999))", "out.n = next(TURNS)", "line 5.*\n.*outlives"),
        ("BOTH = [1, 2]", "BOTH.reverse()", "line 5.*\n.*outlives"),
        ("OPTIONS = dict(p=Points({'A': 4}))", "p = rules.p\np['A'] += 1", "line 6.*\n.*outlives"),
        (
            "import time",
            "out.n = time.perf_counter_ns() % 10**9",
            "played twice, it gave two results",
        ),
        (
            "import functools\n@functools.cache\ndef bag(): return []",
            "bag().append(1)\nout.n = len(bag())",
            "played twice, it gave two results",
        ),
        (
            "",
            "out.n = next(map(list, [{c.rank for c in table.deck()}]))[0]",
            "line 5.*\n.*order of this set",
        ),
        (
            "",
            "out.n = len(list({c.suit for c in table.deck()})[0])",
            "line 5.*\n.*order of this set",
        ),
        (
            "",
            "r = [c.rank for c in table.deck()[:5]]\nout.n = max(set(r), key=r.count)",
            "line 6.*\n.*order",
        ),
    ],
)
def test_what_would_be_a_wrong_number_is_an_error_with_the_line(folder, top, body, message, plain):
    with pytest.raises(Failure, match=message):
        played(f"{game(folder, 'n=Count(), yes=YesNo()', body, top)} trials=200 {plain}")


@pytest.mark.slow
def test_helpers_and_data_are_in_the_key_and_travel_with_the_run(cli, store, folder):
    for name in ("usehelper.py", "helper.py", "usedata.py", "scores.json"):
        shutil.copy(GAMES / "wrong" / name, folder)

    def means():
        cells = cli("run", "game=./usehelper.py,./usedata.py", "--json").json["cells"]
        return [
            cell["outcomes"][name]["mean"] for cell, name in zip(cells, ("n", "score"), strict=True)
        ]

    assert means() == pytest.approx([3.5, 0.5], abs=0.03)
    (folder / "helper.py").write_text("BONUS = 1000\n")
    (folder / "scores.json").write_text('{"red": 9, "black": 0}')
    assert means() == pytest.approx([5.5, 4.5], abs=0.6)
    for name in ("helper.py", "scores.json"):
        (folder / name).unlink()
    assert cli("reproduce", "last", "--trust-code", "--json").json["reproduced"]


@pytest.mark.slow
def test_what_does_not_compile_is_played_plainly_with_one_notice(cli, store, folder):
    body = """
        out.n = table.roll(6)
        out.n += int(statistics.mode([1, out.n, 5]))
        with contextlib.nullcontext():
            out.n += Fraction(out.n, 2).numerator
    """
    words = game(
        folder, "n=Count()", body, "import contextlib, statistics; from fractions import Fraction"
    )
    result = cli("run", words, "trials=3000", "--json")
    assert result.json["cells"][0]["compiled"] is False
    assert result.err.count("played in plain Python") == 1
    assert [n for n in range(5, 9) if f"mine.py, line {n}:" in result.err] == [6, 7, 8]
    assert result.json["cells"][0]["digest"] == played(f"{words} trials=3000 plain=true").digest


def test_plain_never_uses_compiled_counts_and_many_hand_backs_are_told(cli, store, folder):
    words = [game(folder, "n=Count()", "out.n = 3 ** table.roll(80) % 7"), "trials=300"]
    assert "back to plain Python" in cli("run", *words).out
    (cell,) = cli("run", *words, "plain=true", "--json").json["cells"]
    assert (cell["played"], cell["compiled"]) == (300, False)


def test_an_outcome_may_share_its_name_with_a_method_of_cards(folder):
    words = game(folder, "points=Count()", "out.points = 2\nout.points = out.points + 1")
    assert played(f"{words} trials=30").mean("points").value == 3


def test_sorting_cards_without_a_key_says_what_to_write(folder):
    with pytest.raises(Failure, match="line 5.*\n.*key=lambda card: card.rank"):
        played(game(folder, "n=Count()", "out.n = sorted(table.deck())[0].rank"))


def test_a_lost_card_gets_a_notice_in_a_run(cli, store, folder):
    assert "A card was lost" in cli("run", game(folder, "n=Count()", "table.deck().draw()")).out


def test_lists_made_in_a_long_loop_give_their_room_back():
    cell = cell_of(f"game={GAMES}/natural/accordion.py game.throws=3e6")
    tally = play_chunk(cell, 21, 22)
    assert "handed_back" not in tally.notices
    assert tally.table("triples").keys[0, 1] == pytest.approx(3e6 / 36, rel=0.02)


def test_numbers_from_an_array_are_pythons_both_ways(folder):
    body = """
        z = np.zeros(4, np.int64)
        z[table.roll(3)] = 5
        parts = (z.argmax(), z.argmin(), z.sum(), z.max(), z.min(), z[0])
        out.n = sum(part.bit_length() for part in parts) + z.any() + z.any()
    """
    cell = cell_of(game(folder, "n=Count()", body, "import numpy as np"))
    assert rows_of(cell, 9).tolist() == [list(play_trial(cell, n).row) for n in range(9)]


def test_a_function_called_in_a_loop_is_not_taken_for_recursive():
    cell = cell_of("game=war")
    assert len(kernel.program_for(cell, kernel.SAMPLE).ir.functions) == 1


def test_floats_are_the_same_everywhere(folder):
    body = (
        "out.n = sum([0.1] * 10) < 1\nout.m = round(1e6 * (math.log(table.roll(1) + 9) + 2 ** 0.5))"
    )
    cell = cell_of(game(folder, "n=Count(), m=Count()", body, "import math"))
    assert rows_of(cell, 1)[0].tolist() == list(play_trial(cell, 0).row) == [0, 1, 3716799, 0]


@pytest.mark.slow
def test_an_amount_works_wherever_a_count_does(cli, store, folder):
    words = game(
        folder, "pay=Amount(), die=Count()", "out.die = table.roll(4)\nout.pay = out.die / 4 - 0.5"
    )
    study = cardlab.run(words, "fits=pay ~ die", "precision.absolute=0.01")
    (cell,) = study.cells
    assert list(cell.outcomes["pay"]["distribution"]) == ["-0.25", "0", "0.25", "0.5"]
    assert 0.008 < 1.96 * cell.mean("pay").se <= 0.01 and near(cell.probability("pay", 0.25), 0.25)
    assert cell.fits[0].terms["die"].value == pytest.approx(0.25)
    low, high = study.figures()["pay_distribution"].axes[0].get_xlim()
    assert -0.5 < low < -0.25 and 0.5 < high < 0.75
    assert cli("export", "last", "rows.csv", "--trust-code").status == 0
    assert ",-0.25," in (folder / "rows.csv").read_text()
    assert played(f"{words} method=exact").outcomes["pay"]["mean_fraction"] == "1/8"


def test_one_compiled_game_serves_a_grid_and_a_damaged_cache_costs_only_time(folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    words = game(
        folder, "n=Count()", "out.n = table.roll(rules.sides)", "OPTIONS = dict(sides=Whole(6))"
    )
    digests = [played(f"{words} game.sides={n} trials=50").digest for n in (2, 3)]
    (cached,) = folder.glob("cache/cardlab/games/*")
    cached.write_bytes(cached.read_bytes()[:-9])
    point = point_of(f"{words} game.sides=2 trials=50")
    edited = replace(
        point.cell, source=replace(point.cell.source, text=f"{point.cell.source.text}#", stamp="")
    )
    assert play_chunk(edited, 0, 50).digest == digests[0] != digests[1]
