"""The frame: one block of words that holds containers and objects, and no pointers.

It begins with the program's constants and inputs. New things are put at its top. A pass of a
loop gives back what it took, unless something older or a variable has come to refer to it.
"""

from __future__ import annotations

import dataclasses
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, Flag
from typing import Any

import numpy as np

from cardlab.sims.compiler.emit import ONLY_CONTAINERS, bits_of
from cardlab.sims.compiler.flow import Flow, captures
from cardlab.sims.compiler.host import (
    BASE,
    DATA,
    END,
    EXTRA,
    HEADER,
    LENGTH,
    SCALARS,
    Question,
    Words,
    as_python,
    fields_of,
    items_of,
)
from cardlab.sims.compiler.library import dicts, sequences
from cardlab.sims.compiler.types import (
    FLOAT,
    INT,
    NONE,
    UNSET,
    WORD,
    Box,
    Dead,
    Instance,
    Member,
    Slot,
    Static,
    Tuple,
    Type,
    Types,
    Union,
    Unsupported,
    Value,
    describe,
    packed,
    refers,
    unpacked,
)

FRAME_WORDS = 1 << 24  # 128 MB of addresses, of which a game touches a few kilobytes
USERS_MODULES = "cardlab_user"
FIRST_ROOM, WIDEST_CONSTANT, MAX_FIELDS = 16, 40, 62
TOP, OLDEST, FIRST_FREE = range(3)  # in the state
FIRST_TOP = "<first top>"  # is filled in when the constants are known
CONTAINERS: dict[Any, Any] = {
    list: sequences.List,
    tuple: sequences.LongTuple,
    deque: sequences.Deque,
    dict: dicts.Dict,
    Counter: dicts.Counter,
    defaultdict: dicts.DefaultDict,
    set: dicts.Set,
    frozenset: dicts.FrozenSet,
}


@dataclasses.dataclass(frozen=True)
class Input:
    """Rows of one type at a fixed address. `rows` gets them from what the program is given."""

    rows: Callable[[Any], Sequence[Any]]
    type: Type
    address: int
    room: int


class Memory(Flow):
    def __init__(self, given: Any, singles: tuple[type, ...]) -> None:
        super().__init__(Types(sequences.LongTuple))
        self.given, self.singles, self.words = given, singles, Words()
        self._kept: list[object] = []  # so that no other object gets the id of one of these
        self._rows: dict[object, tuple[Sequence[Any], Type]] = {}

    def begin_pass(self) -> None:
        super().begin_pass()
        self.inputs: dict[object, Input] = {}
        self.questions: list[Question] = []
        self.fixed_size, self.state_size, self.allocations = 1, FIRST_FREE, 0
        self.watchers: list[str] = []  # for each open pass: the oldest holder of a new reference
        self._registers: dict[object, int] = {}
        self.walks_through_sets = False
        self.can_end = True  # false where some attempt fails on every path
        self.assumed: dict[Callable[[Any], Any], Any] = {}  # inputs compiled in as constants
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
        if captures(value.type):
            raise Unsupported(
                "keeping a generator or an inner function in a container",
                "Make the generator a list, or define the function at the top of the file.",
            )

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
            self.types.stale |= kind.read_in.get(name) == self.types.passes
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

    # Constants and inputs

    def type_of(self, obj: Any, site: object = None) -> Type:
        """Containers with one `site` share a type. By default each has its own."""
        obj = as_python(obj)
        if isinstance(obj, int) and not -(2**63) <= obj < 2**63:
            raise Unsupported(f"the number {obj}, which is past 64 bits", "Use a smaller one.")
        if type(obj) in SCALARS or obj is UNSET:
            return SCALARS.get(type(obj), UNSET)
        if isinstance(obj, Enum) and not isinstance(obj, Flag):
            return Member(type(obj))
        if isinstance(obj, range):
            return Tuple((INT, INT, INT), sequences.Range)
        if isinstance(obj, tuple) and (site is None or type(obj) is not tuple):
            short = Tuple(tuple(map(self.type_of, obj)), None if type(obj) is tuple else type(obj))
            if short.cls or short.width <= WIDEST_CONSTANT:
                return short
        if type(obj) in CONTAINERS or isinstance(obj, np.ndarray):
            return self._box_for(obj, site)
        if type(obj).__module__.startswith(USERS_MODULES):
            return self._instance_for(obj)
        return Static(obj)

    def _box_for(self, obj: Any, site: object) -> Box:
        if getattr(obj, "maxlen", None) is not None or getattr(obj, "ndim", 1) == 0:
            raise Unsupported(f"the constant {obj!r}", "Use a list.")
        cls = (
            sequences.array_class(obj.dtype)
            if isinstance(obj, np.ndarray)
            else CONTAINERS[type(obj)]
        )
        factory = Static(obj.default_factory) if isinstance(obj, defaultdict) else None
        known = (("constant", id(obj)), cls) in self.types.boxes and site is None
        box = self.types.box(("constant", site or id(obj)), cls, factory)
        if not known:
            self._kept.append(obj)
            self.types.mark_constant(box)
            items = items_of(obj)
            self._kept.append(items)
            for item in items:
                pair = isinstance(obj, dict | set | frozenset)
                inner = site and (site, "item")
                kind = (
                    Tuple(tuple(self.type_of(x, inner) for x in item))
                    if pair
                    else self.type_of(item, inner)
                )
                self.types.hold(box, kind)
        return box.root

    def _instance_for(self, obj: Any) -> Instance:
        kind = self.instance(type(obj))
        if not any(obj is other for other in self._kept):
            self._kept.append(obj)
            self.types.mark_constant(kind)
            for name, value in fields_of(obj).items():
                self.widen_field(kind, name, self.type_of(value))
        return kind

    def constant(self, obj: Any) -> Value:
        obj = as_python(obj)
        kind = self.type_of(obj)
        if isinstance(kind, Tuple):
            items = (obj.start, obj.stop, obj.step) if isinstance(obj, range) else obj
            return packed(list(map(self.constant, items)), kind.cls)._replace(origin=lambda _: obj)
        if isinstance(kind, Box | Instance):
            address = self.input(("constant", id(obj)), lambda _: [obj], 1, kind).address
            return self.read_at(address, kind, "input")._replace(origin=lambda _: obj)
        if isinstance(kind, Member):
            return Value(kind, (list(kind.cls).index(obj),))
        if isinstance(kind, Static) or not kind.width:
            return Value(kind)
        slot = self.words.number(obj) if kind is WORD else bits_of(obj) if kind is FLOAT else obj
        return Value(kind, (int(slot),))

    def input(
        self, key: object, rows: Callable[[Any], Sequence[Any]], room: int, kind: Type | None = None
    ) -> Input:
        if kind is None and key not in self._rows:
            found = rows(self.given)
            plain = {type(row): row for row in found if type(row) in SCALARS}
            others = [row for row in found if type(row) not in SCALARS]
            kinds = [self.type_of(row, key) for row in [*plain.values(), *others]]
            self._rows[key] = (found, self.types.join_all(kinds) or UNSET)
        if key not in self.inputs:
            kind = kind or self._rows[key][1]
            self.inputs[key] = Input(rows, kind, self.reserve(room * kind.width), room)
        return self.inputs[key]

    def look_up(
        self, key: object, rows: Callable[[Any], Sequence[Any]], room: int, index: Slot
    ) -> Value:
        """A row of a table that Python makes. Where Python raised, the row is UNSET, and fails."""
        table = self.input(key, rows, room)
        address = self.out.op("add", self.out.op("mul", index, table.type.width), table.address)
        return self.without_unset(self.read_at(address, table.type, "input"))

    def known(self, value: Value) -> Any:
        """The Python value of a constant that cannot change. Raises KeyError for any other."""
        kind = value.type
        if isinstance(kind, Static):
            return kind.obj
        if any(isinstance(slot, str) for slot in value.slots):
            raise KeyError
        if isinstance(kind, Tuple) and not kind.cls:
            return tuple(map(self.known, unpacked(value)))
        if kind is NONE:
            return None
        if kind in SCALARS.values() or isinstance(kind, Member):
            return self.words.read(kind, int(value.slots[0]))
        raise KeyError

    def fresh(self, obj: Any) -> Value:
        """The result of a function that was called while compiling."""
        if type(obj) is list:
            box = self.types.box(self.site("list"), sequences.List)
            return self.build(box, list(map(self.fresh, obj)))
        self._kept.append(obj)
        return self.constant(obj)

    def ask(
        self, function: Callable[..., Any], args: list[Value], gives: Type | None = None
    ) -> Value:
        """Python's own answer, for a pure function of scalars that gets the program's input first."""
        if any(isinstance(arg.type, Union) for arg in args):
            return self.split_all(args, lambda plain: self.ask(function, plain, gives))
        fixed: dict[int, Any] = {}
        for n, arg in enumerate(args):
            with suppress(KeyError):
                fixed[n] = self.known(arg)
        free = [arg for n, arg in enumerate(args) if n not in fixed]

        def bound(given: Any, *values: Any) -> Any:
            rest = iter(values)
            return function(
                given, *(fixed[n] if n in fixed else next(rest) for n in range(len(args)))
            )

        for arg in free:
            if arg.type.width != 1 or isinstance(arg.type, Box | Instance | Tuple) or len(free) > 4:
                raise Unsupported(
                    f"a {describe(arg.type)} in text or in `math`", "Use its numbers and words."
                )
        gives = gives or self._result_type(bound, free)
        self.questions.append(Question(bound, tuple(arg.type for arg in free), gives))
        slots = [len(self.questions), *(arg.slots[0] for arg in free), 0, 0, 0, 0][:5]
        pair = self.out.get(
            f"call {{i64, i1}} @ask(ptr %host, {', '.join(f'i64 {s}' for s in slots)})"
        )
        self.out.fail_unless(self.out.get(f"extractvalue {{i64, i1}} {pair}, 1"))
        return Value(gives, (self.out.get(f"extractvalue {{i64, i1}} {pair}, 0"),))

    def _result_type(self, function: Callable[..., Any], free: list[Value]) -> Type:
        """By trying it. An answer of another type fails when it is given."""
        for word, number in (("1", 1), ("a", 0), ("", 2), ("A1 b", -1)):
            with suppress(Exception):
                samples = [
                    word
                    if a.type is WORD
                    else number / 2
                    if a.type is FLOAT
                    else self.words.read(a.type, number)
                    for a in free
                ]
                result = function(self.given, *samples)
                break
        else:
            self.fail()
        if type(result) not in SCALARS or result is None:
            raise Unsupported(
                f"making a {type(result).__name__} from a word or number that varies",
                "Keep the parts apart from the start.",
            )
        return SCALARS[type(result)]

    def pure(
        self, function: Callable[..., Any], args: list[Value], gives: Type | None = None
    ) -> Value:
        """As `ask`, for a function that needs no input. On constants it is called now."""
        try:
            values = list(map(self.known, args))
        except KeyError:
            return self.ask(lambda _, *rest: function(*rest), args, gives)
        try:
            return self.fresh(function(*values))
        except (Unsupported, Dead):
            raise
        except Exception:
            return self.fail()

    def choose_item(self, items: list[Value], index: Slot) -> Value:
        """The item of a tuple at a position that is known to be within it."""
        kind = self.types.join_all(item.type for item in items)
        assert kind is not None
        with suppress(KeyError):
            if len(items) > 3:
                rows = list(map(self.known, items))
                return self.look_up(("rows", repr(rows)), lambda _: rows, len(rows), index)
        converted = [self.convert(item, kind) for item in items]
        slots, places = converted[-1].slots, len(items) == 2 and getattr(kind, "fixed", False)
        for n, item in enumerate(converted[:-1]):
            here = self.out.compare("eq", index, n)
            slots = tuple(
                self.out.select(here, a, b, places) for a, b in zip(item.slots, slots, strict=True)
            )
        return Value(kind, slots)
