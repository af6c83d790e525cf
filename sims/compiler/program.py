"""A function, taken through the stages: syntax, typed IR, passes, LLVM's text, machine code."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cardlab.sims.compiler.frontend.builder import Dialect, Fault
from cardlab.sims.compiler.frontend.lowering import ARENA, NotCompiled, lower
from cardlab.sims.compiler.frontend.mapping import left_out_slots, stack_maps_of
from cardlab.sims.compiler.frontend.memory import FIRST_TOP
from cardlab.sims.compiler.ir.nodes import FRAME_WORDS, Module
from cardlab.sims.compiler.ir.passes import run_passes
from cardlab.sims.compiler.ir.slicing import Slice
from cardlab.sims.compiler.ir.types import Box, Register, Slot, Type, Value, describe
from cardlab.sims.compiler.llvm import machine
from cardlab.sims.compiler.llvm.emitter import llvm_text
from cardlab.sims.compiler.runtime.host import Image, TypeMismatch, answerer
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.compiler.stack_maps import StackMaps


class Program:
    """`function` gets the values of `first`, and then whole numbers and arrays of these types."""

    def __init__(
        self,
        function: Callable[..., object],
        first: Sequence[Value],
        takes: Sequence[Type],
        dialect: Dialect,
    ) -> None:
        self.built = lower(function, first, takes, dialect)
        # With room to spare for the inputs of other cells. Known addresses make quicker code.
        self.first_top = 1 << (len(self.image(dialect.given)) + 256).bit_length()
        if self.first_top > FRAME_WORDS // 2:
            raise NotCompiled([Fault("", 0, "constants of more than 32 MB", "Make them smaller.")])

    @cached_property
    def ir(self) -> Module:
        b = self.built
        sizes = {
            name: 1 + sum(f.width for f in kind.fields.values()) for name, kind in b.sizes.items()
        }
        places = {FIRST_TOP: self.first_top, ARENA: self.first_top + b.state_size}
        return run_passes(Module(b.functions, b.state_size, sizes | places), self._slice)

    @cached_property
    def _slice(self) -> Slice | None:
        if self.built.dialect.left_out is None:
            return None
        return Slice(left_out_slots(self.built))

    @cached_property
    def maps(self) -> StackMaps | None:
        """None if it was not asked for, or some word's type cannot be told while it runs."""
        return stack_maps_of(self.built, self.ir, self._slice) if self._slice else None

    @cached_property
    def text(self) -> str:
        return llvm_text(self.ir)

    @cached_property
    def entry(self) -> Any:
        return machine.load(machine.object_code(self.text))

    def types(self) -> Iterator[str]:
        """The user's variables with their types, and those that are live at each suspension."""
        for (function, name), kinds in self.built.variables.items():
            yield f"{function}: {name}: {' or '.join(dict.fromkeys(map(_in_full, kinds)))}"
        for line, live in self.live.items():
            yield f"live at the choice in line {line}: {', '.join(sorted(live)) or 'nothing'}"

    @property
    def live(self) -> dict[int, set[str]]:
        """By the line of a suspension, the user's variables that are kept across one."""
        kept = {
            one: after for function in self.ir.functions for one, after in function.kept.items()
        }
        found: dict[int, set[str]] = {}
        for line, one, variables in self.built.suspensions:
            names = (
                name for name, slots in variables.items() if _are_among(slots, kept.get(one, set()))
            )
            found.setdefault(line, set()).update(names)
        return found

    def image(self, given: object) -> np.ndarray:
        """The start of the frame. Raises TypeMismatch for inputs of other types than it has met."""
        image = Image(self.built.words, self.built.fixed_size)
        for table in self.built.inputs.values():
            rows = table.rows(given)
            if len(rows) > table.room:
                raise TypeMismatch
            known: dict[object, list[int]] = {}  # a table's rows are mostly the same few numbers
            slots: list[int] = []
            for row in rows:
                key = (type(row), row) if type(row) in (bool, int, str) else id(row)
                slots += known.get(key) or known.setdefault(key, image.encode(row, table.type))
            image.put(table.address, slots)
        return np.array(image.slots, np.int64)

    def fits(self, given: object) -> bool:
        """Whether this input has the types, and the constants, that it was compiled for."""
        try:
            same = all(get(given) == was for get, was in self.built.assumed.items())
            return same and len(self.image(given)) <= self.first_top
        except TypeMismatch:
            return False

    def bind(self, given: object) -> Runnable:
        b, image = self.built, self.image(given)
        answer = answerer(b.questions, b.words, given)
        return Runnable(
            self.entry,
            image,
            answer,
            list(b.lines),
            self.first_top,
            b.walks_through_sets,
            self.maps,
        )


def _are_among(slots: Sequence[Slot], kept: set[Register]) -> bool:
    """The first of several slots may be a union's tag, which other variables share."""
    return any(slot in kept for slot in slots[len(slots) > 1 :])


def _in_full(kind: Type, depth: int = 3) -> str:
    item = kind.root.item if isinstance(kind, Box) and depth else None
    return f"{describe(kind)} of {_in_full(item, depth - 1)}" if item else describe(kind)
