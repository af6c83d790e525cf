"""A search of the deck by name, written by hand, is `pile.pull`. A tree of chance is told so,
since it would otherwise branch on every card that the search passes."""

import ast
import itertools
from dataclasses import replace
from functools import lru_cache

from cardlab.sims.loading.source import Source


def _searched_name(find: ast.stmt, remove: ast.stmt) -> tuple[str, str] | None:
    """For `card = next(c for c in pile if c.name == NAME)` and `pile.remove(card)`: pile and NAME."""
    match find:
        case ast.Assign(
            [ast.Name(card)],
            ast.Call(ast.Name("next"), [ast.GeneratorExp(ast.Name(item), [loop])], []),
        ):
            pile = ast.unparse(loop.iter)
            match loop.ifs:
                case [ast.Compare(left, [ast.Eq()], [ast.Name() | ast.Constant() as name])]:
                    parts = map(ast.unparse, (loop.target, left, remove))
                    expected = (item, f"{item}.name", f"{pile}.remove({card})")
                    if isinstance(loop.iter, ast.Name) and tuple(parts) == expected:
                        return pile, ast.unparse(name)
    return None


@lru_cache(maxsize=64)
def with_pulls(source: Source) -> Source:
    """Each line keeps its number."""
    lines = source.text.split("\n")
    for body in (getattr(node, "body", None) for node in ast.walk(ast.parse(source.text))):
        for find, remove in itertools.pairwise(body if isinstance(body, list) else ()):
            one_line_each = find.lineno == find.end_lineno != remove.lineno == remove.end_lineno
            if one_line_each and (found := _searched_name(find, remove)):
                (pile, name), indent = found, lines[find.lineno - 1][: find.col_offset]
                card, search = ast.unparse(find).split(" = ", 1)
                is_list = f"isinstance({pile}, list)"
                lines[find.lineno - 1] = (
                    f"{indent}{card} = {search} if {is_list} else {pile}.pull({name})"
                )
                lines[remove.lineno - 1] = f"{indent}if {is_list}: {ast.unparse(remove)}"
    text = "\n".join(lines)
    return source if text == source.text else replace(source, text=text, stamp="")
