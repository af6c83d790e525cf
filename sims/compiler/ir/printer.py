"""The IR as text, for `cardlab check --show ir` and for tests."""

from collections.abc import Iterable, Iterator

from cardlab.sims.compiler.ir.nodes import Block, Branch, Function, Instruction, Module, Return
from cardlab.sims.compiler.ir.types import Register, Slot

STATUSES = ("fail", "return", "suspend")


def _listed(slots: Iterable[Slot]) -> str:
    return ", ".join(map(str, slots))


def _defined(registers: Iterable[Register]) -> str:
    return ", ".join(f"{register}: {register.type.name}" for register in registers)


def _instruction(one: Instruction) -> str:
    text = f"{one.opcode}{f'[{one.detail}]' if one.detail != '' else ''} {_listed(one.args)}"
    return (f"{_defined(one.results)} = {text}" if one.results else text).rstrip()


def _end(block: Block) -> str:
    if isinstance(block.end, Return):
        return f"{STATUSES[block.end.status]} {_listed(block.end.values)}".rstrip()
    if isinstance(block.end, Branch):
        return f"if {block.end.condition} goto L{block.end.yes.number} else L{block.end.no.number}"
    targets = ", ".join(f"L{target.number}" for target in block.end.targets)
    return f"switch {block.end.on} to {targets}" if block.end.targets[1:] else f"goto {targets}"


def _lines(function: Function) -> Iterator[str]:
    yield f"def {function.name}({_defined(function.parameters)}):"
    for block in function.blocks:
        yield f"L{block.number}:"
        for phi in block.phis:
            sources = ", ".join(f"L{source.number}: {slot}" for source, slot in phi.sources.items())
            yield f"    {_defined([phi.result])} = phi({sources})"
        yield from (f"    {_instruction(instruction)}" for instruction in block.code)
        yield f"    {_end(block)}"


def printed(module: Module) -> str:
    return "\n\n".join("\n".join(_lines(function)) for function in module.functions)
