"""Deck lists as programs export them: each is read rightly or refused, and never misread."""

import random
from collections import Counter
from pathlib import Path

import pytest

from cardlab import BadInput
from cardlab.sims.decks.reading import with_cards

LISTS = Path(__file__).parents[1] / "decks/lists"


def read(path, **keys):
    found, said = with_cards(keys, path)
    cards = Counter()
    for card in found["cards"]:
        cards[card["name"]] += card.get("count", 1)
    return +cards, "\n".join(said), found["cards"]


@pytest.mark.parametrize(
    ("file", "size", "different", "said"),
    [
        ("glued_count.txt", 9, 3, ""),
        ("trailing_count.txt", 9, 3, "deck.shape=names"),
        ("footer_totals.txt", 8, 3, "line 8 ('2 influence spent"),
        ("header_and_footer.txt", 8, 3, "line 13 ('Exported by a deck builder')"),
        ("header_and_footer.txt", 8, 3, "the arena (1, deck.zone=arena)"),
        ("second_deck.txt", 8, 2, "the material (2, deck.zone=material)"),
        ("client_export.csv", 60, 2, "the sideboard (15"),
        ("client_export.dek", 60, 2, "the sideboard (15"),
        ("three_slashes.txt", 60, 3, ""),
        ("commented_list.txt", 5, 3, "numbers: cost"),
        ("saved_object.json", 3, 2, ""),
        ("strict.xlsx", 5, 2, ""),
        ("fill.xlsx", 5, 2, ""),
        ("misnamed.xls", 5, 2, ""),
        ("formula.xlsx", 9, 3, "`cost` has nothing in B4"),
    ],
)
def test_exports(file, size, different, said):
    cards, lines, _ = read(LISTS / file)
    assert (cards.total(), len(cards)) == (size, different) and said in lines


def test_a_database_tells_apart_cards_that_share_a_name():
    *_, cards = read(LISTS / "versions.txt", database=str(LISTS / "versions.csv"))
    found = [(card["name"], card["count"], card["power"]) for card in cards]
    assert found == [("Cast (red)", 3, "4"), ("Cast (blue)", 2, "2"), ("Reel (red)", 3, "5")]


@pytest.mark.parametrize(
    ("text", "message", "keys", "size"),
    [
        ("4 Otter\nHeron\n3 Pike", "line 2: 'Heron' has no number", {"shape": "mixed"}, 8),
        ("4 Otter\nHeron\n3 Pike", "deck.shape=counted", {"shape": "counted"}, 7),
        ("Otter\nHeron\n1996 Champion\nPike", "deck.shape=names", {"shape": "names"}, 4),
        ("Otter ABC 12\nHeron ABC 7", "deck.shape=trailing", {"shape": "names"}, 2),
        ("Red Deck\n4 Otter\n\nBlue Deck\n3 Pike", "deck.zone", {"zone": "blue"}, 3),
    ],
)
def test_two_readings_are_refused_with_the_key_that_settles_it(folder, text, message, keys, size):
    (path := folder / "list.txt").write_text(text)
    with pytest.raises(BadInput, match=message):
        read(path)
    assert read(path, **keys)[0].total() == size


@pytest.mark.parametrize("text", ["4 Otter\n3 Pike\n\nTotal: 8", "Fish (8)\n4 Otter\n3 Pike"])
def test_a_total_must_agree(folder, text):
    (path := folder / "list.txt").write_text(text)
    with pytest.raises(BadInput, match="but 7 cards were read"):
        read(path)


NAMES = """Otter; Old Pike; Bram, Keeper of Gates; Ebb // Flow; Ward: Red; Cast (red); Éowyn's Ox; Meadow
Net of the 7 Seas; X Marks the Spot; Total Recall; Deck Hand; Land Tax; Will-o'-Wisp; Card Sharp"""
NAMES = NAMES.replace("\n", "; ").split("; ")
CARDS = [
    "{n} {name}",
    "{n}x {name}",
    "{n} x {name}",
    "{name} x{n}",
    "{n}\t{name}",
    "{n} {name} (AB1) 12",
    "- {n} {name}",
]
CARDS += ["{name} {n}", "{name}: {n}", "{name} ({n})", "{name}"]
HEADINGS = [
    "",
    "{title}",
    "{title}:",
    "{title} ({n})",
    "[{title}]",
    "// {title}",
    "== {title} ==",
    "{n} {title}",
]
TOPS = [
    "",
    "My river deck",
    "Name: River\nFormat: Casual",
    "# made by me",
    "Deck",
    "River tempo\nby Mira",
]
ASIDES = [
    "Sideboard",
    "Sideboard:",
    "// Sideboard",
    "Sideboard ({n})",
    "{n} Sideboard",
    "Sideboard: {n}",
    "Extra Deck",
]
FEET = [
    "",
    "Total: {n}",
    "{n} cards",
    "Built with a deck builder",
    "https://a.invalid/d/1",
    "Good luck!",
]


def random_list(seed):
    """Its text, and its main deck."""
    luck = random.Random(seed)
    style, heading, names = luck.choice(CARDS), luck.choice(HEADINGS), luck.sample(NAMES, 12)

    def section(title, form, size):
        cards = Counter({names.pop(): luck.randint(1, 4) for _ in range(size)})
        if style == "{name}":
            lines = list(cards.elements())
        else:
            lines = [style.format(n=n, name=name) for name, n in cards.items()]
        return "\n".join(filter(None, [form.format(title=title, n=cards.total()), *lines])), cards

    titles = luck.sample(["Creatures", "Lands", "Spells"], luck.randint(1, 3))
    texts, parts = zip(
        *(section(title, heading, luck.randint(2, 3)) for title in titles), strict=True
    )
    aside = [section("", luck.choice(ASIDES), 2)[0]] if luck.random() < 0.4 else []
    deck, free = sum(parts, Counter()), style != "{name}"  # Among bare names, free text is a card.
    top, foot = luck.choice(TOPS if free else TOPS[2:5]), luck.choice(FEET if free else FEET[:-1])
    blocks = filter(None, [top, *texts, *aside, foot.format(n=deck.total())])
    return luck.choice(["\n", "\r\n"]).join("\n\n".join(blocks).split("\n")), deck


def test_lists_in_mixed_styles_are_read_rightly_or_refused(folder):
    refused, misread = [], []
    for seed in range(1500):
        text, deck = random_list(seed)
        (path := folder / f"{seed}.txt").write_bytes(text.encode())
        try:
            misread += [text] if read(path)[0] != deck else []
        except BadInput as error:
            refused.append((text, str(error)))
    assert misread == [] and len(refused) < 150
