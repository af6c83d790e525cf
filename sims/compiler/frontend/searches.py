"""A search by hand for a card that is then removed: the pile is told of it beforehand.

The search still runs as it is written. But a tree of chance that knows which card is about to go
need not branch on where that card lies.
"""

import ast
import itertools


def _search(find: ast.stmt, remove: ast.stmt) -> tuple[ast.expr, ast.expr] | None:
    """For `card = next(c for c in pile if c.name == NAME)` and `pile.remove(card)`: pile and NAME."""
    match find:
        case ast.Assign(
            [ast.Name(card)],
            ast.Call(ast.Name("next"), [ast.GeneratorExp(ast.Name(item), [loop])], []),
        ):
            match loop.iter, loop.ifs:
                case ast.Name(pile), [
                    ast.Compare(left, [ast.Eq()], [ast.Name() | ast.Constant() as name])
                ]:
                    found = tuple(map(ast.unparse, (loop.target, left, remove)))
                    if found == (item, f"{item}.name", f"{pile}.remove({card})") and card != pile:
                        return None if ast.unparse(name) == item else (loop.iter, name)
    return None


def announce_searches(tree: ast.Module, announce: ast.expr) -> ast.Module:
    """Puts `announce(pile, NAME, next)` before each."""
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        for find, remove in list(itertools.pairwise(body if isinstance(body, list) else ())):
            if body and (found := _search(find, remove)):
                call = ast.Call(announce, [*found, ast.Name("next", ast.Load())], [])
                body.insert(body.index(find), ast.copy_location(ast.Expr(call), find))
    return ast.fix_missing_locations(tree)
