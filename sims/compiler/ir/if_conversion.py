"""If-conversion: both arms of a small choice are worked out, and one result is selected.

No processor can predict a test of a card. LLVM would keep the jump, since it cannot know that to
read a card's table is always safe.
"""

from collections import Counter

from cardlab.sims.compiler.ir.nodes import (
    FRAME_WORDS,
    Block,
    Branch,
    Function,
    Instruction,
    jump_to,
)

HARMLESS = {*"add sub mul and or xor eq ne slt sle sgt sge ult umin select copy late".split()}
MOST_INSTRUCTIONS = 24  # in both arms together


def _is_harmless(one: Instruction, function: Function) -> bool:
    reads_a_table = one.opcode == "load" and one.detail == "input"
    return (one.opcode in HARMLESS or reads_a_table) and one.results[0] not in function.mutable


def _arm(start: Block, entries: Counter[Block], function: Function) -> list[Block]:
    """The blocks from here on that have one way in, one way out, and only harmless code."""
    blocks: list[Block] = []
    while entries[start] == 1 and len(start.successors) == 1 and not start.phis:
        if start in blocks or not all(_is_harmless(one, function) for one in start.code):
            break
        blocks.append(start)
        start = start.successors[0]
    return blocks


def _speculated(one: Instruction, function: Function) -> list[Instruction]:
    """On the path not taken, an address may be any number. It is kept within the frame."""
    if one.opcode != "load":
        return [one]
    inside = function.new_register()
    return [
        Instruction("and", (inside,), (one.args[0], FRAME_WORDS - 1)),
        Instruction("load", one.results, (inside,), one.detail),
    ]


def _convert(block: Block, entries: Counter[Block], function: Function) -> list[Block]:
    """Returns the blocks that it has taken in."""
    end = block.end
    if not isinstance(end, Branch) or end.likely is not None or end.yes is end.no:
        return []
    yes, no = _arm(end.yes, entries, function), _arm(end.no, entries, function)
    join = yes[-1].successors[0] if yes else end.yes
    code = [one for arm in (*yes, *no) for one in arm.code]
    if join is not (no[-1].successors[0] if no else end.no) or len(code) > MOST_INSTRUCTIONS:
        return []
    block.code += [part for one in code for part in _speculated(one, function)]
    for phi in join.phis:
        sides = [phi.sources.pop(arm[-1] if arm else block) for arm in (yes, no)]
        if sides[0] != sides[1]:
            chosen = function.new_register()
            block.code.append(Instruction("select", (chosen,), (end.condition, *sides)))
            sides[0] = chosen
        phi.sources[block] = sides[0]
    block.end = jump_to(join)
    entries[join] -= 1
    return [*yes, *no]


def convert_ifs(function: Function) -> bool:
    """The innermost choices. Returns whether there were any."""
    entries = Counter(target for block in function.blocks for target in block.successors)
    gone: set[Block] = set()
    for block in reversed(function.blocks):
        if block not in gone:
            gone.update(_convert(block, entries, function))
    function.blocks = [block for block in function.blocks if block not in gone]
    return bool(gone)
