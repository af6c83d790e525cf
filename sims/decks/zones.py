"""The zones of a deck list. One of them is the deck, and the others are named and left out."""

import re
from typing import Any

from cardlab.sims.decks.sheets import SheetRows
from cardlab.sims.errors import BadInput, nearest

ZONE, MAIN, ALL = "\0zone", "main", "all"  # the first is a key of a row, and no column
ZONES = {
    MAIN: r"main( ?(deck|board))?|deck( cards)?",
    "side": r"side( ?(deck|board))?",
    "maybe": r"maybe( ?board)?|considering",
    "extra": r"extra deck",
    "companion": r"companion",
    "commander": r"commander",
}
YES, NO = ("yes", "true", "1"), ("no", "false", "0", "")
TITLES = {"side": "sideboard", "maybe": "maybeboard", "extra": "extra deck", MAIN: "main deck"}


def zone_named(title: str) -> str | None:
    bare = re.sub(r"^\d+ (?=\w*(main|side))|[:\s]*(\(\d+\)|\d+)?:?$", "", title.strip(), flags=re.I)
    return next((zone for zone, rule in ZONES.items() if re.fullmatch(rule, bare, re.I)), None)


def is_a_deck(title: str) -> bool:
    """Such as `Material Deck`, which may be a second one."""
    return bool(re.fullmatch(r"([^\W\d][\w'-]* ){1,2}(deck|board)", title, re.I))


def other_zone(title: str) -> str:
    return re.sub(r" (deck|cards)$", "", title.casefold()).replace(" ", "_")


def by_their_column(found: SheetRows) -> None:
    """A table may say in a column whether a card is in the sideboard, or in which zone."""
    for column in dict.fromkeys(name for row in found.rows for name in row):
        values = [str(row.get(column, "")).casefold() for row in found.rows]
        if re.fullmatch(r"(is )?side ?board(ed)?", column, re.I) and {*values} <= {*YES, *NO}:
            zones: list[str | None] = ["side" if value in YES else MAIN for value in values]
        elif column.casefold() in ("board", "zone", "section"):
            zones = [zone_named(value) for value in values]
        else:
            continue
        if all(zones) and MAIN in zones:
            for row, zone in zip(found.rows, zones, strict=True):
                row.pop(column, None)
                row[ZONE] = zone


def size_of(rows: list[dict[str, object]]) -> int:
    return sum(int(n) if (n := str(row.get("count", 1))).isdecimal() else 1 for row in rows)


def keep_zone(found: SheetRows, wanted: str | None) -> list[str]:
    """Cards of other zones stay with no copies, so that `deck.count` can bring them in.

    Returns what was left out.
    """
    unsure = [found.rows[n] for n in found.maybe_aside]
    if unsure and not wanted:
        found.doubts.append(
            f"The last {size_of(unsure)} cards stand apart and may be a sideboard, but are in the "
            "deck. deck.zone=main leaves them out, and deck.zone=all says that they belong."
        )
    for row in unsure if wanted else ():
        row[ZONE] = "side"
    zones: dict[str, list[dict[str, Any]]] = {}
    for row in found.rows:
        zones.setdefault(row.pop(ZONE, MAIN), []).append(row)
    wanted = zone_named(wanted or MAIN) or str(wanted).casefold()
    if zones and wanted not in (*zones, ALL):
        raise BadInput(
            f"The deck's file has no zone '{wanted}'. Name one with deck.zone. "
            f"{nearest(wanted, [*zones, ALL])}"
        )
    others = {zone: rows for zone, rows in zones.items() if wanted not in (zone, ALL)}
    named = [
        f"the {TITLES.get(z, z)} ({size_of(rows)}, deck.zone={z})" for z, rows in others.items()
    ]
    for row in (row for rows in others.values() for row in rows):
        row["count"] = 0
    return [f"left out: {', '.join(named)}"] if named else []
