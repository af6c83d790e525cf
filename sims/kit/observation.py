"""What a seat knows, for people: what has happened, and what it sees now.

Players that are compiled get the same as numbers, through `engine/port.py`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class SeenPile:
    """`cards` are from the top, and None where the seat cannot see them."""

    name: str
    owner: int | None
    size: int
    cards: Sequence[str] | None
    as_hand: Sequence[str] | None = None  # sorted, where only its owner sees it
    in_trick: int | None = (
        None  # how many of the top cards are the present trick, in a pile of tricks
    )


@dataclass(frozen=True)
class Observation:
    """Two moments with equal observations are one information set. Seats count from 0."""

    seat: int
    events: Sequence[str]
    piles: Sequence[SeenPile]
    scores: Sequence[float]
    facts: Mapping[str, str]
    question: str
    options: Sequence[str]
    option_facts: Mapping[str, Sequence[str]]  # each with a value for each option
    partners: Sequence[int]  # where the teams are the same in every game
