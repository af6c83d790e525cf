"""What plain Python keeps of a trial beside its result: its notes, its piles, and what it used."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from cardlab.sims.errors import Mistake

if TYPE_CHECKING:
    from cardlab.sims.kit.dealer import Dealer
    from cardlab.sims.kit.pile import Pile

MAX_NOTES = 200_000


class Transcript:
    def __init__(self, takes_notes: bool, dealer: Dealer) -> None:
        self.dealer = dealer
        self.takes_notes, self.notes = takes_notes, list[str]()
        self.piles: list[Pile] = []
        self.cycle: tuple[int, int] | None = None  # the lead-in and the period
        self.decisions, self.scored = 0, False
        self.rules_of_thumb: dict[str, None] = {}
        self.before_shuffle: Callable[[object], None] = lambda items: None  # by `random`
        self._positions: dict[object, int] = {}

    @property
    def listens(self) -> bool:
        return self.takes_notes and self.cycle is None

    def note(self, text: object) -> None:
        if self.listens and len(self.notes) <= MAX_NOTES:
            full = len(self.notes) == MAX_NOTES
            self.notes.append("(later moves are not shown)" if full else str(text))

    def position(self, picture: object, number: int) -> None:
        if (first := self._positions.setdefault(picture, number)) < number:
            self.cycle = (first, number - first)

    def chose(self, rules_of_thumb: Iterable[str]) -> None:
        self.decisions += 1
        self.rules_of_thumb.update(dict.fromkeys(rules_of_thumb))


class _InPlay(threading.local):
    transcript: Transcript | None = None  # to which a game's `print` goes


in_play = _InPlay()


def about_to_shuffle(items: object) -> None:
    if in_play.transcript:
        in_play.transcript.before_shuffle(items)


def dealer_in_play() -> Dealer:
    if not in_play.transcript:
        raise Mistake(
            "`random` is used outside a game. Move this into `play`, or into what it calls"
        )
    return in_play.transcript.dealer
