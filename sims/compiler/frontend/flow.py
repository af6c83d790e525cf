"""Variables and control flow. Each variable holds a value in registers, and paths merge by phi.

Calls are written out in place, so that one environment holds the variables of all open calls.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from cardlab.sims.compiler.frontend.builder import Builder, Place
from cardlab.sims.compiler.frontend.scopes import Arm, Closure, Env, JoinPoint, Variable, captures
from cardlab.sims.compiler.ir.nodes import Block, Instruction, Phi, Switch
from cardlab.sims.compiler.ir.types import (
    MISSING,
    NONE,
    NOTHING,
    UNSET,
    Bound,
    Box,
    Dead,
    Register,
    Slot,
    Static,
    Tuple,
    Type,
    Union,
    Unsupported,
    Value,
    is_lazy,
    members,
    packed,
    parts,
    static,
    unpacked,
)
from cardlab.sims.compiler.runtime.host import LINE, SECONDS
from cardlab.sims.compiler.stdlib.primitives import tuple_into


def pin_closure(b: Builder, closure: Closure) -> None:
    """From now on it may be called at any time, so its variables must last as long."""
    if closure.code.has_defaults or not all(owner.is_play for owner in closure.owners):
        raise Unsupported(
            "keeping an inner function that has defaults, or uses variables that are not `play`'s",
            "Keep those values in an object, and make the function its method.",
        )
    for owner in closure.owners:
        new = owner.code.uses(closure.code.node) - owner.pinned
        owner.pinned |= new
        b.types.stale |= bool(new)


# Merging


def jump(b: Builder, label: JoinPoint, value: Value = NOTHING) -> None:
    keep_all = captures(value.type)
    env = {v: x for v, x in b.env.items() if keep_all or v[0].serial <= label.serial}
    label.edges.append((b.out.block, env, value))


def leave(b: Builder, label: JoinPoint, value: Value = NOTHING) -> Value:
    jump(b, label, value)
    raise Dead


def arrive(b: Builder, label: JoinPoint) -> Value:
    """Go on from where the label's paths merge."""
    if not label.edges:
        raise Dead
    if len(label.edges) == 1:
        b.out.block, b.env, value = label.edges[0]
        return value
    result: Any = (None, "result")
    envs: list[Any] = [env | {result: value} for _, env, value in label.edges]
    merged: Env = {}
    wanted: dict[Variable, Any] = {}
    for variable in {variable: None for env in envs for variable in env}:
        values = [env.get(variable, MISSING) for env in envs]
        if values.count(values[0]) == len(values):
            merged[variable] = values[0]
        elif not any(is_lazy(value.type) for value in values):
            wanted[variable] = b.types.join_all(value.type for value in values)
        elif variable is result:
            raise Unsupported("a choice between generators", "Make them lists.")
    target = b.out.new_block()
    sources = [
        _enter(b, target, e[0], env, wanted) for e, env in zip(label.edges, envs, strict=True)
    ]
    for variable, kind in wanted.items():
        slots = []
        for n in range(kind.width):
            given = [(values[variable].slots[n], block) for block, values in sources]
            if all(slot == given[0][0] for slot, _ in given):
                slots.append(given[0][0])
            else:
                slots.append(merge := b.out.function.new_register())
                target.phis.append(Phi(merge, {block: slot for slot, block in given}))
        merged[variable] = b.born(Value(kind, tuple(slots)))
    b.out.block, b.env = target, merged
    return merged.pop(result)


def _enter(
    b: Builder, target: Block, block: Block, env: Env, wanted: Mapping[Variable, Type]
) -> tuple[Block, Env]:
    b.out.block, b.env = block, {}
    values = {v: convert(b, env.get(v, MISSING), kind) for v, kind in wanted.items()}
    b.out.go_to(target)
    return b.out.block, values


def either(b: Builder, condition: Slot, yes: Arm, no: Arm) -> Value:
    if isinstance(condition, int):
        return yes() if condition else no()
    label, env = b.label(), b.env
    for block, arm in zip(b.out.branch(condition), (yes, no), strict=True):
        b.out.block, b.env = block, dict(env)
        with suppress(Dead):
            jump(b, label, arm())
    return arrive(b, label)


def split(b: Builder, value: Value, arm: Callable[[Value], Value]) -> Value:
    """`arm` for each type that the value may have. A member that it does not suit fails."""
    if not isinstance(value.type, Union):
        return arm(value)
    kinds, tag = value.type.members, value.slots[0]
    if isinstance(tag, int):
        return arm(Value(kinds[tag], value.slots[1 : 1 + kinds[tag].width]))
    label, env, start, refusals = b.label(), b.env, b.out.block, []
    blocks = [b.out.new_block() for _ in kinds]
    start.end = Switch(tag, tuple(blocks))
    for kind, block in zip(kinds, blocks, strict=True):
        b.out.block, b.env = block, dict(env)
        try:
            with b.inside(b.site("member")), suppress(Dead):
                jump(b, label, arm(Value(kind, value.slots[1 : 1 + kind.width])))
        except Unsupported as refusal:
            refusals += [] if kind is NONE else [refusal]
    if refusals and not label.edges:
        raise refusals[0]
    return arrive(b, label)


def split_all(b: Builder, values: list[Value], arm: Callable[[list[Value]], Value]) -> Value:
    """`arm` for each combination of the types that the values may have."""
    if not values:
        return arm([])
    return split(
        b, values[0], lambda first: split_all(b, values[1:], lambda rest: arm([first, *rest]))
    )


def without_unset(b: Builder, value: Value) -> Value:
    if UNSET not in members(value.type):
        return value
    return split(b, value, lambda one: b.fail() if one.type is UNSET else one)


def convert(b: Builder, value: Value, target: Type) -> Value:
    """To a type that is at least as wide."""
    source = value.type
    if source == target:
        return value
    if isinstance(target, Union):
        if members(source) == target.members[: len(members(source))]:
            slots = value.slots if isinstance(source, Union) else (0, *value.slots)
        elif isinstance(source, Union):
            return split(b, value, lambda one: convert(b, one, target))
        else:
            tag = list(map(b.types.family, target.members)).index(b.types.family(source))
            slots = (tag, *convert(b, value, target.members[tag]).slots)
        return Value(target, (*slots, *[0] * (target.width - len(slots))))
    if isinstance(source, Bound) and isinstance(target, Bound):
        return Value(target, convert(b, Value(source.owner, value.slots), target.owner).slots)
    if isinstance(target, Box):
        return b.run(tuple_into, static(target), value)
    assert isinstance(target, Tuple), (source, target)
    return packed(list(map(partial(convert, b), unpacked(value), target.items)), target.cls)


# Loops


def emit_loop(b: Builder, body: Callable[[JoinPoint], object]) -> None:
    """Repeats `body` until it jumps to the label that it is given."""
    carried = b.known.carried.setdefault(b.site("loop"), {})
    for variable in dict.fromkeys([*carried, *(v for v in b.assigning if v in b.env)]):
        kind = b.env.get(variable, MISSING).type
        if not is_lazy(kind):
            carried[variable] = b.types.join(carried.get(variable), kind)
    kinds, env, head, done = dict(carried), b.env, b.out.new_block(), b.label()
    sources = [_enter(b, head, b.out.block, env, kinds)]
    phis = {
        v: b.born(Value(k, tuple(b.out.function.new_register() for _ in range(k.width))))
        for v, k in kinds.items()
    }
    b.out.block, b.env = head, env | phis
    b.open_loops += 1
    try:
        with suppress(Dead):
            body(done)
            if _carries(b, carried, kinds, env | phis, done.serial):
                sources.append(_enter(b, head, b.out.block, b.env, kinds))
    finally:
        b.open_loops -= 1
        for variable, value in phis.items():
            for n, name in enumerate(value.slots):
                assert isinstance(name, Register)
                head.phis.append(Phi(name, {at: env[variable].slots[n] for at, env in sources}))
    arrive(b, done)


def _carries(
    b: Builder,
    carried: dict[Variable, Type],
    kinds: dict[Variable, Type],
    at_head: Env,
    serial: int,
) -> bool:
    """Whether the head is ready for all that the body changed. If not, the next round is."""
    ready = True
    for variable in dict.fromkeys([*kinds, *b.env]):
        value = b.env.get(variable, MISSING)
        if variable[0].serial > serial or value == at_head.get(variable):
            continue
        for part in (part for part in parts(value.type) if captures(part)):
            if isinstance(part, Static) and not part.obj.code.has_defaults and not part.obj.owners:
                continue
            if not isinstance(part, Static) or part.obj.scope.serial > serial:
                raise Unsupported(
                    f"keeping `{variable[1]}` from one pass of a loop to the next",
                    "A generator or inner function must be used in the pass that makes it.",
                )
        before = kinds.get(variable, at_head.get(variable, MISSING).type)
        carried[variable] = b.types.join(before, value.type)
        ready &= variable in kinds and carried[variable] == kinds[variable]
    b.types.stale |= not ready
    return ready


def check_clock(b: Builder, place: Place) -> None:
    """Fails, and names the line, where a trial has run for too long. The host counts its seconds."""
    overdue = b.out.op("sge", b.out.get("ask_host", detail=SECONDS), 0)
    late, b.out.block = b.out.branch(overdue, likely=False)
    late.code.append(telling_line(b, b.open_while or place))


def telling_line(b: Builder, place: Place) -> Instruction:
    return Instruction("tell_host", (), (b.lines.setdefault(place, len(b.lines) + 1),), LINE)
