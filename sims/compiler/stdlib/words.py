"""The methods of a word that take or give containers. Python itself answers for all others."""

import operator
from collections.abc import Iterator
from typing import Any

from cardlab.sims.compiler.stdlib.sequences import in_turn


class Word:
    def __len__(self: Any) -> int:
        return str.__len__(self)

    def __iter__(self) -> Iterator[Any]:
        return in_turn(self)

    def __contains__(self: Any, part: Any) -> bool:
        return str.__contains__(self, part)

    def __getitem__(self: Any, index: Any) -> Any:
        if isinstance(index, slice):
            return sliced(self, index.start, index.stop, index.step)
        return str.__getitem__(self, operator.index(index))

    def join(self: Any, items: Any) -> Any:
        text, first = "", True
        for item in items:
            text, first = text + item if first else text + self + item, False
        return text


def sliced(text: str, start: Any, stop: Any, step: Any) -> str:
    """Python runs this one, on behalf of compiled code."""
    return text[start:stop:step]
