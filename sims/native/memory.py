"""Raw memory and value types for compiled code. None of it is reference-counted."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr,
    lower_setattr,
    make_attribute_wrapper,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
)

from cardlab.sims.native.jit import INLINE


@intrinsic
def start(context: Any, array: Any) -> Any:
    """A pointer to an array's first element."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def offset(context: Any, pointer: Any, elements: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(args[0], [args[1]], inbounds=True)

    return pointer(pointer, types.int64), emit


def viewer(kind: Any) -> Any:
    """`view(pointer, index)`: the same memory, from this element on, as numbers of this kind."""

    def view(context: Any, pointer: Any, elements: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            place = builder.gep(args[0], [args[1]], inbounds=True)
            return builder.bitcast(place, context.get_value_type(signature.return_type))

        return types.CPointer(kind)(pointer, types.int64), emit

    return intrinsic(view)


@intrinsic
def same_place(context: Any, a: Any, b: Any) -> Any:
    return types.boolean(a, b), lambda c, builder, s, args: builder.icmp_unsigned("==", *args)


@intrinsic
def either(context: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b` without a jump, since a processor cannot predict cards."""
    kind = context.unify_types(types.unliteral(a), types.unliteral(b))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def pick(a: Any, b: Any) -> Any:
            if isinstance(kind, Struct) and isinstance(a.type, ir.LiteralStructType):
                for n in range(len(a.type)):
                    a = builder.insert_value(
                        a, pick(builder.extract_value(a, n), builder.extract_value(b, n)), n
                    )
                return a
            chosen = builder.select(args[0], a, b)
            chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
            return chosen

        return impl_ret_borrowed(context, builder, kind, pick(args[1], args[2]))

    return (kind(types.boolean, kind, kind), emit) if kind else None


@intrinsic
def hidden(context: Any, condition: Any) -> Any:
    """The condition, through an empty instruction, so that LLVM cannot see where it came from."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(32)
        shape = ir.FunctionType(word, [word])
        passed = builder.asm(shape, "", "=r,0", [builder.zext(args[0], word)], False)
        passed.attributes.add("readnone")
        passed.attributes.add("nounwind")
        return builder.icmp_unsigned("!=", passed, word(0))

    return types.boolean(types.boolean), emit


def _expecting(usual: bool) -> Any:
    """The identity on conditions, with a hint to the compiler."""

    def hint(context: Any, condition: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            bit = ir.IntType(1)
            shape = ir.FunctionType(bit, [bit, bit])
            expect = cgutils.get_or_insert_function(builder.module, shape, "llvm.expect.i1")
            return builder.call(expect, [args[0], bit(usual)])

        return types.boolean(types.boolean), emit

    return intrinsic(hint)


rarely, usually = _expecting(False), _expecting(True)


class Shared(types.Record):
    """Named 64-bit numbers that are passed about by reference, even inside other values."""

    def __init__(self, fields: dict[str, Any]) -> None:
        layout = [
            (name, {"type": kind, "offset": 8 * n}) for n, (name, kind) in enumerate(fields.items())
        ]
        super().__init__(layout, 8 * len(fields), aligned=True)


@register_model(Shared)
class _SharedModel(models.PrimitiveModel):
    def __init__(self, manager: Any, record: Shared) -> None:
        super().__init__(manager, record, ir.ArrayType(ir.IntType(8), record.size).as_pointer())


def stack(kind: Any, count: int = 1) -> Any:
    """An intrinsic for a record, or `count` numbers, on the stack of the function that calls it.

    LLVM knows that nothing else points there, so it keeps what it can in registers.
    """
    is_record = isinstance(kind, types.Record)
    result = kind if is_record else types.CPointer(kind)
    size = kind.size if is_record else count * kind.bitwidth // 8

    def allocate(context: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                space = builder.alloca(ir.ArrayType(ir.IntType(64), (size + 7) // 8))
            return builder.bitcast(space, context.get_value_type(result))

        return result(), emit

    return intrinsic(allocate)


class Struct(types.Type):
    """A few values that travel together, and get methods from `methods`."""

    def __init__(self) -> None:
        super().__init__(type(self).__name__)


def struct(kind: type[Struct], **fields: Any) -> Any:
    """Give a type its fields, and return its constructor, which takes them as one tuple."""
    members = [(name.lstrip("_"), field) for name, field in fields.items()]
    register_model(kind)(lambda manager, fe_type: models.StructModel(manager, fe_type, members))
    for name in fields:
        make_attribute_wrapper(kind, name.lstrip("_"), name)

    def construct(context: Any, values: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            made = cgutils.create_struct_proxy(kind())(context, builder)
            for index, (name, wanted) in enumerate(members):
                value = builder.extract_value(args[0], index)
                setattr(made, name, context.cast(builder, value, values[index], wanted))
            return made._getvalue()

        return kind()(values), emit

    return intrinsic(construct)


def _labelled(builder: Any, access: Any, label: str) -> Any:
    """Tells LLVM that this load or store never touches what has another label."""
    module, zero = builder.module, ir.IntType(64)(0)
    kind = module.add_metadata([label, module.add_metadata(["cardlab"]), zero])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, zero]))
    return access


def fields_behind(kind: type[Struct], pointer: str, names: Sequence[str]) -> None:
    """Attributes that can be set too, for the 64-bit numbers that a struct's pointer leads to."""

    @infer_getattr
    class Fields(AttributeTemplate):
        key = kind

        def generic_resolve(self, value: Any, name: str) -> Any:
            return types.int64 if name in names else None

    def register(name: str) -> None:
        def place(context: Any, builder: Any, value: Any) -> Any:
            base = getattr(cgutils.create_struct_proxy(kind())(context, builder, value), pointer)
            return builder.gep(base, [ir.IntType(64)(names.index(name))], inbounds=True)

        @lower_getattr(kind, name)
        def get(context: Any, builder: Any, _: Any, value: Any) -> Any:
            return _labelled(builder, builder.load(place(context, builder, value)), name)

        @lower_setattr(kind, name)
        def put(context: Any, builder: Any, signature: Any, args: Any) -> None:
            number = context.cast(builder, args[1], signature.args[1], types.int64)
            _labelled(builder, builder.store(number, place(context, builder, args[0])), name)

    for name in names:
        register(name)


@intrinsic
def write_card(context: Any, cards: Any, index: Any, code: Any) -> Any:
    """`cards[index] = code`, which is known to change none of the `fields_behind`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _labelled(builder, builder.store(args[2], builder.gep(args[0], [args[1]])), "card")

    return types.void(cards, types.int64, cards.dtype), emit


def _chooser(kind: type[Struct], function: Callable[..., Any]) -> Callable[..., Any]:
    """An overload that applies when every parameter annotated with a type has that type."""
    parameters = inspect.signature(function).parameters.values()
    wanted = [kind, *(p.annotation for p in list(parameters)[1:])]

    @functools.wraps(function)
    def choose(*args: Any, **named: Any) -> Any:
        given = inspect.signature(function).bind(*args, **named).arguments.values()
        for actual, expected in zip(given, wanted, strict=False):
            if expected is int and not isinstance(
                actual, types.Integer | types.Boolean | types.Omitted | int
            ):
                return None
            if (
                inspect.isclass(expected)
                and issubclass(expected, Struct)
                and not isinstance(actual, expected)
            ):
                return None
        return function

    return choose


def method(kind: type[Struct], name: str = "") -> Callable[[Callable[..., Any]], None]:
    def register(function: Callable[..., Any]) -> None:
        overload_method(kind, name or function.__name__, jit_options=INLINE)(
            _chooser(kind, function)
        )

    return register


def attribute(kind: type[Struct]) -> Callable[[Callable[..., Any]], None]:
    def register(function: Callable[..., Any]) -> None:
        overload_attribute(kind, function.__name__, jit_options=INLINE)(_chooser(kind, function))

    return register


def operation(kind: type[Struct], *operators: Any) -> Callable[[Callable[..., Any]], None]:
    def register(function: Callable[..., Any]) -> None:
        for operator in operators:
            overload(operator, jit_options=INLINE)(_chooser(kind, function))

    return register
