"""LLVM's text. Every slot is an `i64`, and operations on constants are done here and now."""

import operator
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cardlab.sims.compiler.ir.types import Slot

_FOLDS: dict[str, Any] = {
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
# Every function gets the frame, the registers of single objects, and the way to ask Python.
CONTEXT = "ptr noalias %frame, ptr noalias %state, ptr %host"
PASSED_ON = "ptr %frame, ptr %state, ptr %host"
ONLY_CONTAINERS = "!tbaa !5"  # on a call that touches no fixed part of the frame
RARELY, UNPREDICTABLE, NEVER_CHANGES = "!prof !0", "!unpredictable !1", "!invariant.load !1"


def signed(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def bits_of(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def float_of(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])


@dataclass(eq=False)
class Block:
    """A block that is never ended fails, so that a fault in compiling cannot give a result."""

    name: str
    lines: list[str] = field(default_factory=list)
    end: str = ""
    on_failure: str = "fail"


class Function:
    def __init__(self, tags: dict[str, int]) -> None:
        self.tags, self.count = tags, 0
        self.entry: list[str] = []
        self.blocks: list[Block] = []
        self.on_failure = "fail"
        self.block = self.new_block()
        self._bits: dict[Slot, str] = {}
        self._choices: dict[Slot, tuple[Slot, Slot, Slot, int]] = {}  # condition, sides, offset

    def name(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def new_block(self) -> Block:
        self.blocks.append(Block(f"b{len(self.blocks)}", on_failure=self.on_failure))
        return self.blocks[-1]

    def do(self, line: str) -> None:
        self.block.lines.append(line)

    def get(self, text: str) -> str:
        name = self.name()
        self.block.lines.append(f"{name} = {text}")
        return name

    def variable(self) -> str:
        name = self.name()
        self.entry.append(f"{name} = alloca i64")
        return name

    def op(self, name: str, a: Slot, b: Slot) -> Slot:
        """Arithmetic that wraps round."""
        if isinstance(a, int) and isinstance(b, int) and name in _FOLDS:
            return signed(_FOLDS[name](a, b))
        if (name, b) in (("add", 0), ("mul", 1), ("or", 0)):
            return a
        found = self.get(f"{name} i64 {a}, {b}")
        if name == "add" and isinstance(b, int) and a in self._choices:
            self._choices[found] = (*self._choices[a][:3], self._choices[a][3] + b)
        return found

    def widen(self, bit: str) -> str:
        slot = self.get(f"zext i1 {bit} to i64")
        self._bits[slot] = bit
        return slot

    def bit(self, slot: Slot) -> str:
        return self._bits.get(slot) or self.get(f"icmp ne i64 {slot}, 0")

    def compare(self, how: str, a: Slot, b: Slot) -> Slot:
        if isinstance(a, int) and isinstance(b, int):
            return int(_FOLDS[how](a, b))
        return self.widen(self.get(f"icmp {how} i64 {a}, {b}"))

    def negate(self, slot: Slot) -> Slot:
        if isinstance(slot, int):
            return int(not slot)
        return self.widen(self.get(f"xor i1 {self.bit(slot)}, true"))

    def select(self, condition: Slot, a: Slot, b: Slot, places: bool = False) -> Slot:
        """Without a jump, since a processor cannot predict cards. `places` are both addresses."""
        if isinstance(condition, int) or a == b:
            return a if condition else b
        found = self.get(f"select i1 {self.bit(condition)}, i64 {a}, i64 {b}, {UNPREDICTABLE}")
        if places:
            self._choices[found] = (condition, a, b, 0)
        return found

    def sides(self, address: Slot, tag: str) -> tuple[Slot, Slot, Slot] | None:
        """For a fixed place that is one of two. Touching both keeps them in registers, and spares
        the processor from waiting to learn which is meant."""
        if address not in self._choices or not tag.startswith("fixed"):
            return None
        condition, a, b, offset = self._choices[address]
        return condition, self.op("add", a, offset), self.op("add", b, offset)

    def real(self, slot: Slot) -> str:
        return self.get(f"bitcast i64 {slot} to double")

    def from_real(self, text: str) -> str:
        return self.get(f"bitcast double {self.get(text)} to i64")

    def _access(self, address: Slot, tag: str) -> tuple[str, str]:
        """Loads and stores with different tags never touch the same word."""
        place = self.get(f"getelementptr inbounds i64, ptr %frame, i64 {address}")
        number = self.tags.setdefault(tag, 10 + 2 * len(self.tags))
        return place, f"!tbaa !{number}" + (f", {NEVER_CHANGES}" if tag == "input" else "")

    def load(self, address: Slot, tag: str) -> Slot:
        if sides := self.sides(address, tag):
            return self.select(sides[0], self.load(sides[1], tag), self.load(sides[2], tag))
        return self.get("load i64, ptr {}, {}".format(*self._access(address, tag)))

    def store(self, address: Slot, slot: Slot, tag: str) -> None:
        if sides := self.sides(address, tag):
            condition, a, b = sides
            self.store(a, self.select(condition, slot, self.load(a, tag)), tag)
            return self.store(b, self.select(condition, self.load(b, tag), slot), tag)
        self.do("store i64 {}, ptr {}, {}".format(slot, *self._access(address, tag)))

    def branch(self, condition: Slot) -> tuple[Block, Block]:
        bit, yes, no = self.bit(condition), self.new_block(), self.new_block()
        self.block.end = f"br i1 {bit}, label %{yes.name}, label %{no.name}"
        return yes, no

    def fail_if(self, bit: str) -> None:
        after = self.new_block()
        self.block.end = f"br i1 {bit}, label %{self.on_failure}, label %{after.name}, {RARELY}"
        self.block = after

    def fail_unless(self, bit: str) -> None:
        after = self.new_block()
        self.block.end = f"br i1 {bit}, label %{after.name}, label %{self.on_failure}, !prof !3"
        self.block = after

    def phi(self, block: Block, name: str, sources: Sequence[tuple[Slot, Block]]) -> None:
        listed = ", ".join(f"[{slot}, %{source.name}]" for slot, source in sources)
        block.lines.insert(0, f"{name} = phi i64 {listed}")

    def text(self, head: str, failed: str) -> str:
        lines = [f"define {head} nounwind {{", "entry:", *self.entry, "br label %b0"]
        for block in self.blocks:
            lines += [f"{block.name}:", *block.lines, block.end or f"br label %{block.on_failure}"]
        return "\n".join([*lines, "fail:", f"ret {failed}", "}"])


def metadata(tags: dict[str, int]) -> str:
    lines = ['!0 = !{!"branch_weights", i32 1, i32 2000}', "!1 = !{}", '!2 = !{!"frame"}']
    lines.append('!3 = !{!"branch_weights", i32 2000, i32 1}')
    lines += ['!4 = !{!"arena", !2, i64 0}', "!5 = !{!4, !4, i64 0}"]
    for tag, number in tags.items():
        parent = 4 if tag.startswith(("header", "item", "field")) else 2
        lines.append(f'!{number + 1} = !{{!"t{number}", !{parent}, i64 0}}')
        lines.append(f"!{number} = !{{!{number + 1}, !{number + 1}, i64 0}}")
    return "\n".join(lines)
