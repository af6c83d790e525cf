"""Functions whose code depends on the types of their arguments: Python's, and the library's own."""

import itertools
import math
import operator
from collections import abc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from cardlab.sims.compiler import numbers, portable
from cardlab.sims.compiler.calls import INTRINSICS, Calls
from cardlab.sims.compiler.classes import ABSENT, compared_fields, defined, is_frozen
from cardlab.sims.compiler.emit import ONLY_CONTAINERS
from cardlab.sims.compiler.host import DATA, EXTRA, LENGTH
from cardlab.sims.compiler.library import arrays, sequences, words
from cardlab.sims.compiler.library import primitives as p
from cardlab.sims.compiler.memory import TOP
from cardlab.sims.compiler.numbers import NUMBERS
from cardlab.sims.compiler.operators import NO, YES
from cardlab.sims.compiler.types import (
    BOOL,
    FLOAT,
    INT,
    LAZY,
    NOTHING,
    WORD,
    Bound,
    Box,
    Dead,
    Instance,
    Static,
    Union,
    Unsupported,
    Value,
    class_of,
    members,
    packed,
    parts,
    refers,
    static,
    truth_value,
    whole,
)

Intrinsic = Callable[..., Value]


def intrinsic(*functions: Any, split: bool = True) -> Callable[[Intrinsic], Intrinsic]:
    """With `split`, it is written once for each type that the first argument may have."""

    def register(write: Intrinsic) -> Intrinsic:
        def call(c: Calls, *args: Value, **named: Value) -> Value:
            if (
                len(args) + len(named) >= write.__code__.co_argcount
                and not write.__code__.co_flags & 4
            ):
                raise Unsupported(f"`{functions[0].__name__}` with these arguments")
            if split and args:
                return c.split(args[0], lambda first: write(c, first, *args[1:], **named))
            return write(c, *args, **named)

        INTRINSICS.update(dict.fromkeys(functions, call))
        return write

    return register


def known(c: Calls, value: Value, what: str) -> Any:
    try:
        return c.known(value)
    except KeyError:
        raise Unsupported(f"{what} that varies", "Write it out in the code.") from None


def _number(c: Calls, value: Value, name: str) -> Value:
    value = c.bare(value)
    return value if value.type in NUMBERS else c.refuse(f"`{name}` of", value)


# Python's own

for _name in "add sub mul truediv floordiv mod pow and_ or_ xor".split():
    INTRINSICS[getattr(operator, _name)] = partial(
        lambda name, c, a, b: c.binary(name, a, b), _name
    )
for _name in ("lt", "le", "gt", "ge"):
    INTRINSICS[getattr(operator, _name)] = partial(lambda name, c, a, b: c.order(name, a, b), _name)
for _function in [
    *portable.MATH.values(),
    *(getattr(math, n) for n in "fmod copysign hypot".split()),
]:
    INTRINSICS[_function] = partial(lambda f, c, *args: c.pure(f, list(args), FLOAT), _function)
for _function in (
    chr,
    ord,
    ascii,
    bin,
    words.sliced,
    *(
        getattr(math, n)
        for n in "comb perm factorial gcd lcm isqrt isclose isnan isinf isfinite".split()
    ),
):
    INTRINSICS[_function] = partial(lambda f, c, *args: c.pure(f, list(args)), _function)
INTRINSICS[operator.eq] = lambda c, a, b: c.equal(a, b)
INTRINSICS[operator.neg] = lambda c, a: c.unary("neg", a)
INTRINSICS[len] = lambda c, value: c.length(value)
INTRINSICS[bool] = lambda c, value=NO: truth_value(c.truth(value))


@intrinsic(operator.index)
def _index(c: Calls, value: Value) -> Value:
    value = c.bare(value)
    return whole(value.slots[0]) if value.type in (INT, BOOL) else c.fail()


@intrinsic(int, math.trunc)
def _int(c: Calls, value: Value = NO) -> Value:
    return (
        c.pure(int, [value], INT)
        if value.type is WORD
        else numbers.to_whole(c, _number(c, value, "int"))
    )


@intrinsic(float)
def _float(c: Calls, value: Value = NO) -> Value:
    if value.type is WORD or isinstance(value.slots[:1] and value.slots[0], int):
        return c.pure(float, [value], FLOAT)
    return Value(
        FLOAT, (c.out.get(f"bitcast double {numbers.real(c, _number(c, value, 'float'))} to i64"),)
    )


@intrinsic(math.floor)
def _floor(c: Calls, value: Value) -> Value:
    return numbers.to_whole(c, _number(c, value, "floor"), "floor")


@intrinsic(math.ceil)
def _ceil(c: Calls, value: Value) -> Value:
    return numbers.to_whole(c, _number(c, value, "ceil"), "ceil")


@intrinsic(round)
def _round(c: Calls, number: Value, ndigits: Value = NOTHING) -> Value:
    number = _number(c, number, "round")
    if ndigits == NOTHING:
        return numbers.to_whole(c, number, "rint")
    return c.pure(round, [number, ndigits], FLOAT if number.type is FLOAT else INT)


@intrinsic(math.sqrt)
def _sqrt(c: Calls, value: Value) -> Value:
    x = numbers.real(c, _number(c, value, "sqrt"))
    c.out.fail_if(c.out.get(f"fcmp olt double {x}, 0.0"))
    return Value(FLOAT, (c.out.from_real(f"call double @llvm.sqrt.f64(double {x})"),))


@intrinsic(abs)
def _abs(c: Calls, value: Value) -> Value:
    value = _number(c, value, "abs")
    if value.type is FLOAT:
        return Value(FLOAT, (c.out.op("and", value.slots[0], 2**63 - 1),))
    negated = numbers.checked(c, "sub", 0, value.slots[0])
    return whole(c.out.select(c.out.compare("slt", value.slots[0], 0), negated, value.slots[0]))


@intrinsic(math.fabs)
def _fabs(c: Calls, value: Value) -> Value:
    return _abs(c, _float(c, _number(c, value, "fabs")))


@intrinsic(int.bit_count)
def _bit_count(c: Calls, value: Value) -> Value:
    return whole(c.out.get(f"call i64 @llvm.ctpop.i64(i64 {_abs(c, value).slots[0]})"))


@intrinsic(int.bit_length)
def _bit_length(c: Calls, value: Value) -> Value:
    zeros = c.out.get(f"call i64 @llvm.ctlz.i64(i64 {_abs(c, value).slots[0]}, i1 false)")
    return whole(c.out.op("sub", 64, zeros))


def _text(function: Any, c: Calls, *args: Value) -> Value:
    def write(value: Value) -> Value:
        if value.type is WORD and (function is str or args[1:] == (c.constant(""),)):
            return value
        if own := c.method(value, "__repr__" if function is repr else "__str__"):
            return own()
        return c.pure(function, [value, *args[1:]], WORD)

    return c.split(args[0], write) if args else c.constant("")


for _function in (str, repr, format):
    INTRINSICS[_function] = partial(_text, _function)


def _by_class(c: Calls, value: Value, test: Callable[[Any], bool]) -> Value:
    """An answer that the type decides, without a jump."""
    answers = [test(class_of(kind) or object) for kind in members(value.type)]
    found: Any = int(all(answers))
    for tag in (n for n, answer in enumerate(answers) if answer and not all(answers)):
        found = c.out.op("or", c.out.compare("eq", value.slots[0], tag), found)
    return truth_value(found)


@intrinsic(isinstance, split=False)
def _isinstance(c: Calls, value: Value, classes: Value) -> Value:
    wanted = known(c, classes, "a class")
    return _by_class(c, value, lambda cls: issubclass(cls, wanted))


@intrinsic(callable, split=False)
def _callable(c: Calls, value: Value) -> Value:
    return c.split(
        value,
        lambda one: truth_value(
            isinstance(one.type, Bound)
            or hasattr(getattr(one.type, "obj", None), "code")
            or callable(getattr(one.type, "obj", None))
            or bool(c.method(one, "__call__"))
        ),
    )


@intrinsic(type)
def _type(c: Calls, value: Value) -> Value:
    return static(class_of(value.type))


@intrinsic(hasattr)
def _hasattr(c: Calls, value: Value, name: Value) -> Value:
    text = known(c, name, "an attribute's name")
    if hasattr(value.type.obj if isinstance(value.type, Static) else class_of(value.type), text):
        return YES
    if isinstance(value.type, Instance):
        return truth_value(c.out.compare("ne", c.has_field(value, text), 0))
    return NO if text.startswith("__") else c.refuse("`hasattr` of", value)


@intrinsic(getattr)
def _getattr(c: Calls, value: Value, name: Value) -> Value:
    return c.attribute(value, known(c, name, "an attribute's name"))


@intrinsic(setattr)
def _setattr(c: Calls, owner: Value, name: Value, value: Value) -> Value:
    return c.set_attribute(owner, known(c, name, "an attribute's name"), value)


def _filled(fill: int, c: Calls, shape: Value, dtype: Value | None = None) -> Value:
    if shape.type is not INT:
        raise Unsupported("an array of several dimensions", "Use a list of lists.")
    c.require(c.out.compare("sge", shape.slots[0], 0))
    cls = arrays.array_class(np.dtype(known(c, dtype, "a dtype") if dtype else float))
    item = c.constant(cls.KIND(fill))  # type: ignore[attr-defined]
    return c.run(sequences.push_all, _new(c, static(cls)), c.run(itertools.repeat, item, shape))


INTRINSICS[np.zeros], INTRINSICS[np.ones] = partial(_filled, 0), partial(_filled, 1)


# The library's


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
                f"a {cls.__name__}, which can change, as a key",
                "Use a frozen dataclass or a tuple.",
            )
        return cls is not None and cls.__hash__ is None

    if any(map(refused, parts(value.type))):
        return c.split(value, partial(_hashable, c)) if isinstance(value.type, Union) else c.fail()
    return NOTHING


@intrinsic(p.matched)
def _matched(c: Calls, value: Value, cls: Value, n: Value) -> Value:
    names = getattr(c.known(cls), "__match_args__", None)
    return value if names is None else c.attribute(value, names[c.known(n)])


@intrinsic(p.inherited)
def _inherited(c: Calls, this: Value, cls: Value, name: Value) -> Value:
    found = defined(class_of(this.type), c.known(name), after=c.known(cls))
    if found is ABSENT and c.known(cls).__bases__ == (object,) and c.known(name) == "__init__":
        return static(tuple)  # takes no arguments, and does nothing
    return c.refuse("`super()` of", this) if found is ABSENT else c.from_class(this, found)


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
        p.is_sequence: lambda c, value: _by_class(
            c, value, lambda cls: issubclass(cls, abc.Sequence) and cls is not str
        ),
        p.is_below: lambda c, a, b: truth_value(c.out.compare("ult", a.slots[0], b.slots[0])),
        p.shifted_right: lambda c, a, b: whole(c.out.op("lshr", a.slots[0], b.slots[0])),
        p.unsigned_rest: lambda c, a, b: whole(c.out.op("urem", a.slots[0], b.slots[0])),
        p.ignore: lambda c, value: YES,
        p.in_python: lambda c: NO,
        p.set_backwards: lambda c, way: _done(c.write_state(c.register("backwards"), way.slots[0])),
        p.peek: lambda c, address, tag: whole(c.out.load(address.slots[0], c.known(tag))),
        p.poke: lambda c, address, tag, n: _done(
            c.out.store(address.slots[0], n.slots[0], c.known(tag))
        ),
        p.fixed_room: lambda c, words: whole(c.reserve(c.known(words))),
    }
)
