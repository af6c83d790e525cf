"""A function, compiled: passes over it until its types stand still, and then machine code."""

import ctypes
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import cardlab.sims.compiler.frontend.primitives
import cardlab.sims.compiler.stdlib.iterators
import cardlab.sims.compiler.stdlib.tools  # noqa: F401  (these fill the tables of what can be called)
from cardlab.sims.compiler.frontend.flow import Call, Scope
from cardlab.sims.compiler.frontend.memory import FIRST_TOP, FRAME_WORDS, TOP
from cardlab.sims.compiler.frontend.statements import Fault, Statements
from cardlab.sims.compiler.ir.builder import Function, metadata
from cardlab.sims.compiler.ir.types import Dead, Type, Unsupported, Value, static
from cardlab.sims.compiler.llvm import machine
from cardlab.sims.compiler.runtime.host import CACHE_LINES, Image, Misfit, answerer

MAX_ROUNDS = 40
RUNTIME = Path(__file__).parent.joinpath("llvm/runtime.ll").read_text("utf-8")
_frames = threading.local()
_compiling = threading.Lock()


class NotCompiled(Exception):
    def __init__(self, faults: Sequence[Fault]) -> None:
        self.faults = sorted(faults)


class Program:
    """`function` gets the values of `first`, and then whole numbers and arrays of these types."""

    def __init__(
        self,
        compiler: Statements,
        function: Callable[..., Any],
        first: Sequence[Value],
        takes: Sequence[Type],
    ) -> None:
        self.compiler = c = compiler
        with _compiling:
            limit = sys.getrecursionlimit()
            sys.setrecursionlimit(max(limit, 20_000))  # each call in the code is some dozens here
            try:
                self._settle(function, first, takes)
            finally:
                sys.setrecursionlimit(limit)
        self.can_end = c.can_end
        self.walks_through_sets = c.walks_through_sets
        c.out.entry.append(f"%state = alloca [{c.state_size} x i64]")
        c.out.entry.append(f"store [{c.state_size} x i64] zeroinitializer, ptr %state")
        main = c.out.text("i64 @main(ptr noalias %frame, ptr %args, ptr %host)", "i64 0")
        self.text = "\n".join([RUNTIME, *c.texts, main, metadata(c.tags)])
        # With room to spare for the inputs of other cells. Known addresses make quicker code.
        self.first_top = 1 << (len(self._image(c.given).slots) + 256).bit_length()
        if self.first_top > FRAME_WORDS // 2:
            raise NotCompiled([Fault("", 0, "constants of more than 32 MB", "Make them smaller.")])
        self.text = self.text.replace(FIRST_TOP, str(self.first_top))
        for name, kind in c.sizes.items():
            self.text = self.text.replace(name, str(1 + sum(f.width for f in kind.fields.values())))

    def _settle(
        self, function: Callable[..., Any], first: Sequence[Value], takes: Sequence[Type]
    ) -> None:
        c = self.compiler
        for c.types.passes in range(MAX_ROUNDS):
            c.begin_pass()
            c.types.stale, c.out = False, Function(c.tags)
            c.current = Call(Scope(None, None, {}, True), c.label())  # type: ignore[arg-type]
            c.write_state(TOP, FIRST_TOP)
            places = [
                c.out.get(f"getelementptr i64, ptr %args, i64 {n}") for n in range(len(takes))
            ]
            args = [
                Value(k, (c.out.get(f"load i64, ptr {at}"),))
                for k, at in zip(takes, places, strict=True)
            ]
            try:
                with suppress(Dead):
                    c.call(static(function), [*first, *args])
                    c.out.block.end = "ret i64 1"
            except Unsupported as refusal:
                if refusal.what or not c.faults:
                    c.faults.add(Fault("", 0, refusal.what or "this game", refusal.instead))
            if not c.types.stale:
                if c.faults:
                    raise NotCompiled(list(c.faults))
                return
        raise NotCompiled(
            [Fault("", 0, "a value whose type keeps growing", "Keep such values in a list.")]
        )

    @cached_property
    def entry(self) -> Any:
        return machine.load(self.text)

    def _image(self, given: Any) -> Image:
        c = self.compiler
        image = Image(c.words, c.fixed_size)
        for table in c.inputs.values():
            rows = table.rows(given)
            if len(rows) > table.room:
                raise Misfit
            known: dict[object, list[int]] = {}  # a table's rows are mostly the same few numbers
            slots: list[int] = []
            for row in rows:
                key = (type(row), row) if type(row) in (bool, int, str) else id(row)
                slots += known.get(key) or known.setdefault(key, image.encode(row, table.type))
            image.put(table.address, slots)
        return image

    def bind(self, given: Any) -> "Runnable":
        """Raises Misfit if this input has other types than the one that it was compiled for."""
        c, slots = self.compiler, self._image(given).slots
        if len(slots) > self.first_top or any(get(given) != was for get, was in c.assumed.items()):
            raise Misfit
        return Runnable(self, np.array(slots, np.int64), answerer(c.questions, c.words, given))


class Runnable:
    """A program with its input. Each thread runs it in a frame of its own."""

    def __init__(self, program: Program, image: np.ndarray, answer: Any) -> None:
        self.program, self.image, self.answer = program, image, answer

    def __call__(self, *args: int | np.ndarray) -> bool:
        """False if it failed."""
        if not hasattr(_frames, "frame"):
            _frames.frame, _frames.user = np.empty(FRAME_WORDS, np.int64), None
        if _frames.user is not self:
            _frames.user, _frames.host = self, np.zeros(1 + 6 * CACHE_LINES, np.int64)
            _frames.host[0] = ctypes.cast(self.answer, ctypes.c_void_p).value
            _frames.frame[: len(self.image)] = self.image
        given = np.array(
            [a.ctypes.data if isinstance(a, np.ndarray) else a for a in args], np.int64
        )
        return bool(
            self.program.entry(*(a.ctypes.data for a in (_frames.frame, given, _frames.host)))
        )
