"""A deck given card by card: a row is a card, and a column is an attribute."""

import itertools
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from cardlab.sims.decks.deck import MAX_CARDS
from cardlab.sims.decks.face import CHARACTERISTIC, COMPLETE, JOKER, LETTERS, MAX_RANK, Face
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.options import COURT, Whole

MAX_ATTRIBUTES, MAX_ROWS = 30, 5000
NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
SPELLINGS = {"card": "name", "color": "colour"} | dict.fromkeys(
    ("copies", "quantity", "qty"), "count"
)
NUMBERS = {letter: number for number, letter in LETTERS.items()}


def tidy(value: object) -> str:
    """A cell's text without stray spaces. Spreadsheets write 3 as 3.0, 3,00 or 3E+00."""
    text = unicodedata.normalize("NFKC", "" if value is None else str(value))
    text = " ".join(text.replace("\u200b", "").split())
    if re.fullmatch(r"\d(\.\d+)?E\+0\d", text):
        text = f"{Decimal(text):f}"
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)


def column_name(value: object) -> str:
    return SPELLINGS.get(tidy(value).casefold(), tidy(value).casefold())


def clean_cards(rows: Sequence[object], places: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Rows in one canonical form. `places` name the rows in messages."""
    cards: list[dict[str, Any]] = []
    spelt: dict[tuple[str, str], str] = {}
    for index, row in enumerate(rows):
        place = places[index] if places else f"deck.cards, card {index + 1}"
        if not isinstance(row, Mapping):
            raise BadInput(f"{place} is '{row}'. Write a card as {{colour: red, count: 2}}.")
        for written in _combinations(row, place):
            card: dict[str, Any] = {}
            for column, value in written.items():
                if text := tidy(value):
                    name = column_name(column)
                    card[name] = spelt.setdefault((name, text.casefold().removesuffix(".")), text)
            if "count" in card:
                card["count"] = Whole(1, 0, MAX_CARDS).read(f"{place}: count", card["count"])
            if not set(card) - {"count"}:
                raise BadInput(f"{place} has no name and no attribute. Fill it in or remove it.")
            if "rank" in card:
                card["rank"] = _rank(card["rank"], place)
            cards.append(card)
        if sum(bool(card.get("count", 1)) for card in cards) > MAX_CARDS or len(cards) > MAX_ROWS:
            raise BadInput(f"{place}: the deck passes {MAX_CARDS:,} cards here. Remove some.")
    if not any(card.get("count", 1) for card in cards):
        raise BadInput("The deck lists no cards. Give at least two.")
    if len({name for card in cards for name in card}) > MAX_ATTRIBUTES:
        raise BadInput(f"The deck has more than {MAX_ATTRIBUTES} columns. Remove some.")
    return cards


def _combinations(row: Mapping[str, object], place: str) -> list[dict[str, Any]]:
    """A row whose values are lists stands for every combination of them."""
    choices = [value if isinstance(value, list) else [value] for value in row.values()]
    if any(isinstance(value, list | dict) for values in choices for value in values):
        raise BadInput(f"{place}: a value is a word, a number or a list of those.")
    if math.prod(map(len, choices)) > MAX_CARDS:
        raise BadInput(f"{place} alone makes more than {MAX_CARDS:,} cards. Shorten its lists.")
    return [dict(zip(row, values, strict=True)) for values in itertools.product(*choices)]


def _rank(text: str, place: str) -> str:
    if text.casefold() in NUMBER_WORDS:
        text = str(NUMBER_WORDS.index(text.casefold()) + 1)
    letter = COURT.get(text.casefold(), text.upper())
    if letter in NUMBERS or letter == JOKER.upper():
        return letter if letter in NUMBERS else JOKER
    if text.isdecimal() and 1 <= int(text) <= MAX_RANK:
        return LETTERS.get(int(text), str(int(text)))
    raise BadInput(
        f"{place}: the rank '{text}' has no place in the order. Use 1 to {MAX_RANK}, A, J, Q, K "
        "or Joker, or add deck.rank_column=none if the column is not an order."
    )


def listed_faces(keys: Mapping[str, Any]) -> list[tuple[Face, int]]:
    """Each row's card, with its copies."""
    cards, tagged = keys["cards"], tuple(keys.get("tags", ()))
    columns = {name for card in cards if card.get("count", 1) for name in card}
    columns -= {"name", "count", "kind"}
    faces = []
    for card in cards:
        attributes = {name: value for name, value in card.items() if name in columns}
        rank = attributes.get("rank", "")
        joker = JOKER.casefold() in (rank.casefold(), card.get("name", "").casefold())
        if "kind" in card:
            known = {kind.casefold(): kind for kind in (COMPLETE, CHARACTERISTIC)}
            kind = known.get(card["kind"].casefold(), card["kind"])
        elif rank:
            kind = rank
        elif attributes and len(attributes) in (len(columns), 1):
            kind = COMPLETE if len(attributes) == len(columns) else CHARACTERISTIC
        else:
            kind = "Other"
        name = card.get("name") or "-".join(attributes.values()) or kind
        number = 0 if joker or not rank else NUMBERS.get(rank) or int(rank)
        # With nothing else printed on them, cards differ by name.
        face = Face(name, kind, attributes if columns else {"name": name}, number, joker, tagged)
        faces.append((face, card.get("count", 1)))
    return faces
