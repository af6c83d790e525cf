"""Calls: what is called decides whether it is written out, kept apart, or answered by Python."""

from __future__ import annotations

import dataclasses
import inspect
import typing
from collections.abc import Callable
from contextlib import suppress
from enum import EnumMeta
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from cardlab.sims.compiler.frontend.classes import ABSENT, defined, is_error, is_plain, source_of
from cardlab.sims.compiler.frontend.flow import Closure, captures
from cardlab.sims.compiler.frontend.inlining import Named, Starred
from cardlab.sims.compiler.frontend.outlining import Routines
from cardlab.sims.compiler.frontend.syntax import Code
from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    LAZY,
    WORD,
    Bound,
    Dead,
    Static,
    Type,
    Union,
    Unsupported,
    Value,
    describe,
    members,
    packed,
    static,
)
from cardlab.sims.compiler.runtime.host import SCALARS
from cardlab.sims.compiler.stdlib import functions, primitives

LARGE = 600  # instructions, past which a function that is called at several places stays apart
MAX_UNCACHED_CALLS = 1_000_000
INTRINSICS: dict[Any, Callable[..., Value]] = {}


def _check_arguments(original: Any, twin: Any, args: list[Value], named: Named) -> None:
    """Python's own function may take arguments that the library's does not."""
    try:
        inspect.signature(twin).bind_partial(*(a for a in args if type(a) is Value), **named)
    except TypeError:
        what = f"`{original.__name__}` with these arguments"
        raise Unsupported(what, "Write it with a loop.") from None


def _is_scalar(value: Value) -> bool:
    kinds = members(value.type)
    return type(value) is Value and all(kind in (BOOL, INT, FLOAT, WORD) for kind in kinds)


class Calls(Routines):
    def __init__(self, given: Any, singles: tuple[type, ...]) -> None:
        super().__init__(given, singles)
        self._large: set[Code] = set()

    def begin_pass(self) -> None:
        super().begin_pass()
        self._written: dict[Code, int] = {}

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
        if target is not kind.obj and not self.current.scope.trusted:
            _check_arguments(kind.obj, target, args, named)
        if target.__hash__ and target in INTRINSICS:
            if any(isinstance(arg, Starred) for arg in args):
                raise Unsupported(f"`*` in a call of {describe(kind)}", "Name the arguments.")
            return INTRINSICS[target](self, *args, **named)
        if isinstance(target, Closure) or source_of(target):
            return self._call_code(target, args, named)
        return self._call_other(target, args, named)

    def _call_other(self, target: Any, args: list[Value], named: Named) -> Value:
        if isinstance(target, MethodType) and target.__name__ == "_make" and len(args) == 1:
            return self.call(static(target.__self__), [Starred(*args[0])])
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
            return self._call_cached(target, args, named)
        if isinstance(target, EnumMeta):
            return self.run(functions.member_with, static(target), *args)
        if typing.is_typeddict(target):
            return self.call(static(dict), args, named)
        if (
            isinstance(target, type)
            and hasattr(target, "_fields")
            and defined(target, "__new__") is ABSENT
        ):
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

    def _call_cached(self, target: Any, args: list[Value], named: Named) -> Value:
        """Without its cache a recursion may take for ever. So Python answers where it can, and
        else plays the trials in which the recursion takes too long."""
        write_out = partial(self.call, static(target.__wrapped__), args, named)
        code, calls = self._callee(target.__wrapped__).code, self.register(target)
        if code in dict(self.open_calls):
            self.write_state(calls, count := self.out.op("add", self.read_state(calls), 1))
            self.require(self.out.compare("sle", count, MAX_UNCACHED_CALLS))
            return write_out()
        self.write_state(calls, 0)
        if code in self._recursive and not named and len(args) <= 4 and all(map(_is_scalar, args)):
            reached = self.out.block, dict(self.env)
            self.out.block = self.out.new_block()  # never reached: only the type is wanted
            try:
                found = write_out()
            finally:
                self.out.block, self.env = reached
            if _is_scalar(found):
                return self._answer_of(target, args, list(members(found.type)))
        return write_out()

    def _answer_of(self, function: Any, args: list[Value], kinds: list[Type]) -> Value:
        first = partial(self.pure, function, args, kinds[0])
        if len(kinds) == 1:
            return first()
        fits = self.pure(lambda *given: SCALARS[type(function(*given))] is kinds[0], args, BOOL)
        return self.either(
            fits.slots[0], first, partial(self._answer_of, function, args, kinds[1:])
        )

    def _named_tuple(self, cls: Any, args: list[Value], named: Named) -> Value:
        given = {name: self.constant(value) for name, value in cls._field_defaults.items()}
        given |= self.by_name(list(cls._fields), args, named)
        return packed([given.get(name) or self.fail() for name in cls._fields], cls)

    def _construct(self, cls: type, args: list[Value], named: Named) -> Value:
        made, start = self.new_object(cls), defined(cls, "__init__")
        if start is not ABSENT:
            self.call(static(start), [made, *args], named)
        elif dataclasses.is_dataclass(cls):
            INTRINSICS[primitives.fill_fields](self, static(cls), made, *args, **named)
        elif named or (args and not is_error(cls)):
            self.fail()
        return made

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
