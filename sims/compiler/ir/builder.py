"""Appending instructions to a function. Operations on constants are done here and now."""

import operator
from collections.abc import Callable

from cardlab.sims.compiler.ir.nodes import (
    FAILED,
    OPCODES,
    Block,
    Branch,
    Function,
    Instruction,
    Return,
    jump_to,
)
from cardlab.sims.compiler.ir.types import Register, Slot

_FOLDS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "eq": operator.eq,
    "ne": operator.ne,
    "slt": operator.lt,
    "sle": operator.le,
    "sgt": operator.gt,
    "sge": operator.ge,
    "ult": lambda a, b: a % 2**64 < b % 2**64,
}


def signed(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


class FunctionBuilder:
    """`block` is where the next instruction goes, and `on_failure` where a failure leads."""

    def __init__(self, name: str) -> None:
        self.function = Function(name)
        self.block, self.on_failure = Block(0, Return(FAILED)), Block(1, Return(FAILED))
        self.function.blocks += [self.block, self.on_failure]
        self._choices: dict[Slot, tuple[Slot, Slot, Slot, int]] = {}  # condition, sides, offset

    def new_block(self) -> Block:
        self.function.blocks.append(Block(len(self.function.blocks), jump_to(self.on_failure)))
        return self.function.blocks[-1]

    def emit(self, opcode: str, *args: Slot, detail: str | int = "") -> tuple[Register, ...]:
        results = tuple(map(self.function.new_register, OPCODES[opcode].gives))
        self.block.code.append(Instruction(opcode, results, args, detail))
        return results

    def get(self, opcode: str, *args: Slot, detail: str | int = "") -> Register:
        return self.emit(opcode, *args, detail=detail)[0]

    def variable(self, first: Slot) -> Register:
        made = self.get("copy", first)
        self.function.mutable[made] = None
        return made

    def assign(self, variable: Register, slot: Slot) -> None:
        self.block.code.append(Instruction("copy", (variable,), (slot,)))

    def op(self, name: str, a: Slot, b: Slot) -> Slot:
        """Arithmetic that wraps round, or a comparison."""
        if isinstance(a, int) and isinstance(b, int) and name in _FOLDS:
            return signed(_FOLDS[name](a, b))
        if (name, b) in (("add", 0), ("mul", 1), ("or", 0)) and a not in self.function.mutable:
            return a
        found = self.get(name, a, b)
        if name == "add" and isinstance(b, int) and a in self._choices:
            self._choices[found] = (*self._choices[a][:3], self._choices[a][3] + b)
        return found

    def negate(self, slot: Slot) -> Slot:
        return self.op("eq", slot, 0)

    def select(self, condition: Slot, a: Slot, b: Slot, places: bool = False) -> Slot:
        """Without a jump, since a processor cannot predict cards. `places` are both addresses."""
        if isinstance(condition, int) or a == b:
            return a if condition else b
        found = self.get("select", condition, a, b)
        if places:
            self._choices[found] = (condition, a, b, 0)
        return found

    def sides(self, address: Slot, region: str) -> tuple[Slot, Slot, Slot] | None:
        """For a fixed place that is one of two. Touching both keeps them in registers, and spares
        the processor from waiting to learn which is meant."""
        if address not in self._choices or not region.startswith("fixed"):
            return None
        condition, a, b, offset = self._choices[address]
        return condition, self.op("add", a, offset), self.op("add", b, offset)

    def load(self, address: Slot, region: str) -> Slot:
        if sides := self.sides(address, region):
            return self.select(sides[0], self.load(sides[1], region), self.load(sides[2], region))
        return self.get("load", address, detail=region)

    def store(self, address: Slot, slot: Slot, region: str) -> None:
        if sides := self.sides(address, region):
            condition, a, b = sides
            self.store(a, self.select(condition, slot, self.load(a, region)), region)
            return self.store(b, self.select(condition, self.load(b, region), slot), region)
        self.emit("store", address, slot, detail=region)

    def read_state(self, index: int) -> Register:
        return self.get("load_state", detail=index)

    def write_state(self, index: int, slot: Slot) -> None:
        self.emit("store_state", slot, detail=index)

    def go_to(self, target: Block) -> None:
        self.block.end = jump_to(target)

    def branch(self, condition: Slot, likely: bool | None = None) -> tuple[Block, Block]:
        yes, no = self.new_block(), self.new_block()
        self.block.end = Branch(condition, yes, no, likely)
        return yes, no

    def fail_if(self, condition: Slot) -> None:
        after = self.new_block()
        self.block.end, self.block = Branch(condition, self.on_failure, after, False), after

    def fail_unless(self, condition: Slot) -> None:
        after = self.new_block()
        self.block.end, self.block = Branch(condition, after, self.on_failure, True), after
