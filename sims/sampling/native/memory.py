"""Raw memory for the tuned kernels. None of it is reference-counted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder
from numba import from_dtype, types
from numba.extending import intrinsic

if TYPE_CHECKING:
    from numba.core.base import BaseContext
    from numba.core.typing import Signature

    Emitter = Callable[[BaseContext, IRBuilder, Signature, Sequence[ir.Value]], ir.Value | None]
    Typed = tuple[Signature, Emitter]  # what an intrinsic gives for the types of its arguments


class Pointer(Protocol):
    """To whole numbers in a row. No index is checked."""

    def __getitem__(self, index: int) -> int: ...

    def __setitem__(self, index: int, value: int) -> None: ...


@intrinsic
def start(context: BaseContext, array: types.Type) -> Typed:
    """A pointer to an array's first element."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def offset(context: BaseContext, pointer: types.Type, elements: types.Type) -> Typed:
    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.gep(args[0], [args[1]], inbounds=True)

    return pointer(pointer, types.int64), emit


def viewer(kind: types.Type) -> Any:
    """`view(pointer, index)`: the same memory, from this element on, as numbers of this kind."""

    def view(context: BaseContext, pointer: types.Type, elements: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
        ) -> ir.Value:
            place = builder.gep(args[0], [args[1]], inbounds=True)
            return builder.bitcast(place, context.get_value_type(signature.return_type))

        return types.CPointer(kind)(pointer, types.int64), emit

    return intrinsic(view)


def record_viewer(dtype: np.dtype) -> Any:
    """`view(pointer, index)`: of the records that lie in these bytes, the one at this index."""
    record = from_dtype(dtype)

    def view(context: BaseContext, pointer: types.Type, index: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
        ) -> ir.Value:
            records = builder.bitcast(args[0], context.get_value_type(record))
            return builder.gep(records, [args[1]], inbounds=True)

        return record(pointer, types.int64), emit

    return intrinsic(view)


def stack(kind: types.Type, count: int = 1) -> Any:
    """An intrinsic for `count` numbers on the stack of the function that calls it.

    LLVM knows that nothing else points there, so it keeps what it can in registers.
    """
    result, size = types.CPointer(kind), count * kind.bitwidth // 8

    def allocate(context: BaseContext) -> Typed:
        def emit(
            context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
        ) -> ir.Value:
            with builder.goto_entry_block():
                space = builder.alloca(ir.ArrayType(ir.IntType(64), (size + 7) // 8))
            return builder.bitcast(space, context.get_value_type(result))

        return result(), emit

    return intrinsic(allocate)
