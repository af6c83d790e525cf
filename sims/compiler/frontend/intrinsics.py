"""Python's functions whose code depends on the types of their arguments."""

import dataclasses
import inspect
import itertools
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cardlab.sims.compiler.frontend import numbers
from cardlab.sims.compiler.frontend.calls import INTRINSICS, Calls
from cardlab.sims.compiler.frontend.numbers import NUMBERS
from cardlab.sims.compiler.frontend.operators import NO, YES
from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    NOTHING,
    WORD,
    Bound,
    Instance,
    Static,
    Unsupported,
    Value,
    class_of,
    members,
    static,
    truth_value,
    whole,
)
from cardlab.sims.compiler.stdlib import arrays, functions, portable, sequences, words
from cardlab.sims.compiler.stdlib import primitives as p

Intrinsic = Callable[..., Value]


def intrinsic(*functions: Any, split: bool = True) -> Callable[[Intrinsic], Intrinsic]:
    """With `split`, it is written once for each type that the first argument may have."""

    def register(write: Intrinsic) -> Intrinsic:
        shape = inspect.signature(write)

        def call(c: Calls, /, *args: Value, **named: Value) -> Value:
            try:
                shape.bind(c, *args, **named)
            except TypeError:
                raise Unsupported(f"`{functions[0].__name__}` with these arguments") from None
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
    functions.modular_power,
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
        if function is format and (own := c.method(value, "__format__")):
            return own(*args[1:] or [c.constant("")])
        if own := c.method(value, "__repr__" if function is repr else "__str__"):
            return own() if args[1:] in ((), (c.constant(""),)) else c.pure(function, list(args))
        return c.pure(function, [value, *args[1:]], WORD)

    return c.split(args[0], write) if args else c.constant("")


for _function in (str, repr, format):
    INTRINSICS[_function] = partial(_text, _function)


def by_class(c: Calls, value: Value, test: Callable[[Any], bool]) -> Value:
    """An answer that the type decides, without a jump."""
    answers = [test(class_of(kind) or object) for kind in members(value.type)]
    found: Any = int(all(answers))
    for tag in (n for n, answer in enumerate(answers) if answer and not all(answers)):
        found = c.out.op("or", c.out.compare("eq", value.slots[0], tag), found)
    return truth_value(found)


@intrinsic(isinstance, split=False)
def _isinstance(c: Calls, value: Value, classes: Value) -> Value:
    wanted = known(c, classes, "a class")
    return by_class(c, value, lambda cls: issubclass(cls, wanted))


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
    if isinstance(value.type, Static):
        return truth_value(hasattr(value.type.obj, text))
    if hasattr(class_of(value.type), text):
        return YES
    if isinstance(value.type, Instance):
        return truth_value(c.out.compare("ne", c.has_field(value, text), 0))
    return NO if text.startswith("__") else c.refuse("`hasattr` of", value)


@intrinsic(getattr)
def _getattr(c: Calls, value: Value, name: Value, default: Value | None = None) -> Value:
    found = partial(c.attribute, value, known(c, name, "an attribute's name"))
    if default is None:
        return found()
    return c.either(_hasattr(c, value, name).slots[0], found, lambda: default)


@intrinsic(dataclasses.replace)
def _replace(c: Calls, value: Value, /, **changes: Value) -> Value:
    cls = class_of(value.type)
    if not dataclasses.is_dataclass(cls):
        c.fail()
    kept = (f.name for f in dataclasses.fields(cls) if f.init and f.name not in changes)
    return c.call(static(cls), [], {name: c.attribute(value, name) for name in kept} | changes)


@intrinsic(setattr)
def _setattr(c: Calls, owner: Value, name: Value, value: Value) -> Value:
    return c.set_attribute(owner, known(c, name, "an attribute's name"), value)


def _filled(fill: int, c: Calls, shape: Value, dtype: Value | None = None) -> Value:
    if shape.type is not INT:
        raise Unsupported("an array of several dimensions", "Use a list of lists.")
    c.require(c.out.compare("sge", shape.slots[0], 0))
    cls = arrays.array_class(np.dtype(known(c, dtype, "a dtype") if dtype else float))
    item = c.constant(cls.KIND(fill))  # type: ignore[attr-defined]
    return c.run(
        sequences.push_all, c.run(p.new, static(cls)), c.run(itertools.repeat, item, shape)
    )


INTRINSICS[np.zeros], INTRINSICS[np.ones] = partial(_filled, 0), partial(_filled, 1)
