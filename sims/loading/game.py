"""A game is one Python file. This module loads one, built in or a user's, and checks its shape."""

import ast
import io
import keyword
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Choice, Option
from cardlab.sims.kit.outcomes import Count, Label, Outcome
from cardlab.sims.loading.lint import calls_of, defined_in, lint
from cardlab.sims.loading.module_state import ModuleCopies
from cardlab.sims.loading.snapshot import snapshot
from cardlab.sims.loading.source import Source, files_beside
from cardlab.sims.textfiles import read_source

GAMES = Path(__file__).parents[1] / "games"
COMPANIONS = ("tuned", "exact")
MAX_OUTCOMES = 32
GOAL = Choice("points", "wins")


@dataclass(frozen=True, eq=False)
class Game:
    source: Source
    names: dict[str, Any]
    options: Mapping[str, Option]
    outcomes: Mapping[str, Outcome]
    about: str
    play: Callable[..., object]
    refuse: Callable[..., str | None] | None
    symbol: Callable[..., object] | None
    name_facts: Callable[..., Mapping[str, object]] | None
    fits: object  # as the author wrote them; the pipeline reads formulas
    corrections: tuple[str, ...]  # each raises the version, and explains a changed digest
    goal: str
    fingerprint: str  # of its text, its helpers' and all their data, as they were at the start
    spoilt: list[str] = field(default_factory=list)  # how a trial changed that data

    @cached_property
    def copies(self) -> ModuleCopies:
        return ModuleCopies(self.source)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def reports_scores(self) -> bool:
        """Shed was released before it had scores, so its digests cover none."""
        return not (self.source.built_in and self.name == "shed")

    @property
    def version(self) -> int:
        return 1 + len(self.corrections)

    def has_companion(self, kind: str) -> bool:
        return self.source.built_in and (GAMES / f"{self.name}_{kind}.py").exists()

    def companion(self, kind: str) -> ModuleType | None:
        """The tuned kernel or exact solver that lies beside a built-in game."""
        if self.has_companion(kind):
            return import_module(f"cardlab.sims.games.{self.name}_{kind}")
        return None

    @cached_property
    def trees(self) -> dict[str, ast.Module]:
        return {file: ast.parse(text) for file, text in self.source.texts().items()}

    def calls(self, *methods: str) -> list[ast.Call]:
        return [call for tree in self.trees.values() for call in calls_of(tree, set(methods))]

    def imports(self, module: str) -> bool:
        nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
        names = (getattr(n, "module", None) or (isinstance(n, ast.alias) and n.name) for n in nodes)
        return module in names

    @cached_property
    def own_names(self) -> set[str]:
        return {name for tree in self.trees.values() for name in defined_in(tree)}

    def calls_on_table(self, method: str) -> list[ast.Call]:
        table = ("table", self.play.__code__.co_varnames[0])
        return [c for c in self.calls(method) if ast.unparse(c.func).split(".")[-2] in table]

    @property
    def rules_named(self) -> list[str]:
        """The rules of thumb that its text shows."""
        named = (keyword.arg for call in self.choices for keyword in call.keywords)
        taken = ("seat", "options", "secret", "least", "most")
        return list(dict.fromkeys(name for name in named if name and name not in taken))

    @property
    def choices(self) -> list[ast.Call]:
        return [*self.surely_calls("choose"), *self.surely_calls("choose_some")]

    @property
    def default_deck(self) -> dict[str, Any] | str | None:
        """Its keys, or its name."""
        deck = self.names.get("DEFAULT_DECK")
        if not isinstance(deck, dict | str | None):
            raise BadInput(
                f"{Path(self.source.filename).name}: DEFAULT_DECK is a deck's keys, such as "
                '{"ranks": 6}, or a name, such as "cards.csv".'
            )
        return deck

    def surely_calls(self, method: str) -> list[ast.Call]:
        """Where the game has a method of its own with this name, only the calls on `table`.

        Other names for the table, and for its methods, show when the game is played.
        """
        found = self.calls_on_table(method) if method in self.own_names else self.calls(method)
        return [call for call in found if len(call.args) + len(call.keywords) > 1]


def built_in_games() -> list[str]:
    stems = sorted(path.stem for path in GAMES.glob("[a-z]*.py"))
    return [stem for stem in stems if not stem.endswith(COMPANIONS)]


@cache
def built_in(name: str) -> Source:
    if name not in built_in_games():
        raise BadInput(f"There is no game '{name}'. {nearest(name, built_in_games())}")
    path = GAMES / f"{name}.py"
    return Source(name, str(path), path.read_text("utf-8"), built_in=True)


def stamped(source: Source) -> Source:
    """With a snapshot of its data, which may have changed since the last look though no text has."""
    with redirect_stdout(io.StringIO()):
        return replace(source, stamp=snapshot(source.execute(as_game=True)))


def users_file(path: str) -> Source:
    file = Path(path).expanduser()
    text, file = read_source(file), file.resolve()
    return Source(Path(path).stem, str(file), text, files=files_beside(file, text))


def game_source(name: str) -> Source:
    return stamped(users_file(name)) if name.lower().endswith(".py") else built_in(name)


@lru_cache(maxsize=64)
def load_game(source: Source) -> Game:
    names = source.execute(as_game=True)
    file = Path(source.filename).name
    play = names.get("play")
    if not hasattr(play, "__code__") or play.__code__.co_argcount != 3:  # type: ignore[union-attr]
        raise BadInput(f"{file} needs `def play(table, rules, out):`. `cardlab new` writes one.")
    options, declared = names.get("OPTIONS", {}), names.get("OUTCOMES")
    scoring = declared in (None, {}) and any(".score" in text for text in source.texts().values())
    outcomes: Any = {} if scoring else declared
    _check_names(file, "OPTIONS", options, Option, '{"hand": Whole(7, 1, 20)}', "name")
    _check_names(file, "OUTCOMES", outcomes, Count | Label, '{"turns": Count()}', "jokers")
    if not (outcomes or scoring) or len(outcomes) > MAX_OUTCOMES:
        raise BadInput(f"{file}: OUTCOMES must name from 1 to {MAX_OUTCOMES} outcomes.")
    faults = [
        f"{source.place(line, name)}\n{fault}"
        for name, text in source.texts().items()
        for line, fault in sorted(lint(ast.parse(text), options, outcomes))
    ]
    if faults:
        raise BadInput("\n".join(faults[:12]))
    fingerprint = snapshot(names)
    if source.stamp not in ("", fingerprint):
        raise BadInput(
            f"{file} does not hold the same data each time that it is read. Let it read only "
            'files that lie beside it, and name each in full, as in "scores.json".'
        )
    outcomes = {**outcomes, "jokers": Count("jokers in the game", at_deal=True)}
    return Game(
        source,
        names,
        options,
        outcomes,
        about=str(names.get("__doc__") or source.name).strip().splitlines()[0],
        play=names["play"],
        refuse=names.get("refuse"),
        name_facts=names.get("name_facts"),
        symbol=names.get("symbol"),
        fits=names.get("FITS", []),
        corrections=tuple(names.get("CORRECTIONS", [])),
        goal=GOAL.read(f"{file}: GOAL", names.get("GOAL", "points")),
        fingerprint=fingerprint,
    )


def declared_by(name: str) -> tuple[str, Mapping[str, Option], list[str]]:
    """What a game is about, its options and its outcomes. One of ours needs no checks for that."""
    if name not in built_in_games():
        game = load_game(game_source(name))
        return game.about, game.options, list(game.outcomes)
    names = vars(import_module(f"cardlab.sims.games.{name}"))
    outcomes = [*names.get("OUTCOMES", {}), "jokers"]
    return names["__doc__"].splitlines()[0], names.get("OPTIONS", {}), outcomes


def _check_names(file: str, title: str, table: Any, kind: Any, example: str, taken: str) -> None:
    if not isinstance(table, dict) or not all(isinstance(v, kind) for v in table.values()):
        raise BadInput(f"{file} needs {title} in this form: {title} = {example}")
    for name in table:
        usable = isinstance(name, str) and name.isascii() and name.isidentifier()
        if (
            not usable
            or keyword.iskeyword(name)
            or name.startswith("_")
            or name in (taken, "trial")
        ):
            raise BadInput(
                f"{file}: {title} cannot have the name '{name}'. Use letters, digits and "
                f"underscores, begin with a letter, and leave '{taken}' and 'trial' to cardlab."
            )
