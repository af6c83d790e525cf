"""Who plays each seat: the value of the key `bots`."""

from dataclasses import dataclass
from functools import cached_property

from cardlab.sims.kit.options import shortest_by_seat

SEATS = 8
RANDOM, HUMAN, SOLVED, PERFECT = "random", "human", "solved", "perfect"
SEARCHERS = ("flat", "mcts", "peek")
LEARNED, LEARNED_RULES, EXPLOIT = LEARNERS = ("learned", "learned_rules", "exploit")


@dataclass(frozen=True)
class Bot:
    """A search's playouts follow its `base`, and a learned player starts from its own.

    A learned player shuns the pick that it is `without`.
    """

    name: str = RANDOM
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
        if self.base:
            return self.base.rule
        return self.name if self.is_rule else ""

    @property
    def quick(self) -> "Bot":
        """The base of a search, and else itself."""
        return self.base if self.base and self.is_a(*SEARCHERS) else self

    @property
    def is_player(self) -> bool:
        """Whether its picks come from outside the rules and the trial's stream."""
        return not self.is_rule and self.name != RANDOM


@dataclass(frozen=True)
class Bots:
    """The player of each of the eight seats."""

    seats: tuple[Bot, ...] = (Bot(),) * SEATS

    @staticmethod
    def of(bot: Bot) -> "Bots":
        """In every seat."""
        return Bots((bot,) * SEATS)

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
        return tuple(bot.budget if bot.is_a(*SEARCHERS) else 0 for bot in self.seats)

    @property
    def search(self) -> bool:
        return any(self.budgets)

    @cached_property
    def scripted(self) -> tuple[bool, ...]:
        return tuple(bot.is_player for bot in self.seats)

    @property
    def human(self) -> bool:
        return Bot(HUMAN) in self.seats

    def has(self, *kinds: str) -> bool:
        return any(bot.quick.is_a(*kinds) for bot in self.seats)

    def with_guest(self, guest: "Bots", *seats: int) -> "Bots":
        return Bots(
            tuple(guest.seats[0] if n in seats else bot for n, bot in enumerate(self.seats))
        )
