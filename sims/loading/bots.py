"""Who plays each seat: the value of the key `bots`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Whole, shortest_by_seat

SEATS, DEFAULT_SIMULATIONS, MAX_SIMULATIONS = 8, 200, 100_000
SEARCHERS = ("flat", "mcts", "peek")
KINDS = ("random", *SEARCHERS, "human")


@dataclass(frozen=True)
class Bots:
    """For each of the eight seats, its player's name and its simulations for a decision."""

    names: tuple[str, ...] = ("random",) * SEATS
    budgets: tuple[int, ...] = (0,) * SEATS

    @property
    def by_seat(self) -> list[str]:
        return [
            f"{name}:{n}" if n else name for name, n in zip(self.names, self.budgets, strict=True)
        ]

    @property
    def written(self) -> str | list[str]:
        """As it is typed, in its shortest form."""
        words = shortest_by_seat(self.by_seat)
        return words if len(words) > 1 else words[0]

    @property
    def search(self) -> bool:
        return any(self.budgets)

    @property
    def scripted(self) -> tuple[bool, ...]:
        """The seats whose picks come from outside the rules and the trial's stream."""
        return tuple(name in (*SEARCHERS, "human") for name in self.names)

    @property
    def human(self) -> bool:
        return "human" in self.names

    def with_guest(self, guest: "Bots", seat: int) -> "Bots":
        return Bots(
            (*self.names[:seat], guest.names[0], *self.names[seat + 1 :]),
            (*self.budgets[:seat], guest.budgets[0], *self.budgets[seat + 1 :]),
        )


def read_bots(given: Any, rules_of_thumb: Sequence[str] = ()) -> Bots:
    """By seat. The last one given fills the later seats."""
    words = list(given) if isinstance(given, list | tuple) else [given]
    if not 1 <= len(words) <= SEATS:
        raise BadInput(
            f"bots names {len(words)} players. Give from 1 to {SEATS}, as in 'bots=[mcts,random]'."
        )
    known = {name.casefold(): name for name in (*KINDS, *rules_of_thumb)}
    names, budgets = [], []
    for word in words + words[-1:] * (SEATS - len(words)):
        text = (
            ":".join(map(str, next(iter(word.items()))))
            if isinstance(word, dict) and word
            else str(word)
        )
        name, colon, count = (part.strip() for part in text.casefold().partition(":"))
        if name not in known:
            raise BadInput(
                f"bots has '{text}', which is no player of this game. {nearest(name, known.values())}"
            )
        if colon and name not in SEARCHERS:
            raise BadInput(
                f"bots has '{text}', but only {', '.join(SEARCHERS)} take a number. Write {name}."
            )
        budget = Whole(1, 1, MAX_SIMULATIONS).read(
            f"{name}:N", count if colon else DEFAULT_SIMULATIONS
        )
        names.append(known[name])
        budgets.append(budget if name in SEARCHERS and budget else 0)
    return Bots(tuple(names), tuple(budgets))
