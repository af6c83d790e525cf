"""What the library is built from. `frontend/primitives.py` writes the code for each of these."""

from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypeVar

from cardlab.sims.compiler.records import members_of

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Operation = Callable[[Any, Any], Any]  # on two of a user's values, as `operator.add` is
OVERRIDES: dict[object, Callable[..., object]] = {}
OUTLINED: set[object] = set()
CATCHABLE: set[object] = set()
USERS_MODULES = "cardlab_user"
NOT_GIVEN = object()


def replaces(*originals: object) -> Callable[[F], F]:
    """Compiled code calls this in place of the originals."""

    def register(override: F) -> F:
        OVERRIDES.update(dict.fromkeys(originals, override))
        return override

    return register


def outlined(function: F) -> F:
    """Compile it once, and not at each place where it is called."""
    OUTLINED.add(function)
    return function


def raises_as_python(function: F) -> F:
    """A game may catch its IndexError, KeyError, ValueError or StopIteration in compiled code."""
    CATCHABLE.add(function)
    return function


def declared(about: str) -> Callable[..., Any]:
    def primitive(*args: object) -> Any:
        raise NotImplementedError(f"Only compiled code can call this: {about}")

    return primitive


new = declared("(class or box): an empty box of that class")
new_with_factory = declared("(class, function): an empty box whose type knows the function")
factory_of = declared("(box): that function")
size = declared("(box): its number of items")
shrink = declared("(box, size): drop its last items")
at = declared("(box, index): an item, unchecked")
put = declared("(box, index, item): replace an item, unchecked")
push = declared("(box, item): add an item at the end")
make_room = declared("(box, count): so that this many more items can come without a move")
push_at_once = declared("(box, items): add them all by one copy, if their types allow; whether so")
drop_first = declared("(box): drop its first item, and move no other")
extra = declared("(box): the number that its class may use")
set_extra = declared("(box, number): set that number")
hint = declared("(key): the number that was last kept for it, or for a key with the same hash")
set_hint = declared("(key, number): keep that")
is_known = declared("(value): whether it is a constant")
is_generator = declared("(value): whether it is a generator")
is_sized = declared("(value): whether it is a container whose `len` is that of a loop over it")
is_sequence = declared("(value): whether a sequence pattern can match it")
copy_of_object = declared(
    "(object, function): a new one, with the function's result for each field"
)
unsupported = declared("(what, instead): the game is not compiled, for this reason")
matches = declared("(a, b): whether they are one thing or equal, which is what containers ask")
fill_fields = declared("(dataclass, object, arguments): the `__init__` that Python made for it")
hashable = declared("(value): fail unless Python could hash it")
matched = declared("(value, class, n): what the n-th pattern of a class is matched with")
inherited = declared("(object, class, name): what `super()` finds")
ignore = declared("(values): True")
backwards = declared("(): whether sets are gone through from their end")
set_backwards = declared("(bool): choose that")
high_product = declared("(a, b): the upper 64 bits of the product, without signs")
put_back = declared("(address, numbers): writes that list over the constants of the frame")
view = declared("(box, first, count): a box that shares these items. Neither may grow")
is_users_class = declared("(class)")
shifted_right = declared("(a, bits): without a sign")
unsigned_rest = declared("(a, b): the remainder, without signs")
peek = declared("(address, region): a word of the frame")
poke = declared("(address, region, number): set it")
peek32 = declared("(address in half words, region): a half word of the frame")
poke32 = declared("(address in half words, region, number): set it")
tuple_into = declared("(type of a box, tuple): its items in a new box")
suspend = declared("(): return to the caller of the program, whose next call goes on from here")
call_native = declared("(address of a function, three numbers): its result")
# Vectors of 32-bit floats, by their addresses. Each takes (a, b, c, s), and rounds as IEEE 754 says.
vector_scale = declared("a = b * s")
vector_add = declared("a += b * s")
vector_leaky = declared("a = b where c is above 0, and else b * s")
vector_dot = declared("the sum of a * b")


# Code that Python runs too can use these.


def tuple_of(length: int, item: Callable[[int], object]) -> Any:
    """Compiled, a length that is a constant gives a tuple in registers."""
    return tuple(map(item, range(length)))


def is_below(a: int, b: int) -> bool:
    """Compiled, both are read without a sign."""
    return 0 <= a < b


def only_reported(number: int) -> int:
    """The number itself. What leads only here is no part of the key of a suspended program."""
    return number


def in_python() -> bool:
    """False when compiled, so that what only plain Python needs is left out."""
    return True


def reserved(room: int) -> list[Any]:
    """An empty list. Compiled, it has this much room, never moves, and fails when it is full."""
    return []


def attempt(action: Callable[[], object], stop: type[BaseException]) -> bool:
    """Whether the action came to its end. Compiled, any failure counts as `stop`.

    Afterwards the frame is as full as before. So the action must keep nothing that it makes.
    """
    try:
        action()
    except stop:
        return False
    return True


def is_users_object(value: object) -> bool:
    return type(value).__module__.startswith(USERS_MODULES) and not isinstance(
        value, tuple | list | dict
    )


def fields_in(value: object) -> Any:
    """An object's fields, as pairs of name and value, in any order."""
    names = [name for cls in type(value).__mro__ for name in getattr(cls, "__slots__", ())]
    fields = {name: getattr(value, name) for name in names if hasattr(value, name)}
    return list((fields | getattr(value, "__dict__", {})).items())


def sorted_fields(value: object) -> Any:
    return sorted(fields_in(value), key=lambda pair: pair[0])


def restart_clock() -> None:
    """Compiled, a loop fails once the time limit has passed since the last call of this."""


def number_of(value: object) -> int:
    """Compiled, the first word of the value. Python knows it for numbers, words and members."""
    if isinstance(value, Enum):
        return members_of(type(value)).index(value)
    return word_number(value) if isinstance(value, str) else int(value)


@lru_cache(maxsize=1 << 16)
def word_number(text: str) -> int:
    """The same in every process: its first four bytes, which keep the order, and then a hash."""
    data = text.encode(errors="surrogatepass")
    whole = data[:4].ljust(4, b"\0") + blake2b(data, digest_size=4).digest()
    return int.from_bytes(whole, "big", signed=True) if text else 0
