"""Facts about options are functions, which compiled code cannot store. So from `table.facts` to
the choice, each is a hidden variable of the user's function that has told it."""

from functools import partial

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.constants import known_value, lower_constant
from cardlab.sims.compiler.frontend.flow import split
from cardlab.sims.compiler.frontend.scopes import UNTIL_USED, Closure, Variable
from cardlab.sims.compiler.ir.types import NOTHING, UNSET, Value, parts


def keep(b: Builder, table: Value, name: Value, fact: Value) -> Value:
    scope = max((scope for scope, _ in b.env if not scope.trusted), key=lambda one: one.serial)
    for part in parts(fact.type):
        if isinstance(closure := getattr(part, "obj", None), Closure):
            for owner in closure.owners:
                new = owner.code.uses(closure.code.node) - owner.pinned
                owner.pinned |= new
                b.types.stale |= bool(new)
    b.env[scope, f"{UNTIL_USED}{known_value(b, name)}"] = fact
    return NOTHING


def _kept(b: Builder) -> list[Variable]:
    return sorted((v for v in b.env if v[1].startswith(UNTIL_USED)), key=lambda v: v[1])


def each(b: Builder, table: Value, tell: Value) -> Value:
    def told(name: str, fact: Value) -> Value:
        return NOTHING if fact.type is UNSET else b.call(tell, [lower_constant(b, name), fact])

    for variable in _kept(b):
        split(b, b.env[variable], partial(told, variable[1].removeprefix(UNTIL_USED)))
    return NOTHING


def forget(b: Builder, table: Value) -> Value:
    for variable in _kept(b):
        del b.env[variable]
    return NOTHING
