"""A game is one Python file. This module loads one, built in or a user's, and checks its shape."""

import ast
import hashlib
import keyword
import linecache
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.lint import guard_loops, lint
from cardlab.sims.options import Option
from cardlab.sims.outcomes import Count, Label, Outcome, YesNo

GAMES = Path(__file__).parent / "games"
COMPANIONS = ("tuned", "exact")
MAX_OUTCOMES = 32


@dataclass(frozen=True)
class Source:
    """A Python file as a plain value, so that it can travel to a worker or into a stored run."""

    name: str
    filename: str
    text: str
    built_in: bool = False

    def execute(
        self, transform: Callable[[ast.Module], ast.Module] = lambda t: t
    ) -> dict[str, Any]:
        """Run the file, and return what it defines."""
        lines = self.text.splitlines(keepends=True)
        linecache.cache[self.filename] = (len(self.text), None, lines, self.filename)
        names: dict[str, Any] = {"__name__": __name__, "__file__": self.filename}
        try:
            tree = transform(ast.parse(self.text, self.filename))
            exec(compile(tree, self.filename, "exec", dont_inherit=True), names)
        except SyntaxError as error:
            raise BadInput(f"{self.place(error.lineno or 1)}\n{error.msg}.") from None
        except (Exception, SystemExit) as error:
            raise BadInput(self.blame(error)) from None
        return names

    def place(self, line: int) -> str:
        code = self.text.split("\n")[line - 1 : line] or [""]
        return f"{Path(self.filename).name}, line {line}: {code[0].strip()}"

    def blame(self, error: BaseException) -> str:
        """An exception as the last line of this file that it passed through, and its message."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.filename]
        ours = type(error).__module__.startswith("cardlab")
        message = str(error) if ours else f"{type(error).__name__}: {error}"
        owner = getattr(error, "obj", None)
        if isinstance(error, AttributeError) and type(owner).__module__.startswith("cardlab"):
            message += f". {nearest(error.name, (n for n in dir(owner) if n[0] != '_'))}"
        return f"{self.place(lines[-1]) if lines else Path(self.filename).name}\n{message}"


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
    fits: object  # as the author wrote them; the pipeline reads formulas
    corrections: tuple[str, ...]  # each raises the version, and explains a changed digest

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def version(self) -> int:
        return 1 + len(self.corrections)

    @cached_property
    def length(self) -> str:
        """The outcome that says how long a game was: the first count."""
        counts = [name for name, kind in self.outcomes.items() if isinstance(kind, Count)]
        plain = [
            n
            for n in counts
            if not self.outcomes[n].at_deal and not isinstance(self.outcomes[n], YesNo)
        ]
        return (plain or counts)[0]

    def about_outcome(self, name: str) -> str:
        return self.outcomes[name].about or name.replace("_", " ")

    def companion(self, kind: str) -> ModuleType | None:
        """The tuned kernel or exact solver that lies beside a built-in game."""
        if self.source.built_in and (GAMES / f"{self.name}_{kind}.py").exists():
            return import_module(f"cardlab.sims.games.{self.name}_{kind}")
        return None

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the game's file, with constants that it reads from elsewhere, or the kit."""
        used = _names_used(compile(self.source.text, "", "exec", dont_inherit=True))
        constants = {name: _constant(self.names[name]) for name in sorted(used & set(self.names))}
        return hashlib.sha256(
            repr((sims_fingerprint(), self.source.text, constants)).encode()
        ).hexdigest()


def _names_used(code: CodeType) -> set[str]:
    inner = (_names_used(const) for const in code.co_consts if isinstance(const, CodeType))
    return {name for name in code.co_names if not name.startswith("__")}.union(*inner)


def _constant(value: Any) -> object:
    if isinstance(value, tuple | list):
        return [_constant(item) for item in value]
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return value.tolist()
    return value if isinstance(value, int | float | str) else None


def fingerprint_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py")):
        digest.update(f"{name}\0{(folder / name).read_text('utf-8')}\0".encode())
    return digest.hexdigest()


@cache
def sims_fingerprint() -> str:
    return fingerprint_of(Path(__file__).parent)


def built_in_games() -> list[str]:
    stems = sorted(path.stem for path in GAMES.glob("[a-z]*.py"))
    return [stem for stem in stems if not stem.endswith(COMPANIONS)]


@cache
def built_in(name: str) -> Source:
    if name not in built_in_games():
        raise BadInput(f"There is no game '{name}'. {nearest(name, built_in_games())}")
    path = GAMES / f"{name}.py"
    return Source(name, str(path), path.read_text("utf-8"), built_in=True)


@lru_cache(maxsize=64)
def load_game(source: Source) -> Game:
    names = source.execute(guard_loops)
    file = Path(source.filename).name
    play = names.get("play")
    if not hasattr(play, "__code__") or play.__code__.co_argcount != 3:  # type: ignore[union-attr]
        raise BadInput(f"{file} needs `def play(table, rules, out):`. `cardlab new` writes one.")
    options, outcomes = names.get("OPTIONS", {}), names.get("OUTCOMES")
    _check_names(file, "OPTIONS", options, Option, '{"hand": Whole(7, 1, 20)}', "name")
    _check_names(file, "OUTCOMES", outcomes, Count | Label, '{"turns": Count()}', "jokers")
    if not outcomes or len(outcomes) > MAX_OUTCOMES:
        raise BadInput(f"{file}: OUTCOMES must name from 1 to {MAX_OUTCOMES} outcomes.")
    for line, fault in lint(ast.parse(source.text), options, outcomes):
        raise BadInput(f"{source.place(line)}\n{fault}")
    outcomes = {**outcomes, "jokers": Count("jokers in the game", at_deal=True)}
    return Game(
        source,
        names,
        options,
        outcomes,
        about=str(names.get("__doc__") or source.name).strip().splitlines()[0],
        play=names["play"],
        refuse=names.get("refuse"),
        symbol=names.get("symbol"),
        fits=names.get("FITS", []),
        corrections=tuple(names.get("CORRECTIONS", [])),
    )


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
