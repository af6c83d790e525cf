"""Who plays each seat: the value of the key `bots`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Whole, shortest_by_seat

SEATS = 8
SEARCHERS = ("flat", "mcts", "peek")
LEARNED, LEARNED_RULES, EXPLOIT, SOLVED, PERFECT = MADE = (
    "learned", "learned_rules", "exploit", "solved", "perfect"
)  # fmt: skip
KINDS = ("random", *SEARCHERS, "human")  # a rule of thumb may take the name of any other player
BUDGETS = {
    **dict.fromkeys(SEARCHERS, Whole(200, 1, 100_000)),  # simulations for a decision
    **dict.fromkeys((LEARNED, LEARNED_RULES), Whole(100_000, 20, 10**9)),  # games of training
    EXPLOIT: Whole(300_000, 20, 10**9),
    PERFECT: Whole(2_000_000, 1, 30_000_000),  # positions of a deal
}


@dataclass(frozen=True)
class Bot:
    """A search's playouts follow its `base`. A learned player shuns the pick that it is `without`."""

    name: str = "random"
    budget: int = 0
    base: "Bot | None" = None
    without: str = ""
    is_rule: bool = False

    def __str__(self) -> str:
        parts = ((":", self.budget), ("+", self.base), ("/-", self.without))
        return self.name + "".join(f"{mark}{part}" for mark, part in parts if part)

    def is_a(self, *kinds: str) -> bool:
        return self.name in kinds and not self.is_rule

    @property
    def rule(self) -> str:
        """The rule of thumb that it follows or builds on, if any."""
        return self.base.rule if self.base else self.name * self.is_rule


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
        return tuple(bot.budget * bot.is_a(*SEARCHERS) for bot in self.seats)

    @property
    def search(self) -> bool:
        return any(self.budgets)

    @cached_property
    def scripted(self) -> tuple[bool, ...]:
        """The seats whose picks come from outside the rules and the trial's stream."""
        return tuple(bot.is_a(*KINDS[1:], *MADE) for bot in self.seats)

    @property
    def human(self) -> bool:
        return Bot("human") in self.seats

    def has(self, *kinds: str) -> bool:
        return any((bot.base or bot).is_a(*kinds) for bot in self.seats)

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
    known = {name.casefold(): name for name in (*MADE, *rules_of_thumb, *KINDS)}
    first, _, without = text.partition("/-")
    first, *bases = re.split(r"(?<!\de)\+", first, maxsplit=1)
    name, colon, count = (part.strip() for part in first.casefold().partition(":"))
    if name not in known:
        raise BadInput(
            f"bots has '{text}', which is no player of this game. {nearest(name, known.values())}"
        )
    bot = Bot(known[name], is_rule=known[name] in rules_of_thumb and name not in KINDS)
    if (
        (colon and not bot.is_a(*BUDGETS))
        or (bases and not bot.is_a(*SEARCHERS))
        or (without and not bot.is_a(LEARNED, EXPLOIT))
    ):
        raise BadInput(
            f"bots has '{text}', but only {', '.join(BUDGETS)} take a number, only a search takes "
            f"a base, and only a learned player can go without a pick. Write {name}."
        )
    if not bot.is_a(*BUDGETS):
        return bot
    budget = BUDGETS[name].read(f"{name}:N", count if colon else BUDGETS[name].default)
    base = _read_bot(bases[0], rules_of_thumb) if bases else None
    if base and not (base.is_rule or base.is_a(LEARNED)):
        hint = nearest(bases[0], [*rules_of_thumb, LEARNED])
        raise BadInput(f"bots has '{text}', but a base is a rule of thumb or learned. {hint}")
    return Bot(name, budget or 0, base, without.strip())
