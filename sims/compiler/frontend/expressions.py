"""Expressions: a short function for each kind of node."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from cardlab.sims.compiler.frontend.attributes import get_attribute, method_of
from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.constants import call_pure, known_value, lower_constant
from cardlab.sims.compiler.frontend.flow import either, split, without_unset
from cardlab.sims.compiler.frontend.global_names import is_global, read_global, write_global
from cardlab.sims.compiler.frontend.inlining import note_type
from cardlab.sims.compiler.frontend.items import for_each, get_item, set_item
from cardlab.sims.compiler.frontend.memory import build_box
from cardlab.sims.compiler.frontend.operators import (
    NO,
    YES,
    binary,
    compare_order,
    contains,
    equal,
    identical,
    truth_of,
    unary,
)
from cardlab.sims.compiler.frontend.scopes import Closure, Named, Scope, Starred
from cardlab.sims.compiler.ir.types import (
    NOTHING,
    WORD,
    Register,
    Slot,
    Tuple,
    Union,
    Unsupported,
    Value,
    class_of,
    is_lazy,
    packed,
    static,
    truth_value,
    unpacked,
)
from cardlab.sims.compiler.stdlib import dicts, functions, primitives, ranges, sequences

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
EACH_ITEM = ORDERS | {ast.Eq: "eq", ast.NotEq: "ne"}  # An array gives an array of answers.
EACH_ITEM_REFLECTED = EACH_ITEM | {ast.Lt: "gt", ast.LtE: "ge", ast.Gt: "lt", ast.GtE: "le"}
SIGNS = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}


def evaluate(b: Builder, node: ast.AST) -> Value:
    if (lower := EXPRESSIONS.get(type(node))) is None:
        raise Unsupported(f"`{ast.unparse(node)[:40]}`")
    before, b.node = b.node, node
    try:
        return lower(b, node)
    finally:
        b.node = before


def condition(b: Builder, node: ast.expr) -> Slot:
    """Whether an expression is true. `x and y` need not have one type for that."""
    if isinstance(node, ast.BoolOp):
        return _all_or_any(b, isinstance(node.op, ast.And), node.values).slots[0]
    return truth_of(b, evaluate(b, node))


def _all_or_any(b: Builder, every: bool, nodes: list[ast.expr]) -> Value:
    first = condition(b, nodes[0])
    if len(nodes) == 1:
        return truth_value(first)
    rest = partial(_all_or_any, b, every, nodes[1:])
    return either(b, first, rest, lambda: NO) if every else either(b, first, lambda: YES, rest)


def owner_of(b: Builder, name: str) -> Scope | None:
    return b.current.scope.owner_of(name)


def bind_name(b: Builder, name: str, value: Value) -> None:
    if not owner_of(b, name) and is_global(b.current.scope.names, name):
        return write_global(b, name, value)
    scope = owner_of(b, name) or b.current.scope
    b.env[scope, name] = value
    note_type(b, scope, name, value)


def lower_constant_expression(b: Builder, node: ast.Constant) -> Value:
    return lower_constant(b, node.value)


def lower_name(b: Builder, node: ast.Name) -> Value:
    scope = owner_of(b, node.id)
    if scope is None:
        if is_global(b.current.scope.names, node.id):
            return read_global(b, node.id)
        if node.id not in b.current.scope.names:
            raise Unsupported(f"`{node.id}`, which is not defined")
        return lower_constant(b, b.current.scope.names[node.id])
    if node.id in scope.spoilt:
        raise Unsupported
    if (scope, node.id) not in b.env:
        b.fail()
    b.env[scope, node.id] = value = without_unset(b, b.env[scope, node.id])
    return value


def lower_named_expr(b: Builder, node: ast.NamedExpr) -> Value:
    bind_name(b, node.target.id, value := evaluate(b, node.value))
    return value


def lower_attribute(b: Builder, node: ast.Attribute) -> Value:
    owner = node.value
    if isinstance(owner, ast.Call) and getattr(owner.func, "id", "") == "super":
        implied = [ast.Name("__class__"), ast.Name(b.current.scope.code.parameters[0])]
        cls, this = map(partial(evaluate, b), owner.args or implied)
        return b.run(primitives.inherited, this, cls, lower_constant(b, node.attr))
    return get_attribute(b, evaluate(b, owner), node.attr)


def lower_subscript(b: Builder, node: ast.Subscript) -> Value:
    return get_item(b, evaluate(b, node.value), evaluate(b, node.slice))


def lower_slice(b: Builder, node: ast.Slice) -> Value:
    bounds = [evaluate(b, n) if n else NOTHING for n in (node.lower, node.upper, node.step)]
    return packed(bounds, ranges.Slice)


def lower_bin_op(b: Builder, node: ast.BinOp) -> Value:
    left, right = evaluate(b, node.left), evaluate(b, node.right)
    return binary(b, OPERATORS[type(node.op)], left, right, wraps=b.current.scope.trusted)


def lower_unary_op(b: Builder, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return truth_value(b.out.negate(condition(b, node.operand)))
    return unary(b, SIGNS[type(node.op)], evaluate(b, node.operand))


def lower_bool_op(b: Builder, node: ast.BoolOp, start: int = 0) -> Value:
    first = evaluate(b, node.values[start])
    if start + 1 == len(node.values):
        return first
    rest = partial(lower_bool_op, b, node, start + 1)
    if isinstance(node.op, ast.And):
        return either(b, truth_of(b, first), rest, lambda: first)
    return either(b, truth_of(b, first), partial(_not_none, b, first), rest)


def _not_none(b: Builder, value: Value) -> Value:
    return split(b, value, lambda one: b.fail() if one.type is NOTHING.type else one)


def lower_if_exp(b: Builder, node: ast.IfExp) -> Value:
    test, sides = condition(b, node.test), (node.body, node.orelse)
    if isinstance(test, Register) and all(map(partial(_is_at_hand, b), sides)):
        left, right = map(partial(evaluate, b), sides)
        if left.type == right.type and not is_lazy(left.type):
            select = partial(b.out.select, test, places=getattr(left.type, "fixed", False))
            return b.born(Value(left.type, tuple(map(select, left.slots, right.slots))))
    return either(b, test, *(partial(evaluate, b, side) for side in sides))


def _is_at_hand(b: Builder, node: ast.expr) -> bool:
    """Whether it can be evaluated on both paths: it costs nothing, and cannot fail."""
    if isinstance(node, ast.Tuple):
        return all(map(partial(_is_at_hand, b), node.elts))
    if isinstance(node, ast.Name):
        found = b.env.get((owner_of(b, node.id), node.id))  # type: ignore[arg-type]
        return found is not None and not isinstance(found.type, Union)
    return isinstance(node, ast.Constant)


def lower_compare(
    b: Builder, node: ast.Compare, left: Value | None = None, start: int = 0
) -> Value:
    left, other, how = (
        left or evaluate(b, node.left),
        node.comparators[start],
        node.ops[start],
    )
    if isinstance(how, ast.In | ast.NotIn) and isinstance(other, ast.List) and len(node.ops) == 1:
        other = ast.Tuple(other.elts, ast.Load())  # nothing need be built for `x in [1, 2]`
    right = evaluate(b, other)
    found = compare(b, how, left, right)
    if start + 1 == len(node.ops):
        return found
    return either(
        b, truth_of(b, found), partial(lower_compare, b, node, right, start + 1), lambda: NO
    )


def compare(b: Builder, how: ast.cmpop, left: Value, right: Value) -> Value:
    for x, y, names in ((left, right, EACH_ITEM), (right, left, EACH_ITEM_REFLECTED)):
        if class_of(x.type) is np.ndarray and type(how) in names:
            return b.call(get_attribute(b, x, f"__{names[type(how)]}__"), [y])
    if type(how) in ORDERS:
        return compare_order(b, ORDERS[type(how)], left, right)
    if isinstance(how, ast.In | ast.NotIn):
        found = contains(b, right, left)
    elif isinstance(how, ast.NotEq) and (own := method_of(b, left, "__ne__")):
        return truth_value(truth_of(b, own(right)))
    else:
        found = (
            identical(b, left, right)
            if isinstance(how, ast.Is | ast.IsNot)
            else equal(b, left, right)
        )
    negated = isinstance(how, ast.NotIn | ast.IsNot | ast.NotEq)
    return truth_value(b.out.negate(found.slots[0])) if negated else found


def spread(b: Builder, nodes: list[ast.expr]) -> list[Value]:
    """From the first `*items` of unknown length on, all are gathered in one Starred."""
    found: list[Value] = []
    rest = None
    for node in nodes:
        value = evaluate(b, node.value if isinstance(node, ast.Starred) else node)
        items = value if isinstance(node, ast.Starred) else packed([value])
        if rest is None and items is not value:
            found.append(value)
        elif rest is None and isinstance(items.type, Tuple) and not method_of(b, items, "__iter__"):
            found += unpacked(items)
        else:
            rest = rest or b.run(primitives.new, static(sequences.LongTuple))
            b.run(sequences.push_all, rest, items)
    return [*found, Starred(*rest)] if rest else found


def lower_tuple(b: Builder, node: ast.Tuple | ast.List | ast.Set) -> Value:
    items = spread(b, node.elts)
    if items and isinstance(items[-1], Starred):
        return b.run(sequences.joined, packed(items[:-1]), Value(*items[-1]), lower_constant(b, 0))
    return packed(items)


def lower_list(b: Builder, node: ast.List) -> Value:
    if any(isinstance(item, ast.Starred) for item in node.elts):
        made = b.run(list)
        for item in node.elts:
            if isinstance(item, ast.Starred):
                b.run(sequences.push_all, made, evaluate(b, item.value))
            else:
                b.run(primitives.push, made, evaluate(b, item))
        return made
    items = list(map(partial(evaluate, b), node.elts))
    return build_box(b, b.types.box(b.site("list"), sequences.List), items)


def lower_set(b: Builder, node: ast.Set) -> Value:
    return b.run(set, lower_tuple(b, node))


def lower_dict(b: Builder, node: ast.Dict) -> Value:
    made = b.run(primitives.new, static(dicts.Dict))
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            b.run(dicts.Dict.update, made, evaluate(b, value))
        else:
            set_item(b, made, evaluate(b, key), evaluate(b, value))
    return made


def evaluate_callee(b: Builder, node: ast.Call) -> Value:
    before, b.called = b.called, node.func
    try:
        return evaluate(b, node.func)
    finally:
        b.called = before


def evaluate_arguments(b: Builder, node: ast.Call) -> tuple[list[Value], Named]:
    args, named = spread(b, node.args), Named()
    for keyword in node.keywords:
        value = evaluate(b, keyword.value)
        more = {keyword.arg: value} if keyword.arg else _passed_on(b, value)
        if more.keys() & named.keys():
            b.fail()
        named |= more
    return args, named


def lower_call_expression(b: Builder, node: ast.Call) -> Value:
    return call_at(b, node, evaluate_callee(b, node), *evaluate_arguments(b, node))


def call_at(b: Builder, node: ast.Call, callee: Value, args: list[Value], named: Named) -> Value:
    before, scope = b.line, b.current.scope
    b.line = before if scope.trusted else (scope.names.get("__file__", ""), _line_of(node))
    try:
        return b.call(callee, args, named)
    finally:
        b.line = before


def _line_of(call: ast.Call) -> int:
    """As Python reports it: for a method, the line of its name."""
    spread_out = any(isinstance(arg, ast.Starred) for arg in call.args)
    is_method = isinstance(call.func, ast.Attribute) and not spread_out
    return (is_method and call.func.end_lineno) or call.lineno


def _passed_on(b: Builder, keywords: Value) -> dict[str, Value]:
    """`**named` in a call, where it is the function's own `**named`."""
    with suppress(KeyError):
        if getattr(keywords.type, "cls", None) is functions.Keywords:
            pairs = map(unpacked, unpacked(unpacked(keywords)[0]))
            return {known_value(b, name): value for name, value in pairs}
    raise Unsupported("`**` on a dictionary", "Name the arguments.")


def lower_lambda(b: Builder, node: ast.Lambda | ast.FunctionDef) -> Value:
    scope, shape = b.current.scope, node.args
    code = scope.code.inner(node)
    last = [*shape.posonlyargs, *shape.args][
        len(shape.posonlyargs) + len(shape.args) - len(shape.defaults) :
    ]
    for name, default in zip(
        [*last, *shape.kwonlyargs], [*shape.defaults, *shape.kw_defaults], strict=True
    ):
        if default:
            b.env[scope, f".default {id(code)} {name.arg}"] = evaluate(b, default)
    return static(Closure(code, scope))


def lower_joined_str(b: Builder, node: ast.JoinedStr) -> Value:
    parts = [evaluate(b, part) for part in node.values]
    while len(parts) > 1:
        parts[:4] = [call_pure(b, lambda *texts: "".join(texts), parts[:4], WORD)]
    return parts[0] if parts else lower_constant(b, "")


def lower_formatted_value(b: Builder, node: ast.FormattedValue) -> Value:
    value = evaluate(b, node.value)
    shape = evaluate(b, node.format_spec) if node.format_spec else lower_constant(b, "")
    if node.conversion >= 0:
        value = b.run({"s": str, "r": repr, "a": ascii}[chr(node.conversion)], value)
    return b.run(format, value, shape)


def lower_yield(b: Builder, node: ast.Yield) -> Value:
    assert b.current.consumer is not None
    b.current.consumer(evaluate(b, node.value) if node.value else NOTHING)
    return NOTHING


def lower_yield_from(b: Builder, node: ast.YieldFrom) -> Value:
    assert b.current.consumer is not None
    return for_each(b, evaluate(b, node.value), b.current.consumer)


EXPRESSIONS: dict[type, Callable[..., Value]] = {
    ast.Constant: lower_constant_expression,
    ast.Name: lower_name,
    ast.NamedExpr: lower_named_expr,
    ast.Attribute: lower_attribute,
    ast.Subscript: lower_subscript,
    ast.Slice: lower_slice,
    ast.BinOp: lower_bin_op,
    ast.UnaryOp: lower_unary_op,
    ast.BoolOp: lower_bool_op,
    ast.IfExp: lower_if_exp,
    ast.Compare: lower_compare,
    ast.Tuple: lower_tuple,
    ast.List: lower_list,
    ast.Set: lower_set,
    ast.Dict: lower_dict,
    ast.Call: lower_call_expression,
    ast.Lambda: lower_lambda,
    ast.JoinedStr: lower_joined_str,
    ast.FormattedValue: lower_formatted_value,
    ast.Yield: lower_yield,
    ast.YieldFrom: lower_yield_from,
    ast.FunctionDef: lower_lambda,  # a comprehension's
}
