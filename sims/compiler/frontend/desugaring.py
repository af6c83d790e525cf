"""Syntax with fewer constructs: comprehensions become generator functions, and `match` a chain of `if`."""

import ast
from collections.abc import Iterator
from typing import Any

from cardlab.sims.compiler.stdlib import primitives, sequences

GENERATOR, FIRST_ITERABLE = "<generator>", ".0"


def _call(function: object, *args: ast.expr) -> ast.expr:
    return ast.Call(_known(function), list(args), [])


def _known(value: Any) -> ast.expr:
    return ast.Constant(value)


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _bind(name: str | None, value: ast.expr) -> list[ast.expr]:
    """A test that always passes, and binds the name."""
    bound = name and ast.NamedExpr(ast.Name(name, ast.Store()), value)
    return [_call(primitives.ignore, bound)] if bound else []


class Desugar(ast.NodeTransformer):
    def __init__(self, has_usual_sorted: bool) -> None:
        self.has_usual_sorted = has_usual_sorted

    def visit(self, node: ast.AST) -> Any:
        found = super().visit(node)
        for one in found if isinstance(found, list) else [found]:
            if one is not node:
                ast.fix_missing_locations(ast.copy_location(one, node))
        return found

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], self.visit(node.value)) if node.value else ast.Pass()

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.If(self.visit(node.test), [ast.Pass()], [ast.Raise(None, None)])

    def visit_GeneratorExp(self, node: Any) -> ast.Call:
        self.generic_visit(node)
        pair = isinstance(node, ast.DictComp)
        item = ast.Tuple([node.key, node.value], ast.Load()) if pair else node.elt
        body: list[ast.stmt] = [ast.Expr(ast.Yield(item))]
        for part in reversed(node.generators):
            for test in reversed(part.ifs):
                body = [ast.If(test, body, [])]
            source = _load(FIRST_ITERABLE) if part is node.generators[0] else part.iter
            body = [ast.For(part.target, source, body, [])]
        outer = {n.target.id for n in ast.walk(body[0]) if isinstance(n, ast.NamedExpr)}
        arguments = ast.arguments([], [ast.arg(FIRST_ITERABLE)], None, [], [], None, [])
        made: Any = ast.FunctionDef(GENERATOR, arguments, [ast.Nonlocal(sorted(outer)), *body], [])
        return ast.Call(made, [node.generators[0].iter], [])

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        (first, *others), item = node.generators, getattr(node.elt, "id", None)
        bound = {name.id for name in ast.walk(first.target) if isinstance(name, ast.Name)}
        if others or len(first.ifs) != 1 or item not in bound:
            return _call(list, self.visit_GeneratorExp(node))
        passes = ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), first.ifs.pop()))
        node.elt = ast.Tuple([passes, node.elt], ast.Load())
        pairs = self.visit_GeneratorExp(ast.fix_missing_locations(node))
        return _call(sequences.those_that_pass, pairs.func, *pairs.args)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """`sorted` makes a list of its items first, so it may as well get one."""
        if getattr(node.func, "id", "") == "sorted" and self.has_usual_sorted:
            node.args = [
                ast.copy_location(ast.ListComp(one.elt, one.generators), one)
                if isinstance(one, ast.GeneratorExp)
                else one
                for one in node.args
            ]
        return self.generic_visit(node)

    def visit_SetComp(self, node: ast.SetComp) -> ast.expr:
        return _call(set, self.visit_GeneratorExp(node))

    def visit_DictComp(self, node: ast.DictComp) -> ast.expr:
        return _call(dict, self.visit_GeneratorExp(node))

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        self.generic_visit(node)
        name, chain = f".match{node.lineno}", list[ast.stmt]()
        for case in reversed(node.cases):
            tests = [*_tests(case.pattern, _load(name)), *filter(None, [case.guard])]
            chain = [ast.copy_location(ast.If(_all(tests), case.body, chain), case.pattern)]
        return [ast.Assign([ast.Name(name, ast.Store())], node.subject), *chain]


def _all(tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), [*tests, _known(True)])


def _tests(pattern: Any, subject: ast.expr) -> Iterator[ast.expr]:
    """What must hold, in order, for the subject to match."""
    match pattern:
        case ast.MatchValue():
            yield ast.Compare(subject, [ast.Eq()], [pattern.value])
        case ast.MatchSingleton():
            yield ast.Compare(subject, [ast.Is()], [_known(pattern.value)])
        case ast.MatchAs():
            yield from _tests(pattern.pattern, subject) if pattern.pattern else ()
            yield from _bind(pattern.name, subject)
        case ast.MatchOr():
            sides = [_all(list(_tests(side, subject))) for side in pattern.patterns]
            yield ast.BoolOp(ast.Or(), sides)
        case ast.MatchSequence():
            yield from _sequence_tests(pattern.patterns, subject)
        case ast.MatchClass():
            yield _call(isinstance, subject, pattern.cls)
            for n, inner in enumerate(pattern.patterns):
                yield from _tests(inner, _call(primitives.matched, subject, pattern.cls, _known(n)))
            for name, inner in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
                yield from _tests(inner, ast.Attribute(subject, name, ast.Load()))
        case ast.MatchMapping() if not pattern.rest:
            yield _call(isinstance, subject, _known(dict))
            for key, inner in zip(pattern.keys, pattern.patterns, strict=True):
                yield ast.Compare(key, [ast.In()], [subject])
                yield from _tests(inner, ast.Subscript(subject, key, ast.Load()))
        case _:
            yield pattern


def _sequence_tests(patterns: list[Any], subject: ast.expr) -> Iterator[ast.expr]:
    stars = [n for n, one in enumerate(patterns) if isinstance(one, ast.MatchStar)]
    yield _call(primitives.is_sequence, subject)
    enough = ast.GtE() if stars else ast.Eq()
    yield ast.Compare(_call(len, subject), [enough], [_known(len(patterns) - len(stars))])
    for n, inner in enumerate(patterns):
        if n in stars:
            part = ast.Slice(_known(n), _known(n + 1 - len(patterns) or None))
            yield from _bind(inner.name, _call(list, ast.Subscript(subject, part, ast.Load())))
        else:
            place = n - len(patterns) if stars and n > stars[0] else n
            yield from _tests(inner, ast.Subscript(subject, _known(place), ast.Load()))


def name_private_attributes(tree: ast.AST) -> ast.AST:
    """As Python does: `self.__n` in class A is `self._A__n`."""
    for cls in reversed([node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]):
        for node in (node for node in ast.walk(cls) if isinstance(node, ast.Attribute)):
            if node.attr.startswith("__") and not node.attr.endswith("__"):
                node.attr = f"_{cls.name.lstrip('_')}{node.attr}"
    return tree
