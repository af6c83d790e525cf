"""Calls. A function is written out at each place, so that it takes the types that it is given there.

A function that calls itself, or that is marked `apart`, becomes a function of LLVM's instead.
"""

from __future__ import annotations

import ast
import builtins
import dataclasses
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from enum import EnumMeta
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from cardlab.sims.compiler.classes import ABSENT, defined, is_plain, source_of
from cardlab.sims.compiler.emit import CONTEXT, PASSED_ON, Function
from cardlab.sims.compiler.flow import Call, Closure, Scope, Variable, captures
from cardlab.sims.compiler.library import functions, primitives, sequences
from cardlab.sims.compiler.memory import FRAME_WORDS, OLDEST
from cardlab.sims.compiler.operators import Operators
from cardlab.sims.compiler.syntax import Code, code_of
from cardlab.sims.compiler.types import (
    LAZY,
    MISSING,
    NOTHING,
    Body,
    Bound,
    Dead,
    Static,
    Tuple,
    Type,
    Union,
    Unsupported,
    Value,
    describe,
    is_lazy,
    packed,
    parts,
    static,
    unpacked,
    whole,
)

MAX_NESTING, MAX_RECURSION, MAX_INSTRUCTIONS = 60, 100, 300_000
LARGE = 600  # instructions, past which a function that is called at several places stays apart
Named = dict[str, Value]
INTRINSICS: dict[Any, Callable[..., Value]] = {}


class Starred(Value):
    """`*items` in a call, where their number is not known."""


@dataclasses.dataclass(frozen=True)
class Callee:
    code: Code
    parent: Scope | None
    names: Any
    trusted: bool
    default: Callable[[str], Value | None]


@dataclasses.dataclass(eq=False)
class Routine:
    """A function of LLVM's. Variables that it captures go in with its arguments, and come out too."""

    name: str
    captured: list[Variable] = dataclasses.field(default_factory=list)
    takes: Type | None = None
    gives: Type | None = None
    written_in: int = -1


class Calls(Operators):
    def __init__(self, given: Any, singles: tuple[type, ...]) -> None:
        super().__init__(given, singles)
        self._scopes: dict[int, Scope] = {}
        self._routines: dict[object, Routine] = {}
        self._recursive: set[Code] = set()
        self._large: set[Code] = set()

    def begin_pass(self) -> None:
        super().begin_pass()
        self.tags: dict[str, int] = {}
        self.texts: list[str] = []
        self.open_calls: tuple[tuple[Code, Routine | None], ...] = ()
        self._written: dict[Code, int] = {}

    def block(self, body: list[ast.stmt]) -> None:
        raise NotImplementedError

    def call(self, callee: Value, args: list[Value], named: Named | None = None) -> Value:
        kind, named = callee.type, named or {}
        if isinstance(kind, Union):
            return self.split(callee, lambda one: self.call(one, args, named))
        if isinstance(kind, Bound):
            return self.call(static(kind.function), [Value(kind.owner, callee.slots), *args], named)
        if not isinstance(kind, Static):
            found = self.method(callee, "__call__")
            return (
                self.call(self.attribute(callee, "__call__"), args, named)
                if found
                else self.refuse("calling", callee)
            )
        target = kind.obj
        with suppress(TypeError):  # it cannot be hashed
            target = primitives.TWINS.get(target, target)
        if target.__hash__ and target in INTRINSICS:
            if any(isinstance(arg, Starred) for arg in args):
                raise Unsupported(f"`*` in a call of {describe(kind)}", "Name the arguments.")
            return INTRINSICS[target](self, *args, **named)
        if isinstance(target, Closure) or source_of(target):
            return self._call_code(target, args, named)
        return self._call_other(target, args, named)

    def _call_other(self, target: Any, args: list[Value], named: Named) -> Value:
        if isinstance(target, MethodType):
            return self.call(
                static(target.__func__), [self.constant(target.__self__), *args], named
            )
        if isinstance(target, partial):
            fixed = {name: self.constant(value) for name, value in target.keywords.items()}
            return self.call(
                static(target.func), [*map(self.constant, target.args), *args], fixed | named
            )
        if hasattr(target, "cache_info") and source_of(target.__wrapped__):
            return self.call(static(target.__wrapped__), args, named)
        if isinstance(target, EnumMeta):
            return self.run(functions.member_with, static(target), *args)
        if isinstance(target, type) and hasattr(target, "_fields"):
            return self._named_tuple(target, args, named)
        if isinstance(target, type) and is_plain(target):
            return self._construct(target, args, named)
        owner = getattr(target, "__objclass__", None)
        if owner in (str, int, float) and not named:
            return self.pure(target, [self.bare(arg) for arg in args])
        if owner in (list, dict, set, tuple) and args:
            return self.call(self.attribute(args[0], target.__name__), args[1:], named)
        name = getattr(target, "__qualname__", type(target).__name__)
        raise Unsupported(
            f"a call of `{name}`",
            "Write it with loops, lists and dicts, or work it out at the top of the file.",
        )

    def _by_name(self, names: list[str], args: list[Value], named: Named) -> Named:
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

    def _named_tuple(self, cls: Any, args: list[Value], named: Named) -> Value:
        given = {name: self.constant(value) for name, value in cls._field_defaults.items()}
        given |= self._by_name(list(cls._fields), args, named)
        return packed([given.get(name) or self.fail() for name in cls._fields], cls)

    def _construct(self, cls: type, args: list[Value], named: Named) -> Value:
        made, start = self.new_object(cls), defined(cls, "__init__")
        if start is not ABSENT:
            self.call(static(start), [made, *args], named)
        elif dataclasses.is_dataclass(cls):
            fields = dataclasses.fields(cls)
            if len(fields) != len(cls.__dataclass_fields__) and "InitVar" in repr(
                cls.__annotations__
            ):
                raise Unsupported(f"the InitVar of {cls.__name__}", "Write its `__init__`.")
            order = sorted((f for f in fields if f.init), key=lambda f: bool(f.kw_only))
            given = self._by_name([field.name for field in order], args, named)
            for field in fields:
                if field.name in given or field.default is not dataclasses.MISSING:
                    self.set_field(
                        made, field.name, given.get(field.name) or self.constant(field.default)
                    )
                elif field.default_factory is not dataclasses.MISSING:
                    self.set_field(made, field.name, self.run(field.default_factory))
                elif field.init:
                    self.fail()
            if finish := self.method(made, "__post_init__"):
                finish()
        elif args or named:
            self.fail()
        return made

    # Functions with source

    def _callee(self, target: Closure | FunctionType) -> Callee:
        if isinstance(target, Closure):
            outer, code = target.scope, target.code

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
        given |= (
            self._by_name(places, args, {n: v for n, v in named.items() if n in places}) | named
        )
        return {n: given.get(n) or callee.default(n) or self.fail() for n in callee.code.parameters}

    def _call_code(self, target: Closure | FunctionType, args: list[Value], named: Named) -> Value:
        callee = self._callee(target)
        code, given = callee.code, self._bind(callee, args, named)
        depth = 0 if callee.trusted else [open_code for open_code, _ in self.open_calls].count(code)
        leans = any(captures(value.type) for value in given.values())
        if code.yields:
            if depth:
                raise Unsupported("a generator that calls itself", "Let it return a list.")
            return Value(LAZY, (), self._generator(callee, given))
        if depth > 2 * leans and code not in self._recursive:
            self._recursive.add(code)
            self.types.stale = True
            raise Dead
        large = code in self._large and not leans and not callee.parent
        if code in self._recursive or large or target in primitives.APART:
            return self._call_apart(callee, given)
        before = self.out.count
        result = self._write_out(callee, given)
        if not callee.trusted and self.out.count - before > LARGE and not captures(result.type):
            self._written[code] = self._written.get(code, 0) + 1
            self._large |= {code} if self._written[code] > 1 else set()
        return result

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
        call = Call(scope, returns, consumer)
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

    # Functions of LLVM's

    def _call_apart(self, callee: Callee, given: Named) -> Value:
        if any(is_lazy(value.type) for value in given.values()):
            raise Unsupported(
                f"a generator given to `{callee.code.name}`, which calls itself", "Make it a list."
            )
        routine = dict(self.open_calls).get(callee.code)
        is_open = routine is not None
        if routine is None:
            statics = [
                p.obj for v in given.values() for p in parts(v.type) if isinstance(p, Static)
            ]
            key = (
                callee.code,
                callee.parent,
                *map(id, statics),
                *(describe(v.type) for v in given.values()),
            )
            key = (
                (callee.code, self.site("apart"))
                if callee.parent or any(isinstance(s, Closure) for s in statics)
                else key
            )
            routine = self._routines.setdefault(key, Routine(f"f{len(self._routines)}"))
            self._capture(
                routine, [callee.parent, *(s.scope for s in statics if isinstance(s, Closure))]
            )
        values = packed([*given.values(), *(self.env.get(v, MISSING) for v in routine.captured)])
        takes = self.types.join(routine.takes, values.type)
        self.types.stale |= takes != routine.takes and routine.written_in == self.types.passes
        routine.takes = takes
        if not is_open and routine.written_in != self.types.passes:
            self._write_apart(routine, callee, list(given))
        if routine.gives is None:
            self.fail()
        slots = self.convert(values, takes).slots if takes == routine.takes else self.fail().slots
        return self._invoke(routine, slots)

    def _capture(self, routine: Routine, scopes: list[Scope | None]) -> None:
        for scope in scopes:
            scopes += [scope.parent] if scope else []
        new = [
            v
            for v, x in self.env.items()
            if v[0] in scopes and not is_lazy(x.type) and v not in routine.captured
        ]
        if new:
            routine.captured += new
            routine.takes = routine.gives = None

    def _changed(self, routine: Routine) -> list[Variable]:
        return [v for v in routine.captured if v[1] in v[0].code.changed_inside]

    def _invoke(self, routine: Routine, slots: tuple[Any, ...]) -> Value:
        out, gives, depth = self.out, routine.gives, self.register("depth")
        assert gives is not None
        deeper = out.op("add", before := self.read_state(depth), 1)
        self.require(out.compare("sle", deeper, MAX_RECURSION))
        self.write_state(depth, deeper)
        shape = f"[{1 + gives.width} x i64]"
        found = out.get(
            f"call {shape} @{routine.name}({', '.join([PASSED_ON, *(f'i64 {s}' for s in slots)])})"
        )
        self.write_state(depth, before)
        fine, *rest = (
            out.get(f"extractvalue {shape} {found}, {n}") for n in range(1 + gives.width)
        )
        self.require(fine)
        self.escapes_into(self.read_state(OLDEST))
        self.allocations += 1
        result, *changed = unpacked(Value(gives, tuple(rest)))
        self.env |= dict(zip(self._changed(routine), changed, strict=True))
        return result

    def _write_apart(self, routine: Routine, callee: Callee, names: list[str]) -> None:
        assert routine.takes is not None
        routine.written_in, promised = self.types.passes, routine.gives
        saved = self.out, self.env, self.watchers, self.assigning
        self.out = out = Function(self.tags)
        slots = tuple(out.name() for _ in range(routine.takes.width))
        values = unpacked(Value(routine.takes, slots))
        self.env = dict(zip(routine.captured, values[len(names) :], strict=True))
        self.watchers, self.assigning = [out.variable()], []
        out.do(f"store i64 {FRAME_WORDS}, ptr {self.watchers[0]}")
        try:
            with (
                self.inside(self._places.setdefault(routine, len(self._places) + 1)),
                suppress(Dead),
            ):
                self.node = None
                result = self._write_out(
                    callee, dict(zip(names, values, strict=False)), None, routine
                )
                if captures(result.type):
                    raise Unsupported(
                        f"a generator or function as the result of `{callee.code.name}`",
                        "Return a list.",
                    )
                found = packed(
                    [result, *(self.env.get(v, MISSING) for v in self._changed(routine))]
                )
                routine.gives = self.types.join(routine.gives, found.type)
                self.types.stale |= routine.gives != promised and callee.code in self._recursive
                self.write_state(OLDEST, out.get(f"load i64, ptr {self.watchers[0]}"))
                shape, built = f"[{1 + routine.gives.width} x i64]", "poison"
                for n, slot in enumerate((1, *self.convert(found, routine.gives).slots)):
                    built = out.get(f"insertvalue {shape} {built}, i64 {slot}, {n}")
                out.block.end = f"ret {shape} {built}"
        finally:
            self.out, self.env, self.watchers, self.assigning = saved
        shape = f"[{1 + (routine.gives or NOTHING.type).width} x i64]"
        head = f"internal {shape} @{routine.name}({', '.join([CONTEXT, *(f'i64 {s}' for s in slots)])})"
        self.texts.append(out.text(head, f"{shape} zeroinitializer"))
