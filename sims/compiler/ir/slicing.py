"""The backward slice of a program (Weiser, 1981): all that can change what it goes on to do.

Left out is what only feeds itself or a `report`, and the keeping of the frame. A check whose failure
ends the program changes nothing in a run that passes it, so it brings nothing into the slice.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from cardlab.sims.compiler.ir.nodes import (
    FAILED,
    OPCODES,
    Block,
    Function,
    Instruction,
    Module,
    Phi,
    Return,
    StateHeader,
    Switch,
    Terminator,
)
from cardlab.sims.compiler.ir.types import Register

_WITHOUT_EFFECT = ("store_state", "barrier", "tell_host", "ask_host", "store_host")
Part = Register | Instruction | Terminator | Block | int  # a number is a slot of the state


class Slice:
    """The slots of the state that are `left_out` count as never read."""

    def __init__(self, left_out: Collection[int]) -> None:
        self.left_out = {*left_out, *range(StateHeader.WORDS)}
        self._needs: dict[Part, list[Part]] = defaultdict(list)
        self._parts: set[Part] = set()

    def has(self, part: Part) -> bool:
        return part in self._parts

    def cover(self, module: Module) -> None:
        waiting = [root for function in module.functions for root in self._link(function)]
        while waiting:
            if (part := waiting.pop()) not in self._parts:
                self._parts.add(part)
                waiting += self._needs.pop(part, ())
        self._needs.clear()

    def _link(self, function: Function) -> Iterator[Part]:
        """Notes what each part needs, and yields those that have an effect of their own."""
        ways = _ways_on(function)
        for block, deciders in _control_dependences(ways).items():
            self._needs[block] += [decider.end for decider in deciders]
        for block in ways:
            self._needs[block.end] += [block, *_registers(block.end_args)]
            # A member of a union that compiled code cannot handle is no error in Python.
            if isinstance(block.end, Return) or _is_choice_of_member(block):
                yield block.end
            for phi in block.phis:
                self._link_phi(phi, ways)
            for one in block.code:
                self._link_instruction(one, block)
                if not OPCODES[one.opcode].pure and one.opcode not in _WITHOUT_EFFECT:
                    yield one

    def _link_phi(self, phi: Phi, ways: dict[Block, list[Block]]) -> None:
        for source in (source for source in phi.sources if source in ways):
            way_in: Part = source.end if len(ways[source]) > 1 else source
            self._needs[phi.result] += [way_in, *_registers((phi.sources[source],))]

    def _link_instruction(self, one: Instruction, block: Block) -> None:
        for result in one.results:
            self._needs[result].append(one)
        if one.opcode != "report":
            self._needs[one] += [block, *_registers(one.args)]
        if one.opcode == "load_state" and one.detail not in self.left_out:
            self._needs[one].append(int(one.detail))
        if one.opcode == "store_state":
            self._needs[int(one.detail)].append(one)


def _registers(slots: tuple[object, ...]) -> list[Register]:
    return [slot for slot in slots if isinstance(slot, Register)]


def _is_choice_of_member(block: Block) -> bool:
    return isinstance(block.end, Switch) and len(block.end.targets) > 1


def _is_exit(block: Block) -> bool:
    """A suspension is one too, since a program may wait for ever and never end."""
    returns = isinstance(block.end, Return) and block.end.status != FAILED
    return returns or any(one.opcode in ("catchable", "suspend", "call") for one in block.code)


def _ways_on(function: Function) -> dict[Block, list[Block]]:
    """The blocks that do more than fail, each with its successors among them."""
    sources: dict[Block, list[Block]] = defaultdict(list)
    for block in function.blocks:
        for target in block.successors:
            sources[target].append(block)
    waiting, alive = list(filter(_is_exit, function.blocks)), set[Block]()
    while waiting:
        if (block := waiting.pop()) not in alive:
            alive.add(block)
            waiting += sources[block]
    return {
        block: [target for target in dict.fromkeys(block.successors) if target in alive]
        for block in function.blocks
        if block in alive
    }


def _control_dependences(ways: dict[Block, list[Block]]) -> dict[Block, list[Block]]:
    """For each block, those whose branches decide whether it runs (Ferrante and others, 1987)."""
    after = _post_dominators(ways)
    found: dict[Block, list[Block]] = defaultdict(list)
    for decider, targets in ways.items():
        for target in targets:
            block: Block | None = target
            while block is not None and block is not after[decider]:
                found[block].append(decider)
                block = after[block]
    return found


def _post_dominators(ways: dict[Block, list[Block]]) -> dict[Block, Block | None]:
    """Each block's nearest, by the method of Cooper, Harvey and Kennedy (2001). None is the end."""
    nexts: dict[Block | None, list[Block | None]] = {b: [*ts] or [None] for b, ts in ways.items()}
    order = _from_the_end(nexts)
    for block in (block for block in ways if block not in order):  # in a loop that has no way out
        nexts[block].append(None)
    order = _from_the_end(nexts)
    after: dict[Block | None, Block | None] = {None: None}

    def common(one: Block | None, other: Block | None) -> Block | None:
        while one is not other:
            one, other = (after[one], other) if order[one] < order[other] else (one, after[other])
        return one

    changed = True
    while changed:
        changed = False
        for block in filter(None, reversed(order)):
            nearest, *others = (target for target in nexts[block] if target in after)
            for other in others:
                nearest = common(nearest, other)
            changed |= block not in after or after[block] is not nearest
            after[block] = nearest
    return {block: after[block] for block in ways}


def _from_the_end(nexts: dict[Block | None, list[Block | None]]) -> dict[Block | None, int]:
    """The blocks from which the end can be reached, numbered in postorder from there."""
    sources: dict[Block | None, list[Block | None]] = defaultdict(list)
    for block, targets in nexts.items():
        for target in targets:
            sources[target].append(block)
    order: dict[Block | None, int] = {}
    path: list[Block | None] = [None]
    seen: set[Block | None] = {None}
    while path:
        if not sources[path[-1]]:
            order[path.pop()] = len(order)
        elif (source := sources[path[-1]].pop()) not in seen:
            seen.add(source)
            path.append(source)
    return order
