"""A cell is one point of a grid: game, rules, deck and seed, and how it is played."""

import hashlib
import json
from collections.abc import Container, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from cardlab.sims.decks.build import build_deck
from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import JOKER
from cardlab.sims.errors import nearest
from cardlab.sims.kit.options import PerSeat, Relation
from cardlab.sims.kit.outcomes import (
    STATUS,
    Count,
    Label,
    Outcome,
    Reported,
    Score,
    TeamScore,
    WinShare,
    YesNo,
    seat_words,
)
from cardlab.sims.loading.bots import Bots
from cardlab.sims.loading.game import Game, load_game
from cardlab.sims.loading.source import Source
from cardlab.sims.loading.versions import versions_for

WINS = ("won", "win", "wins", "cleared", "solved", "success")
View = tuple[str, ...]


def digest_of(value: object) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def result_column(outcomes: Container[str], seat: int, what: str) -> str:
    """The outcome that has the seat's `score` or `wins`. Where it has partners, they are the team's."""
    of_team = f"p{seat + 1}_team_{what}"
    return of_team if of_team in outcomes else f"p{seat + 1}_{what}"


class Rules:
    """A cell's rule options, as attributes: `rules.hand`."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.__dict__.update(values)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"'{name}' is not in OPTIONS. {nearest(name, self.__dict__)}")

    def __repr__(self) -> str:
        return f"Rules({self.__dict__})"


@dataclass(frozen=True)
class Shape:
    """What the game's text and some random games show of it."""

    seats: int = 0  # that choose or score
    chooses: bool = False
    scores: bool = False
    scores_finely: bool = False  # whether a score was no whole number of hundredths
    rules_of_thumb: tuple[str, ...] = ()
    idle: int = 0  # the seats, as bits, that were never seen to choose or score
    changes_its_module: bool = False  # so that each trial must start from it as it was loaded
    has_teams: bool = False
    teams: tuple[tuple[int, ...], ...] = ()  # of all the seats, where every game has the same


@dataclass(frozen=True, eq=False)
class Seating:
    """Who plays, and on whose deals."""

    bots: Bots = Bots()
    guest: Bots | None = None  # its first player takes each side in turn, among `bots`
    stream: tuple[int, int] | None = None  # that of the cell that it is paired with
    baseline: "Cell | None" = None  # is played on the same trials, for the differences from it


@dataclass(frozen=True)
class Counting:
    """What is collected, and how."""

    method: str = "sample"
    way: str = ""  # to an exact answer: solver, deals or tree
    units: int = 0  # the parts into which a tree is cut
    orders_copies: bool = False  # whether a tree must decide in which order a set has its copies
    joint: tuple[View, ...] = ()  # outcomes that are counted together
    scored: bool = False  # whether the seats' scores and wins are outcomes
    by_team: bool = False  # whether the teams' scores are too, and a guest takes a whole team
    ratios: tuple[tuple[str, str], ...] = ()  # of outcomes, for the differences from a baseline
    statistics: bool = False  # of play, for a playtest
    explained: bool = False  # whether its learned players are also written down as rules


@dataclass(frozen=True, eq=False)
class Cell:
    """Plain values only, so that a worker can build the rest for itself."""

    source: Source
    options: Mapping[str, Any]
    deck_keys: Mapping[str, Any]
    seed: int = 0
    plain: bool = False
    given_goal: str | None = None  # in place of the game's own
    classes: tuple[int, ...] = ()  # in place of `likeness`: all that the rules never tell apart
    shape: Shape = Shape()
    seating: Seating = Seating()
    counting: Counting = Counting()

    def with_seating(self, **changes: Any) -> "Cell":
        return replace(self, seating=replace(self.seating, **changes))

    def with_counting(self, **changes: Any) -> "Cell":
        return replace(self, counting=replace(self.counting, **changes))

    def with_results(self) -> "Cell":
        """With what each seat wants among its outcomes: its scores and wins, and its team's."""
        scores = self.shape.scores
        return self.with_counting(scored=scores, by_team=scores and self.shape.has_teams)

    @property
    def seats(self) -> int:
        return self.shape.seats

    @property
    def sides(self) -> tuple[tuple[int, ...], ...]:
        """The teams that play against each other, or else each seat alone."""
        if self.counting.by_team and len(self.shape.teams) > 1:
            return self.shape.teams
        return tuple((seat,) for seat in range(self.seats))

    def result_of(self, seat: int, what: str) -> str:
        return result_column(self.outcomes, seat, what)

    @property
    def bots(self) -> Bots:
        return self.seating.bots

    @property
    def rules_by_seat(self) -> Sequence[str]:
        """Each seat's rule of thumb."""
        return self.bots.rules

    def __reduce__(self) -> tuple[Any, ...]:
        return Cell, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def views(self) -> list[View]:
        return list(dict.fromkeys([*((name,) for name in self.outcomes), *self.counting.joint]))

    @cached_property
    def game(self) -> Game:
        return load_game(self.source)

    @cached_property
    def deck(self) -> Deck:
        return build_deck(self.deck_keys)

    @cached_property
    def rules(self) -> Rules:
        values = deepcopy(dict(self.options))  # a game may spoil its own copy
        for name, option in self.game.options.items():
            if isinstance(option, PerSeat):
                values[name] = option.by_seat(values[name])
            elif isinstance(option, Relation):
                values[name] = self.deck.relation_name(values[name])
        return Rules(values)

    @cached_property
    def reported(self) -> tuple[Reported, ...]:
        """The game's own outcomes, and then each seat's score and share of wins."""
        found = [Reported(name, kind) for name, kind in self.game.outcomes.items()]
        seats = range(self.seats if self.counting.scored else 0)
        found += [Reported(f"p{n + 1}_score", Score(f"score of player {n + 1}"), n) for n in seats]
        for n in seats if self.seats > 1 else ():
            found.append(
                Reported(f"p{n + 1}_wins", WinShare(f"share of wins of player {n + 1}"), n)
            )
        for n in seats if self.counting.by_team else ():
            found.append(
                Reported(f"p{n + 1}_team_score", TeamScore(f"score of player {n + 1}'s team"), n)
            )
        return tuple(one for one in found if one.seat is None or one.name not in self.game.outcomes)

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        return {one.name: one.kind for one in self.reported}

    @cached_property
    def length(self) -> str:
        """The outcome that says how long a game was: the first count."""
        counts = {name: kind for name, kind in self.outcomes.items() if isinstance(kind, Count)}
        plain = [
            name
            for name, kind in counts.items()
            if isinstance(kind, Score) or not (kind.at_deal or isinstance(kind, YesNo))
        ]
        return (plain or list(counts))[0]

    @cached_property
    def winner(self) -> str | None:
        """The first label whose words are seats."""
        labels = {n: k for n, k in self.game.outcomes.items() if isinstance(k, Label)}
        return next((name for name, kind in labels.items() if seat_words(kind.words)), None)

    @cached_property
    def won_column(self) -> int:
        """That of the YesNo which says that a patience came out, or 0."""
        answers = [name for name, kind in self.game.outcomes.items() if isinstance(kind, YesNo)]
        named = [name for name in answers if name.casefold() in WINS]
        return self.columns.index(named[0]) if named else 0

    @cached_property
    def has_twins(self) -> bool:
        """Whether `symbol` calls some cards alike that are not copies."""
        return self.likeness != self.deck.first_copies

    def by_points(self, points: Mapping[str, int]) -> list[int]:
        """The cards' places in the deck, those with most points first."""
        return sorted(range(len(self.deck)), key=lambda n: -self.deck.faces[n].points(points))

    @property
    def columns(self) -> tuple[str, ...]:
        return (STATUS, *self.outcomes)

    @cached_property
    def stream_key(self) -> tuple[int, int]:
        """Rules at their defaults are left out, so that a new rule moves no old stream."""
        if self.seating.stream:
            return self.seating.stream
        changed = {
            name: self.options[name]
            for name, option in self.game.options.items()
            if self.options[name] != option.read(name, option.default)
        }
        players = [self.bots.written] if self.bots != Bots() else []
        key = digest_of([self.game.name, changed, self.deck.content_digest, self.seed, *players])
        return int(key[:16], 16), int(key[16:32], 16)

    @property
    def signed_key(self) -> tuple[int, ...]:
        return tuple((half + 2**63) % 2**64 - 2**63 for half in self.stream_key)

    @property
    def options_as_released(self) -> dict[str, Any]:
        """An option that a built-in game has gained is left out at its default."""
        gained = self.game.names.get("LATER_OPTIONS", ()) if self.source.built_in else ()
        later = {name: self.game.options[name].default for name in gained}
        return {n: v for n, v in self.options.items() if n not in later or v != later[n]}

    @property
    def versions(self) -> dict[str, int]:
        """Of the parts of cardlab that decide its counts."""
        return versions_for(bot for turn in self.turns for bot in turn.bots.seats)

    @cached_property
    def identity(self) -> str:
        """Equal for two cells only if their counts are sure to be: it covers behaviour, not speed."""
        deck, seating, counting = self.deck, self.seating, self.counting
        files = [hashlib.sha256(data).hexdigest() for _, data in self.source.files]
        return digest_of(
            {
                "stream": self.stream_key,
                "code": self.game.version
                if self.source.built_in
                else [self.game.fingerprint, files],
                "options": self.options_as_released,
                "goal": self.goal if any(self.turns[0].bots.scripted) else None,
                "cards": [(face.name.casefold(), face.kind.casefold()) for face in deck.faces],
                "deck": [deck.content_digest, deck.rules, deck.default_relation],
                "classes": self.classes,
                "players": [self.bots.written, seating.guest and seating.guest.written],
                "baseline": seating.baseline and [seating.baseline.identity, counting.ratios],
                "way": [counting.way, counting.units, counting.orders_copies],
                "columns": [self.columns, counting.statistics, self.shape.idle],
                "versions": self.versions,
            }
        )

    @cached_property
    def turns(self) -> list["Cell"]:
        """The cells whose games make up one trial: itself, or one for each side of its guest."""
        if not (guest := self.seating.guest):
            return [self]
        seated = (self.bots.with_guest(guest, *side) for side in self.sides)
        return [replace(self, seating=Seating(bots, stream=self.stream_key)) for bots in seated]

    @property
    def goal(self) -> str:
        return self.given_goal or self.game.goal

    @property
    def wants_wins(self) -> bool:
        """A seat that plays alone always wins, so it wants points."""
        return self.goal == "wins" and self.seats > 1

    @cached_property
    def bare(self) -> "Cell":
        """Its rules, deck, goal and seed, with nothing of who plays or of what is counted."""
        return replace(self, classes=(), seating=Seating(), counting=Counting()).with_results()

    @cached_property
    def rules_alone(self) -> "Cell":
        """The same without its seed, for what holds of the game whatever the deals."""
        return replace(self.bare, seed=0)

    @property
    def searches(self) -> bool:
        return self.turns[0].bots.search

    @cached_property
    def watched(self) -> bool:
        """Whether it is played through a State, which tells what each seat sees."""
        return any(self.bots.scripted) or self.counting.statistics

    @property
    def simulations(self) -> int:
        """For a decision of each seat, in one trial."""
        return sum(sum(turn.bots.budgets[: self.seats]) for turn in self.turns)

    @cached_property
    def known_words(self) -> frozenset[str]:
        """A game may ask for a joker whether or not the deck has any."""
        return self.deck.uncut.words | self.deck.words | {JOKER.casefold()}

    @cached_property
    def symbols(self) -> list[str]:
        """How each card is written. The game treats cards with one symbol as the same."""
        symbol = self.game.symbol or (lambda face, rules: face.name)
        return [str(symbol(face, self.rules)) for face in self.deck.faces]

    @cached_property
    def likeness(self) -> list[int]:
        """For each card, the first card that the game cannot tell from it."""
        if self.classes:
            return list(self.classes)
        first: dict[object, int] = {}
        alike = self.symbols if self.game.symbol else [f.words for f in self.deck.faces]
        return [first.setdefault(key, index) for index, key in enumerate(alike)]
