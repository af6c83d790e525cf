"""What the page can be set to, and the `cardlab run` overrides for each setting."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.compose import Files
from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.explorer.opening import opening_of
from cardlab.pipeline.explorer.pins import Pin
from cardlab.pipeline.explorer.view import SEAT, View
from cardlab.pipeline.plan.plan import Plan
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.decks.build import TYPES, build_deck, deck_keys
from cardlab.sims.decks.deck import MAX_CARDS
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.options import Choice, Flag, Option, Real, Relation, Whole, shortest_by_seat
from cardlab.sims.loading.bots import LEARNERS, SEARCHERS, SEATS, SOLVED
from cardlab.sims.loading.game import Game, load_game
from cardlab.sims.solvers.chance.sizing import is_as_quick

MOST_LEAVES = 2_000_000  # an exact answer is shown where it takes a few seconds at most
MOST_COUNTS = 120  # kinds of card with a control
COUNT = "deck.count."
ON_OFFER: tuple[str, ...] = ("flat:50", "mcts:10", "mcts:50", "mcts:200", "mcts:1000", "peek:50")
ON_OFFER += ("learned:20000", "learned", "solved")
SEARCHER = re.compile(rf"({'|'.join([*SEARCHERS, *LEARNERS, SOLVED])})(:\d+)?(\+\w+(:\d+)?)?")
SIMPLE = (Flag, Real, Whole, Choice)  # the types whose values need none of Hydra's grammar


@dataclass(frozen=True)
class Key:
    """A key with a control. At its `default` it needs no override."""

    option: Option
    default: Any

    def read(self, name: str, text: str) -> Any:
        """A typed value as its widget holds it. Raises BadInput if the widget cannot."""
        if type(self.option) in SIMPLE:
            return self.option.read(name, None if text == "null" else text)
        return text


class Catalogue:
    """The games and decks on offer. Their files are read anew for every view."""

    def __init__(self, overrides: Sequence[str], config_dirs: Sequence[str]) -> None:
        self.config_dirs, files = config_dirs, Files(config_dirs)
        self.opening = opening_of(overrides, config_dirs)
        self.games = list(dict.fromkeys([*files.options("game"), self.opening.view.game]))
        self.decks = list(dict.fromkeys([*files.options("deck"), self.opening.view.deck]))
        self.usual_deck = files.compose({})["deck"]["name"]
        self.watched: set[Path] = set()  # the user's files that some view has read
        self.last_keys: dict[tuple[str, str], dict[str, Key]] = {}  # for when a file is broken
        self.pins: dict[str, Pin] = {}  # by address
        self.logged: dict[tuple[str, str], str] = {}  # what was said, by command and identity

    def saved(self) -> dict[Path, float]:
        """When each watched file was last saved."""
        found = {}
        for path in list(self.watched):
            with suppress(OSError):  # some editors remove a file before they write it
                found[path] = path.stat().st_mtime
        return found

    def _words(self, view: View) -> list[str]:
        """All but the controls' overrides."""
        if view.game not in self.games or view.deck not in self.decks:
            raise BadInput("Choose a game and a deck from the lists.")
        opening, words = self.opening, [f"game={view.game}"]
        if view.deck != self.usual_deck:
            words.append(f"deck={view.deck}")
        if view.deck == opening.view.deck:
            words += opening.of_deck
        if view.game == opening.view.game:
            words += opening.of_game
        return [*words, *opening.always]

    def keys(self, view: View) -> dict[str, Key]:
        """The game's keys, its seats, the deck's keys, and its cards."""
        grid = Grid(self._words(view), self.config_dirs)
        _, tree = next(grid.trees())
        (source, rules), cards = grid.game(tree), deck_keys(grid.deck(tree))
        paths = [source.filename, *(Path(source.filename).parent / n for n, _ in source.files)]
        paths += [grid.files.paths.get(f"deck/{view.deck}", view.deck), tree["deck"].get("cards")]
        self.watched |= {Path(path) for path in paths if isinstance(path, str | Path)}
        game, found = load_game(source), {}
        for name, option in game.options.items():
            default = option.read(f"game.{name}", rules.get(name, option.default))
            if isinstance(option, Relation):
                built = build_deck(cards)
                option = Choice(*built.rules, about=option.about)
                default = (default or built.default_relation).casefold()
            found[f"game.{name}"] = Key(option, default)
        found |= _seats(game, view)
        own = {name: option for name, option in TYPES[cards["type"]].items() if name != "cards"}
        found |= {f"deck.{name}": Key(o, cards.get(name, o.default)) for name, o in own.items()}
        moved = {name: view.values[f"deck.{name}"] for name in own if f"deck.{name}" in view.values}
        with suppress(BadInput):  # the plan will say what is wrong with this deck
            found |= _counts(cards | moved)
        for key in view.values:
            if key.startswith(COUNT) and key not in found and "=" not in key:  # such as hearts
                found[key] = Key(Whole(None, 0, MAX_CARDS), None)
        self.last_keys[view.game, view.deck] = found
        return found

    def plan(self, view: View) -> Plan:
        """The one cell that the page is set to. Its `command` gives the same numbers."""
        words = self._words(view)
        for key, text in view.values.items():
            if "${" in text:
                raise BadInput(f"{key} cannot hold ${{...}} here. Give its value.")
            if not key.startswith(SEAT):
                words.append(f"{key}={text}")
        bots = [view.values.get(f"{SEAT}{n + 1}", "random") for n in range(SEATS)]
        if set(bots) != {"random"}:
            words.append(f"bots={written(shortest_by_seat(bots))}")
        plan = make_plan([*words, f"trials={view.trials}"], self.config_dirs)
        if len(plan.points) > 1:
            raise BadInput("That is a sweep, and the page shows one cell. Give one value.")
        cell = plan.points[0].cell
        if absent := {f"{SEAT}{n + 1}" for n in range(cell.seats, SEATS)} & set(view.values):
            values = {key: text for key, text in view.values.items() if key not in absent}
            return self.plan(replace(view, values=values))
        if view.outcome in cell.outcomes:
            words.append(f"outcome={view.outcome}")
            plan = make_plan([*words, f"trials={view.trials}"], self.config_dirs)
        asked = (
            self.opening.plan.points[0].cell.counting.way and view.game == self.opening.view.game
        )
        if view.exact and (asked or is_as_quick(cell, MOST_LEAVES)):
            with suppress(BadInput):  # a closer look may find that there is no exact answer
                return make_plan([*words, "method=exact"], self.config_dirs)
        return plan

    def pin_of(self, view: View) -> Pin | None:
        """A link from elsewhere has only the pin's address, and is planned from today's files."""
        if (pinned := view.pinned) and view.pin not in self.pins:
            self.pins[view.pin] = Pin(replace(self.plan(pinned), study=None))
        return self.pins.get(view.pin)


def misfits(view: View, keys: Mapping[str, Key]) -> Iterator[tuple[str, str]]:
    """The view's values that no control can hold, as after an edit or in an old link, and why."""
    for name, text in view.values.items():
        if name not in keys:
            yield name, f"{name}={text} is left out: there is no such key now."
        else:
            try:
                keys[name].read(name, text)
            except BadInput as fault:
                yield name, f"{fault} It is back at {written(keys[name].default)}."


def _seats(game: Game, view: View) -> dict[str, Key]:
    """All eight, of which the page shows those that the game fills."""
    choices, scores = game.choices, bool(game.surely_calls("score"))
    names = ["random", *game.rules_named, *(ON_OFFER if scores else ())]
    found = {}
    for key in (f"{SEAT}{n + 1}" for n in range(SEATS if choices else 0)):
        chosen = view.values.get(key, "")
        own = [chosen] if scores and SEARCHER.fullmatch(chosen) else []
        found[key] = Key(Choice(*dict.fromkeys([*names, *own])), "random")
    return found


def _counts(cards: Mapping[str, Any]) -> dict[str, Key]:
    """By name, or by rank in a deck of ranks and suits. Jokers have their own key."""
    faces = [face for face in build_deck(cards).faces if not face.joker]
    by_rank = cards["type"] != "listed" and all("rank" in face.attributes for face in faces)
    counts = Counter(face.attributes["rank"] if by_rank else face.name for face in faces)
    return {
        f"{COUNT}{name}": Key(Whole(count, 0, MAX_CARDS), count)
        for name, count in list(counts.items())[:MOST_COUNTS]
        if name not in cards.get("fill", ()) and "=" not in name
    }
