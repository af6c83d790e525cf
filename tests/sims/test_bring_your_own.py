"""Exported lists, databases, a deck for each seat, scripts, and exact answers to draw questions."""

import itertools
import json
from collections import Counter
from fractions import Fraction
from pathlib import Path

import openpyxl
import pytest
from helpers import GAMES, case, cell_of, game, near, played, point_of

from cardlab import BadInput
from cardlab.pipeline.config.grid import Grid
from cardlab.sims.decks.build import build_deck

LISTS = Path(__file__).parents[1] / "decks/lists"
DUEL = f"{case('modern/duel')} decks=[{GAMES}/modern/red.csv,{GAMES}/modern/blue.csv]"
RIVER = {"Heron": 36, "Meadow": 24}


def read(*words):
    grid = Grid(list(words))
    deck = build_deck(grid.deck(next(grid.trees())[1]))
    return deck, Counter(face.name for face in deck.faces), " ".join(grid.files.notices)


@pytest.mark.parametrize(
    ("file", "cards", "said"),
    [
        ("arena_export.txt", RIVER, "the companion (1"),
        ("set_codes.txt", RIVER, ""),
        ("comment_sideboard.txt", RIVER, "the sideboard (15"),
        ("zones.cod", RIVER, "the sideboard (15"),
        (
            "blank_line_sideboard.txt",
            {"Otter": 7, "Heron": 32, "Meadow": 24, "Badger": 12},
            "deck.zone=main",
        ),
        (
            "categories.txt",
            {"Rise // Fall": 1, "Rise // Shine": 1, "Heron": 34, "Meadow": 24},
            "maybeboard",
        ),
        ("hash_tags.txt", {"Otter": 4, "Heron": 4, "Meadow": 52}, ""),
        (
            "live_export.txt",
            {"Sparkit": 4, "Mossling": 8, "Field Map": 36, "Basic {G} Energy": 12},
            "",
        ),
        (
            "names_with_comma.txt",
            dict.fromkeys(["Bram, Keeper of Gates", "Meadow", "Heron", "Otter"], 1),
            "",
        ),
        ("ids.ydk", {"10000001": 3, "20000002": 2, "30000003": 1}, "extra deck"),
    ],
)
def test_lists_as_programs_export_them(file, cards, said):
    _, found, notices = read(f"deck={LISTS / file}")
    assert found == cards and said in notices


def test_zones_tags_and_kinds():
    assert read(f"deck={LISTS}/arena_export.txt", "deck.zone=side")[1] == {
        "Old Owl": 1,
        "Badger": 14,
    }
    assert read(f"deck={LISTS}/blank_line_sideboard.txt", "deck.zone=main")[1].total() == 60
    assert read(f"deck={LISTS}/arena_export.txt", "deck.count.Sideboard=0")[1] == RIVER
    assert {"ramp", "draw"} <= read(f"deck={LISTS}/hash_tags.txt")[0].faces[4].words
    assert read(f"deck={LISTS}/live_export.txt")[0].faces[-1].kind == "Energy"
    with pytest.raises(BadInput, match="Did you mean 'side'"):
        read(f"deck={LISTS}/zones.cod", "deck.zone=sid")


@pytest.mark.slow
def test_a_database_gives_attributes_by_name(folder):
    cards = [
        {
            "name": name,
            "type_line": kind,
            "cmc": cost,
            "set": code,
            "image": "https://a.invalid/b",
            "prices": {},
        }
        for name, kind, cost in [
            ("Heron", "Creature — Bird", 2.0),
            ("Meadow", "Basic Land", 0),
            ("Otter", "Creature", 1),
        ]
        for code in ("aaa", "bbb")
    ]
    (folder / "all.json").write_text(json.dumps({"data": cards}))
    listed = f"deck={LISTS}/list_for_database.txt"
    deck, _, said = read(listed, "deck.database=./all.json")
    assert (
        deck.columns["cmc"][0] == 2
        and "image, prices, set" in said
        and "Otter" not in str(deck.keys)
    )
    for database in ("./all.json", LISTS / "database.csv"):
        found = played(f"{case('questions/lands')} {listed} deck.database={database} method=exact")
        assert found.outcomes["lands"]["mean_fraction"] == "14/5"
    (folder / "list.txt").write_text("4 Herron\n")
    with pytest.raises(
        BadInput, match=r"line 1: 'Herron' is not in all.json. Did you mean 'Heron'"
    ):
        read("deck=./list.txt", "deck.database=./all.json")


def test_a_database_may_have_a_title_and_may_not_have_an_error(folder):
    words = f"deck={LISTS}/list_for_database.txt", "deck.database=./all.csv"
    rows = "All cards, 2026\n\nName;Cost\nHeron;2\nMeadow;0\nOtter;#REF!\n"
    (folder / "all.csv").write_text(rows)
    assert Counter(read(*words)[0].columns["cost"]) == {2: 36, 0: 24}
    (folder / "all.csv").write_text(rows.replace(";2", ";#N/A"))
    with pytest.raises(BadInput, match="error #N/A for the cost of Heron"):
        read(*words)


def test_spreadsheets_as_people_make_them(folder):
    book = openpyxl.Workbook()
    book.active.append(["name", "count"]), book.active.append(["Old", 9])
    sheet = book.create_sheet("Cards")
    for row in (["name", "colour", "count"], ["Fox", "red", 2], ["Owl", None, 3]):
        sheet.append(row)
    sheet.merge_cells("B2:B3")
    book.active, book.worksheets[0].sheet_state = 1, "hidden"
    book.save("a.xlsx")
    assert read("deck=./a.xlsx")[0].columns["colour"] == ["red"] * 5
    sheet["C3"] = "#N/A"
    book.save("b.xlsx")
    with pytest.raises(
        BadInput, match="row 3 has no number of copies: its cell is empty, or holds an error"
    ):
        read("deck=./b.xlsx")


@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_other_workbooks_too(ending):
    books = GAMES.with_name("fixtures") / "workbooks"
    deck, _, said = read(f"deck={books}/merged.{ending}")
    if ending == "xls":
        assert deck.columns["colour"] == ["red", "red"] and "nothing in" not in said
    else:
        assert "`colour` has nothing in B3" in said and "merged" in said
    assert "`cost` has nothing in C3" in read(f"deck={books}/error.{ending}")[2]


def test_a_weak_guess_at_an_encoding_is_said(folder):
    (folder / "a.csv").write_bytes("name,count\nŁoś,2\n".encode("cp1250"))
    assert "deck.encoding" in read("deck=./a.csv")[2]
    _, cards, said = read("deck=./a.csv", "deck.encoding=cp1250")
    assert cards == {"Łoś": 2} and "deck.encoding" not in said


@pytest.mark.slow
def test_each_seat_has_its_own_deck(cli, store):
    assert played(f"{DUEL} method=exact").outcomes["p1_score"]["mean_fraction"] == "-1/16"
    assert near(played(f"{DUEL} bots=mcts:200 trials=3000").mean("p1_score"), 1 / 4)
    assert near(
        played(f"{case('modern/duel')} deck={GAMES}/modern/red.csv").probability("p1_score", 0),
        3 / 4,
    )
    found = cli("run", *DUEL.split(), "deck.count.p1_Scout=0,2", "trials=4000", "--json").json
    means = [cell["outcomes"]["p1_score"]["mean"] for cell in found["cells"]]
    assert means == pytest.approx([1 / 4, -1 / 16], abs=0.04) and found["axes"] == [
        "deck.count.p1_Scout"
    ]
    assert cli("reproduce", "last", "--trust-code", "--json").json["reproduced"]
    assert "never calls table.deck(seat)" in cli("run", "game=war", DUEL.split()[-1]).err


def test_a_script_with_its_own_cards_and_shuffle():
    found = played(case("questions/own_script"))
    assert found.compiled and near(found.mean("pair"), 0.492917)


@pytest.mark.parametrize(
    ("top", "value", "mean"),
    [
        ("from random import *", "randint(1, 6) + randrange(2, 9, 3) + choice((1, 2))", "10"),
        ("import random as r", "sum(r.sample(range(5), 2)) + r.choices([0, 8], [3, 1])[0]", "6"),
        pytest.param(
            "import random",
            "10 * ((x := random.random()) < 0.3) + 20 * (0.1 <= x < 0.5) + 4 * (random.uniform(2, 6) > 5)",
            "12",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "from random import random, uniform",
            "2 * int(random() * 6) + 3 * int(uniform(-2, 1)) + 10 * (0.7 > 1 - random())",
            "11",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "from random import shuffle",
            "(xs := [1, 2, 6], shuffle(xs))[0][0]",
            "3",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_random_is_served_sampled_and_exact(folder, top, value, mean):
    words = game(folder, "n=Count()", f"out.n = {value}", top)
    assert played(f"{words} method=exact").outcomes["n"]["mean_fraction"] == mean
    assert near((found := played(words)).mean("n"), int(mean)) and found.compiled


@pytest.mark.parametrize(
    "value", ["random() < random()", "random() == 0.5", "round(random())", "random()"]
)
def test_a_random_fraction_that_has_no_tree_is_refused(cli, folder, value):
    words = game(folder, "n=Amount()", f"out.n = {value}", "from random import random")
    result = cli("run", words, "method=exact", "log=false")
    assert result.status == 2 and "method=sample" in result.err


def test_other_randomness_says_what_to_write(cli, folder):
    words = game(
        folder,
        "n=Count()",
        "random.seed(1)\nprint('dealt')\nout.n = random.uniform(0, 2) > 1",
        "import random",
    )
    result = cli("run", words, "trials=500", "log=false")
    assert (
        result.status == 0
        and "random.seed does nothing" in result.err
        and "dealt" not in result.out
    )
    words = game(folder, "n=Count()", "out.n = secrets.randbelow(3)", "import secrets", "other")
    assert "Write `import random`" in cli("run", words).err


@pytest.mark.slow
def test_a_game_can_be_left_out_of_an_outcome(cli, store, folder):
    assert played(f"{case('questions/given')} method=exact").mean("meadow").value == pytest.approx(
        0.805233, abs=1e-6
    )
    body = "out.die = table.roll(6)\nout.high = out.die if out.die > rules.bar else None\n"
    body += "out.never = out.word = None"
    words = game(
        folder,
        "die=Count(), high=Count(), never=Amount(), word=Label('a')",
        body,
        "OPTIONS = dict(bar=Whole(3))",
    )
    result = cli(
        "run", words, "game.bar=3,4", "paired=true", "trials=6000", "fits=['high ~ die']", "--json"
    )
    first, gap = (
        result.json["cells"][0],
        next(d for d in result.json["differences"] if d["outcome"] == "high"),
    )
    assert (
        first["outcomes"]["high"]["n"] == pytest.approx(3000, abs=150)
        and first["outcomes"]["high"]["min"] == 4
    )
    assert first["fits"][0]["n"] == first["outcomes"]["high"]["n"] and gap[
        "estimate"
    ] == pytest.approx(0.5, abs=0.05)
    assert first["outcomes"]["never"]["mean"] is None and "No game counts for never" in result.err
    assert cli("export", "last", "rows.csv", "--trust-code").status == 0
    assert "-2147" not in (folder / "rows.csv").read_text()


def test_exact_answers_branch_on_what_is_asked():
    words = f"{case('questions/opening')} deck={GAMES}/questions/singletons.txt method=exact"
    assert played(words).mean("found").value == pytest.approx(0.822537, abs=1e-6)


@pytest.mark.slow
def test_known_cards_do_not_multiply_the_tree(folder):
    found = played(f"{case('questions/equity')} method=exact").outcomes["winner"]["fractions"]
    assert [820 * Fraction(share) for share in found.values()] == [126, 72, 215, 407]
    body = (
        "stock = table.deck()\nstock.pull('As'), stock.pull('Ah')\nout.ace = stock.draw().has('A')"
    )
    words = f"{game(folder, 'ace=YesNo()', body)} method=exact"
    assert played(words).outcomes["ace"]["mean_fraction"] == "1/25" and point_of(words).trials < 60


@pytest.mark.slow
def test_the_size_of_a_tree_is_estimated_well():
    with pytest.raises(BadInput, match=r"about [2-9]\.\de\+10 leaves"):  # it has 52! / (4! 4! 44!)
        cell_of(f"{case('questions/neighbours')} method=exact")


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (
            "seen = stock.top\nseen.name\nout.hit = stock.draw_set(2).top == seen",
            lambda d: min(d[:2]) == d[0],
        ),
        pytest.param(
            "seen = stock[1]\nout.hit = stock.draw_set(3)[1] == seen",
            lambda d: sorted(d[:3])[1] == d[1],
            marks=pytest.mark.slow,
        ),
    ],
)
@pytest.mark.slow
def test_copies_in_a_set_equal_enumeration(folder, body, rule):
    (folder / "two.csv").write_text("name,count\nRed,3\nBlue,2\n")
    words = game(folder, "hit=YesNo()", f"stock = table.deck()\n{body}")
    expected = Fraction(sum(map(rule, itertools.permutations(range(5)))), 120)
    assert played(f"{words} deck=./two.csv method=exact").outcomes["hit"]["mean_fraction"] == str(
        expected
    )
