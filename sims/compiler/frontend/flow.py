"""Variables and control flow. Each variable holds a value in registers, and paths merge by phi.

Calls are written out in place, so that one environment holds the variables of all open calls.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from cardlab.sims.compiler.frontend.syntax import Code
from cardlab.sims.compiler.ir.builder import Block, Function
from cardlab.sims.compiler.ir.types import (
    LAZY,
    MISSING,
    NONE,
    NOTHING,
    UNSET,
    Body,
    Bound,
    Box,
    Dead,
    Slot,
    Static,
    Tuple,
    Type,
    Types,
    Union,
    Unsupported,
    Value,
    is_lazy,
    members,
    packed,
    parts,
    unpacked,
)


@dataclass(eq=False)
class Scope:
    """One call of a function, at one place. It is the same object in every pass."""

    code: Code
    parent: Scope | None
    names: Mapping[str, Any]  # the module's, and what the function captured before compiling
    trusted: bool  # cardlab's own code, whose faults are reported at the user's line
    serial: int = 0
    is_play: bool = False  # the outermost of the user's calls, which lasts as long as the game
    pinned: set[str] = field(default_factory=set)  # variables that a kept inner function may read
    spoilt: set[str] = field(default_factory=set)  # variables whose assignment was at fault

    def owner_of(self, name: str) -> Scope | None:
        if name in self.code.locals:
            return self
        return self.parent.owner_of(name) if self.parent else None


@dataclass(frozen=True)
class Closure:
    code: Code
    scope: Scope

    @property
    def owners(self) -> set[Scope]:
        """The calls whose variables it uses."""
        return {owner for name in self.code.outer_names if (owner := self.scope.owner_of(name))}


OPEN = ".open"  # a variable of `play` that shows whether its others are within reach
Variable = tuple[Scope, str]
Env = dict[Variable, Value]
Arm = Callable[[], Value]


@dataclass(eq=False)
class Label:
    """A place where paths will merge. Variables of calls that begin after it do not reach it."""

    serial: int
    edges: list[tuple[Block, Env, Value]] = field(default_factory=list)


@dataclass(frozen=True)
class Catcher:
    classes: Any
    label: Label


@dataclass
class Call:
    """Where `return`, `break`, `continue`, `yield` and `raise` lead in the call being written."""

    scope: Scope
    returns: Label
    consumer: Body | None = None
    catchers: tuple[Catcher, ...] = ()  # the innermost first
    within_game: bool = False
    loops: list[tuple[Label, Label]] = field(default_factory=list)
    faulty: bool = False


def captures(kind: Type) -> bool:
    """Whether the value leans on variables of the call that made it."""
    return any(p is LAZY or isinstance(getattr(p, "obj", None), Closure) for p in parts(kind))


class Flow:
    out: Function
    current: Call

    def __init__(self, types: Types) -> None:
        self.types = types
        self._places: dict[object, int] = {}
        self._carried: dict[int, dict[Variable, Type]] = {}

    def begin_pass(self) -> None:
        self.env: Env = {}
        self.place, self.serial, self.open_loops = 0, 0, 0
        self.node: ast.AST | None = None
        self.assigning: list[Variable] = []
        self._visits: dict[object, int] = {}

    def build(self, box: Box, items: list[Value]) -> Value:
        raise NotImplementedError

    def site(self, what: object) -> int:
        """A number for this point of the program, which is the same in the next pass."""
        key = (self.place, self.node, what)
        self._visits[key] = self._visits.get(key, 0) + 1
        return self._places.setdefault((key, self._visits[key]), len(self._places) + 1)

    @contextmanager
    def inside(self, place: int, call: Call | None = None) -> Iterator[None]:
        before = self.place, self.node, getattr(self, "current", None)
        self.place, self.current = place, call or self.current
        try:
            yield
        finally:
            self.place, self.node, self.current = before  # type: ignore[assignment]

    def keep(self, closure: Closure) -> None:
        """From now on it may be called at any time, so its variables must last as long."""
        if closure.code.has_defaults or not all(owner.is_play for owner in closure.owners):
            raise Unsupported(
                "keeping an inner function that has defaults, or uses variables that are not `play`'s",
                "Keep those values in an object, and make the function its method.",
            )
        for owner in closure.owners:
            new = owner.code.uses(closure.code.node) - owner.pinned
            owner.pinned |= new
            self.types.stale |= bool(new)

    # Failing

    def fail(self) -> Value:
        """Python would raise here, or do something that compiled code cannot."""
        self.out.block.end = f"br label %{self.out.on_failure}"
        raise Dead

    def require(self, condition: Slot) -> None:
        if isinstance(condition, str):
            self.out.fail_unless(self.out.bit(condition))
        elif not condition:
            self.fail()

    # Merging

    def label(self) -> Label:
        return Label(self.serial)

    def jump(self, label: Label, value: Value = NOTHING) -> None:
        keep_all = captures(value.type)
        env = {v: x for v, x in self.env.items() if keep_all or v[0].serial <= label.serial}
        label.edges.append((self.out.block, env, value))

    def leave(self, label: Label, value: Value = NOTHING) -> Value:
        self.jump(label, value)
        raise Dead

    def arrive(self, label: Label) -> Value:
        """Go on from where the label's paths merge."""
        if not label.edges:
            raise Dead
        if len(label.edges) == 1:
            self.out.block, self.env, value = label.edges[0]
            return value
        result = (None, "result")
        envs: list[Any] = [env | {result: value} for _, env, value in label.edges]
        merged, wanted = {}, {}
        for variable in {variable: None for env in envs for variable in env}:
            values = [env.get(variable, MISSING) for env in envs]
            if values.count(values[0]) == len(values):
                merged[variable] = values[0]
            elif not any(is_lazy(value.type) for value in values):
                wanted[variable] = self.types.join_all(value.type for value in values)
            elif variable is result:
                raise Unsupported("a choice between generators", "Make them lists.")
        target = self.out.new_block()
        sources = [
            self._enter(target, e[0], env, wanted) for e, env in zip(label.edges, envs, strict=True)
        ]
        for variable, kind in wanted.items():
            slots = []
            for n in range(kind.width):  # type: ignore[union-attr]
                given = [(values[variable].slots[n], block) for block, values in sources]
                if all(slot == given[0][0] for slot, _ in given):
                    slots.append(given[0][0])
                else:
                    slots.append(self.out.name())
                    self.out.phi(target, slots[-1], given)  # type: ignore[arg-type]
            merged[variable] = Value(kind, tuple(slots))  # type: ignore[arg-type]
        self.out.block, self.env = target, merged
        return merged.pop(result)

    def _enter(self, target: Block, block: Block, env: Env, wanted: Any) -> tuple[Block, Env]:
        self.out.block, self.env = block, {}
        values = {v: self.convert(env.get(v, MISSING), kind) for v, kind in wanted.items()}
        self.out.block.end = f"br label %{target.name}"
        return self.out.block, values

    def either(self, condition: Slot, yes: Arm, no: Arm) -> Value:
        if isinstance(condition, int):
            return yes() if condition else no()
        label, env = self.label(), self.env
        for block, arm in zip(self.out.branch(condition), (yes, no), strict=True):
            self.out.block, self.env = block, dict(env)
            with suppress(Dead):
                self.jump(label, arm())
        return self.arrive(label)

    def split(self, value: Value, arm: Callable[[Value], Value]) -> Value:
        """`arm` for each type that the value may have. A member that it does not suit fails."""
        if not isinstance(value.type, Union):
            return arm(value)
        kinds, tag = value.type.members, value.slots[0]
        if isinstance(tag, int):
            return arm(Value(kinds[tag], value.slots[1 : 1 + kinds[tag].width]))
        label, env, start, refusals = self.label(), self.env, self.out.block, []
        blocks = [self.out.new_block() for _ in kinds]
        cases = " ".join(f"i64 {n}, label %{block.name}" for n, block in enumerate(blocks[1:], 1))
        start.end = f"switch i64 {tag}, label %{blocks[0].name} [{cases}]"
        for kind, block in zip(kinds, blocks, strict=True):
            self.out.block, self.env = block, dict(env)
            try:
                with self.inside(self.site("member")), suppress(Dead):
                    self.jump(label, arm(Value(kind, value.slots[1 : 1 + kind.width])))
            except Unsupported as refusal:
                refusals += [] if kind is NONE else [refusal]
        if refusals and not label.edges:
            raise refusals[0]
        return self.arrive(label)

    def split_all(self, values: list[Value], arm: Callable[[list[Value]], Value]) -> Value:
        """`arm` for each combination of the types that the values may have."""
        if not values:
            return arm([])
        return self.split(
            values[0], lambda first: self.split_all(values[1:], lambda rest: arm([first, *rest]))
        )

    def without_unset(self, value: Value) -> Value:
        if UNSET not in members(value.type):
            return value
        return self.split(value, lambda one: self.fail() if one.type is UNSET else one)

    def convert(self, value: Value, target: Type) -> Value:
        """To a type that is at least as wide."""
        source = value.type
        if source == target:
            return value
        if isinstance(target, Union):
            if members(source) == target.members[: len(members(source))]:
                slots = value.slots if isinstance(source, Union) else (0, *value.slots)
            elif isinstance(source, Union):
                return self.split(value, lambda one: self.convert(one, target))
            else:
                tag = list(map(self.types.family, target.members)).index(self.types.family(source))
                slots = (tag, *self.convert(value, target.members[tag]).slots)
            return Value(target, (*slots, *[0] * (target.width - len(slots))))
        if isinstance(source, Bound) and isinstance(target, Bound):
            return Value(target, self.convert(Value(source.owner, value.slots), target.owner).slots)
        if isinstance(target, Box):
            return self.build(target, unpacked(value))
        assert isinstance(target, Tuple), (source, target)
        return packed(list(map(self.convert, unpacked(value), target.items)), target.cls)

    # Loops

    def loop(self, body: Callable[[Label], object]) -> None:
        """Repeats `body` until it jumps to the label that it is given."""
        carried = self._carried.setdefault(self.site("loop"), {})
        for variable in dict.fromkeys([*carried, *(v for v in self.assigning if v in self.env)]):
            kind = self.env.get(variable, MISSING).type
            if not is_lazy(kind):
                carried[variable] = self.types.join(carried.get(variable), kind)
        kinds, env, head, done = dict(carried), self.env, self.out.new_block(), self.label()
        sources = [self._enter(head, self.out.block, env, kinds)]
        phis = {
            v: Value(k, tuple(self.out.name() for _ in range(k.width))) for v, k in kinds.items()
        }
        self.out.block, self.env = head, env | phis
        self.open_loops += 1
        try:
            with suppress(Dead):
                body(done)
                if self._carries(carried, kinds, env | phis, done.serial):
                    sources.append(self._enter(head, self.out.block, self.env, kinds))
        finally:
            self.open_loops -= 1
            for variable, value in phis.items():
                for n, name in enumerate(value.slots):
                    given = [(values[variable].slots[n], block) for block, values in sources]
                    self.out.phi(head, str(name), given)
        self.arrive(done)

    def _carries(
        self, carried: dict[Variable, Type], kinds: dict[Variable, Type], at_head: Env, serial: int
    ) -> bool:
        """Whether the head is ready for all that the body changed. If not, the next pass is."""
        ready = True
        for variable in dict.fromkeys([*kinds, *self.env]):
            value = self.env.get(variable, MISSING)
            if variable[0].serial > serial or value == at_head.get(variable):
                continue
            for part in (part for part in parts(value.type) if captures(part)):
                if (
                    isinstance(part, Static)
                    and not part.obj.code.has_defaults
                    and not part.obj.owners
                ):
                    continue
                if not isinstance(part, Static) or part.obj.scope.serial > serial:
                    raise Unsupported(
                        f"keeping `{variable[1]}` from one pass of a loop to the next",
                        "A generator or inner function must be used in the pass that makes it.",
                    )
            before = kinds.get(variable, at_head.get(variable, MISSING).type)
            carried[variable] = self.types.join(before, value.type)
            ready &= variable in kinds and carried[variable] == kinds[variable]
        self.types.stale |= not ready
        return ready
