"""A deck is a multiset of faces, a face is a set of attributes, and relations tie faces."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from cardlab.sims.decks.face import Face
from cardlab.sims.decks.relations import matrix
from cardlab.sims.errors import BadInput, nearest

MAX_CARDS = 1000


def as_numbers(texts: list[str | None]) -> list[Any]:
    """The column as numbers if all that it shows are, and else as it is."""
    for pattern, kind in ((r"[-+]?\d{1,18}", int), (r"[-+]?\d{0,15}\.?\d{1,15}", float)):
        if all(text is None or re.fullmatch(pattern, text) for text in texts):
            return [None if text is None else kind(text) for text in texts]
    return texts


@dataclass(frozen=True, eq=False)
class Deck:
    """Faces in their unshuffled order, jokers last. `keys` is enough to build it again."""

    keys: Mapping[str, Any]
    faces: tuple[Face, ...]
    rules: Mapping[str, Any]
    default_relation: str
    ordered: bool
    joker_probability: float
    before: "Deck | None" = None
    ends: tuple[
        int, ...
    ] = ()  # if seats have their own: 0, and where the common deck and each ends
    _matrices: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.faces)

    @property
    def name(self) -> str:
        return str(self.keys["name"])

    @cached_property
    def jokers(self) -> int:
        return sum(face.joker for face in self.faces)

    @cached_property
    def top_rank(self) -> int:
        return max(face.rank for face in self.faces if not face.joker)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset().union(*(face.words for face in self.faces))

    @cached_property
    def attributes(self) -> list[str]:
        return list(dict.fromkeys(name for face in self.faces for name in face.attributes))

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """What `card.NAME` is for each card. A column of numbers gives numbers."""
        found = {
            re.sub(r"\W+", "_", name): as_numbers(
                [face.attributes.get(name) for face in self.faces]
            )
            for name in self.attributes
        }
        found |= {"color": found["colour"]} if "colour" in found else {}
        return found | {"name": [f.name for f in self.faces], "kind": [f.kind for f in self.faces]}

    @cached_property
    def first_copies(self) -> list[int]:
        """For each card, the first with the same face."""
        first: dict[object, int] = {}
        return [first.setdefault(face.words, index) for index, face in enumerate(self.faces)]

    @cached_property
    def has_copies(self) -> bool:
        return len(set(self.first_copies)) < len(self)

    @property
    def joker_chances(self) -> dict[int, float]:
        """The numbers of jokers that a game can have, each with its probability."""
        if not self.jokers:
            return {0: 1.0}
        chances = {0: 1 - self.joker_probability, self.jokers: self.joker_probability}
        return {jokers: chance for jokers, chance in chances.items() if chance}

    @property
    def uncut(self) -> "Deck":
        """The deck before any copies were changed."""
        return self.before or self

    @property
    def size(self) -> int:
        return len(self.faces)

    @property
    def plain_size(self) -> int:
        return len(self) - self.jokers

    def size_with(self, jokers: int) -> int:
        return len(self) - self.jokers + jokers

    def relation_name(self, name: str | None) -> str:
        name = (name or self.default_relation).casefold()
        if name not in self.rules:
            raise BadInput(
                f"deck={self.name} has no relation '{name}'. {nearest(name, self.rules)}"
            )
        return name

    def related(self, name: str | None = None) -> np.ndarray:
        """A symmetric matrix: which cards go together. No card goes with itself."""
        name = self.relation_name(name)
        if name not in self._matrices:
            self._matrices[name] = matrix(self.faces, self.rules[name], f"relation '{name}'")
        return self._matrices[name]

    def connection(self, name: str | None = None) -> float:
        """The probability that two different cards are related."""
        return float(self.related(name).sum() / (len(self) * (len(self) - 1)))

    @cached_property
    def content_digest(self) -> str:
        """What makes this deck the deck it is, whatever its name, spelling or source."""
        faces = [
            [face.rank, sorted((a, v.casefold()) for a, v in face.attributes.items())]
            for face in self.faces
        ]
        tagged = [list(self.keys["tags"])] if self.keys.get("tags") else []
        tagged += [list(self.ends)] if self.ends else []
        text = json.dumps([faces, self.jokers, self.joker_probability, *tagged])
        return hashlib.sha256(text.encode()).hexdigest()
