"""Expressions: a short method for each kind of node."""

from __future__ import annotations

import ast
from contextlib import suppress
from functools import partial
from typing import Any

from cardlab.sims.compiler.frontend.calls import Calls
from cardlab.sims.compiler.frontend.flow import Closure, Scope
from cardlab.sims.compiler.frontend.inlining import Starred
from cardlab.sims.compiler.frontend.operators import NO, YES
from cardlab.sims.compiler.ir.types import (
    NOTHING,
    WORD,
    Slot,
    Tuple,
    Union,
    Unsupported,
    Value,
    is_lazy,
    packed,
    static,
    truth_value,
    unpacked,
)
from cardlab.sims.compiler.stdlib import dicts, functions, primitives, sequences

OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
}
ORDERS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
SIGNS = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}


class Expressions(Calls):
    def evaluate(self, node: Any) -> Value:
        method = getattr(self, f"on_{type(node).__name__}", None)
        if method is None:
            raise Unsupported(f"`{ast.unparse(node)[:40]}`")
        before, self.node = self.node, node
        try:
            return method(node)
        finally:
            self.node = before

    def test(self, node: ast.expr) -> Slot:
        """Whether an expression is true. `a and b` need not have one type for that."""
        if isinstance(node, ast.BoolOp):
            return self._all_or_any(isinstance(node.op, ast.And), node.values).slots[0]
        return self.truth(self.evaluate(node))

    def _all_or_any(self, every: bool, nodes: list[ast.expr]) -> Value:
        first = self.test(nodes[0])
        if len(nodes) == 1:
            return truth_value(first)
        rest = partial(self._all_or_any, every, nodes[1:])
        return (
            self.either(first, rest, lambda: NO) if every else self.either(first, lambda: YES, rest)
        )

    def owner_of(self, name: str) -> Scope | None:
        return self.current.scope.owner_of(name)

    def bind(self, name: str, value: Value) -> None:
        self.env[self.owner_of(name) or self.current.scope, name] = value

    def on_Constant(self, node: ast.Constant) -> Value:
        return self.constant(node.value)

    def on_Name(self, node: ast.Name) -> Value:
        scope = self.owner_of(node.id)
        if scope is None:
            if node.id not in self.current.scope.names:
                raise Unsupported(f"`{node.id}`, which is not defined")
            return self.constant(self.current.scope.names[node.id])
        if node.id in scope.spoilt:
            raise Unsupported
        if (scope, node.id) not in self.env:
            self.fail()
        self.env[scope, node.id] = value = self.without_unset(self.env[scope, node.id])
        return value

    def on_NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.bind(node.target.id, value := self.evaluate(node.value))
        return value

    def on_Attribute(self, node: ast.Attribute) -> Value:
        owner = node.value
        if isinstance(owner, ast.Call) and getattr(owner.func, "id", "") == "super":
            implied = [ast.Name("__class__"), ast.Name(self.current.scope.code.parameters[0])]
            cls, this = map(self.evaluate, owner.args or implied)
            return self.run(primitives.inherited, this, cls, self.constant(node.attr))
        return self.attribute(self.evaluate(owner), node.attr)

    def on_Subscript(self, node: ast.Subscript) -> Value:
        return self.get_item(self.evaluate(node.value), self.evaluate(node.slice))

    def on_Slice(self, node: ast.Slice) -> Value:
        bounds = [self.evaluate(n) if n else NOTHING for n in (node.lower, node.upper, node.step)]
        return packed(bounds, sequences.Slice)

    def on_BinOp(self, node: ast.BinOp) -> Value:
        a, b = self.evaluate(node.left), self.evaluate(node.right)
        return self.binary(OPERATORS[type(node.op)], a, b, wraps=self.current.scope.trusted)

    def on_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return truth_value(self.out.negate(self.test(node.operand)))
        return self.unary(SIGNS[type(node.op)], self.evaluate(node.operand))

    def on_BoolOp(self, node: ast.BoolOp, start: int = 0) -> Value:
        first = self.evaluate(node.values[start])
        if start + 1 == len(node.values):
            return first
        rest = partial(self.on_BoolOp, node, start + 1)
        if isinstance(node.op, ast.And):
            return self.either(self.truth(first), rest, lambda: first)
        return self.either(self.truth(first), partial(self._not_none, first), rest)

    def _not_none(self, value: Value) -> Value:
        return self.split(value, lambda one: self.fail() if one.type is NOTHING.type else one)

    def on_IfExp(self, node: ast.IfExp) -> Value:
        test, sides = self.test(node.test), (node.body, node.orelse)
        if isinstance(test, str) and all(map(self._is_at_hand, sides)):
            a, b = map(self.evaluate, sides)
            if a.type == b.type and not is_lazy(a.type):
                return Value(
                    a.type,
                    tuple(
                        map(
                            partial(self.out.select, test, places=getattr(a.type, "fixed", False)),
                            a.slots,
                            b.slots,
                        )
                    ),
                )
        return self.either(test, *(partial(self.evaluate, side) for side in sides))

    def _is_at_hand(self, node: ast.expr) -> bool:
        """Whether it can be evaluated on both paths: it costs nothing, and cannot fail."""
        if isinstance(node, ast.Tuple):
            return all(map(self._is_at_hand, node.elts))
        if isinstance(node, ast.Name):
            found = self.env.get((self.owner_of(node.id), node.id))  # type: ignore[arg-type]
            return found is not None and not isinstance(found.type, Union)
        return isinstance(node, ast.Constant)

    def on_Compare(self, node: ast.Compare, left: Value | None = None, start: int = 0) -> Value:
        left, other, how = (
            left or self.evaluate(node.left),
            node.comparators[start],
            node.ops[start],
        )
        if (
            isinstance(how, ast.In | ast.NotIn)
            and isinstance(other, ast.List)
            and len(node.ops) == 1
        ):
            other = ast.Tuple(other.elts, ast.Load())  # nothing need be built for `x in [1, 2]`
        right = self.evaluate(other)
        found = self.compare(how, left, right)
        if start + 1 == len(node.ops):
            return found
        return self.either(
            found.slots[0], partial(self.on_Compare, node, right, start + 1), lambda: NO
        )

    def compare(self, how: ast.cmpop, a: Value, b: Value) -> Value:
        if type(how) in ORDERS:
            return self.order(ORDERS[type(how)], a, b)
        if isinstance(how, ast.In | ast.NotIn):
            found = self.contains(b, a)
        elif isinstance(how, ast.NotEq) and (own := self.method(a, "__ne__")):
            return truth_value(self.truth(own(b)))
        else:
            found = (
                self.identical(a, b) if isinstance(how, ast.Is | ast.IsNot) else self.equal(a, b)
            )
        negated = isinstance(how, ast.NotIn | ast.IsNot | ast.NotEq)
        return truth_value(self.out.negate(found.slots[0])) if negated else found

    def spread(self, nodes: list[ast.expr]) -> list[Value]:
        """From the first `*items` of unknown length on, all are gathered in one Starred."""
        found: list[Value] = []
        rest = None
        for node in nodes:
            value = self.evaluate(node.value if isinstance(node, ast.Starred) else node)
            items = value if isinstance(node, ast.Starred) else packed([value])
            if rest is None and items is not value:
                found.append(value)
            elif (
                rest is None
                and isinstance(items.type, Tuple)
                and not self.method(items, "__iter__")
            ):
                found += unpacked(items)
            else:
                rest = rest or self.run(primitives.new, static(sequences.LongTuple))
                self.run(sequences.push_all, rest, items)
        return [*found, Starred(*rest)] if rest else found

    def on_Tuple(self, node: ast.Tuple | ast.List | ast.Set) -> Value:
        items = self.spread(node.elts)
        if items and isinstance(items[-1], Starred):
            return self.run(
                sequences.joined, packed(items[:-1]), Value(*items[-1]), self.constant(0)
            )
        return packed(items)

    def on_List(self, node: ast.List) -> Value:
        if any(isinstance(item, ast.Starred) for item in node.elts):
            return self.run(list, self.on_Tuple(node))
        items = list(map(self.evaluate, node.elts))
        return self.build(self.types.box(self.site("list"), sequences.List), items)

    def on_Set(self, node: ast.Set) -> Value:
        return self.run(set, self.on_Tuple(node))

    def on_Dict(self, node: ast.Dict) -> Value:
        made = self.run(primitives.new, static(dicts.Dict))
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.run(dicts.Dict.update, made, self.evaluate(value))
            else:
                self.set_item(made, self.evaluate(key), self.evaluate(value))
        return made

    def on_Call(self, node: ast.Call) -> Value:
        callee, args = self.evaluate(node.func), self.spread(node.args)
        named: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            more = {keyword.arg: value} if keyword.arg else self._passed_on(value)
            if more.keys() & named.keys():
                self.fail()
            named |= more
        return self.call(callee, args, named)

    def _passed_on(self, keywords: Value) -> dict[str, Value]:
        """`**named` in a call, where it is the function's own `**named`."""
        with suppress(KeyError):
            if getattr(keywords.type, "cls", None) is functions.Keywords:
                pairs = map(unpacked, unpacked(unpacked(keywords)[0]))
                return {self.known(name): value for name, value in pairs}
        raise Unsupported("`**` on a dictionary", "Name the arguments.")

    def on_Lambda(self, node: ast.Lambda | ast.FunctionDef) -> Value:
        scope, shape = self.current.scope, node.args
        code = scope.code.inner(node)
        last = [*shape.posonlyargs, *shape.args][
            len(shape.posonlyargs) + len(shape.args) - len(shape.defaults) :
        ]
        for name, default in zip(
            [*last, *shape.kwonlyargs], [*shape.defaults, *shape.kw_defaults], strict=True
        ):
            if default:
                self.env[scope, f".default {id(code)} {name.arg}"] = self.evaluate(default)
        return static(Closure(code, scope))

    on_FunctionDef = on_Lambda  # a comprehension's

    def on_JoinedStr(self, node: ast.JoinedStr) -> Value:
        parts = [self.evaluate(part) for part in node.values]
        while len(parts) > 1:
            parts[:4] = [self.pure(lambda *texts: "".join(texts), parts[:4], WORD)]
        return parts[0] if parts else self.constant("")

    def on_FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = self.evaluate(node.value)
        shape = self.evaluate(node.format_spec) if node.format_spec else self.constant("")
        if node.conversion >= 0:
            value = self.run({"s": str, "r": repr, "a": ascii}[chr(node.conversion)], value)
        return self.run(format, value, shape)

    def on_Yield(self, node: ast.Yield) -> Value:
        assert self.current.consumer is not None
        self.current.consumer(self.evaluate(node.value) if node.value else NOTHING)
        return NOTHING

    def on_YieldFrom(self, node: ast.YieldFrom) -> Value:
        assert self.current.consumer is not None
        return self.each(self.evaluate(node.value), self.current.consumer)
