"""A function that calls itself, is large or is marked `outlined` becomes a function of the IR."""

from __future__ import annotations

from contextlib import suppress

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.flow import check_clock, convert
from cardlab.sims.compiler.frontend.inlining import inline
from cardlab.sims.compiler.frontend.memory import escapes_into, release_unless_kept, state_slot
from cardlab.sims.compiler.frontend.scopes import (
    Callee,
    Closure,
    Named,
    Outlined,
    Scope,
    Variable,
    captures,
)
from cardlab.sims.compiler.ir.builder import FunctionBuilder
from cardlab.sims.compiler.ir.nodes import FINISHED, FRAME_WORDS, OLDEST, TOP, Instruction, Return
from cardlab.sims.compiler.ir.types import (
    MISSING,
    NOTHING,
    Dead,
    Slot,
    Static,
    Unsupported,
    Value,
    describe,
    is_lazy,
    packed,
    parts,
    refers,
    unpacked,
)

MAX_RECURSION = 100


def call_outlined(b: Builder, callee: Callee, given: Named) -> Value:
    if any(is_lazy(value.type) for value in given.values()):
        raise Unsupported(
            f"a generator given to `{callee.code.name}`, which calls itself", "Make it a list."
        )
    outlined = dict(b.open_calls).get(callee.code)
    is_open = outlined is not None
    if outlined is None:
        statics = [p.obj for v in given.values() for p in parts(v.type) if isinstance(p, Static)]
        key = (
            callee.code,
            callee.parent,
            *map(id, statics),
            *(describe(v.type) for v in given.values()),
        )
        key = (
            (callee.code, b.site("outlined"))
            if callee.parent or any(isinstance(s, Closure) for s in statics)
            else key
        )
        outlined = b.known.outlined.setdefault(key, Outlined(f"f{len(b.known.outlined)}"))
        _capture(
            b, outlined, [callee.parent, *(s.scope for s in statics if isinstance(s, Closure))]
        )
    values = packed([*given.values(), *(b.env.get(v, MISSING) for v in outlined.captured)])
    takes = b.types.join(outlined.takes, values.type)
    b.types.stale |= takes != outlined.takes and outlined.written_in == b.types.round
    outlined.takes = takes
    if not is_open and outlined.written_in != b.types.round:
        _outline(b, outlined, callee, list(given))
    if outlined.gives is None:
        b.fail()
    slots = convert(b, values, takes).slots if takes == outlined.takes else b.fail()
    return _invoke(b, outlined, slots)


def _capture(b: Builder, outlined: Outlined, scopes: list[Scope | None]) -> None:
    for scope in scopes:
        scopes += [scope.parent] if scope else []
    new = [
        v
        for v, x in b.env.items()
        if v[0] in scopes and not is_lazy(x.type) and v not in outlined.captured
    ]
    if new:
        outlined.captured += new
        outlined.takes = outlined.gives = None


def _changed(b: Builder, outlined: Outlined) -> list[Variable]:
    return [v for v in outlined.captured if v[1] in v[0].code.changed_inside]


def _invoke(b: Builder, outlined: Outlined, slots: tuple[Slot, ...]) -> Value:
    out, gives, depth = b.out, outlined.gives, state_slot(b, "depth")
    assert gives is not None
    deeper = out.op("add", before := b.out.read_state(depth), 1)
    b.require(out.op("sle", deeper, MAX_RECURSION))
    b.out.write_state(depth, deeper)
    check_clock(b, b.line)
    fine, *rest = results = [out.function.new_register() for _ in range(1 + gives.width)]
    out.block.code.append(Instruction("call", tuple(results), slots, outlined.name))
    out.write_state(depth, before)
    b.require(fine)
    escapes_into(b, b.out.read_state(OLDEST))
    b.allocations += 1
    result, *changed = unpacked(b.born(Value(gives, tuple(rest))))
    b.env |= dict(zip(_changed(b, outlined), changed, strict=True))
    return result


def _outline(b: Builder, outlined: Outlined, callee: Callee, names: list[str]) -> None:
    assert outlined.takes is not None
    outlined.written_in, promised = b.types.round, outlined.gives
    saved = b.out, b.env, b.watchers, b.assigning
    b.out = out = FunctionBuilder(outlined.name)
    slots = out.function.parameters = tuple(
        out.function.new_register() for _ in range(outlined.takes.width)
    )
    values = unpacked(b.born(Value(outlined.takes, slots)))
    b.env = dict(zip(outlined.captured, values[len(names) :], strict=True))
    b.watchers, b.assigning = [out.variable(FRAME_WORDS)], []
    mark, allocations = out.read_state(TOP), b.allocations
    try:
        with (
            b.inside(b.known.sites.setdefault(outlined, len(b.known.sites) + 1)),
            suppress(Dead),
        ):
            b.node = None
            result = inline(b, callee, dict(zip(names, values, strict=False)), None, outlined)
            if captures(result.type):
                raise Unsupported(
                    f"a generator or function as the result of `{callee.code.name}`",
                    "Return a list.",
                )
            found = packed([result, *(b.env.get(v, MISSING) for v in _changed(b, outlined))])
            outlined.gives = b.types.join(outlined.gives, found.type)
            b.types.stale |= outlined.gives != promised and callee.code in b.known.recursive
            out.write_state(OLDEST, b.watchers[0])
            given = convert(b, found, outlined.gives).slots
            if b.allocations > allocations and not refers(outlined.gives):
                release_unless_kept(b, mark, b.watchers[0])
            out.block.end = Return(FINISHED, given)
    finally:
        b.out, b.env, b.watchers, b.assigning = saved
    out.function.returns = (outlined.gives or NOTHING.type).width
    b.functions.append(out.function)
