"""Card lists as designers keep them, change them and print them."""

import re
from collections import Counter
from pathlib import Path

import pytest
from helpers import cell_of

from cardlab import BadInput

DECKS = Path(__file__).parents[1] / "decks"
FOREST = "4 Dark Forest\n20 Forest\n36 Otter\n"


def deck_of(*overrides):
    return cell_of(["game=shed", "game.hand=1", *overrides]).deck


@pytest.mark.parametrize(
    ("words", "size", "said"),
    [
        ("no_header.csv deck.header=[rank,suit]", 6, "6 different"),
        ("item_count.csv", 8, "copies from `item-count`"),
        ("num.csv", 3, "deck.count_column=Num"),
        ("num.csv deck.count_column=num", 10, "copies from `Num`"),
        ("paragraphs.csv", 2, "numbers: cost"),
        ("hash_names.csv", 3, "deck.comments=true"),
        ("face_value.csv", 26, "deck.rank_column=value"),
        ("constant_column.csv", 3, "the same `back`"),
        ("list.yaml", 4, "copies from `qty`"),
        ("cards.json", 2, "2 cards"),
        ("sheet.xlsx", 4, "4 cards, 2 different"),
        ("typed_list.txt", 9, "9 cards, 3 different"),
    ],
)
def test_what_was_read_is_said(cli, words, size, said):
    name, *keys = words.split()
    done = cli("deck", f"deck={DECKS / name}", *keys, "--json")
    assert done.json["size"] == size
    assert said in done.err


def test_names_ranks_tags_and_relations():
    def read(name, *keys):
        return deck_of(f"deck={DECKS / name}", *keys)

    assert read("cyrillic.csv").faces[0].name == "Кот"
    assert read("cyrillic.csv", "deck.encoding=cp1252").faces[0].name == "Êîò"
    assert read("card_name.csv").faces[0].name == "Pine"
    assert [f.rank for f in read("ace_high.csv", "deck.aces=high").faces[:3]] == [2, 13, 14]
    assert read("face_value.csv", "deck.rank_column=face").top_rank == 13
    assert read("tags.csv").related().sum() == 4
    assert not read("constant_column.csv", "deck.relate=[type]").related().any()
    with pytest.raises(BadInput, match="deck.header"):
        read("no_header.csv")
    with pytest.raises(BadInput, match="no sheet 'Crads'"):
        read("sheet.xlsx", "deck.sheet=Crads")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "// mine\nCreatures (4)\n4x Otter # good\n\nLands\nPine, Tall x3\n"),
        ("a.yaml", "Otter: 4\nPine, Tall: 3\n"),
        ("a.yaml", "cards:\n- 4 Otter\n- 3 Pine, Tall\n"),
        ("a.json", '{"Otter": {"Qty": 4}, "Pine, Tall": {"Qty": 3}}'),
        ("a.csv", '# a note\nTitle,# of copies\nOtter,4\n# lands\n"Pine, Tall",3\nLake,0\n'),
    ],
)
def test_the_same_cards_in_every_form(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    faces = deck_of(f"deck={tmp_path / name}").faces
    assert Counter(face.name for face in faces) == {"Otter": 4, "Pine, Tall": 3}


def test_an_open_quote_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text('name,text\nFox,"runs\nOwl,flies\n')
    with pytest.raises(BadInput, match="opens in row 2"):
        deck_of(f"deck={tmp_path / 'a.csv'}")


def test_copies_on_any_deck():
    assert len(deck_of("deck.count.K=0")) == 48
    assert len(deck_of("deck.count.K=8", "deck.count.Joker=2")) == 58
    assert len(deck_of("deck=new_deck", "deck.count.Red=1")) == 60
    with pytest.raises(BadInput, match="Did you mean 'hearts'"):
        deck_of("deck.count.haerts=0")


@pytest.mark.slow
def test_copies_and_numbers_are_axes_of_a_fit(cli, folder):
    (folder / "forest.txt").write_text(FOREST)
    (folder / "top.py").write_text(
        "from cardlab.kit import YesNo\nOUTCOMES = {'dark': YesNo('dark')}\n"
        "def play(table, rules, out):\n    out.dark = table.deck().draw().name == 'Dark Forest'\n"
    )
    words = ["deck.count.Dark Forest=6,12,30", "deck.fill.Otter=60", "fits=dark ~ Dark_Forest"]
    done = cli("run", "game=./top.py", "deck=./forest.txt", "method=exact", *words, "--json")
    assert "60 cards, 3 different" in done.err
    found = {
        c["params"]["deck.count.Dark Forest"]: c["outcomes"]["dark"] for c in done.json["cells"]
    }
    assert {n: one["mean"] for n, one in found.items()} == pytest.approx({6: 0.1, 12: 0.2, 30: 0.5})
    dearer = deck_of(f"deck={DECKS / 'list.yaml'}", "deck.level.Scout=7")
    assert dearer.columns["level"] == [7, 7, 7, 2]


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_printing(cli, folder, paper, size):
    assert cli("deck", "new_deck", "--print", "a.pdf", "--paper", paper).status == 0
    pdf = (folder / "a.pdf").read_bytes()
    boxes = re.findall(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", pdf)
    assert [tuple(round(float(side)) for side in box) for box in boxes] == [size] * 7
    assert b"/Subtype /Image" not in pdf
