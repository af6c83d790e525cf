"""A deck list, as people type it and as programs export it: "4 Otter (AAA) 12", in sections.

Its cards all have one shape. A line of another shape is a heading, or is left out and named.
"""

import re
from pathlib import Path
from typing import Any

from cardlab.sims.decks import list_lines as shapes
from cardlab.sims.decks.list_lines import Entry, Heading, Line, entry_in, heading_in, lines_of
from cardlab.sims.decks.list_meanings import ListReader, Meaning
from cardlab.sims.decks.listed import column_name
from cardlab.sims.decks.roles import KNOWN
from cardlab.sims.decks.sheets import SheetRows
from cardlab.sims.decks.zones import MAIN, ZONE, is_a_deck, other_zone, size_of, zone_named
from cardlab.sims.errors import BadInput

# What follows or precedes a name to say which printing it is.
PRINTING = re.compile(
    r" \((?![IVX]+\))[A-Z0-9]{3,5}\)$| \(\w{2,6}\) [\w-]*\d[\w★†-]*$| \*[A-Z]{1,5}\*$| \(F\)$"
    r"| <[^<>]+>$| \^[^^]*\^$|^\[[A-Z0-9]{2,5}(:\w+)?\] "
)
KIND_PRINTING = re.compile(r" (?:[A-Z][A-Z0-9]{1,4}(?:-[A-Z]+)?|Energy) [A-Z]*\d+[a-z]?(?: PH)?$")
TAG = re.compile(r" #!?([^#\s][^#]*)$| \[([^\[\]]+)\]$")
COST = re.compile(r"\((\d+)\) (.+)")
SEPARATOR, MOST_ASIDE, FEWEST_IN_MAIN, MOST_NAMED = r"[,;\t|]", 15, 40, 12


def is_typed_list(text: str) -> bool:
    """As against a table, which has a header, or separators in most of its lines."""
    lines = [line for line in text.split("\n") if line.strip() and line[0] not in "#/"]
    if any(KNOWN & set(map(column_name, re.split(SEPARATOR, line))) for line in lines[:10]):
        return False
    separated = sum(bool(re.search(r",\S|[;\t|]", line)) for line in lines)
    with_commas = sum("," in line for line in lines)
    is_prose = not separated and with_commas <= len(lines) * 2 // 3
    return any(entry_in(line.text, shapes.COUNTED) for line in lines_of(text)) or is_prose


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
    if cost := COST.fullmatch(name):
        name, more["cost"] = cost[2], cost[1]
    return card | {"name": name} | more


def _zones(meanings: dict[Line, Meaning]) -> dict[Line, str | None]:
    """For each heading, the zone that it opens. What stands before the main deck is not in it."""
    headings = {line: one.title for line, one in meanings.items() if isinstance(one, Heading)}
    main = next((line for line, title in headings.items() if zone_named(title) == MAIN), None)
    first_card = next((line.number for line, one in meanings.items() if isinstance(one, Entry)), 0)
    decks = [line for line, title in headings.items() if is_a_deck(title) and not line.is_comment]
    zones: dict[Line, str | None] = {}
    for line, title in headings.items():
        is_title = line.number < first_card and decks in ([line], [])
        is_other = is_a_deck(title) and (main or not (is_title or line.is_comment))
        is_before = main and line.number < main.number
        zones[line] = zone_named(title) or (other_zone(title) if is_other or is_before else None)
    return zones


def _check_totals(
    reader: ListReader, meanings: dict[Line, Meaning], rows: dict[Line, dict[str, object]]
) -> None:
    """A heading counts its cards or its lines, and a total one zone or several."""
    lines = list(meanings)
    sizes = {
        zone: size_of([row for row in rows.values() if row.get(ZONE, MAIN) == zone])
        for zone in {MAIN, *(row.get(ZONE, MAIN) for row in rows.values())}
    }
    for at, (line, meaning) in enumerate(meanings.items()):
        if total := shapes.TOTAL.fullmatch(line.text):
            stated, others = int(total[1] or total[2]), sizes.values()
            fitting = [sizes[MAIN], sum(others), *others, *(sizes[MAIN] + size for size in others)]
            fitting.append(
                size_of([rows[one] for one in lines if one in rows and one.block == line.block])
            )
        elif isinstance(meaning, Heading) and meaning.total is not None and not line.is_comment:
            end = next(
                (n for n in range(at + 1, len(lines)) if isinstance(meanings[lines[n]], Heading)),
                len(lines),
            )
            under = [one for one in lines[at + 1 : end] if one in rows]
            in_block = [one for one in under if one.block == line.block]
            stated, fitting = (
                meaning.total,
                [size_of([rows[one] for one in some]) for some in (under, in_block)],
            )
            fitting += [len(under), sizes.get(zone_named(meaning.title) or "", -1)]
        else:
            continue
        if stated not in fitting:
            raise BadInput(
                f"{reader.place(line)} says '{line.text}', but {fitting[0]:,} cards were read for it. "
                "Mend the list, or remove that number."
            )


def typed_records(
    path: Path, text: str, all_comments: bool = False, shape: str | None = None
) -> SheetRows:
    if not (lines := lines_of(text, all_comments)):
        return SheetRows()
    reader = ListReader(path, lines, shape or shapes.shape_of(path, lines), bool(shape))
    meanings, found, rows = reader.meanings(), SheetRows(), dict[Line, dict[str, Any]]()
    zones, has_kinds = (
        _zones(meanings),
        any(shapes.KIND_HEADING.fullmatch(line.text) for line in lines),
    )
    section: dict[str, str] = {}
    around, last = dict[str, str](), lines[0]  # `around` is a zone whose headings follow it at once
    for line, meaning in meanings.items():
        if (
            last in rows
            and line.block != last.block
            and section.get(ZONE) in ("companion", "commander")
        ):
            section = {}
        if isinstance(meaning, Entry):
            card = {"name": meaning.name} | ({"count": meaning.count} if meaning.count else {})
            where = (
                {"section": "Sideboard", ZONE: "side"} if line.text.startswith("SB: ") else section
            )
            found.add(rows.setdefault(line, _bare(where | card, has_kinds)), reader.place(line))
        elif meaning and (zone := zones[line]):
            is_silent = line.is_comment and zone == MAIN
            section, around = {ZONE: zone} | ({} if is_silent else {"section": meaning.title}), {}
        elif meaning and not line.is_comment:
            around = {ZONE: section[ZONE]} if zones.get(last) else around
            section = around | {
                "kind" if shapes.KIND_HEADING.fullmatch(line.text) else "section": meaning.title
            }
        last = line
    _check_totals(reader, meanings, rows)
    _note_last_block(found, [line.block for line in rows])
    found.doubts += _doubts(reader, meanings, zones)
    return found


def _doubts(
    reader: ListReader, meanings: dict[Line, Meaning], zones: dict[Line, str | None]
) -> list[str]:
    doubts = []
    for line, meaning in meanings.items():
        if isinstance(meaning, Heading) and not heading_in(line) and not zones[line]:
            doubts.append(
                f"{reader.place(line)} was read as a section. For a card, write '1x {meaning.title}'."
            )
    unread = [
        line for line, one in meanings.items() if not one and not shapes.TOTAL.fullmatch(line.text)
    ]
    if unread:
        named = [f"line {line.number} ('{line.text}')" for line in unread[:MOST_NAMED]]
        more = f", and {len(unread) - MOST_NAMED} more" if unread[MOST_NAMED:] else ""
        doubts.append(f"Left out of {reader.path.name}, as no cards: {', '.join(named)}{more}.")
    if reader.shape == shapes.TRAILING and not reader.is_told:
        doubts.append(
            f"The number that ends each line was read as its copies. If not, add deck.shape={shapes.NAMES}."
        )
    halves = (
        line for line, one in meanings.items() if isinstance(one, Entry) and " // " in one.name
    )
    if line_ := next(halves, None):
        doubts.append(
            f"{reader.place(line_)}: '{line_.text}' was read as one name. If // starts a comment there, "
            "add deck.comments=true."
        )
    return doubts


def _note_last_block(found: SheetRows, blocks: list[int]) -> None:
    """MTGO sets the sideboard off by nothing but a blank line."""
    if all("count" in row for row in found.rows) and not any(
        {"section", "kind", ZONE} & {*r} for r in found.rows
    ):
        last = [n for n, block in enumerate(blocks) if block == blocks[-1]]
        sizes = [int(row.get("count", 1)) for row in found.rows]
        aside = sum(sizes[n] for n in last)
        if aside <= MOST_ASIDE and sum(sizes) - aside >= FEWEST_IN_MAIN:
            found.maybe_aside = last
