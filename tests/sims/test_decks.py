import pytest
from helpers import cell_of

from cardlab import BadInput

SIZES = {"standard": 52, "new_deck": 63, "set": 81, "even_quads": 64, "pairs": 55}
SIZES |= {"clubs": 60, "raj": 75, "trumpet": 66}
CLEAN = "name,colour,animal,count\nFox,red,fox,3\nOwl,blue,owl,2\nRenée,red,owl,1\n"


@pytest.mark.parametrize(("deck", "size"), SIZES.items())
def test_sizes(cli, deck, size):
    assert cli("deck", f"deck={deck}", "--json").json["size"] == size


def test_the_relations_of_the_standard_deck(cli):
    relations = cli("deck", "--json").json["relations"]
    pairs = {name: found["pairs"] for name, found in relations.items()}
    assert pairs == {"rank_or_suit": 390, "rank_or_colour": 702, "sequence": 192}
    assert relations["rank_or_suit"]["distances"] == {"0": 52 * 15 // 2, "1": 52 * 36 // 2}


def test_the_relations_of_the_new_deck(cli):
    shares, connects = cli("deck", "deck=new_deck", "--json").json["relations"].values()
    assert (shares["pairs"], shares["of"], connects["pairs"]) == (621, 1953, 765)
    assert shares["distances"] == {"0": 621, "1": 1188, "2": 144}
    assert shares["bridges"] == {"0": 144, "3": 432, "5": 27 * 24, "12": 27 * 8 // 2}
    assert shares["by_kind"]["Complete"]["related_by_kind"] == {
        "Complete": 18,
        "Characteristic": 12,
    }
    assert connects["by_kind"]["Characteristic"]["related"] == 20


def test_unreachable_pairs_and_chains(cli):
    words = ["deck", "deck=new_deck", "deck.true_false=true", "--json", "--chain"]
    shares = cli(*words, "red", "GREEN").json["relations"]["shares"]
    assert shares["distances"]["unreachable"] == 83 * 82 // 2 - 1953
    assert (shares["chain"][0], len(shares["chain"]), shares["chain"][-1]) == ("Red", 4, "Green")
    assert cli(*words, "Red", "True").json["relations"]["shares"]["chain"] is None
    assert "Did you mean 'Green'" in cli(*words, "Red", "Gren").err


def test_the_pictures_are_drawn(cli, folder):
    assert cli("deck", "deck=new_deck").status == 0
    assert {path.name for path in folder.iterdir()} == {
        "new_deck-cards.png",
        "new_deck-relations.png",
    }


def deck_from(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return cell_of(["game=shed", "game.hand=1", f"deck={path}"]).deck


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "My animal deck,,,\n\n" + CLEAN,
        "My animal deck\n" + CLEAN,
        CLEAN.replace(",", " ,  "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.upper(),
        CLEAN.replace("red,owl", "Red,OWL"),
        CLEAN.replace(",3", ",3.0").replace(",1", ","),
        CLEAN.replace("red,owl", "ｒｅｄ,owl.").replace(",3", ",3.00E+00"),
        CLEAN.replace("colour", "Color").replace("count", "Quantity"),
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, content):
    clean = deck_from(tmp_path / "clean.csv", CLEAN)
    saved = deck_from(tmp_path / "my deck (1).csv", content)
    assert (len(saved), saved.content_digest) == (6, clean.content_digest)
    assert (saved.related() == clean.related()).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(",2", ",two"), "row 3: count=two"),
        (CLEAN.replace(",2", ",2,extra"), "row 3 has 'extra'"),
        (CLEAN + "Total,,,6\n", "row 5"),
        (CLEAN.replace("animal", "colour"), "row 1: 'colour'"),
        (CLEAN.replace(",3", ",999"), "1,000"),
        ("rank,suit\n2,a\nDuke,b\n", "row 3: the rank 'Duke'"),
        ("", "needs a row of column names"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
    ],
)
def test_an_ambiguous_csv_is_refused_with_its_row(tmp_path, content, message):
    with pytest.raises(BadInput, match=message):
        deck_from(tmp_path / "deck.csv", content)


def test_a_yaml_deck_with_relations_of_its_own(tmp_path):
    deck = deck_from(
        tmp_path / "hands.yaml",
        """
cards:
  - {sign: [rock, paper, no], value: [1, 2], count: 2}
relations:
  beats: {pairs: [[rock, paper]]}
  step: {all: [{same: sign}, {adjacent: value}]}
  apart: {different: sign}
""",
    )
    assert deck.default_relation == "beats"
    assert "no" in deck.words
    assert [deck.related(name).sum() // 2 for name in ("beats", "step", "apart")] == [16, 12, 48]


def test_a_relation_that_names_nothing_is_refused(tmp_path):
    with pytest.raises(BadInput, match="no attribute 'sut'. Did you mean 'suit'"):
        deck_from(tmp_path / "deck.yaml", "ranks: 5\nrelations: {mine: {same: sut}}")
