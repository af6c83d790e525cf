"""From a game's file to functions that Numba compiles well. Line numbers stay as they are.

Notes are left out, words become numbers, loops get their guard, and the two things that Numba
would let pass in silence get a check: a fraction stored as a count, and a variable never set.
"""

import ast
import graphlib
from collections.abc import Iterator, Mapping
from typing import Any

import numba
from numba import types
from numba.extending import overload

from cardlab.sims.errors import BadInput
from cardlab.sims.game import Game
from cardlab.sims.lint import Spinning, guard_loops, is_note
from cardlab.sims.native.branches import Conditions, Place
from cardlab.sims.native.jit import INLINE, inline, renamed
from cardlab.sims.native.layout import WORD, Fault
from cardlab.sims.native.memory import either, hidden, rarely, usually
from cardlab.sims.options import Choice, Points, Relation
from cardlab.sims.outcomes import Label

PLAIN_HINT = "Rewrite it with the kit and whole numbers, or add plain=true to run it uncompiled."


def whole_number(value: Any) -> Any:
    return value


@overload(whole_number, jit_options=INLINE)
def _only_whole(value):  # type: ignore[no-untyped-def]
    return (lambda value: value) if isinstance(value, types.Integer | types.Boolean) else None


@inline
def _if_set(value: Any, is_set: bool) -> Any:
    if rarely(not is_set):
        raise Fault
    return value


class Translation:
    """The functions that `play` reaches, and the words that they use."""

    def __init__(self, game: Game) -> None:
        self.game = game
        tree = _Hush().visit(guard_loops(ast.parse(game.source.text)))
        defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        self.functions: dict[str, ast.FunctionDef] = {}
        self.constants: dict[str, Any] = {}
        if "play" not in defined:
            raise BadInput(f"{game.source.filename}: write play as a plain `def`. {PLAIN_HINT}")
        self._reach("play", defined)
        words = {word for value in self.constants.values() for word in _words_in(value)}
        for node in (node for f in self.functions.values() for node in ast.walk(f)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words.add(node.value)
        for kind in (*game.options.values(), *game.outcomes.values()):
            words.update(kind.words if isinstance(kind, Choice | Label) else ())
        # The first word stands for the deck's default relation. Options come last, as tuples.
        by_deck = [(n,) for n, o in game.options.items() if isinstance(o, Points | Relation)]
        self.words: list[Any] = [None, *sorted(words), *by_deck]
        self.numbers = {word: WORD + number for number, word in enumerate(self.words)}

    def _reach(self, start: str, defined: dict[str, ast.FunctionDef]) -> None:
        calls: dict[str, set[str]] = {}
        waiting = [start]
        while waiting:
            function = defined[waiting.pop()]
            self.functions[function.name] = function
            own = _stored(function) | {a.arg for a in ast.walk(function) if isinstance(a, ast.arg)}
            used = {n.id for n in ast.walk(function) if isinstance(n, ast.Name)} - own
            calls[function.name] = used & set(defined)
            waiting += sorted(calls[function.name] - set(self.functions))
            self.constants |= {
                n: self.game.names[n] for n in used - set(defined) if n in self.game.names
            }
            for name in (
                n for n in used - set(defined) if hasattr(self.game.names.get(n), "py_func")
            ):
                # An edit to it would go unnoticed, and meet old counts.
                raise self.refusal(function.lineno, f"{name} is compiled in another file")
        try:
            graphlib.TopologicalSorter(calls).prepare()
        except graphlib.CycleError as cycle:
            raise self.refusal(defined[cycle.args[1][0]].lineno, "it calls itself") from None

    def refusal(self, line: int, reason: str) -> BadInput:
        return BadInput(
            f"{self.game.source.place(line)}\nThis cannot be compiled: {reason}. {PLAIN_HINT}"
        )

    def _numbered(self, value: Any) -> Any:
        if isinstance(value, tuple | list):
            return tuple(map(self._numbered, value))
        return self.numbers[value] if isinstance(value, str) else value

    def play(self, usual: Mapping[Place, bool], tag: str, any_rules: bool) -> Any:
        """The game's `play`, ready to be called from compiled code.

        With `any_rules` the code branches on rule options, and LLVM would merge those branches
        with choices by card, which no processor can predict. So their conditions are hidden.
        """
        names = {name: self._numbered(value) for name, value in self.constants.items()}
        names.update(__name__=__name__, _Spinning=Spinning, _Fault=Fault, _if_set=_if_set)
        names.update(
            whole_number=whole_number,
            _either=either,
            _choosing=hidden if any_rules else bool,
            _rarely=rarely,
            _usually=usually,
            _bool=bool,
        )

        def hinted(place: Place, test: ast.expr) -> ast.expr:
            if place not in usual:
                return test
            return _call("_usually" if usual[place] else "_rarely", _call("_bool", test))

        for function in self.functions.values():
            Conditions(hinted).visit(function)
        body: list[ast.stmt] = [_Lower(self).visit(f) for f in self.functions.values()]
        for function in self.functions.values():
            _check_variables(function)
            _Unbranch().visit(function)
        module = ast.fix_missing_locations(ast.Module(body, []))
        exec(compile(module, self.game.source.filename, "exec", dont_inherit=True), names)
        for name in self.functions:
            copy = renamed(names[name], tag, names)
            names[name] = numba.njit(boundscheck=True, **INLINE)(copy)
        return names["play"]


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _words_in(item)


class _Hush(ast.NodeTransformer):
    """Take out what only talks: notes, messages, docstrings and annotations."""

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        silent = is_note(node) or isinstance(node.value, ast.Constant)
        return ast.copy_location(ast.Pass(), node) if silent else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        return ast.copy_location(
            ast.Assign([node.target], node.value) if node.value else ast.Pass(), node
        )

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        node.msg = None
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        if "_Spinning" not in ast.dump(node):
            node.exc, node.cause = ast.Name("_Fault", ast.Load()), None
        return node


def _call(name: str, *args: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(args), []), args[0])


class _Lower(ast.NodeTransformer):
    def __init__(self, translation: Translation) -> None:
        self.translation = translation

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str):
            node.value = self.translation.numbers[node.value]
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        raise self.translation.refusal(node.lineno, "text can be built only inside table.note")

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        adds_up = getattr(node.func, "id", "") in ("sum", "min", "max")
        if adds_up and node.args and isinstance(items := node.args[0], ast.GeneratorExp):
            node.args[0] = ast.copy_location(ast.ListComp(items.elt, items.generators), items)
        method = getattr(node.func, "attr", "")
        if method == "repeats" or (method == "put_under" and len(node.args) > 1):
            node.args = [ast.Tuple(node.args, ast.Load())]
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if not isinstance(node.target, ast.Attribute):
            return self.generic_visit(node)
        old = ast.Attribute(node.target.value, node.target.attr, ast.Load())
        new = ast.copy_location(ast.BinOp(old, node.op, node.value), node)
        return self.visit(ast.copy_location(ast.Assign([node.target], new), node))

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        """`out.a, b = ...` becomes `_0, b = ...` and then `out.a = whole_number(_0)`."""
        stores: list[ast.stmt] = []

        def spare(target: ast.expr) -> ast.expr:
            if isinstance(target, ast.Tuple | ast.List):
                target.elts = [spare(item) for item in target.elts]
            if not isinstance(target, ast.Attribute):
                return target
            name = f"_{node.lineno}_{node.col_offset}_{len(stores)}"
            value = _call("whole_number", ast.copy_location(ast.Name(name, ast.Load()), node))
            stores.append(ast.copy_location(ast.Assign([target], value), node))
            return ast.copy_location(ast.Name(name, ast.Store()), node)

        self.generic_visit(node)
        node.targets = [spare(target) for target in node.targets]
        return [node, *stores]


class _Unbranch(ast.NodeTransformer):
    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        if all(isinstance(side, ast.Name | ast.Constant) for side in (node.body, node.orelse)):
            return _call(
                "_either", _call("_choosing", _call("_bool", node.test)), node.body, node.orelse
            )
        return node


def _stored(node: ast.AST) -> set[str]:
    return {
        n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }


def _check_variables(function: ast.FunctionDef) -> None:
    """Numba reads a variable that was never set as zero. Raise instead, as Python does."""
    inner = [n for n in ast.walk(function) if isinstance(n, ast.comprehension | ast.NamedExpr)]
    local = _stored(function) - {a.arg for a in ast.walk(function) if isinstance(a, ast.arg)}
    local -= {name for node in inner for name in _stored(node.target)}
    doubtful: set[str] = set()

    class Check(ast.NodeTransformer):
        sure: set[str]

        def visit_Name(self, node: ast.Name) -> ast.expr:
            if isinstance(node.ctx, ast.Store) or node.id not in local - self.sure:
                return node
            doubtful.add(node.id)
            return _call("_if_set", node, ast.Name(f"_set_{node.id}", ast.Load()))

    def flags(names: set[str], value: bool, at: ast.stmt) -> list[ast.stmt]:
        made = [
            ast.Assign([ast.Name(f"_set_{n}", ast.Store())], ast.Constant(value))
            for n in sorted(names)
        ]
        return [ast.copy_location(statement, at) for statement in made]

    def block(statements: list[ast.stmt], sure: set[str], marking: bool) -> set[str]:
        """The variables that are set for sure after these statements."""
        check = Check()
        result: list[ast.stmt] = []
        for statement in statements:
            check.sure, after = sure, set()
            if isinstance(statement, ast.If | ast.While | ast.For):
                head = "iter" if isinstance(statement, ast.For) else "test"
                if not marking:
                    setattr(statement, head, check.visit(getattr(statement, head)))
                counter = _stored(statement.target) if isinstance(statement, ast.For) else set()
                both = block(statement.body, sure | counter, marking) & block(
                    statement.orelse, sure, marking
                )
                statement.body[:0] = flags(counter & doubtful, True, statement) if marking else []
                sure = both if isinstance(statement, ast.If) else sure
            else:
                if isinstance(statement, ast.AugAssign) and not marking:
                    target = getattr(statement.target, "id", "")
                    if target in local - sure:
                        result.append(
                            ast.Expr(
                                check.visit(
                                    ast.copy_location(ast.Name(target, ast.Load()), statement)
                                )
                            )
                        )
                statement = statement if marking else check.visit(statement)
                leaves = isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue)
                after = _stored(statement)
                sure = local if leaves else sure | after
            result += [statement, *(flags(after & doubtful, True, statement) if marking else [])]
        statements[:] = result
        return sure

    block(function.body, set(), marking=False)
    block(function.body, set(), marking=True)
    function.body[:0] = flags(doubtful, False, function)
