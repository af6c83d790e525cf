"""A function that calls itself, is large or is marked `apart` becomes a function of LLVM's."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from cardlab.sims.compiler.frontend.flow import Closure, Scope, Variable, captures
from cardlab.sims.compiler.frontend.inlining import Bodies, Callee, Named, Routine
from cardlab.sims.compiler.frontend.memory import FRAME_WORDS, OLDEST
from cardlab.sims.compiler.frontend.syntax import Code
from cardlab.sims.compiler.ir.builder import CONTEXT, PASSED_ON, Function
from cardlab.sims.compiler.ir.types import (
    MISSING,
    NOTHING,
    Dead,
    Static,
    Unsupported,
    Value,
    describe,
    is_lazy,
    packed,
    parts,
    unpacked,
)

MAX_RECURSION = 100


class Routines(Bodies):
    def __init__(self, given: Any, singles: tuple[type, ...]) -> None:
        super().__init__(given, singles)
        self._routines: dict[object, Routine] = {}
        self._recursive: set[Code] = set()

    def begin_pass(self) -> None:
        super().begin_pass()
        self.tags: dict[str, int] = {}
        self.texts: list[str] = []

    def _call_apart(self, callee: Callee, given: Named) -> Value:
        if any(is_lazy(value.type) for value in given.values()):
            raise Unsupported(
                f"a generator given to `{callee.code.name}`, which calls itself", "Make it a list."
            )
        routine = dict(self.open_calls).get(callee.code)
        is_open = routine is not None
        if routine is None:
            statics = [
                p.obj for v in given.values() for p in parts(v.type) if isinstance(p, Static)
            ]
            key = (
                callee.code,
                callee.parent,
                *map(id, statics),
                *(describe(v.type) for v in given.values()),
            )
            key = (
                (callee.code, self.site("apart"))
                if callee.parent or any(isinstance(s, Closure) for s in statics)
                else key
            )
            routine = self._routines.setdefault(key, Routine(f"f{len(self._routines)}"))
            self._capture(
                routine, [callee.parent, *(s.scope for s in statics if isinstance(s, Closure))]
            )
        values = packed([*given.values(), *(self.env.get(v, MISSING) for v in routine.captured)])
        takes = self.types.join(routine.takes, values.type)
        self.types.stale |= takes != routine.takes and routine.written_in == self.types.passes
        routine.takes = takes
        if not is_open and routine.written_in != self.types.passes:
            self._write_apart(routine, callee, list(given))
        if routine.gives is None:
            self.fail()
        slots = self.convert(values, takes).slots if takes == routine.takes else self.fail().slots
        return self._invoke(routine, slots)

    def _capture(self, routine: Routine, scopes: list[Scope | None]) -> None:
        for scope in scopes:
            scopes += [scope.parent] if scope else []
        new = [
            v
            for v, x in self.env.items()
            if v[0] in scopes and not is_lazy(x.type) and v not in routine.captured
        ]
        if new:
            routine.captured += new
            routine.takes = routine.gives = None

    def _changed(self, routine: Routine) -> list[Variable]:
        return [v for v in routine.captured if v[1] in v[0].code.changed_inside]

    def _invoke(self, routine: Routine, slots: tuple[Any, ...]) -> Value:
        out, gives, depth = self.out, routine.gives, self.register("depth")
        assert gives is not None
        deeper = out.op("add", before := self.read_state(depth), 1)
        self.require(out.compare("sle", deeper, MAX_RECURSION))
        self.write_state(depth, deeper)
        shape = f"[{1 + gives.width} x i64]"
        found = out.get(
            f"call {shape} @{routine.name}({', '.join([PASSED_ON, *(f'i64 {s}' for s in slots)])})"
        )
        self.write_state(depth, before)
        fine, *rest = (
            out.get(f"extractvalue {shape} {found}, {n}") for n in range(1 + gives.width)
        )
        self.require(fine)
        self.escapes_into(self.read_state(OLDEST))
        self.allocations += 1
        result, *changed = unpacked(Value(gives, tuple(rest)))
        self.env |= dict(zip(self._changed(routine), changed, strict=True))
        return result

    def _write_apart(self, routine: Routine, callee: Callee, names: list[str]) -> None:
        assert routine.takes is not None
        routine.written_in, promised = self.types.passes, routine.gives
        saved = self.out, self.env, self.watchers, self.assigning
        self.out = out = Function(self.tags)
        slots = tuple(out.name() for _ in range(routine.takes.width))
        values = unpacked(Value(routine.takes, slots))
        self.env = dict(zip(routine.captured, values[len(names) :], strict=True))
        self.watchers, self.assigning = [out.variable()], []
        out.do(f"store i64 {FRAME_WORDS}, ptr {self.watchers[0]}")
        try:
            with (
                self.inside(self._places.setdefault(routine, len(self._places) + 1)),
                suppress(Dead),
            ):
                self.node = None
                result = self._write_out(
                    callee, dict(zip(names, values, strict=False)), None, routine
                )
                if captures(result.type):
                    raise Unsupported(
                        f"a generator or function as the result of `{callee.code.name}`",
                        "Return a list.",
                    )
                found = packed(
                    [result, *(self.env.get(v, MISSING) for v in self._changed(routine))]
                )
                routine.gives = self.types.join(routine.gives, found.type)
                self.types.stale |= routine.gives != promised and callee.code in self._recursive
                self.write_state(OLDEST, out.get(f"load i64, ptr {self.watchers[0]}"))
                shape, built = f"[{1 + routine.gives.width} x i64]", "poison"
                for n, slot in enumerate((1, *self.convert(found, routine.gives).slots)):
                    built = out.get(f"insertvalue {shape} {built}, i64 {slot}, {n}")
                out.block.end = f"ret {shape} {built}"
        finally:
            self.out, self.env, self.watchers, self.assigning = saved
        shape = f"[{1 + (routine.gives or NOTHING.type).width} x i64]"
        head = f"internal {shape} @{routine.name}({', '.join([CONTEXT, *(f'i64 {s}' for s in slots)])})"
        self.texts.append(out.text(head, f"{shape} zeroinitializer"))
