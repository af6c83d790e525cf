"""The methods of a word that take or give containers. Python itself answers for all others."""

import operator
from collections.abc import Iterable, Iterator

from cardlab.sims.compiler.stdlib.sequences import in_turn


class Word:
    def __len__(self: str) -> int:
        return str.__len__(self)

    def __iter__(self) -> Iterator[str]:
        return in_turn(self)

    def __contains__(self: str, part: str) -> bool:
        return str.__contains__(self, part)

    def __getitem__(self: str, index: int | slice) -> str:
        if isinstance(index, slice):
            return sliced(self, index.start, index.stop, index.step)
        return str.__getitem__(self, operator.index(index))

    def join(self: str, items: Iterable[str]) -> str:
        text, first = "", True
        for item in items:
            text, first = text + item if first else text + self + item, False
        return text

    def split(self: str, sep: str | None = None, maxsplit: int = -1) -> list[str]:
        return [part_of(self, sep, maxsplit, n) for n in range(count_parts(self, sep, maxsplit))]

    def partition(self: str, sep: str) -> tuple[str, str, str]:
        at = self.find(sep)
        if not sep:
            raise ValueError
        return (self, "", "") if at < 0 else (self[:at], sep, self[at + len(sep) :])


# Python runs these, on behalf of compiled code.


def count_parts(text: str, sep: str | None, most: int) -> int:
    return len(text.split(sep, most))


def part_of(text: str, sep: str | None, most: int, n: int) -> str:
    return text.split(sep, most)[n]


def sliced(text: str, start: int | None, stop: int | None, step: int | None) -> str:
    return text[start:stop:step]
