"""The code of each primitive that the library is built from."""

import dataclasses
from collections import abc
from contextlib import suppress
from functools import partial
from typing import Any

from cardlab.sims.compiler.frontend.calls import INTRINSICS, Calls
from cardlab.sims.compiler.frontend.classes import (
    ABSENT,
    compared_fields,
    defined,
    is_error,
    is_frozen,
    is_users,
)
from cardlab.sims.compiler.frontend.intrinsics import by_class, intrinsic
from cardlab.sims.compiler.frontend.memory import TOP
from cardlab.sims.compiler.frontend.operators import NO, YES
from cardlab.sims.compiler.ir.builder import ONLY_CONTAINERS
from cardlab.sims.compiler.ir.types import (
    INT,
    LAZY,
    NOTHING,
    Bound,
    Box,
    Dead,
    Instance,
    Static,
    Union,
    Unsupported,
    Value,
    class_of,
    packed,
    parts,
    refers,
    static,
    truth_value,
    whole,
    with_article,
)
from cardlab.sims.compiler.runtime.host import DATA, EXTRA, LENGTH
from cardlab.sims.compiler.stdlib import primitives as p
from cardlab.sims.compiler.stdlib import sequences

OWN_COPIES = ("__copy__", "__deepcopy__", "__setstate__")


def _box(value: Value) -> Box:
    assert isinstance(value.type, Box), value.type
    return value.type.root


@intrinsic(p.new)
def _new(c: Calls, like: Value) -> Value:
    cls, factory = (
        (like.type.obj, None)
        if isinstance(like.type, Static)
        else (_box(like).cls, _box(like).factory)
    )
    return c.new_box(c.types.box(c.site("new"), cls, factory))


@intrinsic(p.new_with_factory)
def _new_with_factory(c: Calls, cls: Value, factory: Value) -> Value:
    if not isinstance(factory.type, Static):
        c.refuse("a defaultdict of", factory)
    return c.new_box(c.types.box(c.site("new"), c.known(cls), factory.type))


@intrinsic(p.reserved)
def _reserved(c: Calls, room: Value) -> Value:
    box = c.types.box(c.site("new"), sequences.List)
    box.reserved = True
    return c.new_box(box, c.out.op("mul", room.slots[0], (c.types.item_of(box) or INT).width))


@intrinsic(p.shrink)
def _shrink(c: Calls, box: Value, size: Value) -> Value:
    c.may_change(box)
    c.set_header(box, LENGTH, size.slots[0])
    return NOTHING


@intrinsic(p.put)
def _put(c: Calls, box: Value, index: Value, item: Value) -> Value:
    item = c.fitted(box, item)
    c.write_at(c.address_of(box, index.slots[0]), item, "item")
    return NOTHING


@intrinsic(p.push)
def _push(c: Calls, box: Value, item: Value) -> Value:
    item, length = c.fitted(box, item), c.header(box, LENGTH)
    c.make_room(box, length)
    c.write_at(c.address_of(box, length), item, "item")
    c.set_header(box, LENGTH, c.out.op("add", length, 1))
    return NOTHING


@intrinsic(p.push_at_once)
def _push_at_once(c: Calls, box: Value, items: Value) -> Value:
    if not isinstance(items.type, Box) or class_of(items.type) not in (list, tuple):
        return NO
    c.types.hold(_box(box), kind := c.types.item_of(items.type))
    if kind is None or kind != c.types.item_of(_box(box)):
        return NO
    c.may_change(box)
    if refers(kind):
        c.escapes_into(box.slots[0])
    length, more = c.header(box, LENGTH), c.header(items, LENGTH)
    c.make_room(box, length, more)
    ends = (c.address_of(box, length), c.address_of(items, 0))
    to, start = (c.out.get(f"getelementptr i64, ptr %frame, i64 {end}") for end in ends)
    size = c.out.op("mul", more, 8 * kind.width)
    c.out.do(
        f"call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {start}, i64 {size}, i1 0), {ONLY_CONTAINERS}"
    )
    c.set_header(box, LENGTH, c.out.op("add", length, more))
    return YES


@intrinsic(p.drop_first)
def _drop_first(c: Calls, box: Value) -> Value:
    _shrink(c, box, whole(c.out.op("sub", c.header(box, LENGTH), 1)))
    c.set_header(box, DATA, c.address_of(box, 1))
    return NOTHING


@intrinsic(p.tuple_of)
def _tuple_of(c: Calls, length: Value, function: Value) -> Value:
    if isinstance(length.slots[0], int) and length.slots[0] <= 20:
        return packed([c.call(function, [whole(n)]) for n in range(length.slots[0])])
    return c.run(tuple, c.run(map, function, c.run(range, length)))


@intrinsic(p.hashable, split=False)
def _hashable(c: Calls, value: Value) -> Value:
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
        return c.split(value, partial(_hashable, c)) if isinstance(value.type, Union) else c.fail()
    return NOTHING


@intrinsic(p.copy_of_object)
def _copy_of_object(c: Calls, value: Value, function: Value) -> Value:
    kind = value.type
    if not isinstance(kind, Instance) or any(hasattr(kind.cls, name) for name in OWN_COPIES):
        c.refuse("a copy of", value)
    made = c.new_object(class_of(kind))

    def copy_field(name: str) -> Value:
        c.set_field(made, name, c.call(function, [c.field(value, name)]))
        return NOTHING

    for name in c.all_fields(value):
        c.either(c.has_field(value, name), partial(copy_field, name), lambda: NOTHING)
    return made


@intrinsic(p.unsupported)
def _unsupported(c: Calls, what: Value, instead: Value) -> Value:
    raise Unsupported(c.known(what), c.known(instead))


@intrinsic(p.matched)
def _matched(c: Calls, value: Value, cls: Value, n: Value) -> Value:
    names = getattr(c.known(cls), "__match_args__", None)
    return value if names is None else c.attribute(value, names[c.known(n)])


@intrinsic(p.inherited)
def _inherited(c: Calls, this: Value, cls: Value, name: Value) -> Value:
    kind, child, wanted = class_of(this.type), c.known(cls), c.known(name)
    if (found := defined(kind, wanted, after=child)) is not ABSENT:
        return c.from_class(this, found)
    if wanted == "__init__":
        parent = next(b for b in kind.__mro__[kind.__mro__.index(child) + 1 :] if wanted in vars(b))
        if dataclasses.is_dataclass(parent):
            return Value(Bound(partial(p.fill_fields, parent), this.type), this.slots)
        if parent is object or is_error(parent):
            return static(tuple if parent is object else p.ignore)  # neither does anything
    return c.refuse("`super()` of", this)


@intrinsic(p.fill_fields)
def _fill_fields(c: Calls, cls: Value, made: Value, /, *args: Value, **named: Value) -> Value:
    kind = c.known(cls)
    fields = dataclasses.fields(kind)
    if len(fields) != len(kind.__dataclass_fields__) and "InitVar" in repr(kind.__annotations__):
        raise Unsupported(f"the InitVar of {kind.__name__}", "Write its `__init__`.")
    order = sorted((f for f in fields if f.init), key=lambda f: bool(f.kw_only))
    given = c.by_name([field.name for field in order], list(args), named)
    for field in fields:
        if field.name in given or field.default is not dataclasses.MISSING:
            c.set_field(made, field.name, given.get(field.name) or c.constant(field.default))
        elif field.default_factory is not dataclasses.MISSING:
            c.set_field(made, field.name, c.run(field.default_factory))
        elif field.init:
            c.fail()
    if hasattr(kind, "__post_init__"):
        c.call(c.attribute(made, "__post_init__"), [])
    return NOTHING


@intrinsic(p.attempt)
def _attempt(c: Calls, action: Value, stop: Value) -> Value:
    out, ended, top, env = c.out, c.label(), c.read_state(TOP), dict(c.env)
    usual, failed = out.on_failure, out.new_block()
    out.on_failure = failed.name
    start = out.new_block()
    out.block.end, out.block = f"br label %{start.name}", start
    try:
        with suppress(Dead):
            c.call(action, [])
            c.env = dict(env)
            c.jump(ended, YES)
    finally:
        out.on_failure = usual
    c.can_end &= bool(ended.edges)
    out.block, c.env = failed, env
    c.jump(ended, NO)
    result = c.arrive(ended)
    c.release(top)
    return result


@intrinsic(p.backwards)
def _backwards(c: Calls) -> Value:
    c.walks_through_sets = True
    return truth_value(c.read_state(c.register("backwards")))


@intrinsic(p.high_product)
def _high_product(c: Calls, a: Value, b: Value) -> Value:
    x, y = (c.out.get(f"zext i64 {side.slots[0]} to i128") for side in (a, b))
    upper = c.out.get(f"lshr i128 {c.out.get(f'mul nuw i128 {x}, {y}')}, 64")
    return whole(c.out.get(f"trunc i128 {upper} to i64"))


@intrinsic(p.number_of)
def _number_of(c: Calls, value: Value) -> Value:
    return whole(value.slots[0] if value.slots else -7)


def _done(result: None) -> Value:
    return NOTHING


INTRINSICS.update(
    {
        p.size: lambda c, box: c.split(box, lambda one: whole(c.header(one, LENGTH))),
        p.at: lambda c, box, index: c.split(box, lambda one: c.item(one, index.slots[0])),
        p.extra: lambda c, box: c.split(box, lambda one: whole(c.header(one, EXTRA))),
        p.set_extra: lambda c, box, n: _done(c.set_header(box, EXTRA, n.slots[0])),
        p.factory_of: lambda c, box: Value(_box(box).factory or NOTHING.type),
        p.is_known: lambda c, value: truth_value(all(isinstance(s, int) for s in value.slots)),
        p.is_generator: lambda c, value: truth_value(value.type is LAZY),
        p.is_sequence: lambda c, value: by_class(
            c, value, lambda cls: issubclass(cls, abc.Sequence) and cls is not str
        ),
        p.matches: lambda c, a, b: c.matches(a, b),
        p.is_below: lambda c, a, b: truth_value(c.out.compare("ult", a.slots[0], b.slots[0])),
        p.shifted_right: lambda c, a, b: whole(c.out.op("lshr", a.slots[0], b.slots[0])),
        p.unsigned_rest: lambda c, a, b: whole(c.out.op("urem", a.slots[0], b.slots[0])),
        p.ignore: lambda c, *values: YES,
        p.in_python: lambda c: NO,
        p.set_backwards: lambda c, way: _done(c.write_state(c.register("backwards"), way.slots[0])),
        p.peek: lambda c, address, tag: whole(c.out.load(address.slots[0], c.known(tag))),
        p.poke: lambda c, address, tag, n: _done(
            c.out.store(address.slots[0], n.slots[0], c.known(tag))
        ),
        p.is_object: lambda c, value: by_class(c, value, is_users),
    }
)
