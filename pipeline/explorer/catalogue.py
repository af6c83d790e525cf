"""What the page can be set to, and the `cardlab run` overrides for each setting."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.compose import Files
from cardlab.pipeline.config.plan import Plan, game_source, written
from cardlab.pipeline.config.planning import make_plan
from cardlab.pipeline.config.settings import CONF
from cardlab.sims.decks.build import TYPES, build_deck, deck_keys
from cardlab.sims.errors import BadInput
from cardlab.sims.exact.sizing import is_as_quick
from cardlab.sims.game import load_game
from cardlab.sims.options import Choice, Option, Relation
from cardlab.sims.textfiles import parse_yaml, read_text

# An exact answer is shown where it takes a few seconds at most.
MOST_LEAVES = 2_000_000


@dataclass(frozen=True)
class Key:
    """A key with a control. At its `default` it needs no override."""

    option: Option
    default: Any
    opening: Any


class Catalogue:
    """The games and decks on offer. The opening game keeps the study that it opened with."""

    def __init__(self, overrides: Sequence[str], config_dirs: Sequence[str]) -> None:
        opens = CONF / "explorer.yaml"
        plan = make_plan(overrides or parse_yaml(read_text(opens), opens)["opens"], config_dirs)
        if not plan.points:
            raise BadInput("The explorer needs a game. Add one, such as game=war.")
        self.config_dirs, self.files = config_dirs, Files(config_dirs)
        self.opening = point = plan.points[0]
        source, study = point.cell.source, plan.study
        self.study = study and (study.name if study.built_in else study.filename)
        typed = dict(text.partition("=")[::2] for text in overrides)
        self.game = source.name if source.built_in else typed.get("game", source.filename)
        self.deck = typed["deck"] if Path(typed.get("deck", "")).is_file() else point.cell.deck.name
        self.games = list(dict.fromkeys([*self.files.options("game"), self.game]))
        self.decks = list(dict.fromkeys([*self.files.options("deck"), self.deck]))
        self.keys(self.game, self.deck)

    def keys(self, game: str, deck: str) -> dict[str, Key]:
        """The deck's keys, and then the game's."""
        if game not in self.games or deck not in self.decks:
            raise BadInput("Choose a game and a deck from the lists.")
        tree = self.files.compose({"game": game, "deck": deck})
        cards, rules = deck_keys(tree["deck"]), tree["game"]
        found = {
            f"deck.{name}": (option, cards[name])
            for name, option in TYPES[cards["type"]].items()
            if name != "cards"
        }
        for name, option in load_game(game_source(str(rules.get("name")))).options.items():
            default = option.read(f"game.{name}", rules.get(name, option.default))
            if isinstance(option, Relation):
                built = build_deck(cards)
                option = Choice(*built.rules, about=option.about)
                default = (default or built.default_relation).casefold()
            found[f"game.{name}"] = (option, default)
        opened = self.opening.params if (game, deck) == (self.game, self.deck) else {}
        return {key: Key(o, value, opened.get(key, value)) for key, (o, value) in found.items()}

    def plan(
        self, game: str, deck: str, values: Mapping[str, Any], trials: int, exact: bool
    ) -> Plan:
        """The one cell that the page is set to. Its `command` gives the same numbers."""
        keys, words = self.keys(game, deck), [f"game={game}"]
        words += [f"deck={deck}"] * (deck != self.files.compose({})["deck"]["name"])
        for key, value in values.items():
            if "${" in (text := written(value)):
                raise BadInput(
                    f"{key} cannot hold ${{...}} here. Give {keys[key].option.allowed()}."
                )
            words += [f"{key}={text}"] * (text != written(keys[key].default))
        words += [f"study={self.study}"] * bool(self.study and game == self.game)
        words += [f"seed={self.opening.cell.seed}"] * bool(self.opening.cell.seed)
        words += ["plain=true"] * self.opening.cell.plain
        plan = make_plan([*words, f"trials={trials}"], self.config_dirs)
        if len(plan.points) > 1:
            raise BadInput("That is a sweep, and the page shows one cell. Give one value.")
        if exact and is_as_quick(plan.points[0].cell, MOST_LEAVES):
            with suppress(BadInput):  # a closer look may find that there is no exact answer
                return make_plan([*words, "method=exact"], self.config_dirs)
        return plan
