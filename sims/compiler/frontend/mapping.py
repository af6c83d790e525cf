"""A program's stack maps, from the types of its registers and from its slice."""

from collections.abc import Iterator, Mapping, Sequence

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.ir.nodes import Module, Suspension
from cardlab.sims.compiler.ir.slicing import Slice
from cardlab.sims.compiler.ir.types import Box, Holds, Instance, holdings
from cardlab.sims.compiler.records import allocate
from cardlab.sims.compiler.stack_maps import MappedWord, StackMaps, WordMap
from cardlab.sims.compiler.stdlib.sequences import Deque

Words = Mapping[int, Holds]  # by their offsets


def _fields_in_state(b: Builder) -> Iterator[tuple[Instance, str, int]]:
    """Each field of a single object, with its first slot."""
    for kind in (kind for kind in b.types.instances.values() if kind.single):
        for name, held in kind.fields.items():
            if (first := b.state_slots.get(((kind, name), held.width))) is not None:
                yield kind, name, first


def left_out_slots(b: Builder) -> set[int]:
    left_out = (b.dialect.left_out or {}).items()
    return {
        first + n
        for kind, name, first in _fields_in_state(b)
        if any(issubclass(kind.cls, cls) and name in names for cls, names in left_out)
        for n in range(kind.fields[name].width)
    }


def _of_state(b: Builder, needed: Slice) -> Words:
    return {
        slot: holds
        for kind, name, first in _fields_in_state(b)
        for slot, holds in enumerate(holdings(kind.fields[name]), first)
        if needed.has(slot)
    }


def _of_suspension(b: Builder, point: Suspension) -> Words:
    needed = (pair for pair in enumerate(point.saved) if pair[1] in point.needed)
    return {offset: b.references.get(register, Holds.DATA) for offset, register in needed}


def _of_shape(kind: Box | Instance) -> Words:
    if isinstance(kind, Box):
        return dict(enumerate(holdings(kind.root.item))) if kind.root.item else {}
    fields = (holds for field in kind.fields.values() for holds in holdings(field))
    return dict(enumerate([Holds.DATA, *fields]))  # The first word says which fields are set.


def _fill(layout: WordMap, words: Words, width: int) -> None:
    layout.words, layout.count, layout.width = allocate(MappedWord, len(words)), len(words), width
    for n, (offset, holds) in enumerate(words.items()):
        layout.words[n].offset, layout.words[n].is_reference = offset, holds is Holds.REFERENCE


def _kinds(shapes: Sequence[Box | Instance]) -> list[int]:
    first: dict[int, int] = {}
    roots = (kind.root if isinstance(kind, Box) else kind for kind in shapes)
    return [first.setdefault(id(root), n) for n, root in enumerate(roots)]


def stack_maps_of(b: Builder, module: Module, needed: Slice) -> StackMaps | None:
    """None where a needed word is a number in some states and a reference in others."""
    state, shapes = _of_state(b, needed), list(map(_of_shape, b.shapes))
    saved = [_of_suspension(b, point) for point in module.suspensions]
    if any(Holds.EITHER in words.values() for words in (state, *saved, *shapes)):
        return None
    maps = StackMaps(state=WordMap())
    maps.suspensions, maps.shapes = allocate(WordMap, len(saved)), allocate(WordMap, len(shapes))
    _fill(maps.state, state, b.state_size)
    for n, (point, words) in enumerate(zip(module.suspensions, saved, strict=True)):
        _fill(maps.suspensions[n], words, len(point.saved))
        maps.suspensions[n].is_innermost = point.is_innermost
    for n, (kind, number) in enumerate(zip(b.shapes, _kinds(b.shapes), strict=True)):
        _fill(shape := maps.shapes[n], shapes[n], len(shapes[n]))
        shape.kind, shape.is_box = number, isinstance(kind, Box)
        shape.has_extra = issubclass(kind.cls, Deque)  # A dictionary only counts its changes there.
    return maps
