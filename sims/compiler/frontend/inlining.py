"""A function is inlined at each place, so that it takes the types that it is given there."""

from __future__ import annotations

import builtins
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType

from cardlab.sims.compiler.frontend.attributes import method_of
from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.classes import source_of
from cardlab.sims.compiler.frontend.constants import lower_constant
from cardlab.sims.compiler.frontend.flow import arrive, jump, split
from cardlab.sims.compiler.frontend.items import get_item
from cardlab.sims.compiler.frontend.scopes import (
    OPEN,
    UNTIL_USED,
    Call,
    Callee,
    Closure,
    Named,
    Outlined,
    Scope,
    Starred,
)
from cardlab.sims.compiler.frontend.syntax import code_of
from cardlab.sims.compiler.ir.types import (
    NOTHING,
    Body,
    Dead,
    Tuple,
    Union,
    Unsupported,
    Value,
    packed,
    unpacked,
    whole,
)
from cardlab.sims.compiler.stdlib import functions, primitives, sequences

MAX_NESTING, MAX_INSTRUCTIONS = 60, 200_000


def by_name(b: Builder, names: list[str], args: list[Value], named: Named) -> Named:
    if args and isinstance(args[-1], Starred):
        count = len([name for name in names[len(args) - 1 :] if name not in named])
        args = [*args[:-1], *unpack(b, Value(*args[-1]), count)]
    if len(args) > len(names) or set(named) - set(names[len(args) :]):
        b.fail()
    return dict(zip(names, args, strict=False)) | named


def unpack(b: Builder, value: Value, count: int) -> list[Value]:
    if not isinstance(value.type, Tuple) or method_of(b, value, "__iter__"):
        value = split(b, value, lambda one: b.run(sequences.exactly, one, whole(count)))
    items = unpacked(value)
    return items if len(items) == count else [b.fail()]


def callee_of(b: Builder, target: Closure | FunctionType) -> Callee:
    if isinstance(target, Closure):
        outer, code = target.scope, target.code
        if any(owner.is_play and (owner, OPEN) not in b.env for owner in target.owners):
            raise Unsupported(
                "a call of a kept inner function from a recursive or very long function",
                "Pass it as an argument.",
            )

        def default(name: str) -> Value | None:
            return b.env.get((outer, f".default {id(code)} {name}"))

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
        lambda n: lower_constant(b, given[n]) if n in given else None,
        target in primitives.CATCHABLE,
    )


def bind_arguments(b: Builder, callee: Callee, args: list[Value], named: Named) -> Named:
    shape = callee.code.node.args
    places = [a.arg for a in (*shape.posonlyargs, *shape.args)]
    keywords = [*places[len(shape.posonlyargs) :], *(a.arg for a in shape.kwonlyargs)]
    extra = {name: value for name, value in named.items() if name not in keywords}
    named = {name: value for name, value in named.items() if name in keywords}
    given: Named = {}
    if shape.vararg and args and isinstance(args[-1], Starred):
        *args, rest = args[:-1] + [Value(*args[-1])]
        first = [get_item(b, rest, whole(n)) for n in range(len(places) - len(args))]
        given[shape.vararg.arg] = b.run(
            sequences.joined, packed(args[len(places) :]), rest, whole(len(first))
        )
        args = [*args, *first][: len(places)]
    elif shape.vararg:
        given[shape.vararg.arg], args = packed(args[len(places) :]), args[: len(places)]
    if shape.kwarg:
        pairs = packed([packed([lower_constant(b, name), value]) for name, value in extra.items()])
        given[shape.kwarg.arg] = packed([pairs], functions.Keywords)
    elif extra:
        b.fail()
    given |= by_name(b, places, args, {n: v for n, v in named.items() if n in places}) | named
    return {n: given.get(n) or callee.default(n) or b.fail() for n in callee.code.parameters}


def inline(
    b: Builder,
    callee: Callee,
    given: Named,
    consumer: Body | None = None,
    outlined: Outlined | None = None,
) -> Value:
    typed = sorted(callee.code.typed & set(given)) if callee.trusted else []
    if mixed := next((name for name in typed if isinstance(given[name].type, Union)), None):
        # Each type apart, so that the answer is known while compiling.
        return split(b, given[mixed], lambda one: inline(b, callee, given | {mixed: one}, consumer))
    if len(b.open_calls) > MAX_NESTING or b.out.function.registers > MAX_INSTRUCTIONS:
        raise Unsupported("calls that nest so deeply, or so much code", "Use loops and lists.")
    place, returns = b.site(callee.code), b.label()
    scope = b.known.scopes.get(place)
    if scope is None or scope.parent is not callee.parent:
        scope = b.known.scopes[place] = Scope(
            callee.code, callee.parent, callee.names, callee.trusted
        )
    b.serial += 1
    scope.serial, scope.names, scope.spoilt = b.serial, callee.names, set()
    b.env |= {(scope, name): value for name, value in given.items()}
    caller = b.current
    for name, value in given.items():
        note_type(b, scope, name, value)
    scope.is_play = not (callee.trusted or caller.within_game or outlined)
    if scope.is_play:
        b.env[scope, OPEN] = NOTHING
    # An error that leaves a generator, a function of LLVM's or most of the library just fails.
    passes_on = not callee.trusted or callee.catchable or caller.scope.trusted
    catchers = caller.catchers if passes_on and not (consumer or outlined) else ()
    call = Call(scope, returns, consumer, catchers, caller.within_game or not callee.trusted)
    outer_calls = b.open_calls
    b.open_calls = (*outer_calls, (callee.code, outlined))
    is_unused = False
    try:
        with b.inside(place, call), suppress(Dead):
            b.block(callee.code.body)
            is_unused = not scope.is_play and any(
                owner is scope and name.startswith(UNTIL_USED) for owner, name in b.env
            )
            if not call.faulty:
                jump(b, returns)
    finally:
        b.open_calls = outer_calls
    if call.faulty:
        raise Unsupported
    if is_unused:
        raise Unsupported(
            "a fact about options that is told in one function, for a choice in another",
            "Call `table.facts` in the function that calls `table.choose`.",
        )
    return arrive(b, returns)


def generator(b: Builder, callee: Callee, given: Named) -> Callable[[Body], None]:
    """Its code is written where it is used, which can therefore be only once."""
    unused, made_in = [b.open_loops], b.open_calls

    def consume(body: Body) -> None:
        if unused != [b.open_loops]:
            raise Unsupported(
                "a generator that is used more than once",
                "Make it a list, or use `iter` on one.",
            )
        unused.clear()
        outer, calls = b.current, b.open_calls

        def consumer(item: Value) -> None:
            inner, b.open_calls = b.open_calls, calls
            try:
                with b.inside(b.site("yield"), outer):
                    body(item)
            finally:
                b.open_calls = inner

        b.open_calls = made_in
        try:
            inline(b, callee, given, consumer)
        finally:
            b.open_calls = calls

    return consume


def note_type(b: Builder, scope: Scope, name: str, value: Value) -> None:
    """For `cardlab check --show types`. It joins no types, so that it changes nothing."""
    if not scope.trusted and name.isidentifier():
        b.variables.setdefault((scope.code.name, name), []).append(value.type)
