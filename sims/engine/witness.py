"""A dealer in plain Python that keeps what happens in words, with who saw it."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal

from cardlab.sims.compiler.stdlib.primitives import is_users_object
from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.table_talk import as_hand, present_trick, seat_facts
from cardlab.sims.engine.variables import Path, name_of_pile, parts_of, pile_paths, users_variables
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.observation import Observation, SeenPile
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS, Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.determinism import users_place

Kind = Literal["arrives", "turned", "shuffle", "shown", "die", "facts", "options", "pick"]


@dataclass(frozen=True)
class Happening:
    """`seats` are bits: those who see its text and cards. `place` is a file and a line."""

    kind: Kind
    seats: int
    place: tuple[str, int]
    text: str = ""
    cards: tuple[Card, ...] = ()
    pile: Pile | None = None
    actor: int = -1


@dataclass(frozen=True)
class MadeChoice:
    seat: int
    options: Sequence[str]
    pick: int


def in_words(thing: object, depth: int = 3) -> str:
    if isinstance(thing, Pile | tuple | list | range) and depth:
        parts = [in_words(part, depth - 1) for part in thing]
        return (", " if any(" " in part for part in parts) else " ").join(parts) or "nothing"
    if isinstance(thing, Enum):
        return thing.name
    if isinstance(thing, bool | None):
        return {True: "yes", False: "no", None: "none"}[thing]
    if is_users_object(thing) and not _has_own_text(thing) and depth:
        fields = getattr(thing, "__dict__", {}).items()
        listed = ", ".join(f"{name}: {in_words(part, depth - 1)}" for name, part in fields)
        return str(getattr(thing, "name", None) or f"{type(thing).__name__} ({listed})")
    return str(thing)


def _has_own_text(thing: object) -> bool:
    return type(thing).__str__ is not object.__str__


def option_in_words(option: object) -> str:
    """To be offered a pile is not to see into it."""
    return f"pile {option._number + 1}" if isinstance(option, Pile) else in_words(option)


def cards_in(thing: object) -> tuple[Card, ...]:
    return tuple(part for _, part in parts_of(thing, ()) if isinstance(part, Card))


class Witness(PlainDealer):
    """`at_choice` is called before each pick, with the table, the seat and its options."""

    def __init__(
        self,
        cell: Cell,
        trial: int,
        given: Sequence[Sequence[int]] = (),
        script: Iterable[int] | None = None,
        at_choice: Callable[[Table, int, Any], None] = lambda *_: None,
    ) -> None:
        super().__init__(cell, trial, given, script)
        self.at_choice = at_choice
        self.events: list[Happening] = []
        self.piles: list[Pile] = []
        self.paths: dict[Pile, Path] = {}
        self.made_decisions: list[MadeChoice] = []
        self.question, self.facts = "", dict[str, Any]()
        self.option_facts: dict[str, list[str]] = {}
        self.chosen: list[str] = []  # so far, in a choice of several
        self._last_choice = (self.question, self.facts, self.chosen)

    def _add(self, kind: Kind, seats: int, text: str = "", **more: Any) -> None:
        self.events.append(Happening(kind, seats, users_place(), text, **more))

    def made(self, pile: Pile) -> None:
        pile._line = users_place()[1]
        self.piles.append(pile)

    def arrived(self, pile: Pile, position: int) -> None:
        self._add("arrives", pile._seats, cards=(pile._cards[position],), pile=pile)

    def exposed(self, pile: Pile, before: int) -> None:
        if pile and pile._seats & ~before:
            self._add("turned", pile._seats & ~before, cards=tuple(pile._cards), pile=pile)

    def shuffle(self, pile: Pile) -> None:
        super().shuffle(pile)
        self._add("shuffle", EVERYONE, pile=pile)

    def shown(self, thing: object, seats: int) -> None:
        piles = [list(part) for _, part in parts_of(thing, ()) if isinstance(part, Pile)]
        self._add("shown", seats, in_words(thing), cards=cards_in(thing) + cards_in(piles))

    def ask(self, question: str) -> None:
        self.question = question or self.question

    def told(self, name: str, fact: object) -> None:
        self.facts[name] = fact

    def goes_on(self, picked: int) -> None:
        self.question, self.facts, self.chosen = self._last_choice

    def weighs_options(self, seat: int) -> bool:
        return True

    def told_of_option(self, position: int, name: str, fact: object) -> None:
        self.option_facts.setdefault(name, []).append(in_words(fact))

    def _thrown(self, what: str, result: object, seats: int) -> None:
        self._add("die", seats, f"{what} {result}")

    def coin(self, seats: int) -> bool:
        self._thrown("A coin says", in_words(result := super().coin(seats)), seats)
        return result

    def chance(self, probability: float, seats: int) -> bool:
        result = super().chance(probability, seats)
        self._thrown("Chance says", in_words(result), seats)
        return result

    def below(self, n: int, seats: int) -> int:
        self._thrown("A random number is", result := self._number_below(n, seats), seats)
        return result

    def roll(self, sides: int, seats: int) -> int:
        self._thrown("A die shows", result := self._number_below(sides, seats) + 1, seats)
        return result

    def _number_below(self, n: int, seats: int) -> int:
        return super().below(n, seats)

    def decide(self, table: Table, seat: int, options: Any, secret: bool, advised: int) -> int:
        names = list(map(option_in_words, options))
        offered = tuple(card for option in options for card in cards_in(option))
        facts = repr([(name, in_words(value)) for name, value in self.facts.items()])
        facts += repr(self.option_facts)
        self._add("options", 1 << seat, "\n".join(names), cards=offered, actor=seat)
        self._add("facts", 1 << seat, facts, actor=seat)
        pick = self.pick_for(table, seat, options, secret, advised)
        seats = 1 << seat if secret else EVERYONE
        self._add("pick", seats, names[pick], cards=cards_in(options[pick]), actor=seat)
        self.made_decisions.append(MadeChoice(seat, names, pick))
        self._last_choice = (self.question, self.facts, [*self.chosen, names[pick]])
        self.question, self.facts, self.option_facts, self.chosen = "", {}, {}, []
        return pick

    def pick_for(
        self, table: Table, seat: int, options: Options, secret: bool, advised: int
    ) -> int:
        self.at_choice(table, seat, options)
        return super().decide(table, seat, options, secret, advised)

    def name_piles(self) -> None:
        """From the variables of the game, which must be waiting."""
        for pile, path in pile_paths(users_variables()).items():
            self.paths[pile] = max(self.paths.get(pile, ()), path, key=len)

    def title(self, pile: Any) -> str:
        owner = f" of player {pile._owner + 1}" if pile._owner >= 0 else ""
        return name_of_pile(pile, self.paths.get(pile)) + owner

    def story(self, seat: int, start: int = 0) -> Iterator[str]:
        """What the seat has seen since that event."""
        for moves, run in itertools.groupby(self.events[start:], lambda e: e.kind == "arrives"):
            if moves:
                yield from self._moves(list(run), seat)
            else:
                yield from filter(None, (self._sentence(event, seat) for event in run))

    def _moves(self, events: list[Happening], seat: int) -> Iterator[str]:
        for pile in dict.fromkeys(event.pile for event in events):
            arrived = [event for event in events if event.pile is pile]
            seen = [repr(event.cards[0]) for event in arrived if event.seats >> seat & 1]
            hidden = len(arrived) - len(seen)
            cards = [*seen, *([f"{hidden} unseen"] if hidden else [])]
            yield f"To {self.title(pile)}: {in_words(cards)}"

    def _sentence(self, event: Happening, seat: int) -> str:
        sees, who = event.seats >> seat & 1, "All see" if event.seats == EVERYONE else "You see"
        if sees and event.kind == "pick":
            return f"Player {event.actor + 1} chooses {event.text}"
        if event.kind == "shuffle":
            return f"Shuffled: {self.title(event.pile)}"
        if sees and event.kind == "turned":
            return f"{who} {self.title(event.pile)}: {in_words(event.cards)}"
        if sees and event.kind == "shown":
            return f"{who}: {event.text}"
        return event.text if sees and event.kind == "die" else ""

    def _in_trick(self, pile: Pile, seat: int) -> int | None:
        """From what all have seen: the cards of the pile that were laid as they were picked."""
        picks = [e for e in self.events if e.kind == "pick" and e.seats == EVERYONE and e.cards]
        if pile._owner >= 0 or pile._seats != EVERYONE:
            return None
        laid = zip(reversed(picks), pile._cards, strict=False)
        layers = [
            pick.actor for pick, _ in itertools.takewhile(lambda p: p[0].cards == (p[1],), laid)
        ]
        return present_trick(layers[::-1], seat)

    def observation(self, table: Table, seat: int, options: Any, start: int = 0) -> Observation:
        """At a choice of this seat, with the events from `start` on."""
        self.name_piles()
        piles = [
            SeenPile(
                name_of_pile(pile, self.paths.get(pile)),
                pile._owner if pile._owner >= 0 else None,
                len(pile),
                list(map(repr, pile._cards)) if pile._seats >> seat & 1 else None,
                as_hand(pile._cards) if pile._owner == seat and pile._seats == 1 << seat else None,
                self._in_trick(pile, seat),
            )
            for pile in self.piles
        ]
        facts = {name: in_words(value) for name, value in self.facts.items()}
        for name in seat_facts(self.cell.game) & self.facts.keys():
            if type(value := self.facts[name]) is int and 0 <= value < self.cell.seats:
                facts[name] = f"player {value + 1}"
        if self.chosen:
            facts["chosen so far"] = in_words(self.chosen)
        named = [self.title(o) if isinstance(o, Pile) else in_words(o) for o in options]
        events = list(self.story(seat, start))
        partners = [n for n in range(MAX_SEATS) if table._team_of(seat) & (1 << n) and n != seat]
        scores, known = list(table._scores), partners if self.cell.shape.teams else []
        return Observation(
            seat, events, piles, scores, facts, self.question, named, self.option_facts, known
        )
