"""The frame: one block of words that holds containers and objects, and no pointers.

It begins with the program's constants and inputs. New things are put at its top. A pass of a
loop gives back what it took, unless something older or a variable has come to refer to it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cardlab.sims.compiler.frontend.flow import Flow, captures
from cardlab.sims.compiler.ir.builder import ONLY_CONTAINERS
from cardlab.sims.compiler.ir.types import (
    NONE,
    Box,
    Instance,
    Slot,
    Static,
    Type,
    Types,
    Unsupported,
    Value,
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
from cardlab.sims.compiler.stdlib import sequences

FRAME_WORDS = 1 << 24  # 128 MB of addresses, of which a game touches a few kilobytes
FIRST_ROOM, MAX_FIELDS = 16, 62
TOP, OLDEST, FIRST_FREE = range(3)  # in the state
FIRST_TOP = "<first top>"  # is filled in when the constants are known


class Memory(Flow):
    def __init__(self, singles: tuple[type, ...]) -> None:
        super().__init__(Types(sequences.LongTuple))
        self.singles = singles

    def begin_pass(self) -> None:
        super().begin_pass()
        self.fixed_size, self.state_size, self.allocations = 1, FIRST_FREE, 0
        self.watchers: list[str] = []  # for each open pass: the oldest holder of a new reference
        self._registers: dict[object, int] = {}
        self.walks_through_sets = False
        self.can_end = True  # false where some attempt fails on every path
        self.sizes: dict[str, Instance] = {}

    def reserve(self, words: int) -> int:
        self.fixed_size += words
        return self.fixed_size - words

    def state(self, index: int) -> str:
        return self.out.get(f"getelementptr inbounds i64, ptr %state, i64 {index}")

    def register(self, name: object, width: int = 1) -> int:
        if (name, width) not in self._registers:
            self._registers[name, width] = self.state_size
            self.state_size += width
        return self._registers[name, width]

    def read_state(self, index: int) -> str:
        return self.out.get(f"load i64, ptr {self.state(index)}")

    def write_state(self, index: int, slot: Slot) -> None:
        self.out.do(f"store i64 {slot}, ptr {self.state(index)}")

    def allocate(self, words: Slot) -> str:
        start = self.read_state(TOP)
        top = self.out.op("add", start, words)
        self.require(self.out.compare("slt", top, FRAME_WORDS))
        self.write_state(TOP, top)
        self.allocations += 1
        return start

    def release(self, top: Slot) -> None:
        self.write_state(TOP, top)
        # These words may now get other tags, so no access to them may move past this point.
        self.out.do(f'call void asm sideeffect "", "~{{memory}}"(), {ONLY_CONTAINERS}')

    def escapes_into(self, holder: Slot) -> None:
        for watcher in self.watchers:
            old = self.out.get(f"load i64, ptr {watcher}")
            new = self.out.get(f"call i64 @llvm.umin.i64(i64 {old}, i64 {holder})")
            self.out.do(f"store i64 {new}, ptr {watcher}")

    def one_pass(self, body: Callable[[], object]) -> None:
        """The body of a loop, which gives back what it took where that is safe."""
        out, before, count = self.out, dict(self.env), self.allocations
        mark, watcher = self.read_state(TOP), out.variable()
        out.do(f"store i64 {FRAME_WORDS}, ptr {watcher}")
        self.watchers.append(watcher)
        try:
            body()
        finally:
            self.watchers.pop()
        changed = (value for variable, value in self.env.items() if value != before.get(variable))
        if self.allocations > count and not any(
            refers(v.type) or captures(v.type) for v in changed
        ):
            kept = out.compare("slt", out.get(f"load i64, ptr {watcher}"), mark)
            self.release(
                out.get(f"select i1 {out.bit(kept)}, i64 {self.read_state(TOP)}, i64 {mark}")
            )

    def read_at(self, address: Slot, kind: Type, tag: str) -> Value:
        places = (self.out.op("add", address, n) for n in range(kind.width))
        return Value(kind, tuple(self.out.load(place, tag) for place in places))

    def write_at(self, address: Slot, value: Value, tag: str) -> None:
        for n, slot in enumerate(value.slots):
            self.out.store(self.out.op("add", address, n), slot, tag)

    def _storable(self, value: Value) -> None:
        for part in filter(captures, parts(value.type)):
            if not isinstance(part, Static):
                raise Unsupported("keeping a generator in a container", "Make it a list.")
            self.keep(part.obj)

    # Boxes

    def header(self, box: Value, field: int) -> Slot:
        return self.out.load(self.out.op("add", box.slots[0], field), f"header {field}")

    def set_header(self, box: Value, field: int, slot: Slot) -> None:
        self.out.store(self.out.op("add", box.slots[0], field), slot, f"header {field}")

    def new_box(self, box: Box, words: Slot = FIRST_ROOM) -> Value:
        made = Value(box, (self.allocate(self.out.op("add", words, HEADER)),))
        data = self.out.op("add", made.slots[0], HEADER)
        end = self.out.op("add", data, words)
        for field, slot in ((LENGTH, 0), (DATA, data), (END, end), (BASE, data), (EXTRA, 0)):
            self.set_header(made, field, slot)
        return made

    def build(self, box: Box, items: list[Value]) -> Value:
        for item in items:
            self._storable(item)
            self.types.hold(box, item.type)
        kind = self.types.item_of(box) if items else NONE
        assert kind is not None
        converted = [self.convert(item, kind) for item in items]
        made = self.new_box(box, max(len(items) * kind.width, FIRST_ROOM))
        for n, item in enumerate(converted):
            self.write_at(self.out.op("add", made.slots[0], HEADER + n * kind.width), item, "item")
        self.set_header(made, LENGTH, len(items))
        return made

    def item_type(self, box: Value) -> Type:
        """A box that never gets an item is empty, so code that reads one is never reached."""
        assert isinstance(box.type, Box)
        return self.types.item_of(box.type) or self.fail().type

    def address_of(self, box: Value, index: Slot) -> Slot:
        width = self.item_type(box).width
        return self.out.op("add", self.header(box, DATA), self.out.op("mul", index, width))

    def item(self, box: Value, index: Slot) -> Value:
        return self.read_at(self.address_of(box, index), self.item_type(box), "item")

    def may_change(self, holder: Value) -> None:
        """A constant of the file must not change. Plain Python says where it does."""
        kind: Any = holder.type
        if isinstance(kind, Box):
            kind = kind.root
        if kind.constant:
            self.require(self.out.compare("sge", holder.slots[0], FIRST_TOP))

    def fitted(self, box: Value, item: Value) -> Value:
        assert isinstance(box.type, Box)
        self._storable(item)
        self.types.hold(box.type, item.type)
        if refers(self.item_type(box)):
            self.escapes_into(box.slots[0])
        self.may_change(box)
        return self.convert(item, self.item_type(box))

    def make_room(self, box: Value, length: Slot, more: Slot = 1) -> None:
        out, width = self.out, self.item_type(box).width
        used = out.op("mul", length, width)
        wanted = out.op("add", used, out.op("mul", more, width))
        full = out.compare(
            "sgt", out.op("add", self.header(box, DATA), wanted), self.header(box, END)
        )
        if box.type.root.reserved:  # type: ignore[union-attr]
            return out.fail_if(out.bit(full))
        grow, after = out.branch(full)
        out.block.end += ", !prof !0"
        out.block = grow
        sizes = f"i64 {used}, i64 {wanted}, i64 {self.read_state(TOP)}, i64 {FRAME_WORDS}"
        top = out.get(f"call i64 @grow(ptr %frame, i64 {box.slots[0]}, {sizes}), {ONLY_CONTAINERS}")
        self.require(out.compare("sle", top, FRAME_WORDS))
        self.write_state(TOP, top)
        self.escapes_into(box.slots[0])
        out.block.end, out.block = f"br label %{after.name}", after

    # Objects

    def instance(self, cls: type) -> Instance:
        single = issubclass(cls, self.singles)
        return self.types.instances.setdefault(cls, Instance(cls, single))

    def new_object(self, cls: type) -> Value:
        kind = self.instance(cls)
        if kind.single:
            return Value(kind)
        # Its size is known only when the pass has met all of its fields.
        name = next((n for n, k in self.sizes.items() if k is kind), f"<size {len(self.sizes)}>")
        self.sizes[name] = kind
        made = Value(kind, (self.allocate(name),))
        self.out.store(made.slots[0], 0, "fields set")
        return made

    def _tag(self, kind: Instance, name: str) -> str:
        return f"{'fixed' if kind.fixed else 'field'} {name}"

    def _tracks_fields(self, kind: Instance) -> bool:
        return not kind.single and not kind.cls.__module__.startswith("cardlab.sims.")

    def _field_place(self, kind: Instance, name: str) -> tuple[int, int]:
        """Its number, and its offset."""
        names = list(kind.fields)
        before = names[: names.index(name)]
        kind.read_in |= dict.fromkeys([name] if kind.single else [*before, name], self.types.passes)
        return len(before), 1 + sum(kind.fields[other].width for other in before)

    def all_fields(self, owner: Value) -> list[str]:
        assert isinstance(owner.type, Instance)
        owner.type.listed_in = self.types.passes
        return list(owner.type.fields)

    def has_field(self, owner: Value, name: str) -> Slot:
        kind = owner.type
        assert isinstance(kind, Instance)
        if name not in kind.fields:
            kind.read_in[name] = self.types.passes
            return 0
        if not self._tracks_fields(kind):
            return 1
        bit = 1 << self._field_place(kind, name)[0]
        return self.out.op("and", self.out.load(owner.slots[0], "fields set"), bit)

    def field(self, owner: Value, name: str) -> Value:
        kind = owner.type
        assert isinstance(kind, Instance)
        held, (_, offset) = kind.fields[name], self._field_place(kind, name)
        if kind.single:
            first = self.register((kind, name), held.width)
            return Value(held, tuple(self.read_state(first + n) for n in range(held.width)))
        return self.read_at(self.out.op("add", owner.slots[0], offset), held, self._tag(kind, name))

    def widen_field(self, kind: Instance, name: str, given: Type) -> Type:
        wider = self.types.join(kind.fields.get(name), given)
        if wider != kind.fields.get(name):
            self.types.stale |= self.types.passes in (kind.read_in.get(name), kind.listed_in)
            kind.fields[name] = wider
        if len(kind.fields) > MAX_FIELDS and not kind.single:
            raise Unsupported(f"more than {MAX_FIELDS} fields in {kind.cls.__name__}", "Split it.")
        return wider

    def set_field(self, owner: Value, name: str, value: Value) -> None:
        kind, out = owner.type, self.out
        assert isinstance(kind, Instance)
        self._storable(value)
        value = self.convert(value, self.widen_field(kind, name, value.type))
        number, offset = self._field_place(kind, name)
        if refers(value.type):
            self.escapes_into(0 if kind.single else owner.slots[0])
        if kind.single:
            for n, slot in enumerate(value.slots, self.register((kind, name), value.type.width)):
                self.write_state(n, slot)
            return
        self.may_change(owner)
        self.write_at(out.op("add", owner.slots[0], offset), value, self._tag(kind, name))
        if self._tracks_fields(kind):
            marks = out.op("or", out.load(owner.slots[0], "fields set"), 1 << number)
            out.store(owner.slots[0], marks, "fields set")
