"""The code of each primitive that `stdlib/` is built from."""

import dataclasses
from collections import abc
from contextlib import suppress
from functools import partial
from typing import Any

from cardlab.sims.compiler import records
from cardlab.sims.compiler.frontend.attributes import from_class, get_attribute, refuse
from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.calls import INTRINSICS
from cardlab.sims.compiler.frontend.classes import (
    ABSENT,
    compared_fields,
    defined,
    is_error,
    is_frozen,
    is_users,
)
from cardlab.sims.compiler.frontend.constants import known_value, lower_constant
from cardlab.sims.compiler.frontend.flow import arrive, either, jump, split
from cardlab.sims.compiler.frontend.inlining import by_name
from cardlab.sims.compiler.frontend.intrinsics import by_class, intrinsic
from cardlab.sims.compiler.frontend.memory import (
    address_of,
    all_fields,
    allocate,
    build_box,
    escapes_into,
    fitted,
    has_field,
    make_room,
    may_change,
    new_box,
    new_object,
    read_field,
    read_header,
    read_item,
    release,
    set_field,
    set_header,
    state_slot,
    write_at,
)
from cardlab.sims.compiler.frontend.operators import NO, YES, matches
from cardlab.sims.compiler.frontend.records import array_from, declared_type
from cardlab.sims.compiler.ir.nodes import OPCODES, TOP
from cardlab.sims.compiler.ir.types import (
    FLOAT,
    INT,
    LAZY,
    NONE,
    NOTHING,
    Bound,
    Box,
    BoxRegion,
    Dead,
    Instance,
    Pointer,
    Slot,
    Static,
    Type,
    Union,
    Unsupported,
    Value,
    class_of,
    packed,
    parts,
    refers,
    static,
    truth_value,
    unpacked,
    whole,
    with_article,
)
from cardlab.sims.compiler.runtime.host import (
    DATA,
    EXTRA,
    HINT_BITS,
    HINTS,
    LENGTH,
    LIMIT,
    SECONDS,
    as_python,
)
from cardlab.sims.compiler.stdlib import primitives as p
from cardlab.sims.compiler.stdlib import sequences, subclasses

GOLDEN_RATIO = 0x61C8864680B583EB  # as a fraction of 2**64, for hashing
OWN_COPIES = ("__copy__", "__deepcopy__", "__setstate__")


def _box(value: Value) -> Box:
    assert isinstance(value.type, Box), value.type
    return value.type.root


@intrinsic(p.new)
def _new(b: Builder, like: Value) -> Value:
    cls, factory = (
        (like.type.obj, None)
        if isinstance(like.type, Static)
        else (getattr(_box(like).cls, "BASE", _box(like).cls), _box(like).factory)
    )
    return new_box(b, b.types.box(b.site("new"), cls, factory))


@intrinsic(p.new_with_factory)
def _new_with_factory(b: Builder, cls: Value, factory: Value) -> Value:
    if not isinstance(factory.type, Static):
        refuse(b, "a defaultdict of", factory)
    return new_box(b, b.types.box(b.site("new"), known_value(b, cls), factory.type))


@intrinsic(p.reserved)
def _reserved(b: Builder, room: Value) -> Value:
    box = b.types.box(b.site("new"), sequences.List)
    box.reserved = True
    return new_box(b, box, b.out.op("mul", room.slots[0], (b.types.item_of(box) or INT).width))


@intrinsic(records.allocate)
def _allocate(b: Builder, item: Value, length: Value) -> Value:
    kind = known_value(b, item)
    start = allocate(b, b.out.op("mul", length.slots[0], records.words_of(kind)))
    escapes_into(b, 0)  # Nothing tells when its address is no longer used.
    return Value(Pointer(records.Array, kind), (b.out.get("frame_address", start),))


@intrinsic(p.shrink)
def _shrink(b: Builder, box: Value, size: Value) -> Value:
    may_change(b, box)
    set_header(b, box, LENGTH, size.slots[0])
    return NOTHING


@intrinsic(p.set_extra, by_type=False)
def _set_extra(b: Builder, box: Value, number: Value) -> Value:
    set_header(b, box, EXTRA, number.slots[0])
    return NOTHING


@intrinsic(p.put)
def _put(b: Builder, box: Value, index: Value, item: Value) -> Value:
    item = fitted(b, box, item)
    write_at(b, address_of(b, box, index.slots[0]), item, BoxRegion("item", box.type))
    return NOTHING


@intrinsic(p.push)
def _push(b: Builder, box: Value, item: Value) -> Value:
    item, length = fitted(b, box, item), read_header(b, box, LENGTH)
    make_room(b, box, length)
    write_at(b, address_of(b, box, length), item, BoxRegion("item", box.type))
    set_header(b, box, LENGTH, b.out.op("add", length, 1))
    return NOTHING


@intrinsic(p.make_room)
def _make_room(b: Builder, box: Value, count: Value) -> Value:
    if b.types.item_of(_box(box)):
        make_room(b, box, read_header(b, box, LENGTH), count.slots[0])
    return NOTHING


@intrinsic(p.push_at_once)
def _push_at_once(b: Builder, box: Value, items: Value) -> Value:
    if not isinstance(items.type, Box) or class_of(items.type) not in (list, tuple):
        return NO
    b.types.hold(_box(box), kind := b.types.item_of(items.type))
    if kind is None or kind != b.types.item_of(_box(box)):
        return NO
    may_change(b, box)
    if refers(kind):
        escapes_into(b, box.slots[0])
    length, more = read_header(b, box, LENGTH), read_header(b, items, LENGTH)
    make_room(b, box, length, more)
    ends = (address_of(b, box, length), address_of(b, items, 0))
    b.out.emit("move_words", *ends, b.out.op("mul", more, kind.width))
    set_header(b, box, LENGTH, b.out.op("add", length, more))
    return YES


@intrinsic(p.put_back)
def _put_back(b: Builder, address: Value, numbers: Value) -> Value:
    ends = (address.slots[0], address_of(b, numbers, 0))
    return _done(b.out.emit("move_words", *ends, read_header(b, numbers, LENGTH)))


@intrinsic(p.view)
def _view(b: Builder, box: Value, first: Value, count: Value) -> Value:
    if b.dialect.left_out is not None:
        raise Unsupported("a slice of an array, in a game that is solved", "Use a list.")
    made = new_box(b, _box(box), 0)
    set_header(b, made, DATA, address_of(b, box, first.slots[0]))
    set_header(b, made, LENGTH, count.slots[0])
    return made


@intrinsic(p.drop_first)
def _drop_first(b: Builder, box: Value) -> Value:
    _shrink(b, box, whole(b.out.op("sub", read_header(b, box, LENGTH), 1)))
    set_header(b, box, DATA, address_of(b, box, 1))
    return NOTHING


@intrinsic(p.tuple_of)
def _tuple_of(b: Builder, length: Value, function: Value) -> Value:
    if isinstance(length.slots[0], int) and length.slots[0] <= 20:
        return packed([b.call(function, [whole(n)]) for n in range(length.slots[0])])
    return b.run(tuple, b.run(map, function, b.run(range, length)))


@intrinsic(p.hashable, by_type=False)
def _hashable(b: Builder, value: Value) -> Value:
    def refused(kind: Any) -> bool:
        if isinstance(kind, Box) and kind.cls is sequences.LongTuple and kind.root.item:
            return any(map(refused, parts(kind.root.item)))
        cls = class_of(kind)
        can_change = isinstance(kind, Instance) and cls.__hash__ and not is_frozen(cls)
        if can_change and (defined(cls, "__eq__") is not ABSENT or compared_fields(cls, "eq")):
            raise Unsupported(
                f"{with_article(kind)}, which can change, as a key",
                "Use a frozen dataclass or a tuple.",
            )
        return cls is not None and cls.__hash__ is None

    if any(map(refused, parts(value.type))):
        return split(b, value, partial(_hashable, b)) if isinstance(value.type, Union) else b.fail()
    return NOTHING


def _place_of_hint(b: Builder, key: Value) -> Slot:
    mixed: Slot = 0
    for slot in key.slots:
        mixed = b.out.op("mul", b.out.op("add", mixed, slot), GOLDEN_RATIO)
    return b.out.op("add", b.out.op("lshr", mixed, 64 - HINT_BITS), HINTS)


@intrinsic(p.hint, by_type=False)
def _hint(b: Builder, key: Value) -> Value:
    return whole(b.out.get("load_host", _place_of_hint(b, key)))


@intrinsic(p.set_hint, by_type=False)
def _set_hint(b: Builder, key: Value, number: Value) -> Value:
    return _done(b.out.emit("store_host", _place_of_hint(b, key), number.slots[0]))


@intrinsic(p.copy_of_object)
def _copy_of_object(b: Builder, value: Value, function: Value) -> Value:
    kind = value.type
    if not isinstance(kind, Instance) or any(hasattr(kind.cls, name) for name in OWN_COPIES):
        refuse(b, "a copy of", value)
    made = new_object(b, class_of(kind))

    def copy_field(name: str) -> Value:
        set_field(b, made, name, b.call(function, [read_field(b, value, name)]))
        return NOTHING

    for name in all_fields(b, value):
        either(b, has_field(b, value, name), partial(copy_field, name), lambda: NOTHING)
    return made


@intrinsic(p.sorted_fields)
def _sorted_fields(b: Builder, value: Value) -> Value:
    names = sorted(all_fields(b, value))
    return packed([packed([lower_constant(b, n), get_attribute(b, value, n)]) for n in names])


@intrinsic(p.unsupported)
def _unsupported(b: Builder, what: Value, instead: Value) -> Value:
    raise Unsupported(known_value(b, what), known_value(b, instead))


@intrinsic(p.matched)
def _matched(b: Builder, value: Value, cls: Value, n: Value) -> Value:
    names = getattr(known_value(b, cls), "__match_args__", None)
    return value if names is None else get_attribute(b, value, names[known_value(b, n)])


@intrinsic(p.inherited)
def _inherited(b: Builder, this: Value, cls: Value, name: Value) -> Value:
    kind, child, wanted = class_of(this.type), known_value(b, cls), known_value(b, name)
    if (found := defined(kind, wanted, after=child)) is not ABSENT:
        return from_class(b, this, found)
    if isinstance(this.type, Box):
        base = vars(this.type.cls)["BASE"]
        return from_class(b, this, vars(subclasses.Methods).get(wanted) or getattr(base, wanted))
    if wanted == "__init__":
        later = kind.__mro__[kind.__mro__.index(child) + 1 :]
        parent = next(base for base in later if wanted in vars(base))
        if dataclasses.is_dataclass(parent):
            return Value(Bound(partial(p.fill_fields, parent), this.type), this.slots)
        if parent is object or is_error(parent):
            return static(tuple if parent is object else p.ignore)  # neither does anything
    return refuse(b, "`super()` of", this)


@intrinsic(p.fill_fields)
def _fill_fields(b: Builder, cls: Value, made: Value, /, *args: Value, **named: Value) -> Value:
    kind = known_value(b, cls)
    fields = dataclasses.fields(kind)
    if len(fields) != len(kind.__dataclass_fields__) and "InitVar" in repr(kind.__annotations__):
        raise Unsupported(f"the InitVar of {kind.__name__}", "Write its `__init__`.")
    order = sorted((f for f in fields if f.init), key=lambda f: bool(f.kw_only))
    given = by_name(b, [field.name for field in order], list(args), named)
    for field in fields:
        if field.name in given or field.default is not dataclasses.MISSING:
            set_field(
                b, made, field.name, given.get(field.name) or lower_constant(b, field.default)
            )
        elif field.default_factory is not dataclasses.MISSING:
            set_field(b, made, field.name, b.run(as_python(field.default_factory)))
        elif field.init:
            b.fail()
    if hasattr(kind, "__post_init__"):
        b.call(get_attribute(b, made, "__post_init__"), [])
    return NOTHING


@intrinsic(p.attempt)
def _attempt(b: Builder, action: Value, stop: Value) -> Value:
    out, ended, top, env = b.out, b.label(), b.out.read_state(TOP), dict(b.env)
    usual, failed = out.on_failure, out.new_block()
    out.on_failure = failed
    start = out.new_block()
    out.go_to(start)
    out.block = start
    try:
        with suppress(Dead):
            b.call(action, [])
            b.env = dict(env)
            jump(b, ended, YES)
    finally:
        out.on_failure = usual
    b.can_end &= bool(ended.edges)
    out.block, b.env = failed, env
    jump(b, ended, NO)
    result = arrive(b, ended)
    release(b, top)
    return result


@intrinsic(p.backwards)
def _backwards(b: Builder) -> Value:
    b.walks_through_sets = True
    return truth_value(b.out.read_state(state_slot(b, "backwards")))


@intrinsic(p.tuple_into, by_type=False)
def _tuple_into(b: Builder, box: Value, items: Value) -> Value:
    return build_box(b, known_value(b, box), unpacked(items))


@intrinsic(p.restart_clock)
def _restart_clock(b: Builder) -> Value:
    return _done(b.out.emit("tell_host", b.out.get("ask_host", detail=LIMIT), detail=SECONDS))


@intrinsic(p.suspend)
def _suspend(b: Builder) -> Value:
    users = {
        n: v.slots for (scope, n), v in b.env.items() if not scope.trusted and n.isidentifier()
    }
    b.out.emit("suspend")
    b.suspensions.append((b.line[1], b.out.block.code[-1], users))
    return NOTHING


def _raw(opcode: str, kind: Type, b: Builder, *args: Value, detail: str = "") -> Value:
    return Value(kind, b.out.emit(opcode, *(arg.slots[0] for arg in args), detail=detail))


@intrinsic(p.number_of)
def _number_of(b: Builder, value: Value) -> Value:
    return whole(value.slots[0] if value.slots else -7)


def _done(result: object) -> Value:
    return NOTHING


INTRINSICS.update(
    {
        p.size: lambda b, box: split(b, box, lambda one: whole(read_header(b, one, LENGTH))),
        p.at: lambda b, box, index: split(b, box, lambda one: read_item(b, one, index.slots[0])),
        p.extra: lambda b, box: split(b, box, lambda one: whole(read_header(b, one, EXTRA))),
        p.factory_of: lambda b, box: Value(_box(box).factory or NOTHING.type),
        p.is_known: lambda b, value: truth_value(all(isinstance(s, int) for s in value.slots)),
        p.is_generator: lambda b, value: truth_value(value.type is LAZY),
        p.is_sized: lambda b, value: truth_value(
            isinstance(value.type, Box) or getattr(value.type, "fixed", False)
        ),
        p.is_sequence: lambda b, value: by_class(
            b, value, lambda cls: issubclass(cls, abc.Sequence) and cls is not str
        ),
        p.matches: lambda b, left, right: matches(b, left, right),
        p.is_below: lambda b, left, right: truth_value(
            b.out.op("ult", left.slots[0], right.slots[0])
        ),
        p.shifted_right: lambda b, left, right: whole(
            b.out.op("lshr", left.slots[0], right.slots[0])
        ),
        p.unsigned_rest: lambda b, left, right: whole(
            b.out.op("urem", left.slots[0], right.slots[0])
        ),
        p.only_reported: partial(_raw, "report", INT),
        p.ignore: lambda b, *values: YES,
        p.in_python: lambda b: NO,
        p.set_backwards: lambda b, way: _done(
            b.out.write_state(state_slot(b, "backwards"), way.slots[0])
        ),
        p.peek: lambda b, address, tag: whole(b.out.load(address.slots[0], known_value(b, tag))),
        p.poke: lambda b, address, tag, n: _done(
            b.out.store(address.slots[0], n.slots[0], known_value(b, tag))
        ),
        p.peek32: lambda b, at, region: _raw("load32", INT, b, at, detail=known_value(b, region)),
        p.poke32: lambda b, at, region, n: _raw(
            "store32", NONE, b, at, n, detail=known_value(b, region)
        ),
        p.high_product: partial(_raw, "mulhigh", INT),
        p.call_native: partial(_raw, "call_native", INT),
        records.move_words: partial(_raw, "raw_move", NONE),
        p.vector_dot: partial(_raw, "vector_dot", FLOAT),
        **{
            getattr(p, name): partial(_raw, name, NONE)
            for name, opcode in OPCODES.items()
            if name.startswith("vector") and not opcode.pure
        },
        records.Array.starting_at: array_from,
        records.record_at: lambda b, cls, at: Value(declared_type(known_value(b, cls)), at.slots),
        records.float_bits: lambda b, number: whole(number.slots[0]),
        records.bits_float: lambda b, bits: Value(FLOAT, bits.slots),
        p.is_users_class: lambda b, cls: truth_value(
            known_value(b, cls).__module__.startswith(p.USERS_MODULES)
        ),
        p.is_users_object: lambda b, value: by_class(b, value, is_users),
    }
)
