"""What a class defines, as far as compiled code can follow it."""

import dataclasses
from enum import Enum
from functools import lru_cache, partialmethod
from pathlib import Path
from types import FunctionType
from typing import Any

from cardlab.sims.compiler.ir.types import WORD, Tuple, Type
from cardlab.sims.compiler.stdlib import sequences, words
from cardlab.sims.compiler.stdlib.primitives import USERS_MODULES

ABSENT = object()
_ERRORS = (BaseException, Exception, RuntimeError, ValueError, LookupError, IndexError, KeyError)
_WRAPPED = ("fget", "func", "__func__")  # in a property, a cached one, a static or class method
_MAGIC = ("__getattr__", "__getattribute__", "__setattr__", "__new__", "__del__")


@lru_cache(maxsize=64)
def _text_of(filename: str) -> str:
    return Path(filename).read_text("utf-8")


def source_of(function: object) -> str | None:
    """The text of a function's file, if it is a user's, cardlab's, or made by `total_ordering`."""
    if not isinstance(function, FunctionType) or function.__code__.co_filename == "<string>":
        return None
    names = function.__globals__
    if "__source__" in names:
        return str(names["__source__"])
    module = str(names.get("__name__"))
    ours = module.startswith(("cardlab.sims.", "functools")) and ".loading." not in module
    return _text_of(function.__code__.co_filename) if ours else None


def defined(cls: type, name: str, after: type | None = None) -> Any:
    """What the class holds under this name, leaving out what Python or a library put there."""
    bases = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
    for base in bases:
        found = vars(base).get(name, ABSENT)
        if found is ABSENT or base.__module__ in ("builtins", "enum", "typing"):
            continue
        inner = next((getattr(found, part) for part in _WRAPPED if hasattr(found, part)), found)
        has_source = source_of(inner) and not isinstance(found, partialmethod)
        if has_source or not hasattr(found, "__get__"):
            return found
        return ABSENT
    return ABSENT


def classes_of(kind: Type) -> list[type]:
    """Where the methods of a type are written, the first that has one deciding."""
    if kind is WORD:
        return [words.Word]
    own = [cls] if (cls := getattr(kind, "cls", None)) else []
    if isinstance(kind, Tuple) and not hasattr(cls, "STANDS_FOR"):
        return [*own, sequences.Sequence]
    return own


def compared_fields(cls: type, option: str) -> list[str] | None:
    """The fields by which a dataclass is compared, if it has `eq` or `order`."""
    if not getattr(getattr(cls, "__dataclass_params__", None), option, False):
        return None
    return [field.name for field in dataclasses.fields(cls) if field.compare]


def is_frozen(cls: type) -> bool:
    return bool(getattr(getattr(cls, "__dataclass_params__", None), "frozen", False))


def is_users(cls: type) -> bool:
    """Whether it is a user's class whose objects have fields."""
    return cls.__module__.startswith(USERS_MODULES) and not issubclass(
        cls, Enum | tuple | list | dict
    )


def is_error(cls: type) -> bool:
    return issubclass(cls, BaseException)


def is_plain(cls: type) -> bool:
    """Whether its objects are just fields, which methods with source read and set."""
    foreign = [
        base
        for base in cls.__mro__[:-1]
        if not (base.__module__.startswith(("cardlab", "abc", "typing")) or base in _ERRORS)
        or issubclass(base, Enum)
    ]
    held = (type(value) for base in cls.__mro__ for value in vars(base).values())
    has_descriptor = any(is_users(kind) and hasattr(kind, "__get__") for kind in held)
    has_magic = any(defined(cls, name) is not ABSENT for name in _MAGIC)
    return not (foreign or has_descriptor or has_magic or is_users(type(cls)))
