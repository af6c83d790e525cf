"""Formulas. patsy finds their terms, and each factor must pass a whitelist.

statsmodels evaluates factors as Python. So what it gets is written afresh from the checked tree,
and is never a user's own text.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cardlab.sims.errors import BadInput, first_line, nearest
from cardlab.sims.kit.options import Choice

MAX_LENGTH, MAX_NAMES, MAX_POWER = 300, 8, 6
FUNCTIONS = ("I", "C", "log", "log2", "log10", "log1p", "sqrt", "exp", "abs")
SPLINES, MAX_SPLINE_TERMS = ("bs", "cr"), 30
MODELS = LINEAR, LOGISTIC, COUNT, SURVIVAL = ("linear", "logistic", "count", "survival")
_JOINS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_TESTS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_KEYS = ("formula", "by", "model", "scope")


def identifier(name: str) -> str:
    """How statsmodels knows a key with a dot in it."""
    return name.replace(".", "__")


@dataclass(frozen=True)
class Spline:
    """patsy's B-spline or natural cubic spline, with `df` terms or with these inner `knots`."""

    kind: str
    of: str
    df: int | None = None
    knots: tuple[float, ...] | None = None
    degree: int | None = None

    def __str__(self) -> str:
        given = {"df": self.df, "knots": self.knots and list(self.knots), "degree": self.degree}
        arguments = (f"{name}={value}" for name, value in given.items() if value is not None)
        return f"{self.kind}({', '.join([self.of, *arguments])})"


class Formula:
    """Walks a formula, refuses all that is not on the whitelist, and writes out the rest."""

    def __init__(self, formula: str) -> None:
        self.formula = formula
        self.names: dict[str, None] = {}
        self.words: list[tuple[str, str]] = []
        self.categories: set[str] = set()
        self.numbers: set[str] = set()
        self.splines: list[Spline] = []
        sides = formula.split("~")
        if len(sides) != 2 or len(formula) > MAX_LENGTH:
            raise self.refuse(f"it needs one ~, and at most {MAX_LENGTH} characters")
        left = self.expression(sides[0])
        while isinstance(left, ast.Call) and ast.unparse(left.func) == "I" and len(left.args) == 1:
            left = left.args[0]
        self.yes_or_no = isinstance(left, ast.Compare)
        self.is_an_outcome = isinstance(left, ast.Name)
        response = self.value(left)
        response = response if isinstance(left, ast.Name) else f"I(1.0 * {response})"
        self.response = list(self.names)
        self.text = f"{response} ~ {self.terms(sides[1].strip())}"
        if len(self.names) > MAX_NAMES or not self.response:
            raise self.refuse(
                f"it must name an outcome on the left, and at most {MAX_NAMES} in all"
            )

    def expression(self, code: str) -> ast.expr:
        try:
            return ast.parse(re.sub(r"\bnp\.(?=\w+\()", "", code.strip()), mode="eval").body
        except (SyntaxError, ValueError, MemoryError):
            raise self.refuse("it cannot be read") from None

    def refuse(self, reason: str) -> BadInput:
        return BadInput(
            f"The formula '{self.formula[:MAX_LENGTH]}' is not allowed: {reason}.\nA formula has "
            f"outcomes, keys, numbers, + - * : / **, comparisons, and {', '.join(FUNCTIONS + SPLINES)}; "
            "for example rounds ~ wars + I(wars**2)."
        )

    def terms(self, side: str) -> str:
        if re.fullmatch(r"[A-Za-z][\w.]*", side):  # spares the light commands from loading pandas
            return self.factor(side)
        import patsy

        side = side.translate({ord("^"): "**", ord("{"): "I(", ord("}"): ")", ord("`"): ""})
        if any(float(power) > MAX_POWER for power in re.findall(r"\*\*[ (]*(\d+)", side)):
            raise self.refuse(f"a power is a number up to {MAX_POWER}")
        if re.search(r"\w\s*\*\*", re.sub(r"\w+\(.*\)", "()", side)):
            raise self.refuse("a power goes inside I(), as in I(x**2)")
        try:
            parsed = patsy.ModelDesc.from_formula(_comparisons_as_factors(side)).rhs_termlist
            terms = [[factor.code for factor in term.factors] for term in parsed]
        except Exception as error:
            raise self.refuse(f"it cannot be read ({first_line(error).rstrip('.')})") from None
        written = [":".join(map(self.factor, term)) for term in terms if term]
        return " + ".join(["1" if [] in terms else "0", *written])

    def factor(self, code: str) -> str:
        node = self.expression(code)
        if isinstance(node, ast.Constant):
            raise self.refuse(f"{code} is no term")
        if isinstance(node, ast.Call) and ast.unparse(node.func) in SPLINES and node.args:
            return self.spline(node)
        return self.name(node) or self.value(node)

    def spline(self, node: ast.Call) -> str:
        kind, (of, *sizes) = ast.unparse(node.func), node.args
        arguments = [*(("df", size) for size in sizes), *((k.arg, k.value) for k in node.keywords)]
        allowed: dict[str | None, range] = {"df": range(3, MAX_SPLINE_TERMS + 1)}
        allowed |= (
            {"degree": range(1, 4), "df": range(1, MAX_SPLINE_TERMS + 1)} if kind == "bs" else {}
        )
        given: dict[Any, Any] = {}
        for name, value in arguments:
            text = ast.unparse(value)
            if name == "knots" and re.fullmatch(r"[\[(](-?\d+(\.\d+)?(, ?)?)+[\])]", text):
                given[name] = tuple(sorted(ast.literal_eval(text)))
            elif text.isdecimal() and int(text) in allowed.get(name, ()):
                given[name] = int(text)
        is_too_short = given.get("df", 3) < given.get("degree", 3)
        if len(given) < len(arguments) or ("df" in given) == ("knots" in given) or is_too_short:
            raise self.refuse(
                f"a spline is bs(x, df=5), bs(x, knots=[4, 8], degree=1) or cr(x, df=4), with df from "
                f"its degree to {MAX_SPLINE_TERMS}"
            )
        self.splines.append(Spline(kind, self.value(of), **given))
        return str(self.splines[-1])

    def name(self, node: ast.expr) -> str | None:
        text = ast.unparse(node)
        if not re.fullmatch(r"(game\.|deck\.(\w+\.)?)?[A-Za-z]\w*", text) or isinstance(
            node, ast.Constant
        ):
            return None
        self.names[text] = None
        return identifier(text)

    def power(self, node: ast.expr) -> str:
        text = ast.unparse(node)
        if not re.fullmatch(r"-?\d(\.\d+)?", text) or abs(float(text)) > MAX_POWER:
            raise self.refuse(f"a power is a number up to {MAX_POWER}")
        return text

    def value(self, node: ast.expr) -> str:
        """Arithmetic on columns."""
        if name := self.name(node):
            self.numbers.add(ast.unparse(node))
            return name
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            return repr(node.value)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return f"(-{self.value(node.operand)})"
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            if not any(isinstance(inner, ast.Name) for inner in ast.walk(node.left)):
                raise self.refuse("only a column can be raised to a power")
            return f"({self.value(node.left)} ** {self.power(node.right)})"
        if isinstance(node, ast.BinOp) and type(node.op) in _JOINS:
            return f"({self.value(node.left)} {_JOINS[type(node.op)]} {self.value(node.right)})"
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _TESTS:
            return self.comparison(node)
        if isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords:
            called, inner = ast.unparse(node.func), node.args[0]
            if called == "C" and (name := self.name(inner)):
                self.categories.add(ast.unparse(inner))
                return f"C({name})"
            if called in FUNCTIONS and called != "C":
                text = self.value(inner)
                return called + (text if text.startswith("(") else f"({text})")
        raise self.refuse(f"'{ast.unparse(node)[:60]}' is code")

    def comparison(self, node: ast.Compare) -> str:
        other = node.comparators[0]
        sign = ast.unparse(ast.Compare(ast.Name("a"), node.ops, [ast.Name("b")]))[2:-2]
        word = other.value if isinstance(other, ast.Constant) else None
        if isinstance(word, str) and sign in ("==", "!=") and (name := self.name(node.left)):
            self.words.append((ast.unparse(node.left), word))
            return f"({name} {sign} {word!r})"
        return f"({self.value(node.left)} {sign} {self.value(other)})"


def _comparisons_as_factors(side: str) -> str:
    """`wars + (jokers > 0)` means `wars + I(jokers > 0)`."""
    text, opened, bare = f"({side})", [], set()
    for at, char in enumerate(text):
        if char == "(":
            opened.append(at)
        elif char == ")" and opened:
            opened.pop()
        elif char in "<>=" and opened and not any(text[:n][-1:].isalnum() for n in opened):
            bare.add(opened[-1])
    text = "".join(f"I{char}" if at in bare else char for at, char in enumerate(text))
    return text if 0 in bare else text[1:-1]


@dataclass(frozen=True)
class Fit:
    """A regression to make: in each cell or across the grid, once for each value of `by`."""

    formula: str
    by: tuple[str, ...] = ()
    model: str = LINEAR
    scope: str = "cell"

    @cached_property
    def parsed(self) -> Formula:
        return Formula(self.formula)

    @property
    def left(self) -> str:
        return self.formula.partition("~")[0].strip()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.parsed.names, *self.by]))

    def to_json(self) -> dict[str, Any]:
        return {key: list(self.by) if key == "by" else getattr(self, key) for key in _KEYS}


def read_fits(given: object) -> list[Fit]:
    """One fit or a list of them, each a formula or a mapping."""
    return [_read_fit(item) for item in (given if isinstance(given, list | tuple) else [given])]


def _read_fit(given: object) -> Fit:
    keys = given if isinstance(given, Mapping) else {"formula": given}
    for key in keys:
        if key not in _KEYS:
            raise BadInput(f"A fit has no key '{key}'. {nearest(key, _KEYS)}")
    formula, by = " ".join(str(keys.get("formula")).split()), keys.get("by") or []
    parsed = Formula(formula)
    usual = LOGISTIC if parsed.yes_or_no else LINEAR
    model = Choice(*MODELS).read("A fit's model", keys.get("model", usual))
    if model == SURVIVAL and not parsed.is_an_outcome:
        raise parsed.refuse("the left side of a survival fit is a length by itself, such as turns")
    return Fit(
        formula,
        tuple(map(str, by if isinstance(by, list) else [by])),
        model,
        Choice("cell", "grid").read("A fit's scope", keys.get("scope", "cell")),
    )


def faults(
    fit: Fit, outcomes: Mapping[str, tuple[str, ...]], keys: Mapping[str, object]
) -> Iterator[str]:
    """Why a cell cannot carry the fit. `outcomes` has each with its words, if it is a label."""
    for name in fit.names:
        words = outcomes.get(name)
        if words is None and name not in keys:
            known = [*outcomes, *(key for key in keys if "." not in key)]
            yield f"'{name}' is no outcome or key. {nearest(name, known)}"
            continue
        is_word = bool(words) if name in outcomes else not isinstance(keys[name], int | float)
        if is_word and name in fit.parsed.numbers:
            word = words[0] if words else keys[name]
            yield f"{name} is a word, not a number. Compare it, as in {name} == '{word}'."
        for word in (word for compared, word in fit.parsed.words if compared == name):
            if not is_word:
                yield f"{name} is a number, and never '{word}'. Leave out the quotes."
            elif words and word not in words:
                yield f"{name} is never '{word}'. {nearest(word, words)}"
    if not set(fit.parsed.response) & set(outcomes):
        yield f"its left side names no outcome. {nearest(fit.parsed.response[0], outcomes)}"
