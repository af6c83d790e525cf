"""From a deck's keys to its cards. There are four types of deck, each with its own keys."""

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cardlab.sims.decks.changes import changed
from cardlab.sims.decks.deck import MAX_CARDS, Deck
from cardlab.sims.decks.face import CHARACTERISTIC, COMPLETE, JOKER, LETTERS, Face
from cardlab.sims.decks.listed import clean_cards, column_name, listed_faces
from cardlab.sims.decks.seated import DIALS, SEATED, joined, parts_of
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Choice, Data, Flag, Names, Option, Real, Text, Whole, read_keys

SUITS = ("spades", "hearts", "clubs", "diamonds")
CATEGORIES = {
    "pattern": ("Filled", "Partial", "Hollow", "Striped", "Dotted", "Checked"),
    "colour": ("Red", "Green", "Blue", "Yellow", "Purple", "Orange"),
    "shape": ("Circle", "Square", "Triangle", "Star", "Cross", "Hexagon"),
    "number": ("One", "Two", "Three", "Four", "Five", "Six"),
}

_JOKERS: dict[str, Option] = {
    "jokers": Whole(0, 0, MAX_CARDS, "jokers, which rank above every other card"),
    "joker_probability": Real(1.0, 0, 1, "chance that a game has all the jokers, and not none"),
}
_PACKS: dict[str, Option] = {"packs": Whole(1, 1, MAX_CARDS, "packs shuffled together")}
TYPES: dict[str, dict[str, Option]] = {
    "ranked": {
        "ranks": Whole(13, 1, MAX_CARDS, "ranks in a suit"),
        "suits": Whole(4, 1, MAX_CARDS, "suits, black and red in turn"),
        **_PACKS,
        **_JOKERS,
        "aces": Choice("low", "high", about="whether the ace is the lowest rank or the highest"),
    },
    "attributes": {
        "categories": Whole(3, 1, 9, "categories, such as colour"),
        "options": Whole(3, 1, 500, "options in a category, such as red"),
        "copies": Whole(4, 0, MAX_CARDS, "copies of each Characteristic card"),
        "true_false": Flag(False, "add ten True and ten False cards"),
    },
    "triangular": {"ranks": Whole(10, 1, MAX_CARDS, "one 1, two 2s, up to this rank"), **_JOKERS},
    "listed": {"cards": Data([], "the cards, or a CSV file"), **_PACKS, **_JOKERS},
}
COMMON: dict[str, Option] = {
    "name": Text("custom"),
    "type": Choice(*TYPES),
    "relations": Data({}, "relations of your own"),
    "relation": Text(None, "the relation that games use unless told otherwise"),
}
# These are left out of a deck's keys unless they are given.
READING: dict[str, Option] = {
    "zone": Text(None, "the part of a deck list: main, side, or all"),
    "shape": Text(None, "how a list gives its copies: counted, trailing, names or mixed"),
    "database": Text(None, "a file of cards that gives the list its attributes, by name"),
    "sheet": Text(None, "the workbook's sheet"),
    "encoding": Text(None, "the file's encoding, such as cp1251"),
    "header": Names("the columns' names, for a file with no header"),
    "comments": Flag(False, "whether every row that starts with # is a comment"),
    "count_column": Text(None, "the column of copies, or none"),
    "name_column": Text(None, "the column of names, or none"),
    "rank_column": Text(None, "the column of ranks, or none"),
}
OPTIONAL: dict[str, Option] = {
    "aces": TYPES["ranked"]["aces"],
    "relate": Names("the attributes through which cards are related"),
    "count": Data({}, "copies by card: deck.count.K=0"),
    "fill": Data({}, "the card that fills the deck up to a size: deck.fill.Forest=60"),
    "numbers": Data({}, "numbers by column and card: deck.cost.Otter=3"),
}
LISTED: dict[str, Option] = {**READING, "tags": Names("the columns that hold several tags")}
ALL_KEYS = {*COMMON, *OPTIONAL, *LISTED, *itertools.chain(*TYPES.values())}


def _type_of(given: Mapping[str, object]) -> str:
    guess = "attributes" if {"categories", "options"} & set(given) else "ranked"
    named = given.get("type", "listed" if "cards" in given else guess)
    return str(COMMON["type"].read("deck.type", named))


def default_keys(given: Mapping[str, object]) -> dict[str, Any]:
    """The keys of this type of deck, at their defaults."""
    kind = _type_of(given)
    return {key: o.default for key, o in (COMMON | TYPES[kind]).items()} | {"type": kind}


def deck_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    """Every key of the deck, checked and canonical. Builds no cards."""
    if given.get("type") == SEATED:
        own = {key: value for key, value in given.items() if key not in ("type", "common", "decks")}
        dials = {k: v for k, v in deck_keys(own).items() if k in ("name", *DIALS)}
        common = given["common"] and deck_keys(given["common"])
        return dials | {
            "type": SEATED,
            "common": common,
            "decks": list(map(deck_keys, given["decks"])),
        }
    kind = _type_of(given)
    schema = TYPES[kind] | COMMON
    optional = {
        k: o
        for k, o in (OPTIONAL | (LISTED if kind == "listed" else {})).items()
        if k not in schema
    }
    dials = {
        k: v for k, v in given.items() if isinstance(v, Mapping) and k not in schema | optional
    }
    rest = {key: value for key, value in given.items() if key not in dials}
    keys = read_keys("deck", schema | optional, {**rest, "type": kind})
    keys = {
        key: value for key, value in keys.items() if key in schema or given.get(key) is not None
    }
    if kind == "listed":
        keys["cards"] = clean_cards(keys["cards"])
    for key in {"count", "fill"} & set(keys):
        keys[key] = _by_card(key, keys[key], Whole(0, 0, MAX_CARDS))
    if dials := keys.get("numbers", {}) | dials:
        keys["numbers"] = {k: _by_card(k, v, Real(0, -1e9, 1e9)) for k, v in dials.items()}
    for key in {"tags", "relate"} & set(keys):
        keys[key] = [column_name(name) for name in keys[key]]
    if len(keys.get("fill", ())) > 1:
        raise BadInput(f"deck.fill names {' and '.join(keys['fill'])}. One card can fill a deck.")
    keys["relations"] = {str(k).strip().casefold(): v for k, v in keys["relations"].items()}
    return keys


def as_seated(
    keys: Mapping[str, object], decks: Sequence[Mapping[str, Any]], has_common: bool
) -> dict[str, Any]:
    """Without `decks`, each seat has a copy of the deck. Its dials then apply to all the decks."""
    whole = deck_keys(keys)
    dials = {key: whole.pop(key) for key in DIALS if key in whole}
    name = " v ".join(str(deck["name"]) for deck in decks) or whole["name"]
    parts = {"common": whole if has_common else None, "decks": list(decks) or [whole]}
    return {"name": name, "type": SEATED, **parts, **dials}


def _by_card(key: str, given: Mapping[object, object], option: Option) -> dict[str, Any]:
    return {str(name): option.read(f"deck.{key}.{name}", value) for name, value in given.items()}


def size_of(keys: Mapping[str, Any]) -> int:
    match keys["type"]:
        case "ranked":
            size = keys["ranks"] * keys["suits"] * keys["packs"]
        case "attributes":
            c, n = keys["categories"], keys["options"]
            size = n**c + keys["copies"] * c * n + 20 * keys["true_false"]
        case "triangular":
            size = math.comb(keys["ranks"] + 1, 2)
        case _:
            size = sum(card.get("count", 1) for card in keys["cards"]) * keys["packs"]
    return int(size + keys.get("jokers", 0))


def build_deck(given: Mapping[str, Any]) -> Deck:
    return _build(json.dumps(given, default=str))


@lru_cache(maxsize=256)
def _build(text: str) -> Deck:
    keys = deck_keys(json.loads(text))
    if keys["type"] == SEATED:
        deck = joined(keys, parts_of(keys, build_deck))
        _check_size(keys, len(deck))
        return deck
    _check_size(keys, size_of(keys), least=0)
    makers = {"ranked": _ranked, "attributes": _attributes, "triangular": _triangular}
    kind = keys["type"]
    rows = [(face, 1) for face in makers[kind](keys)] if kind in makers else listed_faces(keys)
    rows = [row for row in _with_aces(rows, keys) if not row[0].joker] * keys.get("packs", 1)
    jokers = size_of(keys) - sum(copies for _, copies in rows)
    if not {"count", "fill", "numbers"} & set(keys):
        return _assemble(keys, rows, jokers)
    merged: dict[object, tuple[Face, int]] = {}
    for face, copies in rows:
        merged[face.words] = face, merged.get(face.words, (face, 0))[1] + copies
    before = _assemble(keys, [(face, 1) for face, _ in merged.values()], jokers, whole=False)
    for column in keys.get("numbers", ()):
        numeric = [c for c, v in before.columns.items() if not any(isinstance(x, str) for x in v)]
        if re.sub(r"\W+", "_", column_name(column)) not in numeric:
            raise BadInput(
                f"deck.{column} is not a key, nor a column of numbers. "
                f"{nearest(column, [*numeric, 'count', 'fill'])}"
            )
    jokers = {k.casefold(): n for k, n in keys.get("count", {}).items()}.get("joker", jokers)
    return replace(
        _assemble(keys, changed(list(merged.values()), keys, jokers), jokers), before=before
    )


def _check_size(keys: Mapping[str, object], size: int, least: int = 2) -> None:
    if not least <= size <= MAX_CARDS:
        raise BadInput(
            f"deck={keys['name']} would have {size:,} cards. "
            f"Change its keys so that it has from 2 to {MAX_CARDS:,}."
        )


def _with_aces(rows: list[tuple[Face, int]], keys: Mapping[str, object]) -> list[tuple[Face, int]]:
    if keys.get("aces") != "high":
        return rows
    if not any(face.rank == 1 for face, _ in rows):
        raise BadInput(
            f"deck={keys['name']} has no aces. Remove deck.aces, or add deck.rank_column."
        )
    top = max(face.rank for face, _ in rows) + 1
    return [(replace(face, rank=top) if face.rank == 1 else face, copies) for face, copies in rows]


def _assemble(
    keys: Mapping[str, Any], rows: list[tuple[Face, int]], n_jokers: int, whole: bool = True
) -> Deck:
    """A deck that is not `whole` only shows which cards there are."""
    plain = [face for face, copies in rows for _ in range(copies)]
    _check_size(keys, len(plain) + n_jokers, least=2 * whole)
    if not plain:
        raise BadInput(f"deck={keys['name']} has only jokers. Add other cards.")
    ordered = all(face.rank for face in plain)
    joker = Face(JOKER, JOKER, {"rank": JOKER} if ordered else {}, joker=True)
    jokers = [
        replace(joker, rank=max(face.rank for face in plain) + 1 if ordered else 0)
    ] * n_jokers
    probability = keys.get("joker_probability", 1.0)
    if probability != 1 and not jokers and whole:
        raise BadInput(
            f"deck.joker_probability={probability:g} needs jokers, and deck.jokers is 0. "
            "Add deck.jokers=2."
        )
    rules = _relations(plain, ordered, keys.get("relate"))
    default = keys["relation"] or next(iter(keys["relations"] or rules))
    deck = Deck(
        keys, (*plain, *jokers), rules | keys["relations"], default.casefold(), ordered, probability
    )
    for name in (default, *keys["relations"]):
        deck.related(name)
    return deck


def _relations(faces: list[Face], ordered: bool, chosen: list[str] | None) -> dict[str, Any]:
    """The relations that these cards can carry, the default first."""
    attributes = list(dict.fromkeys(name for face in faces for name in face.attributes))
    rules: dict[str, Any] = {"shares": {"same": chosen}} if chosen is not None else {}
    if "rank" in attributes:
        for other in ("suit", "colour"):
            if other in attributes:
                rules[f"rank_or_{other}"] = {"same": ["rank", other]}
    if attributes == ["rank"]:
        rules["rank_or_suit"] = {"same": "rank"}
    if not rules:
        rules["shares"] = {"same": attributes}
        rules["connects"] = {"any": [{"same": attributes}, {"siblings": attributes}]}
    if ordered:
        rules["sequence"] = {"adjacent": "rank"}
    return rules


def _ranked(keys: Mapping[str, Any]) -> list[Face]:
    faces = []
    for number, suit in itertools.product(range(1, keys["ranks"] + 1), range(keys["suits"])):
        letter = LETTERS.get(number, str(number))
        name = SUITS[suit] if suit < 4 else f"suit{suit + 1}"
        attributes = {"rank": letter, "suit": name, "colour": ("black", "red")[suit % 2]}
        mark = name[0] if suit < 4 else f".{suit + 1}"
        faces.append(Face(letter + mark, letter, attributes, number))
    return faces


def _triangular(keys: Mapping[str, Any]) -> list[Face]:
    ranks = [rank for rank in range(1, keys["ranks"] + 1) for _ in range(rank)]
    return [Face(str(r), str(r), {"rank": LETTERS.get(r, str(r))}, r) for r in ranks]


def _attributes(keys: Mapping[str, Any]) -> list[Face]:
    categories = {}
    for index in range(keys["categories"]):
        name = list(CATEGORIES)[index] if index < len(CATEGORIES) else f"category{index + 1}"
        named = CATEGORIES.get(name, ())
        categories[name] = [
            named[i] if i < len(named) else f"{name.title()}_{i + 1}"
            for i in range(keys["options"])
        ]
    faces = [
        Face("-".join(options), COMPLETE, dict(zip(categories, options, strict=True)))
        for options in itertools.product(*categories.values())
    ]
    for category, options in categories.items():
        for option in options:
            faces += [Face(option, CHARACTERISTIC, {category: option})] * keys["copies"]
    if keys["true_false"]:
        faces += [Face("True", "True")] * 10 + [Face("False", "False")] * 10
    return faces
