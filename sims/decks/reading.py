"""A user's deck file becomes deck keys that hold the cards themselves."""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from cardlab.sims.decks import roles
from cardlab.sims.decks.build import ALL_KEYS, READING
from cardlab.sims.decks.database import with_database
from cardlab.sims.decks.exports import EXPORTS, is_a_saved_object, saved_object_records
from cardlab.sims.decks.list_lines import MIXED, SHAPES
from cardlab.sims.decks.listed import clean_cards
from cardlab.sims.decks.sheets import (
    UNREAD,
    WORKBOOKS,
    Row,
    SheetRows,
    csv_rows,
    table_records,
    workbook_rows,
)
from cardlab.sims.decks.typed import is_typed_list, typed_records
from cardlab.sims.decks.zones import by_their_column, keep_zone
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.options import Choice, read_keys
from cardlab.sims.textfiles import AllText, load_yaml, read_text

YAML, LISTS = (".yaml", ".yml"), (".txt", ".dec")
SUFFIXES = (*YAML, ".json", ".csv", ".tsv", *LISTS, *EXPORTS, *WORKBOOKS)


def read_deck_file(path: Path) -> dict[str, Any]:
    """The file's keys. `cards` is left as a path, since overrides may yet say how to read it."""
    itself = {"name": path.stem, "cards": str(path.absolute())}
    if path.suffix.lower() not in (*YAML, ".json"):
        return itself
    content = _document(path, None)
    if not content:
        raise BadInput(f"{path} is empty. Give it `cards:`, or keys such as `ranks: 8`.")
    keys = _deck_keys_in(content)
    if keys is None:
        return itself
    if isinstance(keys.get("database"), str):
        keys["database"] = str((path.parent / keys["database"]).absolute())
    if isinstance(keys.get("cards"), str):
        keys["cards"] = str((path.parent / keys["cards"]).absolute())
    elif "cards" in keys:
        keys["cards"] = itself["cards"]
    return keys | {"name": keys.get("name") or path.stem}


def _document(path: Path, encoding: str | None, doubts: list[str] | None = None) -> Any:
    text = read_text(path, encoding=encoding, doubts=doubts)
    if path.suffix.lower() in YAML:
        return load_yaml(text, path, AllText)
    try:
        return json.loads(text, object_pairs_hook=lambda pairs: _each_once(path, pairs))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON: {error}. Check its commas.") from None


def _each_once(path: Path, pairs: list[tuple[str, object]]) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names):
        raise BadInput(f"{path} gives '{max(names, key=names.count)}' twice. Keep one.")
    return dict(pairs)


def _deck_keys_in(content: object) -> dict[str, Any] | None:
    """None for a bare list of cards, or for cards by name."""
    if not isinstance(content, dict) or is_a_saved_object(content):
        return None
    keys = {str(key).strip().casefold(): value for key, value in content.items()}
    return keys if len(keys) == 1 or {*ALL_KEYS, "defaults"} & set(keys) else None


def _document_records(path: Path, content: object) -> tuple[SheetRows, list[str]]:
    """The cards, and their columns of tags. Under `cards:` in YAML a list stands for each value."""
    if is_a_saved_object(content):
        return saved_object_records(path, content), []
    keys = _deck_keys_in(content) or {}
    listed, found, tags = keys.get("cards", content), SheetRows(), []
    if isinstance(listed, dict):
        listed = [
            {"name": name, **(value if isinstance(value, dict) else {"count": value})}
            for name, value in listed.items()
        ]
    if not isinstance(listed, list):
        raise BadInput(f"{path} holds no list of cards. Write one as `- {{name: Fox, count: 2}}`.")
    for number, card in enumerate(listed, 1):
        place = f"{path}, card {number}"
        if not isinstance(card, dict):
            for row in typed_records(path, str(card), True, MIXED).rows or [{}]:
                found.add(row, place)
            continue
        if not (keys and path.suffix.lower() in YAML):
            lists = [c for c, v in card.items() if isinstance(v, list)]
            lists = [c for c in lists if not any(isinstance(v, list | dict) for v in card[c])]
            card = card | {column: ";".join(map(str, card[column])) for column in lists}
            tags += lists
        found.add(card, place)
    return found, tags


def _table(path: Path, rows: list[Row], keys: Mapping[str, object]) -> SheetRows:
    by_their_column(found := table_records(path, rows, keys))
    return found


def _records(path: Path, keys: Mapping[str, Any], doubts: list[str]) -> tuple[SheetRows, list[str]]:
    suffix = path.suffix.lower()
    if keys["sheet"] and suffix not in WORKBOOKS:
        raise BadInput(f"deck.sheet is for a workbook, and {path.name} is none. Remove the key.")
    if suffix in (*YAML, ".json"):
        return _document_records(path, _document(path, keys["encoding"], doubts))
    if suffix in WORKBOOKS:
        rows, more = workbook_rows(path, keys["sheet"])
        doubts += more
        return _table(path, rows, keys), []
    text = read_text(path, encoding=keys["encoding"], doubts=doubts)
    if suffix in EXPORTS:
        return EXPORTS[suffix](path, text), []
    if suffix in LISTS and not keys["header"] and (keys["shape"] or is_typed_list(text)):
        shape = keys["shape"] and Choice(*SHAPES).read("deck.shape", keys["shape"])
        found = typed_records(path, text, keys["comments"], shape)
        return found, ["tags"] * any("tags" in row for row in found.rows)
    return _table(path, csv_rows(path, text), keys), []


def with_cards(keys: Mapping[str, object], path: Path) -> tuple[dict[str, Any], list[str]]:
    """The keys with the file's cards in them, and lines that say what was read."""
    given = {key: keys[key] for key in (*READING, "tags", "relate", "aces") if key in keys}
    files = [path, Path(str(keys.get("database") or path)).expanduser()]
    version = (Path.cwd(), *(file.stat().st_ctime_ns for file in files if file.is_file()))
    path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    found, lines = _read(path, json.dumps(given), version)
    keys = {**keys, "database": files[1].name} if keys.get("database") else keys
    return {**keys, **found}, lines


@lru_cache(maxsize=64)
def _read(path: Path, given: str, _version: object) -> tuple[dict[str, Any], list[str]]:
    others = json.loads(given)
    keys = read_keys("deck", READING, {k: v for k, v in others.items() if k in READING})
    guesses: list[str] = []
    records, tags = _records(path, keys, guesses)
    rows, said, doubts = roles.with_roles(records.rows, keys)
    records.rows = rows
    said, doubts = keep_zone(records, keys["zone"]) + said, guesses + doubts
    if keys["database"]:
        doubts += with_database(rows, records.places, Path(keys["database"]).expanduser())
        tags += ["tags"] * any("tags" in row for row in rows)
    cards = clean_cards(rows, records.places)
    tags = others.get("tags", sorted({*map(str.casefold, tags), *roles.tag_columns(cards)}))
    blank = [p for row, p in zip(rows, records.places, strict=True) if row.get("count") == ""]
    if blank and path.suffix.lower() in WORKBOOKS:
        raise BadInput(
            f"{blank[0]} has no number of copies: its cell is {UNREAD}. Type the number in."
        )
    doubts += [f"{place} has no number of copies, and counts as 1." for place in blank[:5]]
    size = sum(card.get("count", 1) for card in cards)
    different = {repr({**card, "count": 1}) for card in cards if card.get("count", 1)}
    for what, columns in (("numbers", roles.number_columns(cards)), ("tags", tags)):
        said += (
            [f"{what}: {', '.join(map(str, columns))}"]
            if isinstance(columns, list) and columns
            else []
        )
    if any(card.get("rank") == "A" for card in cards) and "aces" not in others:
        said.append("aces low (or deck.aces=high)")
    if "relate" not in others:
        more, doubt = _relating(cards)
        said, doubts = said + more, doubts + doubt
    line = "; ".join([f"{path.name}: {size:,} cards, {len(different):,} different", *said])
    return {"cards": cards} | ({"tags": tags} if tags else {}), [line, *records.doubts, *doubts]


def _relating(cards: list[dict[str, object]]) -> tuple[list[str], list[str]]:
    columns = [c for c in roles.columns_of(cards) if c not in ("name", "count", "kind")]
    if not columns or "rank" in columns:
        return [], []
    same = [c for c in columns if len({card.get(c) for card in cards}) == 1 and len(cards) > 1]
    other = next((column for column in columns if column not in same), "COLUMN")
    return [f"related by: {', '.join(columns)}"], [
        f"Every card has the same `{column}`, so every pair is related. "
        f"Choose the columns that relate cards: 'deck.relate=[{other}]'."
        for column in same[:1]
    ]
