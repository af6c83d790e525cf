"""Arithmetic as Python does it. Where 64 bits would give another answer, the code fails."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.constants import call_pure
from cardlab.sims.compiler.frontend.flow import either
from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    Slot,
    Unsupported,
    Value,
    truth_value,
    whole,
)
from cardlab.sims.compiler.records import float_bits
from cardlab.sims.compiler.stdlib import portable

NUMBERS = (BOOL, INT, FLOAT)
_WHOLE = {"add": "add", "sub": "sub", "mul": "mul"}
_BITS = {"and_": "and", "or_": "or", "xor": "xor"}
_REAL = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_TESTS = {"eq": "eq", "lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge"}


def real(b: Builder, value: Value, exactly: bool = False) -> Slot:
    """Python divides and compares whole numbers exactly, which a float does up to 2**53."""
    if value.type is FLOAT:
        return value.slots[0]
    if exactly:
        b.require(b.out.op("ult", b.out.op("add", value.slots[0], 2**53), 2**54))
    return b.out.get("to_float", value.slots[0])


def to_whole(b: Builder, value: Value, rounding: str = "") -> Value:
    if value.type is not FLOAT:
        return whole(value.slots[0])
    x = real(b, value)
    x = b.out.get(rounding, x) if rounding else x
    b.out.fail_unless(b.out.get("flt", b.out.get("fabs", x), float_bits(9e18)))
    return whole(b.out.get("to_int", x))


def compare(b: Builder, name: str, left: Value, right: Value) -> Slot:
    if FLOAT not in (left.type, right.type):
        return b.out.op(_TESTS[name], left.slots[0], right.slots[0])
    x, y = real(b, left, exactly=True), real(b, right, exactly=True)
    return b.out.get(f"f{name}", x, y)


def checked(b: Builder, name: str, left: Slot, right: Slot) -> Slot:
    result, overflowed = b.out.emit(f"checked_{name}", left, right)
    b.out.fail_if(overflowed)
    return result


def arithmetic(b: Builder, name: str, left: Value, right: Value, wraps: bool) -> Value:
    """`name` is that of the function in `operator`. With `wraps`, overflow is not looked for."""
    function: Any = portable.power if name == "pow" else getattr(operator, name)
    constant = isinstance(left.slots[0], int) and isinstance(right.slots[0], int)
    if constant and not (wraps and name in _WHOLE and FLOAT not in (left.type, right.type)):
        if name in ("pow", "lshift") and right.type is INT and right.slots[0] in range(2001, 2**63):
            return b.fail()
        with suppress(Unsupported):  # past 64 bits, which only the trials that come here meet
            return call_pure(b, function, [left, right])
        return b.fail()
    if FLOAT in (left.type, right.type) or name == "truediv":
        return _of_fractions(b, name, function, left, right)
    out, (x,), (y,) = b.out, left.slots, right.slots
    if name in _WHOLE:
        return whole(out.op(name, x, y) if wraps else checked(b, name, x, y))
    if name in _BITS:
        found = out.op(_BITS[name], x, y)
        return truth_value(found) if left.type is right.type is BOOL else whole(found)
    if name in ("floordiv", "mod"):
        return whole(_divided(b, name, x, y))
    if name not in ("lshift", "rshift"):
        return b.fail()
    b.require(out.op("ult", y, 64))
    found = out.op("shl" if name == "lshift" else "ashr", x, y)
    if name == "lshift" and not wraps:
        b.require(out.op("eq", out.op("ashr", found, y), x))
    return whole(found)


def _of_fractions(
    b: Builder, name: str, function: Callable[..., object], left: Value, right: Value
) -> Value:
    if name not in _REAL:
        return call_pure(b, function, [left, right], FLOAT)
    x, y = (real(b, side, exactly=FLOAT not in (left.type, right.type)) for side in (left, right))
    if name == "truediv":
        b.out.fail_if(b.out.get("feq", y, 0))
    return Value(FLOAT, (b.out.get(_REAL[name], x, y),))


def _divided(b: Builder, name: str, x: Slot, y: Slot) -> Slot:
    """LLVM rounds towards 0, and Python downwards."""
    out = b.out
    if isinstance(y, int) and y > 0 and not y & (y - 1):
        return out.op("and", x, y - 1) if name == "mod" else out.op("ashr", x, y.bit_length() - 1)

    def small() -> Value:
        return whole(out.get("urem32" if name == "mod" else "udiv32", x, y))

    def any_size() -> Value:
        b.require(out.op("ne", x, -(2**63)))
        rest = out.op("srem", x, y)
        off = out.op("and", out.op("ne", rest, 0), out.op("slt", out.op("xor", rest, y), 0))
        if name == "mod":
            return whole(out.op("add", rest, out.op("mul", off, y)))
        return whole(out.op("sub", out.op("sdiv", x, y), off))

    b.require(out.op("ne", y, 0))
    return either(b, out.op("ult", out.op("or", x, y), 2**32), small, any_size).slots[0]
