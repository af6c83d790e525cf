"""The frame: one block of words that holds containers and objects, and no pointers.

It begins with the program's constants and inputs. New things are put at its top. An iteration of a
user's loop, and a call that is not inlined, gives back what it took, unless something older or a
variable has come to refer to it.
"""

from __future__ import annotations

from collections.abc import Callable

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.flow import convert, pin_closure
from cardlab.sims.compiler.frontend.scopes import captures
from cardlab.sims.compiler.ir.nodes import FRAME_WORDS, TOP
from cardlab.sims.compiler.ir.types import (
    NONE,
    Box,
    BoxRegion,
    Instance,
    Slot,
    Static,
    Type,
    Unsupported,
    Value,
    class_of,
    parts,
    refers,
)
from cardlab.sims.compiler.runtime.host import (
    BASE,
    DATA,
    END,
    EXTRA,
    HEADER,
    LENGTH,
)

FIRST_ROOM, MAX_FIELDS = 16, 62
FIRST_TOP = "first top"  # the late constant that says where the constants end


def reserve(b: Builder, words: int) -> int:
    b.fixed_size += words
    return b.fixed_size - words


def state_slot(b: Builder, name: object, width: int = 1) -> int:
    if (name, width) not in b.state_slots:
        b.state_slots[name, width] = b.state_size
        b.state_size += width
    return b.state_slots[name, width]


def allocate(b: Builder, words: Slot) -> Slot:
    start = b.out.read_state(TOP)
    top = b.out.op("add", start, words)
    b.require(b.out.op("slt", top, FRAME_WORDS))
    b.out.write_state(TOP, top)
    b.allocations += 1
    b.fresh.add(start)
    return start


def _allocate_thing(b: Builder, kind: Box | Instance, words: Slot) -> Value:
    """With stack maps, it is preceded by the number of its shape, and begins as zeros."""
    if b.dialect.left_out is None:
        return Value(kind, (allocate(b, words),))
    start = allocate(b, b.out.op("add", words, 1))
    b.out.store(start, len(b.shapes), "shape")
    b.shapes.append(kind)
    b.fresh.add(address := b.out.op("add", start, 1))
    if isinstance(kind, Instance):
        b.out.emit("clear_words", address, words)
    return b.born(Value(kind, (address,)))


def release(b: Builder, top: Slot) -> None:
    b.out.write_state(TOP, top)
    # These words may now get other regions, so no access to them may move past this point.
    b.out.emit("barrier")


def release_unless_kept(b: Builder, mark: Slot, watcher: Slot) -> None:
    """All that was taken since `mark`, unless something older has come to refer to it."""
    release(b, b.out.select(b.out.op("slt", watcher, mark), b.out.read_state(TOP), mark))


def escapes_into(b: Builder, holder: Slot) -> None:
    for watcher in b.watchers:
        b.out.assign(watcher, b.out.get("umin", watcher, holder))


def one_iteration(b: Builder, body: Callable[[], object]) -> None:
    """The body of a loop, which gives back what it took where that is safe."""
    out, before, count = b.out, dict(b.env), b.allocations
    mark, watcher = out.read_state(TOP), out.variable(FRAME_WORDS)
    b.watchers.append(watcher)
    try:
        body()
    finally:
        b.watchers.pop()
    changed = [value for variable, value in b.env.items() if value != before.get(variable)]
    held = [value for value in changed if refers(value.type) or captures(value.type)]
    if b.allocations > count and all(isinstance(value.type, Box | Instance) for value in held):
        for value in held:
            out.assign(watcher, out.select(out.op("slt", value.slots[0], mark), watcher, 0))
        release_unless_kept(b, mark, watcher)


def read_at(b: Builder, address: Slot, kind: Type, region: str) -> Value:
    places = (b.out.op("add", address, n) for n in range(kind.width))
    return b.born(Value(kind, tuple(b.out.load(place, region) for place in places)))


def write_at(b: Builder, address: Slot, value: Value, region: str) -> None:
    for n, slot in enumerate(value.slots):
        b.out.store(b.out.op("add", address, n), slot, region)


def check_storable(b: Builder, value: Value) -> None:
    for part in filter(captures, parts(value.type)):
        if not isinstance(part, Static):
            raise Unsupported("keeping a generator in a container", "Make it a list.")
        pin_closure(b, part.obj)


# Boxes


def read_header(b: Builder, box: Value, field: int) -> Slot:
    return b.out.load(b.out.op("add", box.slots[0], field), BoxRegion(f"header {field}", box.type))


def set_header(b: Builder, box: Value, field: int, slot: Slot) -> None:
    b.out.store(b.out.op("add", box.slots[0], field), slot, BoxRegion(f"header {field}", box.type))


def new_box(b: Builder, box: Box, words: Slot = FIRST_ROOM) -> Value:
    made = _allocate_thing(b, box, b.out.op("add", words, HEADER))
    data = b.out.op("add", made.slots[0], HEADER)
    end = b.out.op("add", data, words)
    for field, slot in ((LENGTH, 0), (DATA, data), (END, end), (BASE, data), (EXTRA, 0)):
        set_header(b, made, field, slot)
    return made


def build_box(b: Builder, box: Box, items: list[Value]) -> Value:
    for item in items:
        check_storable(b, item)
        b.types.hold(box, item.type)
    kind = b.types.item_of(box) if items else NONE
    assert kind is not None
    converted = [convert(b, item, kind) for item in items]
    made = new_box(b, box, max(len(items) * kind.width, FIRST_ROOM))
    for n, item in enumerate(converted):
        write_at(
            b, b.out.op("add", made.slots[0], HEADER + n * kind.width), item, BoxRegion("item", box)
        )
    set_header(b, made, LENGTH, len(items))
    return made


def item_type(b: Builder, box: Value) -> Type:
    """A box that never gets an item is empty, so code that reads one is never reached."""
    assert isinstance(box.type, Box)
    return b.types.item_of(box.type) or b.fail()


def address_of(b: Builder, box: Value, index: Slot) -> Slot:
    width = item_type(b, box).width
    return b.out.op("add", read_header(b, box, DATA), b.out.op("mul", index, width))


def read_item(b: Builder, box: Value, index: Slot) -> Value:
    return read_at(b, address_of(b, box, index), item_type(b, box), BoxRegion("item", box.type))


def may_change(b: Builder, holder: Value) -> None:
    """A constant of the file must not change. Plain Python says where it does."""
    b.changed.append(holder.slots[0])
    kind = holder.type.root if isinstance(holder.type, Box) else holder.type
    if isinstance(kind, Box | Instance) and kind.constant and not b.dialect.restores_constants:
        is_array = isinstance(kind, Box) and hasattr(kind.cls, "KIND")  # It may be a view.
        place = read_header(b, holder, DATA) if is_array else holder.slots[0]
        b.require(b.out.op("sge", place, b.out.get("late", detail=FIRST_TOP)))


def fitted(b: Builder, box: Value, item: Value) -> Value:
    assert isinstance(box.type, Box)
    check_storable(b, item)
    b.types.hold(box.type, item.type)
    if refers(item_type(b, box)):
        escapes_into(b, box.slots[0])
    may_change(b, box)
    return convert(b, item, item_type(b, box))


def make_room(b: Builder, box: Value, length: Slot, more: Slot = 1) -> None:
    out, width = b.out, item_type(b, box).width
    used = out.op("mul", length, width)
    wanted = out.op("add", used, out.op("mul", more, width))
    full = out.op("sgt", out.op("add", read_header(b, box, DATA), wanted), read_header(b, box, END))
    if box.type.root.reserved:  # type: ignore[union-attr]
        return out.fail_if(full)
    grow, after = out.branch(full, likely=False)
    out.block = grow
    top = out.get("grow", box.slots[0], used, wanted, out.read_state(TOP), FRAME_WORDS)
    b.require(out.op("sle", top, FRAME_WORDS))
    b.out.write_state(TOP, top)
    escapes_into(b, box.slots[0])
    out.go_to(after)
    out.block = after


# Objects


def instance_type(b: Builder, cls: type) -> Instance:
    single = issubclass(cls, b.dialect.singles)
    return b.types.instances.setdefault(cls, Instance(cls, single))


def new_object(b: Builder, cls: type) -> Value:
    if special := b.dialect.new_object(b, cls):
        return special
    kind = instance_type(b, cls)
    if kind.single:
        return Value(kind)
    # Its size is known only when the round has met all of its fields.
    name = next((n for n, k in b.sizes.items() if k is kind), f"size {len(b.sizes)}")
    b.sizes[name] = kind
    made = _allocate_thing(b, kind, b.out.get("late", detail=name))
    b.out.store(made.slots[0], 0, "fields set")
    return made


def new_box_with_fields(b: Builder, cls: type) -> Value:
    """For a user's subclass. The word before the box's header has the address of its fields."""
    if b.dialect.left_out is not None:
        raise Unsupported(
            "a subclass of list or dict, in a game that is solved", "Use a plain one."
        )
    fields = new_object(b, cls.STANDS_FOR)  # type: ignore[attr-defined]
    b.out.store(allocate(b, 1), fields.slots[0], "fields of a box")
    return new_box(b, b.types.box(b.site("new"), cls))


def fields_of_box(b: Builder, box: Value) -> Value | None:
    """None unless it is of a user's subclass."""
    if not (isinstance(box.type, Box) and hasattr(box.type.cls, "BASE")):
        return None
    address = b.out.load(b.out.op("add", box.slots[0], -1), "fields of a box")
    return Value(instance_type(b, class_of(box.type)), (address,))


def _region(b: Builder, kind: Instance, name: str) -> str:
    return f"{'fixed' if kind.fixed else 'field'} {name}"


def _tracks_fields(b: Builder, kind: Instance) -> bool:
    return not kind.single and not kind.cls.__module__.startswith("cardlab.sims.")


def _field_place(b: Builder, kind: Instance, name: str) -> tuple[int, int]:
    """Its number, and its offset."""
    names = list(kind.fields)
    before = names[: names.index(name)]
    kind.read_in |= dict.fromkeys([name] if kind.single else [*before, name], b.types.round)
    return len(before), 1 + sum(kind.fields[other].width for other in before)


def all_fields(b: Builder, owner: Value) -> list[str]:
    assert isinstance(owner.type, Instance)
    owner.type.listed_in = b.types.round
    return list(owner.type.fields)


def has_field(b: Builder, owner: Value, name: str) -> Slot:
    kind = owner.type
    assert isinstance(kind, Instance)
    if name not in kind.fields:
        kind.read_in[name] = b.types.round
        return 0
    if not _tracks_fields(b, kind):
        return 1
    bit = 1 << _field_place(b, kind, name)[0]
    return b.out.op("and", b.out.load(owner.slots[0], "fields set"), bit)


def read_field(b: Builder, owner: Value, name: str) -> Value:
    kind = owner.type
    assert isinstance(kind, Instance)
    held, (_, offset) = kind.fields[name], _field_place(b, kind, name)
    if kind.single:
        first = state_slot(b, (kind, name), held.width)
        return b.born(Value(held, tuple(b.out.read_state(first + n) for n in range(held.width))))
    return read_at(b, b.out.op("add", owner.slots[0], offset), held, _region(b, kind, name))


def widen_field(b: Builder, kind: Instance, name: str, given: Type) -> Type:
    wider = b.types.join(kind.fields.get(name), given)
    if wider != kind.fields.get(name):
        b.types.stale |= b.types.round in (kind.read_in.get(name), kind.listed_in)
        kind.fields[name] = wider
    if len(kind.fields) > MAX_FIELDS and not kind.single:
        raise Unsupported(f"more than {MAX_FIELDS} fields in {kind.cls.__name__}", "Split it.")
    return wider


def set_field(b: Builder, owner: Value, name: str, value: Value) -> None:
    kind, out = owner.type, b.out
    assert isinstance(kind, Instance)
    check_storable(b, value)
    value = convert(b, value, widen_field(b, kind, name, value.type))
    number, offset = _field_place(b, kind, name)
    if refers(value.type):
        escapes_into(b, 0 if kind.single else owner.slots[0])
    if kind.single:
        for n, slot in enumerate(value.slots, state_slot(b, (kind, name), value.type.width)):
            b.out.write_state(n, slot)
        return
    may_change(b, owner)
    write_at(b, out.op("add", owner.slots[0], offset), value, _region(b, kind, name))
    if _tracks_fields(b, kind):
        marks = out.op("or", out.load(owner.slots[0], "fields set"), 1 << number)
        out.store(owner.slots[0], marks, "fields set")
