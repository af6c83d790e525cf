"""Calls: what is called decides whether it is inlined, outlined, or answered by Python."""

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

from cardlab.sims.compiler.frontend.attributes import bare_value, get_attribute, method_of, refuse
from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.classes import ABSENT, defined, is_error, is_plain, source_of
from cardlab.sims.compiler.frontend.constants import call_pure, lower_constant
from cardlab.sims.compiler.frontend.flow import either, split
from cardlab.sims.compiler.frontend.inlining import (
    bind_arguments,
    by_name,
    callee_of,
    generator,
    inline,
)
from cardlab.sims.compiler.frontend.memory import new_box_with_fields, new_object, state_slot
from cardlab.sims.compiler.frontend.outlining import call_outlined
from cardlab.sims.compiler.frontend.scopes import Closure, Named, Starred, captures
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
from cardlab.sims.compiler.stdlib import functions, primitives, subclasses

LARGE = 400  # registers, past which a function that is called at several places is outlined
MAX_UNCACHED_CALLS = 1_000_000
INTRINSICS: dict[Any, Callable[..., Value]] = {}


def _check_arguments(
    original: Callable[..., object],
    override: Callable[..., object],
    args: list[Value],
    named: Named,
) -> None:
    """Python's own function may take arguments that the library's does not."""
    try:
        inspect.signature(override).bind_partial(*(a for a in args if type(a) is Value), **named)
    except TypeError:
        what = f"`{original.__name__}` with these arguments"
        raise Unsupported(what, "Write it with a loop.") from None


def _is_scalar(value: Value) -> bool:
    kinds = members(value.type)
    return type(value) is Value and all(kind in (BOOL, INT, FLOAT, WORD) for kind in kinds)


def lower_call(b: Builder, callee: Value, args: list[Value], named: Named) -> Value:
    if special := b.dialect.call(b, callee, args, named):
        return special
    kind = callee.type
    if isinstance(kind, Union):
        return split(b, callee, lambda one: b.call(one, args, named))
    if isinstance(kind, Bound):
        return b.call(static(kind.function), [Value(kind.owner, callee.slots), *args], named)
    if not isinstance(kind, Static):
        found = method_of(b, callee, "__call__")
        return (
            b.call(get_attribute(b, callee, "__call__"), args, named)
            if found
            else refuse(b, "calling", callee)
        )
    target = kind.obj
    with suppress(TypeError):  # it cannot be hashed
        target = primitives.OVERRIDES.get(target, target)
    if target is not kind.obj and not b.current.scope.trusted:
        _check_arguments(kind.obj, target, args, named)
    if target.__hash__ and target in INTRINSICS:
        if any(isinstance(arg, Starred) for arg in args):
            raise Unsupported(f"`*` in a call of {describe(kind)}", "Name the arguments.")
        return INTRINSICS[target](b, *args, **named)
    if isinstance(target, Closure) or source_of(target):
        return _call_code(b, target, args, named)
    return _call_other(b, target, args, named)


def _call_other(b: Builder, target: Any, args: list[Value], named: Named) -> Value:
    if isinstance(target, MethodType) and target.__name__ == "_make" and len(args) == 1:
        return b.call(static(target.__self__), [Starred(*args[0])])
    if isinstance(target, MethodType):
        return b.call(static(target.__func__), [lower_constant(b, target.__self__), *args], named)
    if isinstance(target, partial):
        fixed = {name: lower_constant(b, value) for name, value in target.keywords.items()}
        return b.call(
            static(target.func),
            [*map(partial(lower_constant, b), target.args), *args],
            fixed | named,
        )
    if hasattr(target, "cache_info") and source_of(target.__wrapped__):
        return _call_cached(b, target, args, named)
    if isinstance(target, EnumMeta):
        return b.run(functions.member_with, static(target), *args)
    if typing.is_typeddict(target):
        return b.call(static(dict), args, named)
    if (
        isinstance(target, type)
        and hasattr(target, "_fields")
        and defined(target, "__new__") is ABSENT
    ):
        return _named_tuple(b, target, args, named)
    if isinstance(target, type) and is_plain(target):
        return _construct(b, target, args, named)
    if isinstance(target, type) and (cls := subclasses.box_class(target)):
        made = new_box_with_fields(b, cls)
        b.call(get_attribute(b, made, "__init__"), args, named)
        return made
    owner = getattr(target, "__objclass__", None)
    if owner in subclasses.BASES and target.__name__ == "__init__":
        return b.call(static(subclasses.Methods.__init__), args, named)
    if owner in (str, int, float) and not named:
        return call_pure(b, target, [bare_value(b, arg) for arg in args])
    if owner in (list, dict, set, tuple) and args:
        return b.call(get_attribute(b, args[0], target.__name__), args[1:], named)
    name = getattr(target, "__qualname__", type(target).__name__)
    raise Unsupported(
        f"a call of `{name}`",
        "Write it with loops, lists and dicts, or work it out at the top of the file.",
    )


def _call_cached(b: Builder, target: Any, args: list[Value], named: Named) -> Value:
    """Without its cache a recursion may take for ever. So Python answers where it can, and
    else plays the trials in which the recursion takes too long."""
    lower_body = partial(b.call, static(target.__wrapped__), args, named)
    code, calls = callee_of(b, target.__wrapped__).code, state_slot(b, target)
    if code in dict(b.open_calls):
        b.out.write_state(calls, count := b.out.op("add", b.out.read_state(calls), 1))
        b.require(b.out.op("sle", count, MAX_UNCACHED_CALLS))
        return lower_body()
    b.out.write_state(calls, 0)
    if code in b.known.recursive and not named and len(args) <= 4 and all(map(_is_scalar, args)):
        reached = b.out.block, dict(b.env)
        b.out.block = b.out.new_block()  # never reached: only the type is wanted
        try:
            found = lower_body()
        finally:
            b.out.block, b.env = reached
        if _is_scalar(found):
            return _answer_of(b, target, args, list(members(found.type)))
    return lower_body()


def _answer_of(
    b: Builder, function: Callable[..., object], args: list[Value], kinds: list[Type]
) -> Value:
    first = partial(call_pure, b, function, args, kinds[0])
    if len(kinds) == 1:
        return first()
    fits = call_pure(b, lambda *given: SCALARS[type(function(*given))] is kinds[0], args, BOOL)
    return either(b, fits.slots[0], first, partial(_answer_of, b, function, args, kinds[1:]))


def _named_tuple(b: Builder, cls: Any, args: list[Value], named: Named) -> Value:
    given = {name: lower_constant(b, value) for name, value in cls._field_defaults.items()}
    given |= by_name(b, list(cls._fields), args, named)
    return packed([given.get(name) or b.fail() for name in cls._fields], cls)


def _construct(b: Builder, cls: type, args: list[Value], named: Named) -> Value:
    made, start = new_object(b, cls), defined(cls, "__init__")
    if start is not ABSENT:
        b.call(static(start), [made, *args], named)
    elif dataclasses.is_dataclass(cls):
        INTRINSICS[primitives.fill_fields](b, static(cls), made, *args, **named)
    elif named or (args and not is_error(cls)):
        b.fail()
    return made


def _call_code(
    b: Builder, target: Closure | FunctionType, args: list[Value], named: Named
) -> Value:
    callee = callee_of(b, target)
    code, given = callee.code, bind_arguments(b, callee, args, named)
    depth = 0 if callee.trusted else [open_code for open_code, _ in b.open_calls].count(code)
    leans = any(captures(value.type) for value in given.values())
    if code.yields:
        if depth:
            raise Unsupported("a generator that calls itself", "Let it return a list.")
        return Value(LAZY, (), generator(b, callee, given))
    if depth > 2 * leans and code not in b.known.recursive:
        b.known.recursive.add(code)
        b.types.stale = True
        raise Dead
    large = code in b.known.large and not leans and not callee.parent
    if code in b.known.recursive or large or target in primitives.OUTLINED:
        return call_outlined(b, callee, given)
    before = b.out.function.registers
    result = inline(b, callee, given)
    if (
        not callee.trusted
        and b.out.function.registers - before > LARGE
        and not captures(result.type)
    ):
        b.inlined[code] = b.inlined.get(code, 0) + 1
        b.known.large |= {code} if b.inlined[code] > 1 else set()
    return result
