"""What is printed on one card."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from cardlab.sims.kit.options import COURT

MAX_RANK = 2000
LETTERS = {1: "A", 11: "J", 12: "Q", 13: "K"}
COMPLETE, CHARACTERISTIC, JOKER = "Complete", "Characteristic", "Joker"


@dataclass(frozen=True, eq=False)
class Face:
    """What is printed on a card. `rank` orders the cards, and is 0 in a deck with no order."""

    name: str
    kind: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    rank: int = 0
    joker: bool = False
    tagged: tuple[str, ...] = ()  # the attributes that hold several values

    def values(self, attribute: str) -> list[str]:
        shown = self.attributes.get(attribute, "")
        parts = re.split("[;|,]", shown) if attribute in self.tagged else [shown]
        return [part.strip() for part in parts if part.strip()]

    @cached_property
    def words(self) -> frozenset[str]:
        """Every way to name this card, in lower case: `hearts`, `suit=hearts`, `K`, `king`, 13."""
        pairs = [*self.attributes.items(), ("kind", self.kind)]
        pairs += [(attribute, tag) for attribute in self.tagged for tag in self.values(attribute)]
        rank = self.attributes.get("rank")
        pairs += [("rank", word) for word, letter in COURT.items() if letter == rank]
        pairs += [("rank", str(number)) for number, letter in LETTERS.items() if letter == rank]
        words = [self.name, *(v for _, v in pairs), *(f"{a}={v}" for a, v in pairs)]
        if self.rank and not self.joker:
            words.append(str(self.rank))
        return frozenset(word.casefold() for word in words)

    def points(self, points: Mapping[str, int]) -> int:
        return sum(n for word, n in points.items() if word.casefold() in self.words)
