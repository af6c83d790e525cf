"""Ratios of two outcomes' means, such as the chips won over the chips bet."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cardlab.sims.errors import BadInput, nearest


@dataclass(frozen=True)
class Ratio:
    name: str
    top: str
    bottom: str

    @property
    def outcomes(self) -> tuple[str, str]:
        return self.top, self.bottom

    def __str__(self) -> str:
        return f"{self.top}/{self.bottom}"

    def faults(self, words: Mapping[str, tuple[str, ...]]) -> Iterator[str]:
        """Why a cell cannot have it. `words` has each outcome, with its words if it is a label."""
        if self.name in words:
            yield f"{self.name} is an outcome already. Give the ratio another name."
        for name in self.outcomes:
            if name not in words:
                yield f"'{name}' is no outcome. {nearest(name, words)}"
            elif words[name]:
                yield f"{name} is a word, not a number. Count the word with a YesNo."


def read_ratios(given: object) -> tuple[Ratio, ...]:
    if not isinstance(given, Mapping | None):
        raise BadInput(f"ratios={given} has no name. Write +ratios.edge=won/bet.")
    found = []
    for name, text in (given or {}).items():
        parts = re.fullmatch(r"\s*(\w+)\s*/\s*(\w+)\s*", str(text))
        if not parts or parts[1] == parts[2] or not str(name).isidentifier():
            raise BadInput(
                f"ratios.{name}={text} is not allowed. A ratio is one word for its name, and one "
                "outcome over another: +ratios.edge=won/bet."
            )
        found.append(Ratio(str(name), parts[1], parts[2]))
    return tuple(found)


def written_ratios(ratios: tuple[Ratio, ...]) -> dict[str, str]:
    return {ratio.name: str(ratio) for ratio in ratios}
