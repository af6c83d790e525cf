"""A call as a statement. One that only talks costs nothing where nobody listens."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.expressions import call_at, evaluate_arguments, evaluate_callee
from cardlab.sims.compiler.frontend.flow import arrive, jump
from cardlab.sims.compiler.frontend.syntax import may_only_talk, stored_in
from cardlab.sims.compiler.ir.nodes import OPCODES, TOP, Branch, Instruction
from cardlab.sims.compiler.ir.types import Bound, Dead, Value


def lower_call_statement(b: Builder, node: ast.Expr, call: ast.Call) -> None:
    with b.inside(b.place):
        b.node, callee = call, evaluate_callee(b, call)
        target = getattr(callee.type, "function", None) or getattr(callee.type, "obj", None)
        if may_only_talk(node) and any(target is silent for silent in b.dialect.silent):
            return  # with its arguments, as in plain Python
        if isinstance(callee.type, Bound) and target in b.dialect.optional:
            _if_heard(b, call, callee, b.dialect.optional[target])
        else:
            call_at(b, call, callee, *evaluate_arguments(b, call))


def _if_heard(b: Builder, call: ast.Call, callee: Value, listens: Callable[..., bool]) -> None:
    """The arguments are passed over too, unless working them out changes something."""
    assert isinstance(callee.type, Bound)
    heard = b.run(listens, Value(callee.type.owner, callee.slots)).slots[0]
    out, env, ended = b.out, dict(b.env), b.label()
    start, first, changes, older = out.block, out.new_block(), len(b.changed), set(b.fresh)
    out.go_to(first)
    out.block = first
    args, named = evaluate_arguments(b, call)
    code = (one for block in out.function.blocks[first.number :] for one in block.code)
    only_reads = (
        b.fresh - older >= set(b.changed[changes:])
        and not any(map(_has_effect, code))
        and not stored_in(ast.Module([ast.Expr(call)], []))
        and not any(scope.code.changed_inside and not scope.trusted for scope, _ in env)
    )
    with suppress(Dead):
        call_at(b, call, callee, args, named)
        jump(b, ended)
    if only_reads:
        out.block, b.env = out.new_block(), env
        start.end = Branch(heard, first, out.block)
        jump(b, ended)
    arrive(b, ended)


def _has_effect(one: Instruction) -> bool:
    """Beyond changes to containers and objects, which the builder lists."""
    if one.opcode == "store":
        return str(one.detail).startswith("fixed")
    if one.opcode == "store_state":
        return one.detail != TOP
    harmless = (
        "grow",
        "clear_words",
        "move_words",
        "barrier",
        "ask",
        "ask_host",
        "tell_host",
        "store_host",
        "catchable",
    )
    return not OPCODES[one.opcode].pure and one.opcode not in harmless
