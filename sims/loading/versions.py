"""The versions of the parts of cardlab that decide counts, and what each correction changed.

A run stores them, so that `reproduce` can name what has changed since. Add a correction when a
change to a part alters any count.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from cardlab.sims.loading.bots import LEARNERS, PERFECT, SEARCHERS, SOLVED, Bot

KIT, PLAYERS, LEARNER, SOLVER = "kit", "players", "learner", "solver"
_PARTS = {PLAYERS: SEARCHERS, LEARNER: LEARNERS, SOLVER: (SOLVED, PERFECT)}


class Correction(NamedTuple):
    version: int  # of the part, from this correction on
    old_bits: str  # the last release without it
    text: str


CORRECTIONS = {
    KIT: [
        Correction(
            2,
            "3.0.0",
            "an Amount is not rounded to hundredths unless it asks for `decimals`, a capped or endless "
            "game counts with its scores, exact answers tell apart all cards that the rules do, and a "
            "precision on a difference of amounts or wins allows for games that differ rarely",
        )
    ],
    PLAYERS: [
        Correction(
            4,
            "2.0.0",
            "a search draws hidden cards as often as they are likely, and never starts from the true ones",
        ),
        Correction(
            5,
            "3.0.0",
            "a search learns nothing from the place in the code, the scores, a die's odds, or a seat's "
            "being asked in secret, and it keeps its hidden cards from one decision to the next",
        ),
    ],
    LEARNER: [
        Correction(
            2,
            "3.0.0",
            "a learner has new inputs and trains in a league, gets no line and no score that can give "
            "a secret away, and is judged by its team's result",
        )
    ],
    SOLVER: [Correction(2, "3.0.0", "positions merge by their state, and not by their facts")],
}
VERSIONS = {part: corrections[-1].version for part, corrections in CORRECTIONS.items()}


def versions_for(bots: Iterable[Bot]) -> dict[str, int]:
    """Of the parts that decide how these bots play."""
    every = [one for bot in bots for one in (bot, bot.base) if one]
    used = (part for part, names in _PARTS.items() if any(bot.is_a(*names) for bot in every))
    return {part: VERSIONS[part] for part in (KIT, *used)}


def changes_since(stored: Mapping[str, int], parts: Iterable[str]) -> Iterator[str]:
    for part in parts:
        for version, release, text in CORRECTIONS[part]:
            if version > stored.get(part, 1):
                yield f"The {part} changed since: {text}. Release {release} gives the old bits."
