"""Decks in the files of particular programs."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from cardlab.sims.decks.listed import tidy
from cardlab.sims.decks.sheets import SheetRows
from cardlab.sims.decks.zones import MAIN, ZONE, zone_named
from cardlab.sims.errors import BadInput, first_line


def ydk_records(path: Path, text: str) -> SheetRows:
    """A card's number on each line, under #main, #extra and !side."""
    found, zone = SheetRows(), MAIN
    for n, line in enumerate(map(tidy, text.split("\n")), 1):
        if line.startswith(("#", "!")):
            zone = "extra" if line[1:].casefold() == "extra" else zone_named(line[1:]) or zone
        elif line:
            found.add({"name": line.partition(" --")[0], ZONE: zone}, f"{path}, line {n}")
    return found


def _xml(path: Path, text: str, program: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(text.strip())
    except (ElementTree.ParseError, ValueError) as error:
        raise BadInput(
            f"{path} is not a deck of {program}: {first_line(error)}. Save it again."
        ) from None


def _numbered(path: Path, rows: list[dict[str, Any]]) -> SheetRows:
    return SheetRows(rows, [f"{path}, card {n}" for n in range(1, len(rows) + 1)])


def cockatrice_records(path: Path, text: str) -> SheetRows:
    rows = []
    for zone in _xml(path, text, "Cockatrice").iter("zone"):
        title = zone.get("name", MAIN)
        for card in zone.iter("card"):
            rows.append(
                {
                    "name": card.get("name"),
                    "count": card.get("number", "1"),
                    ZONE: zone_named(title) or title,
                }
            )
    return _numbered(path, rows)


def mtgo_records(path: Path, text: str) -> SheetRows:
    rows = []
    for card in _xml(path, text, "MTGO").iter("Cards"):
        zone = "side" if card.get("Sideboard", "").casefold() == "true" else MAIN
        rows.append({"name": card.get("Name"), "count": card.get("Quantity", "1"), ZONE: zone})
    return _numbered(path, rows)


def is_a_saved_object(content: object) -> bool:
    """Of Tabletop Simulator."""
    return isinstance(content, dict) and isinstance(content.get("ObjectStates"), list)


def saved_object_records(path: Path, content: Any) -> SheetRows:
    """Where there are several piles, each is a zone."""
    piles = [
        one
        for one in content["ObjectStates"]
        if isinstance(one, dict) and ("DeckIDs" in one or "CardID" in one)
    ]
    rows = []
    for number, pile in enumerate(piles, 1):
        title = tidy(pile.get("Nickname")).casefold() or f"pile {number}"
        zone = MAIN if len(piles) == 1 else zone_named(title) or title
        unnamed = [{"CardID": card} for card in pile.get("DeckIDs", ())]
        for card in pile.get("ContainedObjects") or unnamed or [pile]:
            name = (
                str(card.get("Nickname") or "").partition("\n")[0] or f"Card {card.get('CardID')}"
            )
            rows.append({"name": name, ZONE: zone})
    return _numbered(path, rows)


EXPORTS = {".ydk": ydk_records, ".cod": cockatrice_records, ".dek": mtgo_records}
