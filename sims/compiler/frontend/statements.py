"""Statements. A statement at fault is noted and passed over, so that one round finds every fault."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cardlab.sims.compiler.frontend.attributes import get_attribute, set_attribute
from cardlab.sims.compiler.frontend.builder import Builder, Fault
from cardlab.sims.compiler.frontend.classes import is_error
from cardlab.sims.compiler.frontend.constants import known_value
from cardlab.sims.compiler.frontend.desugaring import GENERATOR
from cardlab.sims.compiler.frontend.expressions import (
    OPERATORS,
    bind_name,
    condition,
    evaluate,
    lower_lambda,
    lower_name,
    owner_of,
)
from cardlab.sims.compiler.frontend.flow import (
    arrive,
    check_clock,
    either,
    emit_loop,
    jump,
    leave,
    telling_line,
)
from cardlab.sims.compiler.frontend.inlining import unpack
from cardlab.sims.compiler.frontend.items import for_each, get_item, set_item
from cardlab.sims.compiler.frontend.memory import one_iteration
from cardlab.sims.compiler.frontend.operators import binary
from cardlab.sims.compiler.frontend.scopes import Catcher, JoinPoint
from cardlab.sims.compiler.frontend.syntax import stored_in
from cardlab.sims.compiler.frontend.talking import lower_call_statement
from cardlab.sims.compiler.ir.nodes import FAILED, Block, Instruction, Return
from cardlab.sims.compiler.ir.types import (
    MISSING,
    NOTHING,
    Dead,
    Instance,
    Static,
    Unsupported,
    Value,
    class_of,
    whole,
)
from cardlab.sims.compiler.stdlib import sequences

MAX_PASSES = 10_000_000  # of one loop. Plain Python stops it there, and says where it is
LIBRARY_ERRORS = {cls.__name__: cls for cls in (IndexError, KeyError, ValueError, StopIteration)}
INSTEAD = {
    ast.With: ("`with`", "Read files at the top of the game's file."),
    ast.ClassDef: ("a class inside a function", "Move it to the top of the file."),
    ast.Import: ("an import inside a function", "Move it to the top of the file."),
    ast.ImportFrom: ("an import inside a function", "Move it to the top of the file."),
}


def lower_block(b: Builder, body: list[ast.stmt]) -> None:
    scope = b.current.scope
    for node in body:
        if scope.trusted:
            execute(b, node)
        else:
            _execute_users(b, node)
        forget_all_but(b, scope.code.live_after[node])


def forget_all_but(b: Builder, live: set[str]) -> None:
    """A dead variable would cost a phi at each merge, and keep its list's room taken."""
    scope = b.current.scope
    for name in scope.code.locals - live - scope.pinned:
        b.env.pop((scope, name), None)


def execute(b: Builder, node: ast.stmt) -> None:
    if (lower := STATEMENTS.get(type(node))) is None:
        raise Unsupported(*INSTEAD.get(type(node), (f"`{ast.unparse(node).split()[0]}`", "")))
    b.node, out, usual = node, b.out, b.out.on_failure
    file = b.current.scope.names.get("__file__", "")
    if b.dialect.traces and "stdlib" not in file:
        out.on_failure = Block(len(out.function.blocks), Return(FAILED))
        out.on_failure.code.append(telling_line(b, (file, node.lineno)))
        out.function.blocks.append(out.on_failure)
    try:
        lower(b, node)
    finally:
        out.on_failure = usual


def _execute_users(b: Builder, node: ast.stmt) -> None:
    call, env = b.current, dict(b.env)
    try:
        execute(b, node)
    except Unsupported as refusal:
        if call.scope.code.name in (GENERATOR, "lambda") and refusal.what:
            raise
        if refusal.what:
            file = call.scope.names.get("__file__", "")
            b.faults[Fault(file, node.lineno, refusal.what, refusal.instead)] = refusal.by_type
        b.out.block, b.env = b.out.new_block(), env
        call.faulty |= isinstance(node, ast.Return) or call.scope.code.name == GENERATOR
        call.scope.spoilt |= stored_in(ast.Module([node], [])) - {
            n for s, n in env if s is call.scope
        }
        if isinstance(node, ast.If | ast.While | ast.For | ast.With | ast.Try):
            _look_inside(b, node)


def _look_inside(b: Builder, node: ast.stmt) -> None:
    """For the faults under a line that is at fault itself."""
    scope, env, nowhere = b.current.scope, dict(b.env), b.label()
    spoilt = set(scope.spoilt)
    body: list[ast.stmt] = getattr(node, "body", [])
    scope.spoilt -= {name for inner in body for name in stored_in(ast.Module([inner], []))}
    b.current.loops.append((nowhere, nowhere))
    for inner in [*body, *getattr(node, "orelse", [])]:
        with suppress(Dead, KeyError):
            _execute_users(b, inner)
    b.current.loops.pop()
    b.out.block, b.env, scope.spoilt = b.out.new_block(), env, spoilt


def assign(b: Builder, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        bind_name(b, target.id, value)
    elif isinstance(target, ast.Attribute):
        set_attribute(b, evaluate(b, target.value), target.attr, value)
    elif isinstance(target, ast.Subscript):
        set_item(b, evaluate(b, target.value), evaluate(b, target.slice), value)
    else:
        assert isinstance(target, ast.Tuple | ast.List)
        stars = [n for n, inner in enumerate(target.elts) if isinstance(inner, ast.Starred)]
        if stars:
            after = whole(len(target.elts) - stars[0] - 1)
            value = b.run(sequences.starred, value, whole(stars[0]), after)
        for inner, item in zip(target.elts, unpack(b, value, len(target.elts)), strict=True):
            assign(b, inner.value if isinstance(inner, ast.Starred) else inner, item)


def lower_assign(b: Builder, node: ast.Assign) -> None:
    value = evaluate(b, node.value)
    for target in node.targets:
        assign(b, target, value)


def lower_aug_assign(b: Builder, node: ast.AugAssign) -> None:
    def changed(old: Value) -> Value:
        name, by = OPERATORS[type(node.op)], evaluate(b, node.value)
        return binary(b, name, old, by, in_place=True, wraps=b.current.scope.trusted)

    target = node.target
    if isinstance(target, ast.Name):
        bind_name(b, target.id, changed(lower_name(b, target)))
    elif isinstance(target, ast.Attribute):
        owner = evaluate(b, target.value)
        set_attribute(b, owner, target.attr, changed(get_attribute(b, owner, target.attr)))
    else:
        holder, key = evaluate(b, target.value), evaluate(b, target.slice)
        set_item(b, holder, key, changed(get_item(b, holder, key)))


def lower_delete(b: Builder, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Name):
            lower_name(b, target)
            del b.env[owner_of(b, target.id), target.id]  # type: ignore[arg-type]
        elif isinstance(target, ast.Subscript):
            holder = evaluate(b, target.value)
            b.call(get_attribute(b, holder, "__delitem__"), [evaluate(b, target.slice)])
        else:
            raise Unsupported("this `del`", "Delete one variable or item at a time.")


def lower_expr(b: Builder, node: ast.Expr) -> None:
    if isinstance(node.value, ast.Call):
        lower_call_statement(b, node, node.value)
    else:
        evaluate(b, node.value)


def lower_pass(b: Builder, node: ast.stmt) -> None:
    pass


def lower_raise(b: Builder, node: ast.Raise) -> None:
    """A jump to its handler, if that is within reach. Else Python plays the trial."""
    catchers = b.current.catchers
    if catchers and node.exc and not node.cause:
        with suppress(Unsupported):
            cls, error = _error(b, node.exc)
            for catcher in (c for c in catchers if issubclass(cls, c.classes)):
                leave(b, catcher.label, error)
    b.fail()


def _error(b: Builder, node: ast.expr) -> tuple[type, Value]:
    """The library's errors have a class, but no object that a handler could read."""
    if b.current.scope.trusted:
        cls = LIBRARY_ERRORS.get(getattr(node, "id", ""))
        return cls or b.fail(), MISSING
    error = evaluate(b, node)
    if isinstance(error.type, Static):
        error = b.call(error, [])
    if not isinstance(error.type, Instance) or not is_error(error.type.cls):
        b.fail()
    return class_of(error.type), error


def lower_try(b: Builder, node: ast.Try) -> None:
    if node.finalbody:
        raise Unsupported("`finally`", "Put those lines after the `try`.")
    call, ended, outer = b.current, b.label(), b.current.catchers
    catchers = [Catcher(_caught_by(b, handler), b.label()) for handler in node.handlers]
    out, usual = b.out, b.out.on_failure
    with suppress(Dead):
        call.catchers, out.on_failure = (*catchers, *outer), out.new_block()
        out.on_failure.code.append(Instruction("catchable", (), ()))  # Python may go on from here.
        try:
            b.block(node.body)
        finally:
            call.catchers, out.on_failure = outer, usual
        b.block(node.orelse)
        jump(b, ended)
    for handler, catcher in zip(node.handlers, catchers, strict=True):
        with suppress(Dead):
            error = arrive(b, catcher.label)
            if handler.name in call.scope.code.live_after[handler]:
                b.fail()  # Python unsets that variable when the handler ends
            if handler.name:
                bind_name(b, handler.name, error)
            b.block(handler.body)
            jump(b, ended)
    _arrive_with(b, ended, call.scope.code.live_after[node])


def _caught_by(b: Builder, handler: ast.ExceptHandler) -> Any:
    try:
        return known_value(b, evaluate(b, handler.type)) if handler.type else Exception
    except KeyError:
        raise Unsupported("an `except` whose class varies", "Name the class.") from None


def lower_return(b: Builder, node: ast.Return) -> None:
    leave(b, b.current.returns, evaluate(b, node.value) if node.value else NOTHING)


def lower_break(b: Builder, node: ast.Break) -> None:
    leave(b, b.current.loops[-1][0])


def lower_continue(b: Builder, node: ast.Continue) -> None:
    leave(b, b.current.loops[-1][1])


def lower_function_def(b: Builder, node: ast.FunctionDef) -> None:
    made = lower_lambda(b, node)
    for decorator in node.decorator_list:
        raise Unsupported(f"`@{ast.unparse(decorator)}` on an inner function", "Leave it out.")
    bind_name(b, node.name, made)


def lower_if(b: Builder, node: ast.If) -> None:
    def side(body: list[ast.stmt]) -> Value:
        b.block(body)
        forget_all_but(b, b.current.scope.code.live_after[node])
        return NOTHING

    either(b, condition(b, node.test), lambda: side(node.body), lambda: side(node.orelse))


def lower_while(b: Builder, node: ast.While) -> None:
    def drive(iteration: Callable[[Callable[[], object]], None]) -> None:
        def test(done: JoinPoint) -> None:
            either(b, condition(b, node.test), lambda: NOTHING, lambda: leave(b, done))

        emit_loop(b, lambda done: iteration(lambda: test(done)))

    _repeat(b, node, node.test, drive, timed=True)


def lower_for(b: Builder, node: ast.For) -> None:
    source = evaluate(b, node.iter)

    def drive(iteration: Callable[[Callable[[], object]], None]) -> None:
        def body(item: Value) -> None:
            iteration(lambda: assign(b, node.target, item))

        scope = b.current.scope
        for_each(
            b,
            source,
            body,
            unroll=scope.trusted or (scope.code.name == GENERATOR and source.type.width < 9),
        )

    # A comprehension over a container is sure to end soon.
    brief = b.current.scope.code.name == GENERATOR and hasattr(class_of(source.type), "__len__")
    _repeat(b, node, node.target, drive, timed=not brief or class_of(source.type) is range)


def _repeat(
    b: Builder, node: ast.While | ast.For, head: ast.AST, drive: Callable[..., None], timed: bool
) -> None:
    """`drive` writes the loop, and calls its argument with what begins each iteration."""
    call, out, ended = b.current, b.out, b.label()
    live = call.scope.code.live_after
    place = (call.scope.names.get("__file__", ""), node.lineno)
    counter = out.variable(0) if isinstance(node, ast.While) and not call.scope.trusted else None

    def iteration(begin: Callable[[], object]) -> None:
        def body() -> None:
            begin()
            if timed and not call.scope.trusted:
                check_clock(b, place)
            if counter:
                out.assign(counter, out.op("add", counter, 1))
                b.require(out.op("sle", counter, MAX_PASSES))
            again = b.label()
            call.loops.append((ended, again))
            try:
                with suppress(Dead):
                    b.block(node.body)
                    jump(b, again)
            finally:
                call.loops.pop()
            _arrive_with(b, again, live[head])

        one_iteration(b, body) if not call.scope.trusted else body()

    before, open_while = b.assigning, b.open_while
    b.open_while = place if counter else open_while
    b.assigning = [
        *before,
        *((owner_of(b, n) or call.scope, n) for n in sorted(stored_in(node))),
    ]
    try:
        with suppress(Dead):
            drive(iteration)
            b.block(node.orelse)
            jump(b, ended)
    finally:
        b.assigning, b.open_while = before, open_while
    _arrive_with(b, ended, live[node])


def _arrive_with(b: Builder, label: JoinPoint, live: set[str]) -> None:
    for _, b.env, _ in label.edges:
        forget_all_but(b, live)
    arrive(b, label)


STATEMENTS: dict[type, Callable[..., None]] = {
    ast.Assign: lower_assign,
    ast.AugAssign: lower_aug_assign,
    ast.Delete: lower_delete,
    ast.Expr: lower_expr,
    ast.Pass: lower_pass,
    ast.Raise: lower_raise,
    ast.Try: lower_try,
    ast.Return: lower_return,
    ast.Break: lower_break,
    ast.Continue: lower_continue,
    ast.FunctionDef: lower_function_def,
    ast.If: lower_if,
    ast.While: lower_while,
    ast.For: lower_for,
    ast.Nonlocal: lower_pass,
    ast.Global: lower_pass,
}
