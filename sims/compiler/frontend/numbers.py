"""Arithmetic as Python does it. Where 64 bits would give another answer, the code fails."""

import operator
from contextlib import suppress
from typing import Any

from cardlab.sims.compiler.frontend.constants import Constants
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
from cardlab.sims.compiler.stdlib import portable

NUMBERS = (BOOL, INT, FLOAT)
_WHOLE = {"add": "add", "sub": "sub", "mul": "mul"}
_BITS = {"and_": "and", "or_": "or", "xor": "xor"}
_REAL = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_TESTS = {"eq": "eq", "lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge"}


def real(c: Constants, value: Value, exactly: bool = False) -> str:
    """Python divides and compares whole numbers exactly, which a float does up to 2**53."""
    if value.type is FLOAT:
        return c.out.real(value.slots[0])
    if exactly:
        c.require(c.out.compare("ult", c.out.op("add", value.slots[0], 2**53), 2**54))
    return c.out.get(f"sitofp i64 {value.slots[0]} to double")


def to_whole(c: Constants, value: Value, rounding: str = "") -> Value:
    if value.type is not FLOAT:
        return whole(value.slots[0])
    x = real(c, value)
    x = c.out.get(f"call double @llvm.{rounding}.f64(double {x})") if rounding else x
    size = c.out.get(f"call double @llvm.fabs.f64(double {x})")
    c.out.fail_unless(c.out.get(f"fcmp olt double {size}, 9.0e18"))
    return whole(c.out.get(f"fptosi double {x} to i64"))


def compare(c: Constants, name: str, a: Value, b: Value) -> Slot:
    if FLOAT not in (a.type, b.type):
        return c.out.compare(_TESTS[name], a.slots[0], b.slots[0])
    x, y = real(c, a, exactly=True), real(c, b, exactly=True)
    return c.out.widen(c.out.get(f"fcmp o{name} double {x}, {y}"))


def checked(c: Constants, name: str, a: Slot, b: Slot) -> str:
    pair = c.out.get(f"call {{i64, i1}} @llvm.s{name}.with.overflow.i64(i64 {a}, i64 {b})")
    c.out.fail_if(c.out.get(f"extractvalue {{i64, i1}} {pair}, 1"))
    return c.out.get(f"extractvalue {{i64, i1}} {pair}, 0")


def arithmetic(c: Constants, name: str, a: Value, b: Value, wraps: bool) -> Value:
    """`name` is that of the function in `operator`. With `wraps`, overflow is not looked for."""
    function: Any = portable.power if name == "pow" else getattr(operator, name)
    constant = isinstance(a.slots[0], int) and isinstance(b.slots[0], int)
    if constant and not (wraps and name in _WHOLE and FLOAT not in (a.type, b.type)):
        if name in ("pow", "lshift") and b.type is INT and int(b.slots[0]) > 2000:
            return c.fail()
        with suppress(Unsupported):  # past 64 bits, which only the trials that come here meet
            return c.pure(function, [a, b])
        return c.fail()
    if FLOAT in (a.type, b.type) or name == "truediv":
        return _of_fractions(c, name, function, a, b)
    out, (x,), (y,) = c.out, a.slots, b.slots
    if name in _WHOLE:
        return whole(out.op(name, x, y) if wraps else checked(c, name, x, y))
    if name in _BITS:
        found = out.op(_BITS[name], x, y)
        return truth_value(found) if a.type is b.type is BOOL else whole(found)
    if name in ("floordiv", "mod"):
        return whole(_divided(c, name, x, y))
    if name not in ("lshift", "rshift"):
        return c.fail()
    c.require(out.compare("ult", y, 64))
    found = out.op("shl" if name == "lshift" else "ashr", x, y)
    if name == "lshift" and not wraps:
        c.require(out.compare("eq", out.op("ashr", found, y), x))
    return whole(found)


def _of_fractions(c: Constants, name: str, function: Any, a: Value, b: Value) -> Value:
    if name not in _REAL:
        return c.pure(function, [a, b], FLOAT)
    x, y = (real(c, side, exactly=FLOAT not in (a.type, b.type)) for side in (a, b))
    if name == "truediv":
        c.out.fail_if(c.out.get(f"fcmp oeq double {y}, 0.0"))
    return Value(FLOAT, (c.out.from_real(f"{_REAL[name]} double {x}, {y}"),))


def _divided(c: Constants, name: str, x: Slot, y: Slot) -> Slot:
    """LLVM rounds towards 0, and Python downwards."""
    out = c.out
    if isinstance(y, int) and y > 0 and not y & (y - 1):
        return out.op("and", x, y - 1) if name == "mod" else out.op("ashr", x, y.bit_length() - 1)

    def small() -> Value:
        a, b = (out.get(f"trunc i64 {side} to i32") for side in (x, y))
        found = out.get(f"{'urem' if name == 'mod' else 'udiv'} i32 {a}, {b}")
        return whole(out.get(f"zext i32 {found} to i64"))

    def any_size() -> Value:
        c.require(out.compare("ne", x, -(2**63)))
        rest = out.op("srem", x, y)
        off = out.op(
            "and", out.compare("ne", rest, 0), out.compare("slt", out.op("xor", rest, y), 0)
        )
        if name == "mod":
            return whole(out.op("add", rest, out.op("mul", off, y)))
        return whole(out.op("sub", out.op("sdiv", x, y), off))

    c.require(out.compare("ne", y, 0))
    return c.either(out.compare("ult", out.op("or", x, y), 2**32), small, any_size).slots[0]
