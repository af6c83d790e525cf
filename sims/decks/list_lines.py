"""The lines of a deck list, and the one shape in which they give their cards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cardlab.sims.decks.listed import tidy
from cardlab.sims.decks.zones import is_a_deck, zone_named
from cardlab.sims.errors import BadInput

COUNTED, TRAILING, NAMES, MIXED = SHAPES = ("counted", "trailing", "names", "mixed")
_COUNTED = (
    re.compile(r"(?P<count>\d+)(?:\s*(?P<x>[xX×]))?\s+(?P<name>\S.*)"),
    re.compile(r"(?P<count>\d+)(?P<x>[x×])(?P<name>[A-Z].*)"),
    re.compile(r"(?P<name>.*\S)\s+(?P<x>[xX×])\s*(?P<count>\d+)"),
)
_TRAILING = re.compile(
    r"(?P<name>.*?[^\s:=-])(?:\s*[:=]\s*|\s+-\s+|\s+)(?P<open>\()?(?P<count>\d+)(?(open)\))"
)
_AFTER_A_SET = re.compile(r"\b[A-Z][A-Z0-9]{1,4}\)? \d+$")  # a collector's number, perhaps
SECOND_HALF = re.compile(
    r" ///? [A-Z][\w',-]*( (of|the|and|to|in|[A-Z][\w',-]*))*($| [(\[*#<^]|:? x?\d+$)"
)
KIND_HEADING = re.compile(r"(?:##)?(Pok[eé]mon|Trainers?|Energy)(?: Cards)?(?::| -) (\d+)", re.I)
TOTAL = re.compile(
    r"(?:##)?total(?: cards)?(?::| -)? (\d+)(?: cards)?|(\d+) (?:cards|total)\b(?: total| \(.*\))?",
    re.I,
)
REMARK = re.compile(
    r"(deck|deck ?name|name|title|format|hero|class|author|player|date|event)\s*: .+|.*https?://.*"
    r"|(exported|built|made|created|generated|shared) (by|with|from|via|on)\b.*",
    re.I,
)
TYPE = re.compile(
    r"(creature|land|spell|instant|sorcer(y|ie)|artifact|enchantment|planeswalker|monster|trap|event"
    r"|character|unit|item|other|instants and sorcerie)s?",
    re.I,
)
_HEADING = re.compile(r"\[(.+)\]|(.+):|[=-]{2,} *(.+?) *[=-]{2,}")
_WITH_A_TOTAL = re.compile(r"(.+?):? \((\d+)(?: cards)?\):?")


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    block: int  # of lines with no blank one between them
    is_comment: bool = False  # Only those that may open a zone are kept.


@dataclass(frozen=True)
class Entry:
    name: str
    count: str | None = None
    has_x: bool = False


@dataclass(frozen=True)
class Heading:
    title: str
    total: int | None = None


def _uncommented(lines: list[str]) -> list[str]:
    """Some programs export a whole list as comments, round one line of code."""
    cards = [line for line in lines if re.match(r"#\s*\d+x ", line)]
    others = [line for line in lines if line and not line.startswith("#")]
    if len(cards) < 2 or others[1:] or any(" " in line for line in others):
        return lines
    return [line.lstrip("# ") if line in cards else "" for line in lines]


def lines_of(text: str, all_comments: bool = False) -> list[Line]:
    """Without comments. `Rise // Fall` is one name."""
    text = re.sub(r"(?im)^About\s*\nName .*$", lambda found: "\n" * found[0].count("\n"), text)
    found: list[Line] = []
    for n, line in enumerate(_uncommented(list(map(tidy, text.split("\n")))), 1):
        title = line.lstrip("#/! ")
        is_comment = line.startswith(("#", "//", "!")) and bool(
            zone_named(title) or is_a_deck(title)
        )
        if is_comment:
            line = title
        elif not (KIND_HEADING.fullmatch(line) or TOTAL.fullmatch(line)):
            is_split = SECOND_HALF.search(line) and not all_comments
            line = re.sub(r"^(#|//).*|\s#\s.*" + ("" if is_split else r"|\s//.*"), "", line)
            line = re.sub(r"^[-*•] ", "", line)
        if line:
            block = found[-1].block + (found[-1].number < n - 1) if found else 0
            found.append(Line(n, line, block, is_comment))
    return found


def heading_in(line: Line) -> Heading | None:
    """One that is marked as such, or names a zone."""
    if found := KIND_HEADING.fullmatch(line.text) or _WITH_A_TOTAL.fullmatch(line.text):
        return Heading(found[1], int(found[2]))
    if found := _HEADING.fullmatch(line.text):
        return Heading(next(filter(None, found.groups())))
    if line.is_comment or zone_named(line.text):
        total = re.search(r"\d+", line.text)
        return Heading(line.text.strip("0123456789: "), int(total[0]) if total else None)
    return None


def entry_in(text: str, shape: str) -> Entry | None:
    """The card that a line gives, if it has this shape."""
    rules = {COUNTED: _COUNTED, MIXED: _COUNTED, TRAILING: (_TRAILING,), NAMES: ()}[shape]
    for found in filter(None, (rule.fullmatch(text) for rule in rules)):
        return Entry(found["name"], found["count"], bool(found.groupdict().get("x")))
    return Entry(text) if shape in (NAMES, MIXED) else None


def is_aside(line: Line) -> bool:
    """Whether it is no card in any shape."""
    rules = (KIND_HEADING, TOTAL, _HEADING)
    is_remark = REMARK.fullmatch(line.text) and not entry_in(line.text, COUNTED)
    return bool(
        line.is_comment
        or zone_named(line.text)
        or is_remark
        or any(rule.fullmatch(line.text) for rule in rules)
    )


def shape_of(path: Path, lines: Sequence[Line]) -> str:
    lines = [line for line in lines if not is_aside(line)]
    if any(entry_in(line.text.removeprefix("SB: "), COUNTED) for line in lines):
        return COUNTED
    found = {line: entry for line in lines if (entry := entry_in(line.text, TRAILING))}
    if any(not _WITH_A_TOTAL.fullmatch(line.text) for line in found):
        found = {
            line: entry for line, entry in found.items() if not _WITH_A_TOTAL.fullmatch(line.text)
        }
        lines = [line for line in lines if not _WITH_A_TOTAL.fullmatch(line.text)]
    elif any(
        line not in found and before in found
        for before, line in zip(lines, lines[1:], strict=False)
        if line.block == before.block
    ):
        return NAMES  # under headings that have totals
    names = {(line.block, entry.name.casefold()) for line, entry in found.items()}
    is_numbered = len({name for _, name in names}) <= len(found) // 2  # Hearts 2, Hearts 3
    beside = [line for line in lines if line.block in {block for block, _ in names}]
    if len(found) < 2 or 2 * len(found) < len(beside) or 3 * len(found) < len(lines) or is_numbered:
        return NAMES
    if all(re.search(r"\(\w{2,6}\) \d+$", line.text) for line in found):
        return NAMES
    if len(names) < len(found) or any(_AFTER_A_SET.search(line.text) for line in found):
        first = next(iter(found))
        raise BadInput(
            f"{path}, line {first.number}: the number in '{first.text}' may be its copies, or a part of "
            f"its name. Say which: deck.shape={TRAILING} or deck.shape={NAMES}."
        )
    return TRAILING
