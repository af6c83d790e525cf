"""What the library is built from. `footings.py` writes the code for each of these."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
TWINS: dict[Any, Any] = {}
APART: set[Any] = set()
CATCHABLE: set[Any] = set()
NOT_GIVEN: Any = object()


def replaces(*originals: Any) -> Callable[[F], F]:
    """Compiled code calls this in place of the originals."""

    def register(twin: F) -> F:
        TWINS.update(dict.fromkeys(originals, twin))
        return twin

    return register


def apart(function: F) -> F:
    """Compile it once, and not at each place where it is called."""
    APART.add(function)
    return function


def raises_as_python(function: F) -> F:
    """A game may catch its IndexError, KeyError, ValueError or StopIteration in compiled code."""
    CATCHABLE.add(function)
    return function


def declared(about: str) -> Callable[..., Any]:
    def primitive(*args: Any) -> Any:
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
push_at_once = declared("(box, items): add them all by one copy, if their types allow; whether so")
drop_first = declared("(box): drop its first item, and move no other")
extra = declared("(box): the number that its class may use")
set_extra = declared("(box, number): set that number")
is_known = declared("(value): whether it is a constant")
is_generator = declared("(value): whether it is a generator")
is_sequence = declared("(value): whether a sequence pattern can match it")
is_object = declared("(value): whether it is an object of a user's class")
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
shifted_right = declared("(a, bits): without a sign")
unsigned_rest = declared("(a, b): the remainder, without signs")
peek = declared("(address, tag): a word of the frame")
poke = declared("(address, tag, number): set it")


# Code that Python runs too can use these.


def tuple_of(length: int, item: Callable[[int], Any]) -> Any:
    """Compiled, a length that is a constant gives a tuple in registers."""
    return tuple(map(item, range(length)))


def is_below(a: int, b: int) -> bool:
    """Compiled, both are read without a sign."""
    return 0 <= a < b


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


def number_of(value: Any) -> int:
    """A number that only equal scalars of one type share."""
    return value if type(value) is int else hash(value)
