"""Short vectors for the tuned kernels. They are LLVM's own, so they compile for any processor."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from cardlab.sims.compiler.runtime.jit import inline
from cardlab.sims.sampling.native import draws

if TYPE_CHECKING:
    from numba.core.base import BaseContext
    from numba.core.typing import Signature

    from cardlab.sims.sampling.native.memory import Typed

Lanes = np.ndarray  # In a kernel, the value of a `Vector` reckons as an array does.
_I32 = ir.IntType(32)


class Vector(types.Type):
    """`lanes` unsigned integers of `bits` bits. A comparison gives a mask: one bit a lane."""

    def __init__(self, bits: int, lanes: int) -> None:
        self.bits, self.lanes = bits, lanes
        super().__init__(f"u{bits}x{lanes}")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(self.bits), self.lanes)


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _resize(
    builder: IRBuilder, value: ir.Value, old_bits: int, new_bits: int, target: ir.Type
) -> ir.Value:
    if old_bits == new_bits:
        return value
    return (builder.zext if new_bits > old_bits else builder.trunc)(value, target)


def _as_vector(builder: IRBuilder, value: ir.Value, kind: Vector) -> ir.Value:
    """A vector as it is, or a number in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    value = _resize(builder, value, value.type.width, kind.bits, ir.IntType(kind.bits))
    one = builder.insert_element(kind.llvm(None), value, _I32(0))
    return builder.shuffle_vector(one, one, ir.VectorType(_I32, kind.lanes)(None))


def _operator(symbols: Sequence[Any], emit: Callable[..., Any], compares: bool = False) -> None:
    def typer(context: BaseContext) -> Callable[[types.Type, types.Type], Vector | None]:
        def result(a: types.Type, b: types.Type) -> Vector | None:
            if isinstance(a, Vector) and (a == b or isinstance(b, types.Integer)):
                return Vector(1, a.lanes) if compares else a
            return None

        return result

    def lower(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        return emit(builder, args[0], _as_vector(builder, args[1], signature.args[0]))

    for symbol in symbols:
        type_callable(symbol)(typer)
        lower_builtin(symbol, Vector, Vector)(lower)
        lower_builtin(symbol, Vector, types.Integer)(lower)


_operator((operator.add, operator.iadd), ir.IRBuilder.add)
_operator((operator.sub, operator.isub), ir.IRBuilder.sub)
_operator((operator.mul,), ir.IRBuilder.mul)
_operator((operator.and_,), ir.IRBuilder.and_)
_operator((operator.xor,), ir.IRBuilder.xor)
_operator((operator.rshift,), ir.IRBuilder.lshr)
_operator((operator.lt,), lambda builder, a, b: builder.icmp_unsigned("<", a, b), compares=True)
_operator((operator.gt,), lambda builder, a, b: builder.icmp_unsigned(">", a, b), compares=True)
_operator((operator.eq,), lambda builder, a, b: builder.icmp_unsigned("==", a, b), compares=True)


def loader(kind: Vector) -> Any:
    """`load(pointer, index)`: the vector that starts there, aligned or not."""

    def load(context: BaseContext, pointer: types.Type, index: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
        ) -> ir.Value:
            place = builder.bitcast(builder.gep(args[0], [args[1]]), kind.llvm.as_pointer())
            return builder.load(place, align=1)

        return kind(pointer, types.int64), emit

    return intrinsic(load)


@intrinsic
def store(
    context: BaseContext, pointer: types.Type, index: types.Type, vector: types.Type
) -> Typed:
    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        place = builder.bitcast(builder.gep(args[0], [args[1]]), vector.llvm.as_pointer())
        builder.store(args[2], place, align=1)

    return types.void(pointer, types.int64, vector), emit


def converter(kind: Vector) -> Any:
    """`convert(x)`: each lane widened or cut to this type, or a number put in every lane."""

    def convert(context: BaseContext, value: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
        ) -> ir.Value:
            if isinstance(value, Vector):
                return _resize(builder, args[0], value.bits, kind.bits, kind.llvm)
            return _as_vector(builder, args[0], kind)

        return kind(value), emit

    return intrinsic(convert)


def picker(bits: int, indices: Sequence[int]) -> Any:
    """`pick(a, b)`: a and b laid end to end and cut into lanes of `bits`, at these indices."""
    result = Vector(bits, len(indices))

    def pick(context: BaseContext, a: types.Type, b: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
        ) -> ir.Value:
            cut = Vector(bits, a.bits * a.lanes // bits).llvm
            order = ir.VectorType(_I32, len(indices))(list(indices))
            return builder.shuffle_vector(*(builder.bitcast(arg, cut) for arg in args), order)

        return result(a, a), emit

    return intrinsic(pick)


@intrinsic
def where(context: BaseContext, mask: types.Type, a: types.Type, b: types.Type) -> Typed:
    """Lanes of a where the mask is set, else of b. The mask may be a number: a bit a lane."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        chosen = args[0]
        if not isinstance(mask, Vector):
            narrow = _resize(builder, chosen, chosen.type.width, a.lanes, ir.IntType(a.lanes))
            chosen = builder.bitcast(narrow, Vector(1, a.lanes).llvm)
        return builder.select(chosen, args[1], _as_vector(builder, args[2], a))

    return a(mask, a, b), emit


@intrinsic
def less(context: BaseContext, a: types.Type, b: types.Type) -> Typed:
    """Every bit set in the lanes where a is below b, which makes them -1. Both count as signed,
    since only that comparison is one instruction on every processor."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.sext(builder.icmp_signed("<", *args), a.llvm)

    return a(a, a), emit


@intrinsic
def number(context: BaseContext, vector: types.Type) -> Typed:
    """A mask or short vector as one number, with lane 0 lowest."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        width = vector.bits * vector.lanes
        return _resize(
            builder, builder.bitcast(args[0], ir.IntType(width)), width, 64, ir.IntType(64)
        )

    return types.int64(vector), emit


def _call(builder: IRBuilder, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
    shape = ir.FunctionType(result, [arg.type for arg in args])
    if name not in builder.module.globals:
        ir.Function(builder.module, shape, name)
    return builder.call(builder.module.get_global(name), args)


@intrinsic
def total(context: BaseContext, vector: types.Type) -> Typed:
    """The sum of the lanes."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        wide = builder.zext(args[0], Vector(32, vector.lanes).llvm)
        added = _call(builder, f"llvm.vector.reduce.add.v{vector.lanes}i32", _I32, wide)
        return builder.zext(added, ir.IntType(64))

    return types.int64(vector), emit


@intrinsic
def lookup(context: BaseContext, table: types.Type, indices: types.Type) -> Typed:
    """Of 16 bytes, those at 16 indices below 16. One instruction where the processor has it."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        triple, _, features = context.codegen().magic_tuple()
        if triple.startswith("x86_64") and "+ssse3" in features.split(","):
            return _call(builder, "llvm.x86.ssse3.pshuf.b.128", table.llvm, *args)
        result = table.llvm(None)
        for lane in map(_I32, range(16)):
            index = builder.and_(builder.extract_element(args[1], lane), ir.IntType(8)(15))
            result = builder.insert_element(result, builder.extract_element(args[0], index), lane)
        return result

    return table(table, table), emit


@intrinsic
def ones(context: BaseContext, bits: types.Type) -> Typed:
    """How many bits are set."""
    return types.int64(types.int64), lambda c, builder, s, args: builder.ctpop(args[0])


@intrinsic
def lowest(context: BaseContext, bits: types.Type) -> Typed:
    """The place of the lowest set bit. There must be one."""
    return types.int64(types.int64), lambda c, builder, s, args: builder.cttz(
        args[0], ir.IntType(1)(1)
    )


@inline
def mix(z: Lanes) -> Lanes:
    """SplitMix64's output function, in every lane."""
    z = (z ^ (z >> 30)) * draws.MIX1
    z = (z ^ (z >> 27)) * draws.MIX2
    return z ^ (z >> 31)
