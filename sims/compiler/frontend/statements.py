"""Statements. A statement at fault is noted and passed over, so that one pass finds every fault."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cardlab.sims.compiler.frontend.classes import is_error
from cardlab.sims.compiler.frontend.expressions import OPERATORS, Expressions
from cardlab.sims.compiler.frontend.flow import Catcher, Label
from cardlab.sims.compiler.frontend.syntax import GENERATOR, stored_in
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


@dataclass(frozen=True, order=True)
class Fault:
    file: str
    line: int
    what: str
    instead: str


class Statements(Expressions):
    def begin_pass(self) -> None:
        super().begin_pass()
        self.faults: set[Fault] = set()

    def block(self, body: list[ast.stmt]) -> None:
        scope = self.current.scope
        for node in body:
            if scope.trusted:
                self.execute(node)
            else:
                self._try(node)
            self.forget_all_but(scope.code.live_after[node])

    def forget_all_but(self, live: set[str]) -> None:
        """A dead variable would cost a phi at each merge, and keep its list's room taken."""
        scope = self.current.scope
        for name in scope.code.locals - live - scope.pinned:
            self.env.pop((scope, name), None)

    def execute(self, node: Any) -> None:
        method = getattr(self, f"do_{type(node).__name__}", None)
        if method is None:
            raise Unsupported(*INSTEAD.get(type(node), (f"`{ast.unparse(node).split()[0]}`", "")))
        self.node = node
        method(node)

    def _try(self, node: Any) -> None:
        call, env = self.current, dict(self.env)
        try:
            self.execute(node)
        except Unsupported as refusal:
            if call.scope.code.name in (GENERATOR, "lambda") and refusal.what:
                raise
            if refusal.what:
                file = call.scope.names.get("__file__", "")
                self.faults.add(Fault(file, node.lineno, refusal.what, refusal.instead))
            self.out.block, self.env = self.out.new_block(), env
            call.faulty |= isinstance(node, ast.Return) or call.scope.code.name == GENERATOR
            call.scope.spoilt |= stored_in(ast.Module([node], [])) - {
                n for s, n in env if s is call.scope
            }
            if isinstance(node, ast.If | ast.While | ast.For | ast.With | ast.Try):
                self._look_inside(node)

    def _look_inside(self, node: Any) -> None:
        """For the faults under a line that is at fault itself."""
        scope, env, nowhere = self.current.scope, dict(self.env), self.label()
        spoilt = set(scope.spoilt)
        scope.spoilt -= {name for inner in node.body for name in stored_in(ast.Module([inner], []))}
        self.current.loops.append((nowhere, nowhere))
        for inner in [*node.body, *getattr(node, "orelse", [])]:
            with suppress(Dead, KeyError):
                self._try(inner)
        self.current.loops.pop()
        self.out.block, self.env, scope.spoilt = self.out.new_block(), env, spoilt

    def assign(self, target: Any, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, value)
        elif isinstance(target, ast.Attribute):
            self.set_attribute(self.evaluate(target.value), target.attr, value)
        elif isinstance(target, ast.Subscript):
            self.set_item(self.evaluate(target.value), self.evaluate(target.slice), value)
        else:
            stars = [n for n, inner in enumerate(target.elts) if isinstance(inner, ast.Starred)]
            if stars:
                after = whole(len(target.elts) - stars[0] - 1)
                value = self.run(sequences.starred, value, whole(stars[0]), after)
            for inner, item in zip(target.elts, self.unpack(value, len(target.elts)), strict=True):
                self.assign(inner.value if isinstance(inner, ast.Starred) else inner, item)

    def do_Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, value)

    def do_AugAssign(self, node: ast.AugAssign) -> None:
        def changed(old: Value) -> Value:
            name, by = OPERATORS[type(node.op)], self.evaluate(node.value)
            return self.binary(name, old, by, in_place=True, wraps=self.current.scope.trusted)

        target = node.target
        if isinstance(target, ast.Name):
            self.bind(target.id, changed(self.on_Name(target)))
        elif isinstance(target, ast.Attribute):
            owner = self.evaluate(target.value)
            self.set_attribute(owner, target.attr, changed(self.attribute(owner, target.attr)))
        else:
            holder, key = self.evaluate(target.value), self.evaluate(target.slice)
            self.set_item(holder, key, changed(self.get_item(holder, key)))

    def do_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Name):
                self.on_Name(target)
                del self.env[self.owner_of(target.id), target.id]  # type: ignore[arg-type]
            elif isinstance(target, ast.Subscript):
                holder = self.evaluate(target.value)
                self.call(self.attribute(holder, "__delitem__"), [self.evaluate(target.slice)])
            else:
                raise Unsupported("this `del`", "Delete one variable or item at a time.")

    def do_Expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def do_Pass(self, node: ast.stmt) -> None:
        pass

    do_Nonlocal = do_Pass

    def do_Raise(self, node: ast.Raise) -> None:
        """A jump to its handler, if that is within reach. Else Python plays the trial."""
        catchers = self.current.catchers
        if catchers and node.exc and not node.cause:
            with suppress(Unsupported):
                cls, error = self._error(node.exc)
                for catcher in (c for c in catchers if issubclass(cls, c.classes)):
                    self.leave(catcher.label, error)
        self.fail()

    def _error(self, node: ast.expr) -> tuple[type, Value]:
        """The library's errors have a class, but no object that a handler could read."""
        if self.current.scope.trusted:
            cls = LIBRARY_ERRORS.get(getattr(node, "id", ""))
            return cls or self.fail(), MISSING  # type: ignore[return-value]
        error = self.evaluate(node)
        if isinstance(error.type, Static):
            error = self.call(error, [])
        if not isinstance(error.type, Instance) or not is_error(error.type.cls):
            self.fail()
        return class_of(error.type), error

    def do_Try(self, node: ast.Try) -> None:
        if node.finalbody:
            raise Unsupported("`finally`", "Put those lines after the `try`.")
        call, ended, outer = self.current, self.label(), self.current.catchers
        catchers = [Catcher(self._caught_by(handler), self.label()) for handler in node.handlers]
        with suppress(Dead):
            call.catchers = (*catchers, *outer)
            try:
                self.block(node.body)
            finally:
                call.catchers = outer
            self.block(node.orelse)
            self.jump(ended)
        for handler, catcher in zip(node.handlers, catchers, strict=True):
            with suppress(Dead):
                error = self.arrive(catcher.label)
                if handler.name in call.scope.code.live_after[handler]:
                    self.fail()  # Python unsets that variable when the handler ends
                if handler.name:
                    self.bind(handler.name, error)
                self.block(handler.body)
                self.jump(ended)
        self._arrive_with(ended, call.scope.code.live_after[node])

    def _caught_by(self, handler: ast.ExceptHandler) -> Any:
        try:
            return self.known(self.evaluate(handler.type)) if handler.type else Exception
        except KeyError:
            raise Unsupported("an `except` whose class varies", "Name the class.") from None

    def do_Return(self, node: ast.Return) -> None:
        self.leave(self.current.returns, self.evaluate(node.value) if node.value else NOTHING)

    def do_Break(self, node: ast.Break) -> None:
        self.leave(self.current.loops[-1][0])

    def do_Continue(self, node: ast.Continue) -> None:
        self.leave(self.current.loops[-1][1])

    def do_FunctionDef(self, node: ast.FunctionDef) -> None:
        made = self.on_Lambda(node)
        for decorator in node.decorator_list:
            raise Unsupported(f"`@{ast.unparse(decorator)}` on an inner function", "Leave it out.")
        self.bind(node.name, made)

    def do_If(self, node: ast.If) -> None:
        def side(body: list[ast.stmt]) -> Value:
            self.block(body)
            self.forget_all_but(self.current.scope.code.live_after[node])
            return NOTHING

        self.either(self.test(node.test), lambda: side(node.body), lambda: side(node.orelse))

    def do_While(self, node: ast.While) -> None:
        def drive(one_pass: Callable[[Callable[[], object]], None]) -> None:
            def body(done: Label) -> None:
                one_pass(
                    lambda: self.either(
                        self.test(node.test), lambda: NOTHING, lambda: self.leave(done)
                    )
                )

            self.loop(body)

        self._repeat(node, node.test, drive)

    def do_For(self, node: ast.For) -> None:
        source = self.evaluate(node.iter)

        def drive(one_pass: Callable[[Callable[[], object]], None]) -> None:
            def body(item: Value) -> None:
                one_pass(lambda: self.assign(node.target, item))

            scope = self.current.scope
            self.each(
                source,
                body,
                unroll=scope.trusted or (scope.code.name == GENERATOR and source.type.width < 9),
            )

        self._repeat(node, node.target, drive)

    def _repeat(self, node: ast.While | ast.For, head: ast.AST, drive: Callable[..., None]) -> None:
        """`drive` writes the loop, and calls its argument with what begins each pass."""
        call, out, ended = self.current, self.out, self.label()
        live = call.scope.code.live_after
        counted = not call.scope.trusted and call.scope.code.name != GENERATOR
        if counted:
            out.do(f"store i64 0, ptr {(counter := out.variable())}")

        def one_pass(begin: Callable[[], object]) -> None:
            def body() -> None:
                begin()
                if counted:
                    passes = out.op("add", out.get(f"load i64, ptr {counter}"), 1)
                    out.do(f"store i64 {passes}, ptr {counter}")
                    self.require(out.compare("sle", passes, MAX_PASSES))
                again = self.label()
                call.loops.append((ended, again))
                try:
                    with suppress(Dead):
                        self.block(node.body)
                        self.jump(again)
                finally:
                    call.loops.pop()
                self._arrive_with(again, live[head])

            self.one_pass(body) if not call.scope.trusted else body()

        before = self.assigning
        self.assigning = [
            *before,
            *((self.owner_of(n) or call.scope, n) for n in sorted(stored_in(node))),
        ]
        try:
            with suppress(Dead):
                drive(one_pass)
                self.block(node.orelse)
                self.jump(ended)
        finally:
            self.assigning = before
        self._arrive_with(ended, live[node])

    def _arrive_with(self, label: Label, live: set[str]) -> None:
        for _, self.env, _ in label.edges:
            self.forget_all_but(live)
        self.arrive(label)
