"""Who plays each seat: the value of the key `bots`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Whole, shortest_by_seat

SEATS, DEFAULT_SIMULATIONS, MAX_SIMULATIONS = 8, 200, 100_000
SEARCHERS = ("flat", "mcts", "peek")
KINDS = ("random", *SEARCHERS, "human")


@dataclass(frozen=True)
class Bot:
    """`budget` is a search's simulations for a decision, and `base` whom its playouts follow."""

    name: str = "random"
    budget: int = 0
    base: "Bot | None" = None

    def __str__(self) -> str:
        return self.name + f":{self.budget}" * bool(self.budget) + f"+{self.base}" * bool(self.base)

    @property
    def rule(self) -> str:
        """The rule of thumb that it follows or builds on, if any."""
        return self.base.rule if self.base else "" if self.name in KINDS else self.name


@dataclass(frozen=True)
class Bots:
    """The player of each of the eight seats."""

    seats: tuple[Bot, ...] = (Bot(),) * SEATS

    @property
    def written(self) -> str | list[str]:
        """As it is typed, in its shortest form."""
        words = shortest_by_seat(list(map(str, self.seats)))
        return words if len(words) > 1 else words[0]

    @cached_property
    def rules(self) -> tuple[str, ...]:
        return tuple(bot.rule for bot in self.seats)

    @property
    def budgets(self) -> tuple[int, ...]:
        return tuple(bot.budget * (bot.name in SEARCHERS) for bot in self.seats)

    @property
    def search(self) -> bool:
        return any(self.budgets)

    @cached_property
    def scripted(self) -> tuple[bool, ...]:
        """The seats whose picks come from outside the rules and the trial's stream."""
        return tuple(bot.name in KINDS[1:] for bot in self.seats)

    @property
    def human(self) -> bool:
        return Bot("human") in self.seats

    def with_guest(self, guest: "Bots", seat: int) -> "Bots":
        return Bots((*self.seats[:seat], guest.seats[0], *self.seats[seat + 1 :]))


def read_bots(given: Any, rules_of_thumb: Sequence[str] = ()) -> Bots:
    """By seat. The last one given fills the later seats."""
    words = list(given) if isinstance(given, list | tuple) else [given]
    if not 1 <= len(words) <= SEATS:
        raise BadInput(
            f"bots names {len(words)} players. Give from 1 to {SEATS}, as in 'bots=[mcts,random]'."
        )
    texts = (
        ":".join(map(str, next(iter(word.items()))))
        if isinstance(word, dict) and word
        else str(word)
        for word in words + words[-1:] * (SEATS - len(words))
    )
    return Bots(tuple(_read_bot(text, rules_of_thumb) for text in texts))


def _read_bot(text: str, rules_of_thumb: Sequence[str]) -> Bot:
    known = {name.casefold(): name for name in (*KINDS, *rules_of_thumb)}
    first, plus, rest = text.partition("+") if not re.search(r"\de\+\d", text) else (text, "", "")
    name, colon, count = (part.strip() for part in first.casefold().partition(":"))
    if name not in known:
        raise BadInput(
            f"bots has '{text}', which is no player of this game. {nearest(name, known.values())}"
        )
    if (colon or plus) and name not in SEARCHERS:
        raise BadInput(
            f"bots has '{text}', but only {', '.join(SEARCHERS)} take a number or a base. "
            f"Write {name}."
        )
    if name not in SEARCHERS:
        return Bot(known[name])
    budget = Whole(1, 1, MAX_SIMULATIONS).read(f"{name}:N", count if colon else DEFAULT_SIMULATIONS)
    base = _read_bot(rest, rules_of_thumb) if plus else None
    if base and base.name in KINDS:
        raise BadInput(
            f"bots has '{text}', but a search builds on a rule of thumb. {nearest(rest, rules_of_thumb)}"
        )
    return Bot(name, budget or 0, base)
