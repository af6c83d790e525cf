"""The front end's entry: rounds over a function until its types stand still."""

import gc
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import cardlab.sims.compiler.frontend.primitives
import cardlab.sims.compiler.stdlib.iterators
import cardlab.sims.compiler.stdlib.tools  # noqa: F401  (these fill the tables of what can be called)
from cardlab.sims.compiler.frontend.builder import Builder, Dialect, Fault, Inference
from cardlab.sims.compiler.frontend.calls import lower_call
from cardlab.sims.compiler.frontend.statements import lower_block
from cardlab.sims.compiler.ir.nodes import FINISHED, TOP, Return
from cardlab.sims.compiler.ir.types import Dead, Type, Unsupported, Value

MAX_ROUNDS = 40
ARENA = "arena"  # the late constant that says where new containers begin
_compiling = threading.Lock()


class NotCompiled(Exception):
    def __init__(self, faults: Sequence[Fault]) -> None:
        self.faults = faults


def lower(
    function: Callable[..., object], first: Sequence[Value], takes: Sequence[Type], dialect: Dialect
) -> Builder:
    """The last round. `function` gets the values of `first`, and then numbers and arrays."""
    known, limit = Inference(), sys.getrecursionlimit()
    with _compiling:
        sys.setrecursionlimit(max(limit, 20_000))  # each call in the code is some dozens here
        collects = gc.isenabled()
        gc.disable()  # a round makes a great many objects, and keeps them
        try:
            for known.types.round in range(MAX_ROUNDS):
                known.types.stale = False
                b = Builder(known, dialect, lower_call, lower_block)
                _one_round(b, function, first, takes)
                if not known.types.stale:
                    break
            else:
                fault = Fault(
                    "", 0, "a value whose type keeps growing", "Keep such values in a list."
                )
                b.faults = {fault: False}
        finally:
            sys.setrecursionlimit(limit)
            gc.enable() if collects else None
    if b.faults:
        sure = [fault for fault, by_type in b.faults.items() if not by_type]
        raise NotCompiled(sure or list(b.faults)[:1])
    return b


def _one_round(
    b: Builder, function: Callable[..., object], first: Sequence[Value], takes: Sequence[Type]
) -> None:
    entry = b.out.function
    entry.parameters = tuple(entry.new_register() for _ in takes)
    args = [Value(kind, (slot,)) for kind, slot in zip(takes, entry.parameters, strict=True)]
    b.out.write_state(TOP, b.out.get("late", detail=ARENA))
    b.dialect.begin(b)
    try:
        with suppress(Dead):
            b.run(function, *first, *args)
            b.out.block.end = Return(FINISHED)
    except Unsupported as refusal:
        if refusal.what or not b.faults:
            b.faults[Fault("", 0, refusal.what or "this game", refusal.instead)] = refusal.by_type
    b.functions.append(entry)
