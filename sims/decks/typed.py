"""A typed list of cards: "4 Otter", with comments and sections."""

import re
from pathlib import Path

from cardlab.sims.decks.listed import column_name, tidy
from cardlab.sims.decks.roles import KNOWN
from cardlab.sims.decks.sheets import SheetRows

COUNTED = (
    re.compile(r"(?P<count>\d+)\s*[x×]?\s+(?:[x×]\s+)?(?P<name>\S.*)", re.I),
    re.compile(r"(?P<name>.*\S)\s+[x×]\s*(?P<count>\d+)", re.I),
)
SECTION = re.compile(r"\[(.+)\]|(.+):|(.+?):? \(\d+\)|[=-]{2,} *(.+?) *[=-]{2,}")


def _lines(text: str) -> list[tuple[int, str]]:
    lines = (re.sub(r"^(#|//).*|\s(#\s|//).*", "", tidy(line)) for line in text.split("\n"))
    return [(n, re.sub(r"^[-*•] ", "", line)) for n, line in enumerate(lines, 1) if line]


def _counted(line: str) -> dict[str, str] | None:
    return next((found.groupdict() for rule in COUNTED if (found := rule.fullmatch(line))), None)


def is_typed_list(text: str) -> bool:
    """As against a table, which has a header or separators."""
    top = [line for line in text.split("\n") if line.strip() and line[0] not in "#/"][:10]
    if any(KNOWN & set(map(column_name, re.split(r"[,;\t|]", line))) for line in top):
        return False
    return any(_counted(line) for _, line in _lines(text)) or not re.search(r"[,;\t|]", text)


def typed_records(path: Path, text: str) -> SheetRows:
    found, lines, section = SheetRows(), _lines(text), dict[str, str]()
    starts = {n for n, _ in lines} - {n + 1 for n, _ in lines}
    counted = {n for n, line in lines if _counted(line)}
    for n, line in lines:
        place, aside = f"{path}, line {n}", line.upper().startswith("SB: ")
        if card := _counted(line[4:] if aside else line):
            found.add(card | ({"section": "Sideboard"} if aside else section), place)
        elif heading := SECTION.fullmatch(line):
            section = {"section": next(filter(None, heading.groups()))}
        elif n in starts and n + 1 in counted:
            section = {"section": line}
            found.doubts.append(f"{place} was read as a section. For a card, write '1 {line}'.")
        else:
            found.add({"name": line, **section}, place)
            if counted:
                found.doubts.append(
                    f"{place} was read as one card. For a section, write '{line}:'."
                )
    for name in dict.fromkeys(row.get("section", "") for row in found.rows):
        if re.match("side|maybe", name, re.I):
            found.doubts.append(f"`{name}` is in the deck. 'deck.count.{name}=0' takes it out.")
    return found
