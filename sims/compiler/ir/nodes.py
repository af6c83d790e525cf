"""The IR: functions of basic blocks in SSA form. Every register is one 64-bit word with a type.

A value of the program is a few such words (`types.Value`). Memory is one frame of words, whose
regions never overlap, and a small state that holds the fields of single objects.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    WORD_OF_ANY_TYPE,
    Register,
    Scalar,
    Slot,
)
from cardlab.sims.compiler.records import Record


class Status(IntEnum):
    """The first word that a function returns."""

    FAILED = 0
    FINISHED = 1
    SUSPENDED = 2


class StateHeader(Record):
    """The first words of the state."""

    top: int  # of the frame
    oldest: int  # the oldest holder to which the last call has given a reference
    resuming: bool


class BoxHeader(Record):
    """What comes before the items of a container. Places are words of the frame."""

    length: int
    data: int  # where the items begin
    end: int  # of their room
    base: int  # where their room begins
    extra: int  # for its class to use


FAILED, FINISHED, SUSPENDED = (status.value for status in Status)
TOP, OLDEST, RESUMING = (field.offset for field in StateHeader.FIELDS.values())
FRAME_WORDS = 1 << 24  # 128 MB of addresses, of which a game touches a few kilobytes
LANES = 64  # 32-bit floats, in a vector


class Opcode(NamedTuple):
    gives: tuple[Scalar, ...] = ()
    pure: bool = True  # whether it may be left out when its results are not used


def _all(names: str, *gives: Scalar, pure: bool = True) -> dict[str, Opcode]:
    return dict.fromkeys(names.split(), Opcode(gives, pure))


OPCODES = {
    **_all("add sub mul and or xor shl ashr lshr sdiv srem urem udiv32 urem32 umin mulhigh", INT),
    **_all("ctpop ctlz to_int late report frame_address raw_load raw_load32 load32 load_host", INT),
    **_all("checked_add checked_sub checked_mul", INT, BOOL),
    **_all("eq ne slt sle sgt sge ult feq flt fle fgt fge", BOOL),
    **_all("fadd fsub fmul fdiv to_float fabs sqrt floor ceil rint vector_dot", FLOAT),
    **_all("select copy load load_state", WORD_OF_ANY_TYPE),
    **_all("store store32 store_state raw_store store_host tell_host", pure=False),
    **_all("clear_words move_words raw_move barrier suspend catchable", pure=False),
    **_all("vector_scale vector_add vector_leaky", pure=False),
    **_all("grow call_native ask_host", INT, pure=False),
    "ask": Opcode((WORD_OF_ANY_TYPE, BOOL), pure=False),
    "call": Opcode(pure=False),  # its status, and then what the callee returns
}


@dataclass(eq=False, slots=True)
class Instruction:
    """`detail` is a region of the frame, a callee, a late constant's name, or a place in the state."""

    opcode: str
    results: tuple[Register, ...]
    args: tuple[Slot, ...]
    detail: str | int = ""


@dataclass(slots=True)
class Phi:
    result: Register
    sources: dict[Block, Slot]


@dataclass(frozen=True)
class Switch:
    """To the target with this number, or else to the last. With one target it is a jump."""

    on: Slot
    targets: tuple[Block, ...]


@dataclass(frozen=True)
class Branch:
    condition: Slot
    yes: Block
    no: Block
    likely: bool | None = None


@dataclass(frozen=True)
class Return:
    status: int
    values: tuple[Slot, ...] = ()


Terminator = Switch | Branch | Return


def jump_to(target: Block) -> Switch:
    return Switch(0, (target,))


@dataclass(eq=False)
class Block:
    """It begins by ending in a failure, so that a fault in compiling cannot give a result."""

    number: int
    end: Terminator
    phis: list[Phi] = field(default_factory=list)
    code: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> tuple[Block, ...]:
        if isinstance(self.end, Branch):
            return self.end.yes, self.end.no
        return self.end.targets if isinstance(self.end, Switch) else ()

    @property
    def end_args(self) -> tuple[Slot, ...]:
        if isinstance(self.end, Return):
            return self.end.values
        return (self.end.on if isinstance(self.end, Switch) else self.end.condition,)


@dataclass(eq=False)
class Function:
    """Its first block is the entry. Registers that are `mutable` are assigned more than once."""

    name: str
    parameters: tuple[Register, ...] = ()
    returns: int = 0  # words, after the status
    blocks: list[Block] = field(default_factory=list)
    mutable: dict[Register, None] = field(default_factory=dict)
    kept: dict[Instruction, set[Register]] = field(default_factory=dict)  # at each suspension
    registers: int = 0

    def new_register(self, kind: Scalar = WORD_OF_ANY_TYPE) -> Register:
        self.registers += 1
        return Register(self.registers, kind)

    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks for instruction in block.code)


@dataclass(frozen=True)
class Suspension:
    """A place where a function leaves its registers on the frame, and then its own number."""

    saved: list[Register]
    needed: set[Register]  # those of them that can change what the program goes on to do
    is_innermost: bool  # false where the function waits for another that has suspended


@dataclass(eq=False)
class Module:
    """The last function is the entry. `constants` were not known until the end of the last round."""

    functions: list[Function]
    state_size: int
    constants: dict[str, int]
    suspensions: list[Suspension] = field(default_factory=list)  # by their numbers

    @property
    def suspends(self) -> bool:
        return any(i.opcode == "suspend" for f in self.functions for i in f.instructions())
