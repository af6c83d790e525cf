"""What the front end keeps about open calls: their variables, and where their jumps lead."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cardlab.sims.compiler.frontend.syntax import Code
from cardlab.sims.compiler.ir.nodes import Block
from cardlab.sims.compiler.ir.types import LAZY, Body, Type, Value, parts

Named = dict[str, Value]


@dataclass(eq=False)
class Scope:
    """One call of a function, at one place. It is the same object in every round."""

    code: Code
    parent: Scope | None
    names: Mapping[str, Any]  # the module's, and what the function captured before compiling
    trusted: bool  # cardlab's own code, whose faults are reported at the user's line
    serial: int = 0
    is_play: bool = False  # the outermost of the user's calls, which lasts as long as the game
    pinned: set[str] = field(default_factory=set)  # variables that a kept inner function may read
    spoilt: set[str] = field(default_factory=set)  # variables whose assignment was at fault

    def owner_of(self, name: str) -> Scope | None:
        if name in self.code.locals:
            return self
        return self.parent.owner_of(name) if self.parent else None


@dataclass(frozen=True)
class Closure:
    code: Code
    scope: Scope

    @property
    def owners(self) -> set[Scope]:
        """The calls whose variables it uses."""
        return {owner for name in self.code.outer_names if (owner := self.scope.owner_of(name))}


OPEN = ".open"  # a variable of `play` that shows whether its others are within reach
UNTIL_USED = ".fact "  # begins the name of a variable that a dialect keeps for a later call
Variable = tuple[Scope, str]
Env = dict[Variable, Value]
Arm = Callable[[], Value]


@dataclass(eq=False)
class JoinPoint:
    """A place where paths will merge. Variables of calls that begin after it do not reach it."""

    serial: int
    edges: list[tuple[Block, Env, Value]] = field(default_factory=list)


@dataclass(frozen=True)
class Catcher:
    classes: type | tuple[type, ...]
    label: JoinPoint


@dataclass
class Call:
    """Where `return`, `break`, `continue`, `yield` and `raise` lead in the call being written."""

    scope: Scope
    returns: JoinPoint
    consumer: Body | None = None
    catchers: tuple[Catcher, ...] = ()  # the innermost first
    within_game: bool = False
    loops: list[tuple[JoinPoint, JoinPoint]] = field(default_factory=list)
    faulty: bool = False


def captures(kind: Type) -> bool:
    """Whether the value leans on variables of the call that made it."""
    return any(p is LAZY or isinstance(getattr(p, "obj", None), Closure) for p in parts(kind))


class Starred(Value):
    """`*items` in a call, where their number is not known."""


@dataclass(frozen=True)
class Callee:
    code: Code
    parent: Scope | None
    names: Mapping[str, Any]
    trusted: bool
    default: Callable[[str], Value | None]
    catchable: bool = False  # trusted code whose errors are Python's own


@dataclass(eq=False)
class Outlined:
    """A function of LLVM's. Variables that it captures go in with its arguments, and come out too."""

    name: str
    captured: list[Variable] = field(default_factory=list)
    takes: Type | None = None
    gives: Type | None = None
    written_in: int = -1
