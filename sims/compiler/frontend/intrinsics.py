"""Python's functions whose code depends on the types of their arguments."""

import dataclasses
import inspect
import itertools
import math
import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cardlab.sims.compiler.frontend import numbers
from cardlab.sims.compiler.frontend.attributes import (
    bare_value,
    get_attribute,
    method_of,
    refuse,
    set_attribute,
)
from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.calls import INTRINSICS
from cardlab.sims.compiler.frontend.constants import call_pure, known_value, lower_constant
from cardlab.sims.compiler.frontend.flow import either, split
from cardlab.sims.compiler.frontend.memory import all_fields, has_field
from cardlab.sims.compiler.frontend.numbers import NUMBERS
from cardlab.sims.compiler.frontend.operators import (
    NO,
    YES,
    binary,
    compare_order,
    equal,
    length_of,
    truth_of,
    unary,
)
from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    NOTHING,
    WORD,
    Bound,
    Box,
    Instance,
    Scalar,
    Slot,
    Static,
    Tuple,
    Unsupported,
    Value,
    class_of,
    describe,
    members,
    static,
    truth_value,
    whole,
)
from cardlab.sims.compiler.stdlib import arrays, functions, portable, sequences, words
from cardlab.sims.compiler.stdlib import primitives as p

Intrinsic = Callable[..., Value]


def intrinsic(*functions: Any, by_type: bool = True) -> Callable[[Intrinsic], Intrinsic]:
    """With `by_type`, it is written once for each type that the first argument may have."""

    def register(write: Intrinsic) -> Intrinsic:
        shape = inspect.signature(write)

        def call(b: Builder, /, *args: Value, **named: Value) -> Value:
            try:
                shape.bind(b, *args, **named)
            except TypeError:
                raise Unsupported(f"`{functions[0].__name__}` with these arguments") from None
            if by_type and args:
                return split(b, args[0], lambda first: write(b, first, *args[1:], **named))
            return write(b, *args, **named)

        INTRINSICS.update(dict.fromkeys(functions, call))
        return write

    return register


def required(b: Builder, value: Value, what: str) -> Any:
    try:
        return known_value(b, value)
    except KeyError:
        raise Unsupported(f"{what} that varies", "Write it out in the code.") from None


def _number(b: Builder, value: Value, name: str) -> Value:
    value = bare_value(b, value)
    return value if value.type in NUMBERS else refuse(b, f"`{name}` of", value)


for _name in "add sub mul truediv floordiv mod pow and_ or_ xor".split():
    INTRINSICS[getattr(operator, _name)] = partial(
        lambda name, b, left, right: binary(b, name, left, right), _name
    )
for _name in ("lt", "le", "gt", "ge"):
    INTRINSICS[getattr(operator, _name)] = partial(
        lambda name, b, left, right: compare_order(b, name, left, right), _name
    )
for _function in [
    *portable.MATH.values(),
    *(getattr(math, n) for n in "fmod copysign hypot".split()),
]:
    INTRINSICS[_function] = partial(
        lambda f, b, *args: call_pure(b, f, list(args), FLOAT), _function
    )
for _function in (
    chr,
    ord,
    ascii,
    bin,
    words.sliced,
    functions.modular_power,
    *(
        getattr(math, n)
        for n in "comb perm factorial gcd lcm isqrt isclose isnan isinf isfinite".split()
    ),
):
    INTRINSICS[_function] = partial(lambda f, b, *args: call_pure(b, f, list(args)), _function)
INTRINSICS[words.count_parts] = lambda b, *args: call_pure(b, words.count_parts, list(args), INT)
INTRINSICS[words.part_of] = lambda b, *args: call_pure(b, words.part_of, list(args), WORD)
INTRINSICS[operator.eq] = lambda b, left, right: equal(b, left, right)
INTRINSICS[operator.neg] = lambda b, left: unary(b, "neg", left)
INTRINSICS[len] = lambda b, value: length_of(b, value)
INTRINSICS[bool] = lambda b, value=NO: truth_value(truth_of(b, value))


@intrinsic(operator.index)
def _index(b: Builder, value: Value) -> Value:
    value = bare_value(b, value)
    return whole(value.slots[0]) if value.type in (INT, BOOL) else b.fail()


@intrinsic(int, math.trunc)
def _int(b: Builder, value: Value = NO) -> Value:
    return (
        call_pure(b, int, [value], INT)
        if value.type is WORD
        else numbers.to_whole(b, _number(b, value, "int"))
    )


@intrinsic(float)
def _float(b: Builder, value: Value = NO) -> Value:
    if value.type is WORD or isinstance(value.slots[:1] and value.slots[0], int):
        return call_pure(b, float, [value], FLOAT)
    return Value(FLOAT, (numbers.real(b, _number(b, value, "float")),))


@intrinsic(math.floor)
def _floor(b: Builder, value: Value) -> Value:
    return numbers.to_whole(b, _number(b, value, "floor"), "floor")


@intrinsic(math.ceil)
def _ceil(b: Builder, value: Value) -> Value:
    return numbers.to_whole(b, _number(b, value, "ceil"), "ceil")


@intrinsic(round)
def _round(b: Builder, number: Value, ndigits: Value = NOTHING) -> Value:
    number = _number(b, number, "round")
    if ndigits == NOTHING:
        return numbers.to_whole(b, number, "rint")
    return call_pure(b, round, [number, ndigits], FLOAT if number.type is FLOAT else INT)


@intrinsic(math.sqrt)
def _sqrt(b: Builder, value: Value) -> Value:
    x = numbers.real(b, _number(b, value, "sqrt"))
    b.out.fail_if(b.out.get("flt", x, 0))
    return Value(FLOAT, (b.out.get("sqrt", x),))


@intrinsic(abs)
def _abs(b: Builder, value: Value) -> Value:
    value = _number(b, value, "abs")
    if value.type is FLOAT:
        return Value(FLOAT, (b.out.op("and", value.slots[0], 2**63 - 1),))
    negated = numbers.checked(b, "sub", 0, value.slots[0])
    return whole(b.out.select(b.out.op("slt", value.slots[0], 0), negated, value.slots[0]))


@intrinsic(math.fabs)
def _fabs(b: Builder, value: Value) -> Value:
    return _abs(b, _float(b, _number(b, value, "fabs")))


@intrinsic(int.bit_count)
def _bit_count(b: Builder, value: Value) -> Value:
    return whole(b.out.get("ctpop", _abs(b, value).slots[0]))


@intrinsic(int.bit_length)
def _bit_length(b: Builder, value: Value) -> Value:
    zeros = b.out.get("ctlz", _abs(b, value).slots[0])
    return whole(b.out.op("sub", 64, zeros))


def _text(function: Callable[..., object], b: Builder, *args: Value) -> Value:
    def write(value: Value) -> Value:
        if value.type is WORD and (function is str or args[1:] == (lower_constant(b, ""),)):
            return value
        if function is format and (own := method_of(b, value, "__format__")):
            return own(*args[1:] or [lower_constant(b, "")])
        if own := method_of(b, value, "__repr__" if function is repr else "__str__"):
            return (
                own()
                if args[1:] in ((), (lower_constant(b, ""),))
                else call_pure(b, function, list(args))
            )
        return call_pure(b, function, [value, *args[1:]], WORD)

    return split(b, args[0], write) if args else lower_constant(b, "")


for _function in (str, repr, format):
    INTRINSICS[_function] = partial(_text, _function)


def by_class(b: Builder, value: Value, test: Callable[[Any], bool]) -> Value:
    """An answer that the type decides, without a jump."""
    answers = [test(class_of(kind) or object) for kind in members(value.type)]
    found: Slot = int(all(answers))
    for tag in (n for n, answer in enumerate(answers) if answer and not all(answers)):
        found = b.out.op("or", b.out.op("eq", value.slots[0], tag), found)
    return truth_value(found)


@intrinsic(isinstance, by_type=False)
def _isinstance(b: Builder, value: Value, classes: Value) -> Value:
    wanted = required(b, classes, "a class")
    return by_class(b, value, lambda cls: issubclass(cls, wanted))


@intrinsic(callable, by_type=False)
def _callable(b: Builder, value: Value) -> Value:
    return split(
        b,
        value,
        lambda one: truth_value(
            isinstance(one.type, Bound)
            or hasattr(getattr(one.type, "obj", None), "code")
            or callable(getattr(one.type, "obj", None))
            or bool(method_of(b, one, "__call__"))
        ),
    )


@intrinsic(type)
def _type(b: Builder, value: Value) -> Value:
    return static(class_of(value.type))


def _by_name(b: Builder, owner: Value, name: Value, arm: Callable[[Value], Value]) -> Value:
    """`arm` for each attribute whose name the file's texts can spell. Python plays any other."""
    source = b.current.scope.names.get("__source__", "")
    texts = sorted(
        set(re.findall(r"\w+", " ".join(re.findall(r"""(?:"[^"\n]*"|'[^'\n]*')""", source))))
    )
    spelt = re.compile(f"({'|'.join([*texts, '_'])})+", re.IGNORECASE)
    holder = getattr(owner.type, "obj", None) or class_of(owner.type)
    if isinstance(owner.type, Instance):
        all_fields(b, owner)
    known = dict.fromkeys([*getattr(owner.type, "fields", ()), *dir(holder)])
    names = [one for one in known if not one.startswith("__") and spelt.fullmatch(one)]
    if name.type is not WORD or not names:
        required(b, name, "an attribute's name")

    def from_the(first: int) -> Value:
        word = lower_constant(b, names[first]) if names[first:] else b.fail()
        return either(
            b, equal(b, name, word).slots[0], partial(arm, word), partial(from_the, first + 1)
        )

    return from_the(0)


def _varies(name: Value) -> bool:
    return not all(isinstance(slot, int) for slot in name.slots)


@intrinsic(hasattr)
def _hasattr(b: Builder, value: Value, name: Value) -> Value:
    if _varies(name):
        return _by_name(b, value, name, partial(_hasattr, b, value))
    text = required(b, name, "an attribute's name")
    if isinstance(value.type, Static):
        return truth_value(hasattr(value.type.obj, text))
    if hasattr(class_of(value.type), text):
        return YES
    if isinstance(value.type, Instance):
        return truth_value(b.out.op("ne", has_field(b, value, text), 0))
    return NO if text.startswith("__") else refuse(b, "`hasattr` of", value)


@intrinsic(getattr)
def _getattr(b: Builder, value: Value, name: Value, default: Value | None = None) -> Value:
    if _varies(name):
        return _by_name(b, value, name, lambda word: _getattr(b, value, word, default))
    found = partial(get_attribute, b, value, required(b, name, "an attribute's name"))
    if default is None:
        return found()
    return either(b, _hasattr(b, value, name).slots[0], found, lambda: default)


@intrinsic(dataclasses.replace)
def _replace(b: Builder, value: Value, /, **changes: Value) -> Value:
    cls = class_of(value.type)
    if not dataclasses.is_dataclass(cls):
        b.fail()
    kept = (f.name for f in dataclasses.fields(cls) if f.init and f.name not in changes)
    return b.call(static(cls), [], {name: get_attribute(b, value, name) for name in kept} | changes)


@intrinsic(setattr)
def _setattr(b: Builder, owner: Value, name: Value, value: Value) -> Value:
    if _varies(name):
        return _by_name(b, owner, name, lambda word: _setattr(b, owner, word, value))
    return set_attribute(b, owner, required(b, name, "an attribute's name"), value)


def _filled(fill: int, b: Builder, shape: Value, dtype: Value | None = None) -> Value:
    if shape.type is not INT:
        raise Unsupported("an array of several dimensions", "Use a list of lists.")
    b.require(b.out.op("sge", shape.slots[0], 0))
    cls = arrays.array_class(np.dtype(required(b, dtype, "a dtype") if dtype else float))
    item = lower_constant(b, cls.KIND(fill))  # type: ignore[attr-defined]
    return b.run(
        sequences.push_all, b.run(p.new, static(cls)), b.run(itertools.repeat, item, shape)
    )


INTRINSICS[np.zeros], INTRINSICS[np.ones] = partial(_filled, 0), partial(_filled, 1)


@intrinsic(np.array)
def _array(b: Builder, items: Value) -> Value:
    if class_of(items.type) is np.ndarray:
        return b.run(arrays.Array.copy, items)
    if not isinstance(items.type, Box | Tuple) or issubclass(class_of(items.type), dict | set):
        return refuse(b, "an array from", items)
    listed = b.run(list, items)
    assert isinstance(listed.type, Box)
    kind = b.types.item_of(listed.type) or b.fail()
    if (
        not isinstance(kind, Scalar | Instance)
        or hasattr(class_of(kind), "__getitem__")
        and kind is not WORD
    ):
        raise Unsupported(f"an array of {describe(kind)}", "Use a list.")
    b.require(b.call(static(len), [listed]).slots[0])  # An empty one would be of floats.
    cls = arrays.array_class(np.dtype(class_of(kind) if kind in (*NUMBERS, WORD) else object))
    return b.run(sequences.push_all, b.run(p.new, static(cls)), listed)
