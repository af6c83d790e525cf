"""From a deck's keys to its cards. There are four types of deck, each with its own keys."""

import itertools
import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cardlab.sims.decks.deck import MAX_CARDS, Deck
from cardlab.sims.decks.face import CHARACTERISTIC, COMPLETE, JOKER, LETTERS, Face
from cardlab.sims.decks.listed import clean_cards, listed_faces
from cardlab.sims.errors import BadInput
from cardlab.sims.options import Choice, Data, Flag, Option, Real, Text, Whole, read_keys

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


def _type_of(given: Mapping[str, Any]) -> str:
    guess = "attributes" if {"categories", "options"} & set(given) else "ranked"
    named = given.get("type", "listed" if "cards" in given else guess)
    return str(COMMON["type"].read("deck.type", named))


def default_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of this type of deck, at their defaults."""
    kind = _type_of(given)
    return {key: o.default for key, o in (COMMON | TYPES[kind]).items()} | {"type": kind}


def deck_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    """Every key of the deck, checked and canonical. Builds no cards."""
    kind = _type_of(given)
    keys = read_keys("deck", {**TYPES[kind], **COMMON}, {**given, "type": kind})
    if kind == "listed":
        keys["cards"] = clean_cards(keys["cards"])
    keys["relations"] = {str(k).strip().casefold(): v for k, v in keys["relations"].items()}
    return keys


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
    if not 2 <= size_of(keys) <= MAX_CARDS:
        raise BadInput(
            f"deck={keys['name']} would have {size_of(keys):,} cards. "
            f"Change its keys so that it has from 2 to {MAX_CARDS:,}."
        )
    makers = {"ranked": _ranked, "attributes": _attributes, "triangular": _triangular}
    faces = makers.get(keys["type"], lambda keys: listed_faces(keys["cards"]))(keys)
    plain = [face for face in faces if not face.joker] * keys.get("packs", 1)
    if not plain:
        raise BadInput(f"deck={keys['name']} has only jokers. Add other cards.")
    ordered = all(face.rank for face in plain)
    joker = Face(JOKER, JOKER, {"rank": JOKER} if ordered else {}, joker=True)
    joker = replace(joker, rank=max(face.rank for face in plain) + 1 if ordered else 0)
    jokers = [joker] * (size_of(keys) - len(plain))
    probability = keys.get("joker_probability", 1.0)
    if probability != 1 and not jokers:
        raise BadInput(
            f"deck.joker_probability={probability:g} needs jokers, and deck.jokers is 0. "
            "Add deck.jokers=2."
        )
    rules = _relations(plain, ordered)
    default = keys["relation"] or next(iter(keys["relations"] or rules))
    deck = Deck(
        keys, (*plain, *jokers), rules | keys["relations"], default.casefold(), ordered, probability
    )
    for name in (default, *keys["relations"]):
        deck.related(name)
    return deck


def _relations(faces: list[Face], ordered: bool) -> dict[str, Any]:
    """The relations that these cards can carry, the default first."""
    attributes = list(dict.fromkeys(name for face in faces for name in face.attributes))
    rules: dict[str, Any] = {}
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
        rank = keys["ranks"] + 1 if number == 1 and keys["aces"] == "high" else number
        mark = name[0] if suit < 4 else f".{suit + 1}"
        faces.append(Face(letter + mark, letter, attributes, rank))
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
