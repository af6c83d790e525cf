"""What each line of a deck list is: a card, a heading, or neither."""

import re
from collections import defaultdict
from pathlib import Path

from cardlab.sims.decks import list_lines as shapes
from cardlab.sims.decks.list_lines import Entry, Heading, Line, entry_in, heading_in, is_aside
from cardlab.sims.decks.zones import is_a_deck
from cardlab.sims.errors import BadInput

Meaning = Entry | Heading | None
LONGEST_REMARK = 2  # lines in a row that are no cards. More may be cards without a number


class ListReader:
    """`is_told` if the user has named the shape. `entries` are the lines that have it."""

    def __init__(self, path: Path, lines: list[Line], shape: str, is_told: bool) -> None:
        self.path, self.lines, self.shape, self.is_told = path, lines, shape, is_told
        self.blocks: dict[int, list[Line]] = defaultdict(list)
        for line in lines:
            self.blocks[line.block].append(line)
        found = {line: entry_in(line.text.removeprefix("SB: "), shape) for line in lines}
        self.entries = {line: one for line, one in found.items() if one and not is_aside(line)}
        self._drop_headings()
        self._keep_a_capital_x()
        self.has_xs = any(one.has_x and one.name[0].isupper() for one in self.entries.values())

    def place(self, line: Line) -> str:
        return f"{self.path}, line {line.number}"

    def _drop_headings(self) -> None:
        """`Otter (4)` is a card only where all cards are written so."""
        marked = [line for line in self.entries if heading_in(line)]
        for line in marked:
            if self.shape == shapes.TRAILING and len(marked) == len(self.entries):
                break
            if self.shape == shapes.TRAILING or not self.entries[line].count:
                del self.entries[line]

    def _keep_a_capital_x(self) -> None:
        """In `3 X Marks the Spot` it is a part of the name, unless all cards have one."""
        spaced = [line for line in self.entries if re.match(r"\d+ X ", line.text)]
        if self.shape in (shapes.COUNTED, shapes.MIXED) and len(spaced) < len(self.entries):
            for line in spaced:
                count, _, name = line.text.partition(" ")
                self.entries[line] = Entry(name, count)

    def meanings(self) -> dict[Line, Meaning]:
        return {
            line: self._of_an_entry(line) if line in self.entries else self._of_another(line)
            for line in self.lines
        }

    def _is_a_figure(self, line: Line) -> bool:
        """Such as `2 influence spent`, apart from cards such as `3x Cast`."""
        beside = (self.entries.get(one) for one in self.blocks[line.block])
        is_apart = self.has_xs and not any(one and one.has_x for one in beside)
        return self.entries[line].name[0].islower() and is_apart and not self.is_told

    def _of_an_entry(self, line: Line) -> Meaning:
        """`24 Lands` over 24 lands is a heading, and so is `Lands` over names."""
        entry, (first, *rest) = self.entries[line], self.blocks[line.block]
        if line == first and shapes.TYPE.fullmatch(entry.name):
            under = [self.entries[one] for one in rest if one in self.entries]
            is_total = entry.count == str(sum(int(one.count or 1) for one in under))
            is_plural = entry.count is None and entry.name.endswith("s")
            are_cards = under and not any(shapes.TYPE.fullmatch(one.name) for one in under)
            if are_cards and (is_total or is_plural):
                return Heading(entry.name)
        return None if self._is_a_figure(line) else entry

    def _of_another(self, line: Line) -> Meaning:
        if heading := heading_in(line):
            return heading
        if is_aside(line):
            return None
        block = self.blocks[line.block]
        at = block.index(line)
        may_head = (
            all(map(is_aside, block[:at]))
            or shapes.TYPE.fullmatch(line.text)
            or is_a_deck(line.text)
        )
        if may_head and any(one in self.entries for one in block[at + 1 : at + 2]):
            return Heading(line.text)
        is_among_cards = any(one in self.entries and not self._is_a_figure(one) for one in block)
        unread = [
            one for one in block if not (one in self.entries or is_aside(one) or heading_in(one))
        ]
        if not self.is_told and (is_among_cards or len(unread) > LONGEST_REMARK):
            raise BadInput(
                f"{self.place(line)}: '{line.text}' has no number of copies, as other lines have. "
                f"If such lines are one card each, add deck.shape={shapes.MIXED}. To leave them out, add "
                f"deck.shape={self.shape}. If no number is one of copies, add deck.shape={shapes.NAMES}."
            )
        return None
