"""The zones of a deck list. One of them is the deck, and the others are named and left out."""

import re
from typing import Any

from cardlab.sims.decks.sheets import SheetRows
from cardlab.sims.errors import BadInput, nearest

ZONE, MAIN, ALL = "\0zone", "main", "all"  # the first is a key of a row, and no column
ZONES = {
    MAIN: r"main( ?(deck|board))?|deck",
    "side": r"side( ?(deck|board))?",
    "maybe": r"maybe( ?board)?|considering",
    "extra": r"extra deck",
    "companion": r"companion",
    "commander": r"commander",
}
TITLES = {"side": "sideboard", "maybe": "maybeboard", "extra": "extra deck", MAIN: "main deck"}


def zone_named(title: str) -> str | None:
    bare = re.sub(r"[:\s]*(\(\d+\))?:?$", "", title.strip())
    return next((zone for zone, rule in ZONES.items() if re.fullmatch(rule, bare, re.I)), None)


def _size(rows: list[dict[str, Any]]) -> int:
    return sum(int(n) if (n := str(row.get("count", 1))).isdecimal() else 1 for row in rows)


def keep_zone(found: SheetRows, wanted: str | None) -> list[str]:
    """Cards of other zones stay with no copies, so that `deck.count` can bring them in.

    Returns what was left out.
    """
    unsure = [found.rows[n] for n in found.maybe_aside]
    if unsure and not wanted:
        found.doubts.append(
            f"The last {_size(unsure)} cards stand apart and may be a sideboard, but are in the "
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
            f"The deck's file has no zone '{wanted}' for deck.zone. {nearest(wanted, [*zones, ALL])}"
        )
    others = {zone: rows for zone, rows in zones.items() if wanted not in (zone, ALL)}
    named = [f"the {TITLES.get(z, z)} ({_size(rows)}, deck.zone={z})" for z, rows in others.items()]
    for row in (row for rows in others.values() for row in rows):
        row["count"] = 0
    return [f"left out: {', '.join(named)}"] if named else []
