"""A function is written out at each place, so that it takes the types that it is given there."""

from __future__ import annotations

import ast
import builtins
import dataclasses
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

from cardlab.sims.compiler.frontend.classes import source_of
from cardlab.sims.compiler.frontend.flow import OPEN, Call, Closure, Scope, Variable
from cardlab.sims.compiler.frontend.operators import Operators
from cardlab.sims.compiler.frontend.syntax import Code, code_of
from cardlab.sims.compiler.ir.types import (
    NOTHING,
    Body,
    Dead,
    Tuple,
    Type,
    Union,
    Unsupported,
    Value,
    packed,
    unpacked,
    whole,
)
from cardlab.sims.compiler.stdlib import functions, primitives, sequences

MAX_NESTING, MAX_INSTRUCTIONS = 60, 300_000
Named = dict[str, Value]


class Starred(Value):
    """`*items` in a call, where their number is not known."""


@dataclasses.dataclass(frozen=True)
class Callee:
    code: Code
    parent: Scope | None
    names: Any
    trusted: bool
    default: Callable[[str], Value | None]
    catchable: bool = False  # trusted code whose errors are Python's own


@dataclasses.dataclass(eq=False)
class Routine:
    """A function of LLVM's. Variables that it captures go in with its arguments, and come out too."""

    name: str
    captured: list[Variable] = dataclasses.field(default_factory=list)
    takes: Type | None = None
    gives: Type | None = None
    written_in: int = -1


class Bodies(Operators):
    def __init__(self, given: Any, singles: tuple[type, ...]) -> None:
        super().__init__(given, singles)
        self._scopes: dict[int, Scope] = {}

    def begin_pass(self) -> None:
        super().begin_pass()
        self.open_calls: tuple[tuple[Code, Routine | None], ...] = ()

    def block(self, body: list[ast.stmt]) -> None:
        raise NotImplementedError

    def by_name(self, names: list[str], args: list[Value], named: Named) -> Named:
        if args and isinstance(args[-1], Starred):
            count = len([name for name in names[len(args) - 1 :] if name not in named])
            args = [*args[:-1], *self.unpack(Value(*args[-1]), count)]
        if len(args) > len(names) or set(named) - set(names[len(args) :]):
            self.fail()
        return dict(zip(names, args, strict=False)) | named

    def unpack(self, value: Value, count: int) -> list[Value]:
        if not isinstance(value.type, Tuple) or self.method(value, "__iter__"):
            value = self.split(value, lambda one: self.run(sequences.exactly, one, whole(count)))
        items = unpacked(value)
        return items if len(items) == count else [self.fail()]

    def _callee(self, target: Closure | FunctionType) -> Callee:
        if isinstance(target, Closure):
            outer, code = target.scope, target.code
            if any(owner.is_play and (owner, OPEN) not in self.env for owner in target.owners):
                raise Unsupported(
                    "a call of a kept inner function from a recursive or very long function",
                    "Pass it as an argument.",
                )

            def default(name: str) -> Value | None:
                return self.env.get((outer, f".default {id(code)} {name}"))

            return Callee(code, outer, outer.names, outer.trusted, default)
        code = code_of(target, source_of(target) or "")
        cells = zip(target.__code__.co_freevars, target.__closure__ or (), strict=True)
        own = target.__globals__
        known = own.get("__builtins__", builtins)
        names = ChainMap(
            {n: cell.cell_contents for n, cell in cells}, own, getattr(known, "__dict__", known)
        )
        last = [a.arg for a in (*code.node.args.posonlyargs, *code.node.args.args)][::-1]
        given = dict(zip(last, (target.__defaults__ or ())[::-1], strict=False)) | (
            target.__kwdefaults__ or {}
        )
        return Callee(
            code,
            None,
            names,
            "__source__" not in own,
            lambda n: self.constant(given[n]) if n in given else None,
            target in primitives.CATCHABLE,
        )

    def _bind(self, callee: Callee, args: list[Value], named: Named) -> Named:
        shape = callee.code.node.args
        places = [a.arg for a in (*shape.posonlyargs, *shape.args)]
        keywords = [*places[len(shape.posonlyargs) :], *(a.arg for a in shape.kwonlyargs)]
        extra = {name: value for name, value in named.items() if name not in keywords}
        named = {name: value for name, value in named.items() if name in keywords}
        given: Named = {}
        if shape.vararg and args and isinstance(args[-1], Starred):
            *args, rest = args[:-1] + [Value(*args[-1])]
            first = [self.get_item(rest, whole(n)) for n in range(len(places) - len(args))]
            given[shape.vararg.arg] = self.run(
                sequences.joined, packed(args[len(places) :]), rest, whole(len(first))
            )
            args = [*args, *first][: len(places)]
        elif shape.vararg:
            given[shape.vararg.arg], args = packed(args[len(places) :]), args[: len(places)]
        if shape.kwarg:
            pairs = packed([packed([self.constant(name), value]) for name, value in extra.items()])
            given[shape.kwarg.arg] = packed([pairs], functions.Keywords)
        elif extra:
            self.fail()
        given |= self.by_name(places, args, {n: v for n, v in named.items() if n in places}) | named
        return {n: given.get(n) or callee.default(n) or self.fail() for n in callee.code.parameters}

    def _write_out(
        self,
        callee: Callee,
        given: Named,
        consumer: Body | None = None,
        routine: Routine | None = None,
    ) -> Value:
        typed = sorted(callee.code.typed & set(given)) if callee.trusted else []
        if mixed := next((name for name in typed if isinstance(given[name].type, Union)), None):
            # Each type apart, so that the answer is known while compiling.
            return self.split(
                given[mixed], lambda one: self._write_out(callee, given | {mixed: one}, consumer)
            )
        if len(self.open_calls) > MAX_NESTING or self.out.count > MAX_INSTRUCTIONS:
            raise Unsupported("calls that nest so deeply, or so much code", "Use loops and lists.")
        place, returns = self.site(callee.code), self.label()
        scope = self._scopes.get(place)
        if scope is None or scope.parent is not callee.parent:
            scope = self._scopes[place] = Scope(
                callee.code, callee.parent, callee.names, callee.trusted
            )
        self.serial += 1
        scope.serial, scope.names, scope.spoilt = self.serial, callee.names, set()
        self.env |= {(scope, name): value for name, value in given.items()}
        caller = self.current
        scope.is_play = not (callee.trusted or caller.within_game or routine)
        if scope.is_play:
            self.env[scope, OPEN] = NOTHING
        # An error that leaves a generator, a function of LLVM's or most of the library just fails.
        passes_on = not callee.trusted or callee.catchable or caller.scope.trusted
        catchers = caller.catchers if passes_on and not (consumer or routine) else ()
        call = Call(scope, returns, consumer, catchers, caller.within_game or not callee.trusted)
        outer_calls = self.open_calls
        self.open_calls = (*outer_calls, (callee.code, routine))
        try:
            with self.inside(place, call), suppress(Dead):
                self.block(callee.code.body)
                if not call.faulty:
                    self.jump(returns)
        finally:
            self.open_calls = outer_calls
        if call.faulty:
            raise Unsupported
        return self.arrive(returns)

    def _generator(self, callee: Callee, given: Named) -> Callable[[Body], None]:
        """Its code is written where it is used, which can therefore be only once."""
        unused, made_in = [self.open_loops], self.open_calls

        def consume(body: Body) -> None:
            if unused != [self.open_loops]:
                raise Unsupported(
                    "a generator that is used more than once",
                    "Make it a list, or use `iter` on one.",
                )
            unused.clear()
            outer, calls = self.current, self.open_calls

            def consumer(item: Value) -> None:
                inner, self.open_calls = self.open_calls, calls
                try:
                    with self.inside(self.site("yield"), outer):
                        body(item)
                finally:
                    self.open_calls = inner

            self.open_calls = made_in
            try:
                self._write_out(callee, given, consumer)
            finally:
                self.open_calls = calls

        return consume
