"""What a value can be. Every value is a few 64-bit slots, and a type says how many.

Types only ever widen. A list's item type is shared by all places that may hold the same list.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import zip_longest
from typing import Any, NamedTuple

MAX_WIDTH = 200


class Unsupported(Exception):
    """Python that the compiler does not take. Without `what`, the cause is reported already.

    One that is `by_type` rests on what was inferred, which any other fault may have spoilt.
    """

    def __init__(self, what: str = "", instead: str = "", by_type: bool = False) -> None:
        self.what, self.instead, self.by_type = what, instead, by_type


class Dead(Exception):
    """Control never gets past this point."""


@dataclass(frozen=True, eq=False)
class Scalar:
    name: str
    stands_for: type | None = None
    width: int = 1


NONE = Scalar("None", type(None), 0)
UNSET = Scalar("unset variable", None, 0)
LAZY = Scalar("generator", Iterator, 0)
BOOL, INT = Scalar("bool", bool), Scalar("whole number", int)
FLOAT, WORD = Scalar("fraction", float), Scalar("word", str)
RAW32 = Scalar("array of 32-bit numbers")  # the caller's, and only to be read
WORD_OF_ANY_TYPE = Scalar("any")  # what a load, a choice or a merge gives


@dataclass(frozen=True, eq=False, slots=True)
class Register:
    number: int
    type: Scalar

    def __str__(self) -> str:
        return f"r{self.number}"


Slot = int | Register


@dataclass(frozen=True)
class Member:
    """A member of an enum, by its position."""

    cls: type[Enum]
    width = 1


@dataclass(frozen=True, eq=False)
class Static:
    """What is known whole while compiling: a function, a class, a module."""

    obj: Any
    width = 0

    def __eq__(self, other: object) -> bool:
        same_kind = isinstance(other, Static) and type(self.obj) is type(other.obj)
        return same_kind and (self.obj is other.obj or self.obj == other.obj)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Bound:
    """A method with its object."""

    function: Callable[..., object]
    owner: Type

    @property
    def width(self) -> int:
        return self.owner.width


@dataclass(frozen=True)
class Tuple:
    """Its items lie side by side. A named tuple has a class."""

    items: tuple[Type, ...]
    cls: type | None = None
    width: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "width", sum(item.width for item in self.items))


@dataclass(frozen=True)
class Union:
    """The first slot says which member it is, and the others hold that member."""

    members: tuple[Type, ...]

    @property
    def width(self) -> int:
        return 1 + max(member.width for member in self.members)


@dataclass(frozen=True)
class Pointer:
    """The address of a record, or of an array of this `item`: see `stdlib/records.py`."""

    cls: type
    item: type | None = None
    width = 1


class Box:
    """A place in the frame that holds items. `cls` is its class in `stdlib/`."""

    width = 1

    def __init__(self, cls: type, factory: Type | None = None) -> None:
        self.cls, self.factory = cls, factory
        self.item: Type | None = None  # None as long as nothing is ever put in
        self.constant = self.reserved = False
        self.parent, self.read_in = self, -1

    @property
    def root(self) -> Box:
        return self if self.parent is self else self.parent.root

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Box) and self.root is other.root


class BoxRegion(str):
    """A part of all the boxes of one type. Boxes whose types were never united lie apart."""

    box: Box

    def __new__(cls, part: str, box: Type) -> BoxRegion:
        assert isinstance(box, Box)
        region = super().__new__(cls, part)
        region.box = box
        return region


class Instance:
    """An object in the frame. Of a `single` class there is one, and its fields are registers."""

    def __init__(self, cls: type, single: bool) -> None:
        self.cls, self.single, self.width = cls, single, int(not single)
        self.fields: dict[str, Type] = {}
        self.read_in: dict[str, int] = {}
        self.listed_in = -1  # the last round that went through all of its fields
        self.constant = False
        self.fixed = single  # its objects have places of their own, which are never given back


Type = Scalar | Member | Static | Bound | Tuple | Union | Pointer | Box | Instance


class Value(NamedTuple):
    """`origin` is a generator's code, or else how to get the value from the program's input."""

    type: Type
    slots: tuple[Slot, ...] = ()
    origin: Any = None


NOTHING, MISSING = Value(NONE), Value(UNSET)


def static(obj: object) -> Value:
    return Value(Static(obj))


def whole(slot: Slot) -> Value:
    return Value(INT, (slot,))


def truth_value(slot: Slot) -> Value:
    return Value(BOOL, (int(slot) if isinstance(slot, int) else slot,))


def packed(items: list[Value], cls: type | None = None) -> Value:
    lazy = items if any(is_lazy(item.type) for item in items) else None
    slots = tuple(slot for item in items for slot in item.slots)
    if len(slots) > MAX_WIDTH:
        raise Unsupported("a tuple that keeps growing", "Use a list.")
    return Value(Tuple(tuple(item.type for item in items), cls), slots, lazy)


def unpacked(value: Value) -> list[Value]:
    assert isinstance(value.type, Tuple)
    if isinstance(value.origin, list):
        return list(value.origin)
    items, at = [], 0
    for kind in value.type.items:
        items.append(Value(kind, value.slots[at : at + kind.width]))
        at += kind.width
    return items


def members(kind: Type) -> tuple[Type, ...]:
    return kind.members if isinstance(kind, Union) else (kind,)


def parts(kind: Type) -> Iterator[Type]:
    """The types that lie in the value's own slots."""
    if isinstance(kind, Tuple | Union):
        for inner in kind.items if isinstance(kind, Tuple) else kind.members:
            yield from parts(inner)
    else:
        yield from parts(kind.owner) if isinstance(kind, Bound) else [kind]


def is_lazy(kind: Type) -> bool:
    return kind is LAZY or (isinstance(kind, Tuple) and any(map(is_lazy, kind.items)))


def refers(kind: Type) -> bool:
    """Whether the value may point into the frame."""
    return any(isinstance(part, Box) or not getattr(part, "fixed", True) for part in parts(kind))


class Holds(Enum):
    """What a slot of a value holds."""

    DATA = auto()
    REFERENCE = auto()  # to the frame, or 0
    EITHER = auto()  # by the tag of a union


def holdings(kind: Type) -> list[Holds]:
    """For each slot of the type."""
    if isinstance(kind, Tuple):
        return [holds for item in kind.items for holds in holdings(item)]
    if isinstance(kind, Bound):
        return holdings(kind.owner)
    if isinstance(kind, Union):
        columns = (set(one) - {None} for one in zip_longest(*map(holdings, kind.members)))
        return [Holds.DATA, *(one.pop() if len(one) == 1 else Holds.EITHER for one in columns)]
    return [Holds.REFERENCE if refers(kind) else Holds.DATA] * kind.width


def class_of(kind: Type) -> Any:
    """The class that Python would report."""
    if isinstance(kind, Scalar):
        return kind.stands_for
    if isinstance(kind, Static | Bound):
        return type(kind.obj if isinstance(kind, Static) else kind.function)
    cls = getattr(kind, "cls", None) or tuple
    return getattr(cls, "STANDS_FOR", cls)


def describe(kind: Type) -> str:
    if isinstance(kind, Union):
        return " or ".join(map(describe, kind.members))
    if isinstance(kind, Tuple) and not kind.cls:
        return f"({', '.join(map(describe, kind.items))})"
    if isinstance(kind, Pointer) and kind.item:
        return f"array of {kind.item.__name__}"
    if isinstance(kind, Static):
        return str(getattr(kind.obj, "__name__", type(kind.obj).__name__))
    return kind.name if isinstance(kind, Scalar) else str(class_of(kind).__name__)


def with_article(kind: Type) -> str:
    text = describe(kind)
    return f"{'an' if text[0] in 'aeiouAEIOU' else 'a'} {text}"


class Types:
    """All that is learnt about types. It lasts from round to round."""

    def __init__(self, long_tuple: type) -> None:
        self.long_tuple = long_tuple  # the class for tuples whose length is not known
        self.boxes: dict[object, Box] = {}
        self.instances: dict[type, Instance] = {}
        self.round = 0
        self.stale = False  # code was written in this round for a type that has changed since

    def box(self, site: object, cls: type, factory: Type | None = None) -> Box:
        found = self.boxes.get((site, cls))
        if found is None or found.factory != factory:
            found = self.boxes[site, cls] = Box(cls, factory)
        return found.root

    def item_of(self, box: Box) -> Type | None:
        box.root.read_in = self.round
        return box.root.item

    def hold(self, box: Box, item: Type | None) -> None:
        """Widen a box so that it can hold this type."""
        if item is not None and (wider := self.join(box.root.item, item)) != box.root.item:
            self.stale |= box.root.read_in == self.round
            box.root.item = wider

    def mark_constant(self, holder: Box | Instance) -> None:
        self.stale |= not holder.constant
        holder.constant = True

    def family(self, kind: Type) -> object:
        """Types of one family join into one type. Others join into a union."""
        if isinstance(kind, Tuple):
            return (kind.cls, len(kind.items)) if kind.cls else (self.long_tuple, None)
        if isinstance(kind, Box):
            return kind.cls, kind.factory
        return (Bound, kind.function) if isinstance(kind, Bound) else kind

    def join(self, a: Type | None, b: Type) -> Type:
        if a is None or a == b:
            return b if a is None else a
        joined = list(members(a))
        for new in members(b):
            families = list(map(self.family, joined))
            if self.family(new) in families:
                at = families.index(self.family(new))
                joined[at] = self._join_alike(joined[at], new)
            else:
                joined.append(new)
        return joined[0] if len(joined) == 1 else Union(tuple(joined))

    def join_all(self, kinds: Iterable[Type]) -> Type | None:
        joined = None
        for kind in kinds:
            joined = self.join(joined, kind)
        return joined

    def _join_alike(self, a: Type, b: Type) -> Type:
        if isinstance(a, Tuple) and isinstance(b, Tuple) and len(a.items) == len(b.items):
            return Tuple(tuple(map(self.join, a.items, b.items)), a.cls)
        if isinstance(a, Bound) and isinstance(b, Bound):
            return Bound(a.function, self.join(a.owner, b.owner))
        if isinstance(a, Tuple | Box) and isinstance(b, Tuple | Box):
            if isinstance(a, Tuple) and isinstance(b, Tuple):
                return self.long_tuple_of(self.join_all([*a.items, *b.items]))
            if isinstance(a, Box) and isinstance(b, Box):
                return self._unite(a.root, b.root)
            box, short = (a, b) if isinstance(a, Box) else (b, a)
            self.hold(box, self.join_all(short.items))  # type: ignore[arg-type,union-attr]
            return box
        return a

    def long_tuple_of(self, item: Type | None) -> Box:
        """Tuples do not change, so all with the same items can share a type."""
        box = self.box(item and describe(item), self.long_tuple)
        self.hold(box, item)
        return box.root

    def _unite(self, a: Box, b: Box) -> Box:
        if a is not b:
            b.parent = a
            self.hold(a, b.item)
            changed = b.item != a.root.item or a.constant != b.constant
            self.stale |= changed and self.round in (a.read_in, b.read_in)
            a.read_in, a.constant = max(a.read_in, b.read_in), a.constant or b.constant
        return a.root


Body = Callable[[Value], object]
