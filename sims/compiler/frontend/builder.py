"""The state of the front end. Types are inferred in rounds: each round builds the whole IR from what
is known so far, and the first round that learns nothing new has built the program."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

from cardlab.sims.compiler.frontend.scopes import (
    Call,
    Env,
    JoinPoint,
    Named,
    Outlined,
    Scope,
    Variable,
)
from cardlab.sims.compiler.frontend.syntax import Code
from cardlab.sims.compiler.ir.builder import FunctionBuilder
from cardlab.sims.compiler.ir.nodes import Function, Instruction, StateHeader
from cardlab.sims.compiler.ir.types import (
    Box,
    Dead,
    Holds,
    Instance,
    Register,
    Slot,
    Type,
    Types,
    Value,
    holdings,
    static,
)
from cardlab.sims.compiler.runtime.host import HostCall, Input, WordTable
from cardlab.sims.compiler.stdlib.sequences import LongTuple

Place = tuple[str, int]  # a file and a line
Hook = Callable[..., Value | None]


def _no_opinion(*args: object) -> None:
    return None


@dataclass(frozen=True)
class Dialect:
    """What the compiler is taught beyond Python. A hook gets the builder, and None means "as usual"."""

    given: Any = None  # what the program's inputs are read from
    singles: tuple[type, ...] = ()  # classes with one object, whose fields lie in the state
    begin: Hook = _no_opinion
    new_object: Hook = _no_opinion  # (class)
    identical: Hook = _no_opinion  # (left, right)
    attribute: Hook = _no_opinion  # (owner, name)
    assigned: Hook = _no_opinion  # (owner, name, value): the value to store in its place
    call: Hook = _no_opinion  # (callee, arguments, named ones)
    question: Hook = _no_opinion  # (arguments), which it may refuse to send to Python
    silent: tuple[object, ...] = (print,)  # a statement that only calls one of these is left out
    # Methods that only tell. Each has another, which says whether anyone listens.
    optional: Mapping[Any, Callable[..., bool]] = field(default_factory=dict)
    restores_constants: bool = False  # whether the program puts them back, so that they may change
    globals_restart: bool = (
        False  # whether a name that is bound anew may start afresh in each trial
    )
    traces: bool = False  # whether a failure leaves its line with the host
    # With these, the program gets stack maps. They leave out these fields of single objects.
    left_out: Mapping[type, Collection[str]] | None = None


@dataclass(frozen=True, order=True)
class Fault:
    file: str
    line: int
    what: str
    instead: str


@dataclass
class Inference:
    """What lasts from round to round. A site is a point of the program, after inlining."""

    types: Types = field(default_factory=lambda: Types(LongTuple))
    words: WordTable = field(default_factory=WordTable)
    sites: dict[object, int] = field(default_factory=dict)
    scopes: dict[int, Scope] = field(default_factory=dict)
    carried: dict[int, dict[Variable, Type]] = field(default_factory=dict)  # by each loop
    outlined: dict[object, Outlined] = field(default_factory=dict)
    recursive: set[Code] = field(default_factory=set)
    large: set[Code] = field(default_factory=set)
    rows: dict[object, tuple[Sequence[object], Type]] = field(default_factory=dict)
    kept: list[object] = field(default_factory=list)  # so that no other object gets their ids


class Builder:
    """One round. Calls and blocks nest in each other, so their lowering is handed in."""

    def __init__(
        self,
        known: Inference,
        dialect: Dialect,
        lower_call: Callable[[Builder, Value, list[Value], Named], Value],
        lower_block: Callable[[Builder, list[ast.stmt]], None],
    ) -> None:
        self.known, self.types, self.words, self.dialect = known, known.types, known.words, dialect
        self._lower_call, self._lower_block = lower_call, lower_block
        # Where it is.
        self.out, self.env = FunctionBuilder("program"), Env()
        self.place = self.serial = self.open_loops = 0
        self.node: ast.AST | None = None
        self.called: ast.AST | None = None  # the expression whose value is about to be called
        self.line: Place = ("", 0)  # of the user's innermost call
        self.open_while: Place | None = None
        self.current = Call(Scope(Code.empty(), None, {}, True), self.label())
        self.open_calls: tuple[tuple[Code, Outlined | None], ...] = ()
        self.assigning: list[Variable] = []
        self.watchers: list[
            Register
        ] = []  # of open iterations: the oldest holder of a new reference
        self._visits: dict[object, int] = {}
        # What it has made.
        self.functions: list[Function] = []
        self.fixed_size, self.state_size, self.allocations = 1, StateHeader.WORDS, 0
        self.fresh: set[Slot] = set()  # the addresses of what was allocated
        self.changed: list[Slot] = []  # those of containers and objects, at each change
        self.state_slots: dict[object, int] = {}
        self.sizes: dict[str, Instance] = {}  # the late constants that are sizes of objects
        self.inputs: dict[object, Input] = {}
        self.assumed: dict[Callable[[Any], object], object] = {}  # inputs that are compiled in
        self.questions: list[HostCall] = []
        self.lines: dict[Place, int] = {}  # those that a failure may name, by their numbers
        self.inlined: dict[Code, int] = {}
        self.variables: dict[tuple[str, str], list[Type]] = {}  # the user's, by function and name
        self.suspensions: list[tuple[int, Instruction, dict[str, tuple[Slot, ...]]]] = []
        self.main_module: object = None  # its file
        self.faults: dict[Fault, bool] = {}  # in the order met, and whether another may cause it
        self.remarks: set[str] = set()  # what the dialect has noticed
        self.walks_through_sets = False
        self.references: dict[Slot, Holds] = {}  # the registers that may hold one
        self.shapes: list[Box | Instance] = []  # with stack maps: what was allocated
        self.can_end = True  # false where some attempt fails on every path

    def call(self, callee: Value, args: list[Value], named: Named | None = None) -> Value:
        return self._lower_call(self, callee, args, named or {})

    def run(self, function: Callable[..., object], *args: Value) -> Value:
        return self.call(static(function), list(args))

    def block(self, body: list[ast.stmt]) -> None:
        self._lower_block(self, body)

    def label(self) -> JoinPoint:
        return JoinPoint(self.serial)

    def site(self, what: object) -> int:
        """A number for this point of the program, which is the same in the next round."""
        key, sites = (self.place, self.node, what), self.known.sites
        self._visits[key] = self._visits.get(key, 0) + 1
        return sites.setdefault((key, self._visits[key]), len(sites) + 1)

    @contextmanager
    def inside(self, place: int, call: Call | None = None) -> Iterator[None]:
        before = self.place, self.node, self.current
        self.place, self.current = place, call or self.current
        try:
            yield
        finally:
            self.place, self.node, self.current = before

    def born(self, value: Value) -> Value:
        """A value with new registers. Stack maps need to know which of them are references."""
        if self.dialect.left_out is not None:
            for slot, holds in zip(value.slots, holdings(value.type), strict=True):
                if isinstance(slot, Register) and holds is not Holds.DATA:
                    self.references.setdefault(slot, holds)
        return value

    def fail(self) -> NoReturn:
        """Python would raise here, or do something that compiled code cannot."""
        self.out.go_to(self.out.on_failure)
        raise Dead

    def require(self, condition: Slot) -> None:
        if isinstance(condition, Register):
            self.out.fail_unless(condition)
        elif not condition:
            self.fail()
