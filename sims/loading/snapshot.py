"""A hash of all the data that a game's modules hold: the key to its counts, and a guard on state."""

import hashlib
import inspect
import io
import pickle
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from pathlib import Path, PurePath
from types import FunctionType, GeneratorType, ModuleType
from typing import Any

import numpy as np

from cardlab.sims.compiler.runtime.host import fields_of
from cardlab.sims.loading.determinism import unordered

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


@lru_cache(maxsize=4096)
def is_users_module(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    ours = module.partition(".")[0] in ("cardlab", "__main__")
    return (
        bool(file)
        and not ours
        and not str(file).startswith(_LIBRARIES)
        and "site-packages" not in str(file)
    )


def snapshot(names: Mapping[str, Any]) -> str:
    """The same on any machine for the same data."""
    folder = str(Path(names["__file__"]).parent)
    text = "\0".join(_Walk(folder).module(names))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def fingerprint(value: object) -> int:
    """For comparisons within one process."""
    return hash(tuple(_Walk("\0").value(value)))


class _Walk:
    def __init__(self, folder: str) -> None:
        self.folder, self.open = folder, set[int]()

    def module(self, names: Mapping[str, Any]) -> Iterator[str]:
        if id(names) not in self.open:
            self.open.add(id(names))
            yield names.get("__source__") or Path(names["__file__"]).read_text("utf-8", "replace")
            yield from self._fields(names)

    def _fields(self, fields: Mapping[str, object]) -> Iterator[str]:
        for name, value in list(fields.items()):
            if not name.startswith(("__", "_abc_", "_passes_", "_heard")):
                yield name
                yield from self.value(value)

    def value(self, obj: Any) -> Iterator[str]:
        if isinstance(obj, int | float | str | bytes | range | Enum | None):
            yield repr(obj).replace(self.folder, "") if isinstance(obj, str) else repr(obj)
        elif id(obj) not in self.open:
            self.open.add(id(obj))
            yield f"({type(obj).__name__}"
            yield from self._inside(obj)
            yield ")"
            self.open.discard(id(obj))

    def _inside(self, obj: Any) -> Iterator[str]:
        if isinstance(obj, set | frozenset):
            yield from sorted("".join(self.value(item)) for item in unordered(obj))
        elif isinstance(obj, Mapping | list | tuple | deque):
            for item in list(obj.items() if isinstance(obj, Mapping) else obj):
                yield from self.value(item)
        elif isinstance(obj, np.ndarray | np.generic):
            yield f"{obj.dtype} {obj.tolist()}"
        elif isinstance(obj, GeneratorType) and obj.gi_frame:
            yield from self.value([inspect.getgeneratorstate(obj), inspect.getgeneratorlocals(obj)])
        elif isinstance(obj, ModuleType):
            yield from self.module(vars(obj)) if is_users_module(obj.__name__) else [obj.__name__]
        elif isinstance(obj, FunctionType | type):
            yield obj.__qualname__
            yield from self._definition(obj) if is_users_module(obj.__module__ or "") else ()
        elif is_users_module(type(obj).__module__) or type(obj).__module__.startswith("cardlab."):
            yield from self._fields(fields_of(obj))
            yield from self.value(type(obj))
        elif inner := getattr(obj, "__wrapped__", None) or getattr(obj, "py_func", None):
            yield from self.value(inner)
        elif not isinstance(obj, PurePath | io.IOBase):
            with suppress(Exception):  # what cannot be pickled is known by its type alone
                yield hashlib.sha256(pickle.dumps(obj, 4)).hexdigest()

    def _definition(self, obj: object) -> Iterator[str]:
        yield from self.module(vars(sys.modules[obj.__module__]))
        if not (isinstance(obj, type) and issubclass(obj, Enum)):
            yield from self._fields(vars(obj))
        if isinstance(obj, FunctionType):
            cells = [cell.cell_contents for cell in obj.__closure__ or ()]
            yield from self.value([obj.__defaults__, obj.__kwdefaults__, cells])
