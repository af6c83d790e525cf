"""A cell is one point of a grid: game, rules, deck and seed, and how it is played."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from cardlab.sims.decks.build import build_deck
from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import JOKER
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.game import Game, Source, load_game
from cardlab.sims.options import PerSeat, Points, Relation, read_keys
from cardlab.sims.outcomes import STATUS

View = tuple[str, ...]


def digest_of(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


class Rules:
    """A cell's rule options, as attributes: `rules.hand`."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.__dict__.update(values)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"'{name}' is not in OPTIONS. {nearest(name, self.__dict__)}")

    def __repr__(self) -> str:
        return f"Rules({self.__dict__})"


@dataclass(frozen=True, eq=False)
class Cell:
    """Plain values only, so that a worker can build the rest for itself."""

    source: Source
    options: Mapping[str, Any]
    deck_keys: Mapping[str, Any]
    seed: int = 0
    method: str = "sample"
    plain: bool = False
    joint: tuple[View, ...] = ()  # outcomes that are counted together

    def __reduce__(self) -> tuple[Any, ...]:
        return Cell, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def views(self) -> list[View]:
        return list(dict.fromkeys([*((name,) for name in self.game.outcomes), *self.joint]))

    @cached_property
    def game(self) -> Game:
        return load_game(self.source)

    @cached_property
    def deck(self) -> Deck:
        return build_deck(self.deck_keys)

    @cached_property
    def rules(self) -> Rules:
        values = dict(self.options)
        for name, option in self.game.options.items():
            if isinstance(option, PerSeat):
                values[name] = option.by_seat(values[name])
            elif isinstance(option, Relation):
                values[name] = self.deck.relation_name(values[name])
        return Rules(values)

    @property
    def columns(self) -> tuple[str, ...]:
        return (STATUS, *self.game.outcomes)

    @cached_property
    def stream_key(self) -> tuple[int, int]:
        """Rules at their defaults are left out, so that a new rule moves no old stream."""
        changed = {
            name: self.options[name]
            for name, option in self.game.options.items()
            if self.options[name] != option.read(name, option.default)
        }
        key = digest_of([self.game.name, changed, self.deck.content_digest, self.seed])
        return int(key[:16], 16), int(key[16:32], 16)

    @cached_property
    def identity(self) -> str:
        """Equal for two cells only if their counts are sure to be: it covers the code too."""
        deck = self.deck
        names = [(face.name.casefold(), face.kind.casefold()) for face in deck.faces]
        return digest_of(
            [
                self.stream_key,
                self.options,
                names,
                deck.rules,
                deck.default_relation,
                self.game.fingerprint,
            ]
        )

    @cached_property
    def known_words(self) -> frozenset[str]:
        """A game may ask for a joker whether or not the deck has any."""
        return self.deck.words | {JOKER.casefold()}

    @cached_property
    def symbols(self) -> list[str]:
        """How each card is written. The game treats cards with one symbol as the same."""
        symbol = self.game.symbol or (lambda face, rules: face.name)
        return [str(symbol(face, self.rules)) for face in self.deck.faces]

    @cached_property
    def likeness(self) -> list[int]:
        """For each card, the first card that the game cannot tell from it."""
        first: dict[object, int] = {}
        alike = self.symbols if self.game.symbol else [f.words for f in self.deck.faces]
        return [first.setdefault(key, index) for index, key in enumerate(alike)]


def make_cell(
    source: Source, options: Mapping[str, Any], deck: Mapping[str, Any], seed: int = 0
) -> Cell:
    """A checked cell, or BadInput with the reason why this deck cannot carry this game."""
    game, built = load_game(source), build_deck(deck)
    values = read_keys("game", game.options, options)
    for name, option in game.options.items():
        if isinstance(option, Points):
            _check_points(name, values[name], option, built)
        elif isinstance(option, Relation) and option.default is None:
            relation = built.relation_name(values[name])
            values[name] = None if relation == built.default_relation else relation
    cell = Cell(source, values, built.keys, seed)
    try:
        reason = game.refuse and game.refuse(built, cell.rules)
        _ = reason or cell.symbols
    except Exception as error:
        raise BadInput(source.blame(error)) from None
    if reason:
        raise BadInput(f"game={game.name} cannot be played on deck={built.name}: {reason}")
    return cell


def _check_points(name: str, points: Mapping[str, int], option: Points, deck: Deck) -> None:
    """A short deck may lack some of the default cards, but not all, and not the user's own."""
    default = option.read(name, option.default)
    missing = [word for word in points if word.casefold() not in deck.words]
    if len(missing) < len(points):
        missing = [word for word in missing if points[word] != default.get(word)]
    if missing:
        words = dict.fromkeys(
            v for face in deck.faces for v in (face.attributes.values() or [face.name])
        )
        fix = "Add deck.jokers=2." if missing == [JOKER.casefold()] else nearest(missing[0], words)
        raise BadInput(
            f"game.{name} names {', '.join(missing)}, which matches no card of deck={deck.name}. "
            f"{fix} For example: 'game.{name}={{{next(iter(words))}:2}}'"
        )
