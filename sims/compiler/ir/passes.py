"""Passes from IR to IR: tidying, liveness, and making a program that suspends resumable."""

from collections import Counter
from collections.abc import Iterable

from cardlab.sims.compiler.ir.builder import FunctionBuilder
from cardlab.sims.compiler.ir.if_conversion import convert_ifs
from cardlab.sims.compiler.ir.nodes import (
    OPCODES,
    RESUMING,
    SUSPENDED,
    TOP,
    Block,
    Branch,
    Function,
    Instruction,
    Module,
    Return,
    Suspension,
    Switch,
    jump_to,
)
from cardlab.sims.compiler.ir.slicing import Slice
from cardlab.sims.compiler.ir.types import Register, Slot


def run_passes(module: Module, slicing: Slice | None = None) -> Module:
    """`slicing` is filled in, and then each suspension says which registers it needs."""
    for function in module.functions:
        remove_unreachable(function)
        merge_blocks(function)
        remove_dead_code(function)
        while not slicing and convert_ifs(function):
            merge_blocks(function)
    suspending = _suspending(module)
    if slicing:
        slicing.cover(module)
    for function in (function for function in module.functions if function.name in suspending):
        make_resumable(function, suspending, module.suspensions, slicing)
    return module


def remove_unreachable(function: Function) -> None:
    reached, waiting = {function.blocks[0]}, [function.blocks[0]]
    while waiting:
        new = set(waiting.pop().successors) - reached
        reached |= new
        waiting += new
    function.blocks = [block for block in function.blocks if block in reached]
    for phi in (phi for block in function.blocks for phi in block.phis):
        phi.sources = {source: slot for source, slot in phi.sources.items() if source in reached}


def _take_over_end(block: Block, former: Block) -> None:
    block.end = former.end
    for phi in (phi for target in set(block.successors) for phi in target.phis):
        phi.sources[block] = phi.sources.pop(former)


def merge_blocks(function: Function) -> None:
    """A block joins the one before it, where neither has another way."""
    entries = Counter(target for block in function.blocks for target in block.successors)
    merged = set()
    for block in (block for block in function.blocks if block not in merged):
        while len(targets := block.successors) == 1 and entries[targets[0]] == 1:
            copies = (
                Instruction("copy", (p.result,), (p.sources[block],)) for p in targets[0].phis
            )
            block.code += [*copies, *targets[0].code]
            _take_over_end(block, targets[0])
            merged.add(targets[0])
    function.blocks = [block for block in function.blocks if block not in merged]


def _registers(slots: Iterable[Slot]) -> set[Register]:
    return {slot for slot in slots if isinstance(slot, Register)}


def remove_dead_code(function: Function) -> None:
    needs: dict[Register, list[Slot]] = {}
    waiting: list[Slot] = []
    for block in function.blocks:
        waiting += block.end_args
        needs |= {phi.result: list(phi.sources.values()) for phi in block.phis}
        for one in block.code:
            waiting += () if OPCODES[one.opcode].pure else one.args
            for result in one.results:
                needs.setdefault(result, []).extend(one.args)
    while waiting:
        waiting += needs.pop(waiting.pop(), ())  # type: ignore[arg-type]
    for block in function.blocks:
        block.phis = [phi for phi in block.phis if phi.result not in needs]
        block.code = [
            one
            for one in block.code
            if not OPCODES[one.opcode].pure or any(result not in needs for result in one.results)
        ]
    function.mutable = {register: None for register in function.mutable if register not in needs}


def live_in(function: Function, within: Slice | None = None) -> dict[Block, set[Register]]:
    """For each block, the registers that it or a later one may read before they are set."""
    live: dict[Block, set[Register]] = {}
    defined: dict[Block, set[Register]] = {}
    sources: dict[Block, list[Block]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        phis = (phi for target in block.successors for phi in target.phis)
        read = _registers(p.sources[block] for p in phis if not within or within.has(p.result))
        if not within or within.has(block.end):
            read |= _registers(block.end_args)
        for one in reversed(block.code):
            read.difference_update(one.results)
            if not within or within.has(one):
                read |= _registers(one.args)
        defined[block] = {r for one in block.code for r in one.results}
        defined[block] |= {phi.result for phi in block.phis}
        live[block] = read - {phi.result for phi in block.phis}
        for target in block.successors:
            sources[target].append(block)
    waiting = list(function.blocks)
    while waiting:
        block = waiting.pop()
        for source in sources[block]:
            if new := live[block] - defined[source] - live[source]:
                live[source] |= new
                waiting.append(source)
    return live


def _suspending(module: Module) -> set[str]:
    """The functions that suspend, or call one that does."""
    found: set[str] = set()
    while new := {
        function.name
        for function in module.functions
        if function.name not in found
        and any(_may_suspend(one, found) for one in function.instructions())
    }:
        found |= new
    return found


def _may_suspend(one: Instruction, suspending: set[str]) -> bool:
    return one.opcode == "suspend" or (one.opcode == "call" and one.detail in suspending)


def make_resumable(
    function: Function, suspending: set[str], suspensions: list[Suspension], slicing: Slice | None
) -> None:
    """At a suspension each open function pushes its live registers on the frame, and returns. To
    resume, each pops them and calls the next again. Between the two, the frame is the whole state."""
    out = FunctionBuilder(function.name)
    out.function = function
    out.on_failure.number = len(function.blocks)
    function.blocks.append(out.on_failure)
    for number, block in enumerate(function.blocks):
        block.number = number
    points = [point for block in list(function.blocks) for point in _split(out, block, suspending)]
    live, ways_back, first = live_in(function), [], len(suspensions)
    needed = live_in(function, slicing) if slicing else live
    for number, (leaving, again, rest) in enumerate(points, first):
        kept, is_innermost = (
            sorted(live[again], key=lambda register: register.number),
            again is rest,
        )
        suspensions.append(Suspension(kept, needed[rest], is_innermost))
        function.mutable |= dict.fromkeys(kept)
        function.kept |= dict.fromkeys(leaving.code, live[again])
        out.block, leaving.end = leaving, Return(SUSPENDED)
        top = out.read_state(TOP)
        saved: list[Slot] = [*kept, number]
        for n, slot in enumerate(saved):
            out.store(out.op("add", top, n), slot, "stack")
        out.write_state(TOP, out.op("add", top, len(kept) + 1))
        out.block = out.new_block()
        ways_back.append(out.block)
        out.write_state(TOP, below := out.op("sub", out.read_state(TOP), len(saved)))
        for n, register in enumerate(kept):
            out.assign(register, out.load(out.op("add", below, n), "stack"))
        if is_innermost:
            out.write_state(RESUMING, 0)
        out.go_to(again)
    entry, dispatch = out.new_block(), out.new_block()
    out.block = entry
    entry.end = Branch(out.read_state(RESUMING), dispatch, function.blocks[0])
    out.block = dispatch
    number_at = out.op("sub", out.read_state(TOP), 1)
    dispatch.end = Switch(out.op("sub", out.load(number_at, "stack"), first), (*ways_back,))
    function.blocks.remove(entry)
    function.blocks.insert(0, entry)


def _split(
    out: FunctionBuilder, block: Block, suspending: set[str]
) -> list[tuple[Block, Block, Block]]:
    """For each suspension in the block: where it leaves, where it comes back, and what follows."""
    points = []
    for one in [one for one in block.code if _may_suspend(one, suspending)]:
        at, rest = block.code.index(one), out.new_block()
        block.code, rest.code = block.code[:at], block.code[at + 1 :]
        _take_over_end(rest, block)
        middle, leaving = out.new_block(), out.new_block()
        block.end, leaving.end, out.block = jump_to(middle), Return(SUSPENDED), middle
        if one.opcode == "suspend":
            middle.end, leaving.code = jump_to(leaving), [one]
            leaving.end = jump_to(rest)  # until liveness is known
            points.append((leaving, rest, rest))
        else:
            middle.code = [one]
            middle.end = Branch(out.op("eq", one.results[0], SUSPENDED), leaving, rest)
            points.append((leaving, middle, rest))
        block = rest
    return points
