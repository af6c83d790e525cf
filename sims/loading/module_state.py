"""For a game that changes what its modules hold: copies of them, each put back as it was loaded."""

import io
import operator
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from cardlab.sims.loading.determinism import unordered
from cardlab.sims.loading.snapshot import is_users_module, snapshot
from cardlab.sims.loading.source import Source

DECLARATIONS = ("OPTIONS", "OUTCOMES", "FITS", "DEFAULT_DECK", "CORRECTIONS")
Container = list | deque | set | dict | np.ndarray


def own_names(names: dict[str, object]) -> dict[str, Any]:
    return {n: v for n, v in names.items() if not n.startswith("__") and n not in DECLARATIONS}


def _content(holder: Any) -> list[Any]:
    if isinstance(holder, type):
        holder = {n: v for n, v in vars(holder).items() if not n.startswith(("__", "_abc_"))}
    if isinstance(holder, dict):
        return [*holder, *holder.values()]
    return holder.ravel().tolist() if isinstance(holder, np.ndarray) else list(unordered(holder))


def _holders(obj: object, met: dict[int, object]) -> Iterator[Container | type]:
    """All that can change, and can be reached from this object. The fields of an object are a dict."""
    if isinstance(obj, int | float | str | Enum | None) or id(obj) in met:
        return
    met[id(obj)] = obj
    parts: list[object] = []
    if isinstance(obj, dict) and "__source__" in obj:
        yield obj
        parts = list(own_names(obj).values())
    elif isinstance(obj, Container) or (isinstance(obj, type) and is_users_module(obj.__module__)):
        yield obj
        parts = _content(obj)
    elif isinstance(obj, tuple | frozenset):
        parts = list(unordered(obj))
    elif isinstance(obj, classmethod | staticmethod):
        parts = [obj.__func__]
    if isinstance(obj, FunctionType) and is_users_module(obj.__module__):
        parts = [obj.__globals__, obj.__defaults__, obj.__kwdefaults__, vars(obj) or None]
        parts += [cell.cell_contents for cell in obj.__closure__ or ()]
    elif isinstance(obj, ModuleType):
        parts = [vars(obj)] if is_users_module(obj.__name__) else []
    elif not callable(obj):
        parts.append(getattr(obj, "__dict__", None))
    for part in parts:
        yield from _holders(part, met)


def _put_back(holder: Any, content: list[Any]) -> None:
    named = (
        dict(zip(content[: len(content) // 2], content[len(content) // 2 :], strict=False))
        if isinstance(holder, dict | type)
        else {}
    )
    if isinstance(holder, type):
        for name in _content(holder)[: len(_content(holder)) // 2]:
            delattr(holder, name)
        for name, value in named.items():
            setattr(holder, name, value)
    elif isinstance(holder, np.ndarray):
        holder.flat[:] = content
    elif isinstance(holder, dict):
        holder.clear()
        for key, value in named.items():
            holder[key] = value
    else:
        holder.clear()
        holder.update(content) if isinstance(holder, set) else holder.extend(content)


class ModuleCopy:
    """The game's file, run once more. `loaded` has each holder with its content at that time."""

    def __init__(self, source: Source) -> None:
        with redirect_stdout(io.StringIO()):
            self.names = source.execute(as_game=True)
        self.loaded = [(holder, _content(holder)) for holder in _holders(self.names, {})]

    def changed(self) -> list[tuple[Container | type, list[Any]]]:
        def differs(holder: Container | type, before: list[object]) -> bool:
            now, other = (
                _content(holder),
                operator.ne if isinstance(holder, np.ndarray) else operator.is_not,
            )
            return len(now) != len(before) or any(map(other, now, before))

        return [pair for pair in self.loaded if differs(*pair)]

    def restore(self) -> None:
        for holder, content in self.changed():
            _put_back(holder, content)


class ModuleCopies:
    """As many as there are games in play at one time."""

    def __init__(self, source: Source) -> None:
        self.source, self._idle = source, list[ModuleCopy]()

    @contextmanager
    def borrowed(self) -> Iterator[ModuleCopy]:
        try:
            copy = self._idle.pop()
        except IndexError:
            copy = ModuleCopy(self.source)
        try:
            yield copy
        finally:
            copy.restore()
            self._idle.append(copy)

    def fingerprint(self) -> str:
        """Of the copy that was used last. A generator, for one, cannot be put back."""
        with self.borrowed() as copy:
            return snapshot(copy.names)


def may_change(names: dict[str, Any]) -> bool:
    """Whether the module holds any data but its declarations, or binds a name anew."""
    holders = (holder for holder in _holders(names, {}) if holder is not names)
    return "global " in names["__source__"] or next(holders, None) is not None
