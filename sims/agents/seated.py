"""A game that people watch or take part in: each decision is told, and a human is asked."""

from collections.abc import Callable, Sequence
from typing import Any

from cardlab.sims.agents.plain import Advice, Adviser, GuidedTable
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.pile import EVERYONE, Pile
from cardlab.sims.loading.cell import Cell


class LeftTheTable(BaseException):
    """The human's input has ended."""


def name_of(option: Any) -> str:
    if isinstance(option, tuple | list | Pile):
        return " ".join(map(name_of, option)) or "nothing"
    return str(getattr(option, "name", option) if not isinstance(option, Card) else option)


class SeatedTable(GuidedTable):
    """With a human, `say` gets only what the human seats may see. The game's notes are kept back,
    since they can give away hands."""

    WATCHED = True

    def __init__(
        self,
        cell: Cell,
        trial: int,
        adviser: Adviser,
        given: Sequence[Sequence[int]],
        say: Callable[[str], None],
        ask: Callable[[str], str],
    ) -> None:
        super().__init__(cell, trial, adviser, given, notes=True)
        self._say, self._ask = say, ask
        self._humans = sum(
            1 << n for n, name in enumerate(cell.bots.names[: cell.seats]) if name == "human"
        )
        self._fresh: dict[int, list[str]] = {}  # what has come into sight, by the seats that see it
        self.decisions: list[dict[str, Any]] = []

    def _moved(self, pile: Pile, card: Card, arrives: bool) -> None:
        super()._moved(pile, card, arrives)
        if arrives:
            self._show(card, pile._seats)

    def _show(self, thing: Any, seats: int, in_a_pile: bool = False) -> None:
        if seats & self._humans:
            self._fresh.setdefault(seats, []).append(name_of(thing))

    def _tell_luck(self, text: str) -> None:
        if self._humans:
            self.tell_news()
            self._say(text)

    def coin(self) -> bool:
        result = super().coin()
        self._tell_luck(f"A coin says {'yes' if result else 'no'}")
        return result

    def chance(self, probability: float) -> bool:
        result = super().chance(probability)
        self._tell_luck(f"A chance of {probability:.3g} says {'yes' if result else 'no'}")
        return result

    def pick(self, n: int) -> int:
        result = super().pick(n)
        self._tell_luck(f"A pick from 0 to {n - 1} gives {result}")
        return result

    def roll(self, sides: int) -> int:
        result = super().pick(sides) + 1
        self._tell_luck(f"A die of {sides} sides shows {result}")
        return result

    def tell_news(self, seat: int | None = None) -> None:
        """To all, or to the human who is about to choose."""
        for seats in list(self._fresh):
            if (
                seats == EVERYONE
                or seats == self._humans
                or (seat is not None and seats >> seat & 1)
            ):
                shown = " ".join(dict.fromkeys(self._fresh.pop(seats)))
                self._say(f"{'All see' if seats == EVERYONE else 'You see'}: {shown}")

    def _ask_human(self, seat: int, options: Any) -> int:
        self.tell_news(seat)
        self._say(f"\nYour turn, player {seat + 1}.")
        for pile in (pile for pile in self._piles if pile._seats and pile):
            holders = " and ".join(str(n + 1) for n in range(8) if pile._seats >> n & 1)
            if pile._seats == EVERYONE:
                self._say(
                    f"  Face up, from the top: {name_of(pile[:12])}{' ...' if len(pile) > 12 else ''}"
                )
            elif pile._seats >> seat & 1:
                self._say(f"  You hold: {name_of(pile)}")
            else:
                self._say(f"  Player {holders} holds {len(pile)}")
        names = [name_of(option) for option in options]
        self._say("  " + "  ".join(f"[{n}] {name}" for n, name in enumerate(names, 1)))
        while True:
            typed = self._ask(f"Choose 1 to {len(names)}: ").strip().casefold()
            if typed.isdecimal() and 1 <= int(typed) <= len(names):
                return int(typed) - 1
            if not typed.isdecimal() and typed in (folded := [name.casefold() for name in names]):
                return folded.index(typed)
            self._say(f"'{typed}' is not on offer. Type a number in brackets.")

    def _decided(
        self, seat: int, options: Any, secret: bool, pick: int, advice: Advice | None
    ) -> None:
        names = [name_of(option) for option in options]
        found: dict[str, Any] = {"seat": seat, "options": names, "pick": names[pick]}
        line = f"Player {seat + 1} chooses {names[pick]}"
        if self._humans:
            self.tell_news()
            hidden = secret and self._humans != 1 << seat
            self._say(f"Player {seat + 1} chooses in secret" if hidden else line)
        if advice:
            tried = [
                mean if n else None for n, mean in zip(advice.visits, advice.means, strict=True)
            ]
            found |= {"estimates": tried, "simulations": list(advice.visits)}
            rated = zip(names, tried, advice.visits, strict=False)
            line += ", expecting " + ", ".join(
                f"{name}: {'untried' if x is None else f'{x:.2f} (n={n})'}" for name, x, n in rated
            )
        elif len(names) > 1:
            line += f" of {', '.join(names)}"
        self.decisions.append(found)
        if len(names) > 1:
            self.note(line)
