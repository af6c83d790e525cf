"""The variables of a game in plain Python, as its author named them."""

import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from cardlab.sims.compiler.stdlib.primitives import is_users_object
from cardlab.sims.kit.pile import Pile

DEPTH, WIDEST = 3, 64
Path = tuple[str | int, ...]  # a variable, and then fields, keys and positions


def users_variables(innermost: bool = False) -> dict[str, Any]:
    """Of the game's open calls, the outermost first; or of the innermost alone."""
    found: dict[str, Any] = {}
    frame: FrameType | None = sys._getframe()
    while frame and not (innermost and found):
        if "__source__" in frame.f_globals:
            found = {n: v for n, v in frame.f_locals.items() if n[0].isalpha()} | found
        frame = frame.f_back
    return found


def parts_of(thing: object, path: Path) -> Iterator[tuple[Path, Any]]:
    """The thing, and all that lies in it."""
    yield path, thing
    inner: Any = ()
    if isinstance(thing, tuple) and hasattr(thing, "_fields"):
        inner = zip(thing._fields, thing, strict=True)
    elif isinstance(thing, list | tuple):
        inner = enumerate(thing[:WIDEST])
    elif isinstance(thing, dict):
        inner = ((key if type(key) is int else str(key), part) for key, part in thing.items())
    elif is_users_object(thing):
        inner = getattr(thing, "__dict__", {}).items()
    for step, part in inner if len(path) <= DEPTH else ():
        yield from parts_of(part, (*path, step))


def all_parts(variables: dict[str, object]) -> Iterator[tuple[Path, Any]]:
    for name, value in variables.items():
        yield from parts_of(value, (name,))


def pile_paths(variables: dict[str, object]) -> dict[Pile, Path]:
    """`hands[1]` says more than `hand` or `me.hand`, which mean another pile on each turn."""
    found: dict[Pile, Path] = {}
    for path, part in all_parts(variables):
        if isinstance(part, Pile) and len(path) > len(found.get(part, ())):
            found[part] = path
    return found


def name_of_pile(pile: Pile, path: Path | None) -> str:
    """Positions count from 1, and are left out where the owner tells the piles apart."""
    if pile._name or not path:
        return pile._name or f"pile {pile._number + 1}"
    steps = [step for step in path if pile._owner < 0 or isinstance(step, str)]
    return " ".join(str(step + 1) if isinstance(step, int) else step for step in steps)
