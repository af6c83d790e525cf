"""A user's subclass of `list` or `dict`. Its objects are boxes, with the user's methods on top."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from cardlab.sims.compiler.ir.types import Unsupported
from cardlab.sims.compiler.stdlib import dicts, sequences
from cardlab.sims.compiler.stdlib.primitives import USERS_MODULES

BASES: dict[type, type] = {list: sequences.List, dict: dicts.Dict}
MAY_REPLACE = ("__init__", "__repr__", "__str__")


class Methods:
    def __init__(self: Any, items: Iterable[object] = (), /, **named: object) -> None:
        self.clear()
        if isinstance(self, list):
            self.extend(items)
        else:
            self.update(items, **named)


@cache
def box_class(cls: type) -> type | None:
    """None unless it is such a class. The library calls its own methods, so none may be replaced."""
    *own, base, _ = cls.__mro__ if len(cls.__mro__) > 2 else (object, object)
    if base not in BASES or not all(one.__module__.startswith(USERS_MODULES) for one in own):
        return None
    methods = {name: value for one in reversed(own) for name, value in vars(one).items()}
    methods = {n: v for n, v in methods.items() if not n.startswith("__") or callable(v)}
    for name in methods.keys() - set(MAY_REPLACE):
        if hasattr(BASES[base], name) or name in ("__missing__", "__contains__", "__getattr__"):
            raise Unsupported(
                f"{cls.__name__}, a subclass of {base.__name__} that replaces `{name}`",
                "Give that method another name.",
            )
    return type(
        cls.__name__,
        (Methods, BASES[base]),
        methods | {"STANDS_FOR": cls, "BASE": BASES[base], "__module__": __name__},
    )
