"""A deck list, as people type it and as programs export it: "4 Otter (AAA) 12", in sections."""

import re
from pathlib import Path
from typing import Any

from defusedxml import ElementTree

from cardlab.sims.decks.listed import column_name, tidy
from cardlab.sims.decks.roles import KNOWN
from cardlab.sims.decks.sheets import SheetRows
from cardlab.sims.decks.zones import MAIN, ZONE, zone_named
from cardlab.sims.errors import BadInput, first_line

COUNTED = (
    re.compile(r"(?P<count>\d+)\s*[x×]?\s+(?:[x×]\s+)?(?P<name>\S.*)", re.I),
    re.compile(r"(?P<name>.*\S)\s+[x×]\s*(?P<count>\d+)", re.I),
)
SECTION = re.compile(r"\[(.+)\]|(.+):|(.+?):? \(\d+\)|[=-]{2,} *(.+?) *[=-]{2,}")
KIND_HEADING = re.compile(
    r"(?:##)?(Pok[eé]mon|Trainers?|Energy|Total)(?: Cards)?(?::| -) \d+", re.I
)
# What follows or precedes a name to say which printing it is.
PRINTING = re.compile(
    r" \((?![IVX]+\))[A-Z0-9]{3,5}\)$| \(\w{2,6}\) [\w-]*\d[\w★†-]*$| \*[A-Z]{1,5}\*$| \(F\)$"
    r"| <[^<>]+>$| \^[^^]*\^$|^\[[A-Z0-9]{2,5}(:\w+)?\] "
)
KIND_PRINTING = re.compile(r" (?:[A-Z][A-Z0-9]{1,4}(?:-[A-Z]+)?|Energy) [A-Z]*\d+[a-z]?(?: PH)?$")
TAG = re.compile(r" #!?([^#\s][^#]*)$| \[([^\[\]]+)\]$")
SECOND_HALF = re.compile(r" // [A-Z][\w',-]*( (of|the|and|to|in|[A-Z][\w',-]*))*($| [(\[*#<^])")
SEPARATOR, MOST_ASIDE, FEWEST_IN_MAIN = r"[,;\t|]", 15, 40


def _lines(text: str, all_comments: bool = False) -> list[tuple[int, str]]:
    """Without comments, except those that open a zone. `Rise // Fall` is one name."""
    found = []
    for n, line in enumerate(map(tidy, text.split("\n")), 1):
        if line.startswith(("#", "//", "!")) and zone_named(line.lstrip("#/! ")):
            found.append((n, "//" + line.lstrip("#/! ")))
        elif KIND_HEADING.fullmatch(line):
            found.append((n, line))
        else:
            is_split = SECOND_HALF.search(line) and not all_comments
            line = re.sub(r"^(#|//).*|\s#\s.*" + ("" if is_split else r"|\s//.*"), "", line)
            found += [(n, re.sub(r"^[-*•] ", "", line))] if line else []
    return found


def _counted(line: str) -> dict[str, str] | None:
    return next((found.groupdict() for rule in COUNTED if (found := rule.fullmatch(line))), None)


def is_typed_list(text: str) -> bool:
    """As against a table, which has a header, or separators in most of its lines."""
    lines = [line for line in text.split("\n") if line.strip() and line[0] not in "#/"]
    if any(KNOWN & set(map(column_name, re.split(SEPARATOR, line))) for line in lines[:10]):
        return False
    separated = sum(bool(re.search(r",\S|[;\t|]", line)) for line in lines)
    with_commas = sum("," in line for line in lines)
    is_prose = not separated and with_commas <= len(lines) * 2 // 3
    return any(_counted(line) for _, line in _lines(text)) or is_prose


def _bare(card: dict[str, Any], has_kinds: bool) -> dict[str, Any]:
    """Printings of a card are one name. Its categories and tags become words of it."""
    name, tags = KIND_PRINTING.sub("", card["name"]) if has_kinds else card["name"], list[str]()
    while found := PRINTING.search(name) or TAG.search(name):
        name = name[: found.start()] + name[found.end() :]
        tags[:0] = (found[1] or found[2]).split(",") if found.re is TAG else []
    words = [re.sub(r"\{\w*\}", "", tag).strip() for tag in tags]
    words = [word for word in words if not re.fullmatch("[A-Z0-9]{3,5}", word)]  # a set's code
    zones = [zone for word in words if (zone := zone_named(word))]
    zones += ["maybe"] * any("{noDeck}" in tag for tag in tags)
    words = [word for word in words if not zone_named(word)]
    more = ({"tags": ";".join(words)} if words else {}) | ({ZONE: zones[0]} if zones else {})
    return card | {"name": name} | more


def typed_records(path: Path, text: str, all_comments: bool = False) -> SheetRows:
    text = re.sub(r"(?im)^About\s*\nName .*$", lambda found: "\n" * found[0].count("\n"), text)
    found, lines, section = SheetRows(), _lines(text, all_comments), dict[str, str]()
    starts = {n for n, _ in lines} - {n + 1 for n, _ in lines}
    counted = {n for n, line in lines if _counted(line)}
    has_kinds = any(KIND_HEADING.fullmatch(line) for _, line in lines)
    blocks = []
    for n, line in lines:
        place, aside = f"{path}, line {n}", line.upper().startswith("SB: ")
        heading = SECTION.fullmatch(line)
        title = next(filter(None, heading.groups())) if heading else line.removeprefix("//")
        if n in starts and section.get(ZONE) in ("companion", "commander"):
            section = {}
        if kind := KIND_HEADING.fullmatch(line):
            section = {"kind": kind[1]}
        elif card := _counted(line[4:] if aside else line):
            side = {"section": "Sideboard", ZONE: "side"}
            found.add(_bare((side if aside else section) | card, has_kinds), place)
            blocks.append(len([start for start in starts if start <= n]))
        elif zone := zone_named(title):
            section = {ZONE: zone} | (
                {} if line.startswith("//") and zone == MAIN else {"section": title}
            )
        elif heading or (n in starts and n + 1 in counted):
            section = {"section": title}
            if not heading:
                found.doubts.append(f"{place} was read as a section. For a card, write '1 {line}'.")
        else:
            found.add(_bare(section | {"name": line}, has_kinds), place)
            if counted:
                found.doubts.append(
                    f"{place} was read as one card. For a section, write '{line}:'."
                )
    _note_last_block(found, blocks)
    for row, place in zip(found.rows, found.places, strict=True):
        if " // " in row["name"] and not any("deck.comments" in doubt for doubt in found.doubts):
            found.doubts.append(
                f"{place}: '{row['name']}' was read as one name. If // starts a comment there, "
                "add deck.comments=true."
            )
    return found


def _note_last_block(found: SheetRows, blocks: list[int]) -> None:
    """MTGO sets the sideboard off by nothing but a blank line."""
    if len(blocks) == len(found.rows) and not any(
        {"section", "kind", ZONE} & {*r} for r in found.rows
    ):
        last = [n for n, block in enumerate(blocks) if block == blocks[-1]]
        sizes = [int(row["count"]) for row in found.rows]
        aside = sum(sizes[n] for n in last)
        if aside <= MOST_ASIDE and sum(sizes) - aside >= FEWEST_IN_MAIN:
            found.maybe_aside = last


def ydk_records(path: Path, text: str) -> SheetRows:
    """A card's number on each line, under #main, #extra and !side."""
    found, zone = SheetRows(), MAIN
    for n, line in enumerate(map(tidy, text.split("\n")), 1):
        if line.startswith(("#", "!")):
            zone = "extra" if line[1:].casefold() == "extra" else zone_named(line[1:]) or zone
        elif line:
            found.add({"name": line.partition(" --")[0], ZONE: zone}, f"{path}, line {n}")
    return found


def cockatrice_records(path: Path, text: str) -> SheetRows:
    try:
        root = ElementTree.fromstring(text.strip())
    except (ElementTree.ParseError, ValueError) as error:
        raise BadInput(
            f"{path} is not a Cockatrice deck: {first_line(error)}. Save it again."
        ) from None
    found = SheetRows()
    for zone in root.iter("zone"):
        title = zone.get("name", MAIN)
        for card in zone.iter("card"):
            row = {"name": card.get("name"), "count": card.get("number", "1")}
            found.add(
                row | {ZONE: zone_named(title) or title}, f"{path}, card {len(found.rows) + 1}"
            )
    return found
