"""Names that a function binds anew with `global`. They are the fields of one object."""

import ast
from collections.abc import Mapping
from functools import lru_cache

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.constants import lower_constant
from cardlab.sims.compiler.frontend.flow import without_unset
from cardlab.sims.compiler.frontend.memory import instance_type, read_field, set_field
from cardlab.sims.compiler.frontend.syntax import stored_in
from cardlab.sims.compiler.ir.types import MISSING, NOTHING, Unsupported, Value


class Globals:
    pass


@lru_cache(maxsize=128)
def _declared_in(text: str) -> list[str]:
    nodes = ast.walk(ast.parse(text)) if "global" in text else ()
    found: set[str] = set()
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        declared = (node for node in ast.walk(function) if isinstance(node, ast.Global))
        found |= stored_in(function) & {name for node in declared for name in node.names}
    return sorted(found)


def is_global(names: Mapping[str, object], name: str) -> bool:
    return name in _declared_in(names.get("__source__", ""))


def start_globals(b: Builder, names: Mapping[str, object]) -> Value:
    """Those of the program's main module."""
    b.main_module = names["__file__"]
    for name in _declared_in(names["__source__"]):
        first = lower_constant(b, names[name]) if name in names else MISSING
        set_field(b, Value(instance_type(b, Globals)), name, first)
    return NOTHING


def _holder(b: Builder) -> Value:
    if b.current.scope.names["__file__"] != b.main_module or not b.dialect.globals_restart:
        raise Unsupported("`global` in this place", "Pass the value as an argument.")
    return Value(instance_type(b, Globals))


def read_global(b: Builder, name: str) -> Value:
    return without_unset(b, read_field(b, _holder(b), name))


def write_global(b: Builder, name: str, value: Value) -> None:
    set_field(b, _holder(b), name, value)
