"""Regressions on tallies. A GLM with frequency weights equals the fit on the raw rows."""

from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.findings import Estimate, finite, rounded
from cardlab.pipeline.config.formulas import FUNCTIONS, Fit, identifier
from cardlab.pipeline.config.plan import written
from cardlab.sims.errors import first_line
from cardlab.sims.tally import Tally

if TYPE_CHECKING:
    import pandas as pd

C = TypeVar("C", bound=Counted)
MAX_GROUPS, MAX_LEVELS = 60, 200
NOT_A_NUMBER = "a term is not a number in some games, such as log(0)"
_NAMES = {name: getattr(np, name) for name in FUNCTIONS[2:]}
# Results are frozen, and copied when they gain a field. A fit is made once for all the copies.
_made: WeakKeyDictionary[Tally, dict[object, list[FitResult]]] = WeakKeyDictionary()
_lock = threading.Lock()  # silencing warnings is global


class CannotFit(Exception):
    pass


@dataclass(eq=False)
class FitResult:
    """One regression. `result` is statsmodels' own. One that cannot be made has an `error`."""

    fit: Fit
    where: dict[str, Any]
    n: int = 0
    exact: bool = False
    terms: dict[str, Estimate] = field(default_factory=dict)
    r_squared: float | None = None
    residual_sd: float | None = None
    error: str | None = None
    result: Any = None

    def __repr__(self) -> str:
        return f"<fit {self.title}: {self.equation}>"

    @property
    def group(self) -> str:
        return ", ".join(f"{name}={written(value)}" for name, value in self.where.items())

    @property
    def title(self) -> str:
        return self.fit.formula + (f" [{self.group}]" if self.where else "")

    @property
    def equation(self) -> str:
        """`y = 0.12 + 0.500 x`, with each term rounded to its error."""
        if self.error:
            return f"cannot be fitted: {self.error}"
        parts = []
        for name, term in self.terms.items():
            size = abs(term.value)
            number = rounded(size, term.se) if term.se > 1e-9 else f"{round(size, 9):.5g}"
            parts += ["−" if term.value < 0 else "+", number + f" {name}" * (name != "Intercept")]
        left = f"logit P({self.fit.left})" if self.fit.model == "logistic" else self.fit.left
        return f"{left} = {'−' * (parts[0] == '−')}{' '.join(parts[1:])}"

    @property
    def quality(self) -> str:
        share = "" if self.r_squared is None else f"R² = {self.r_squared:.4f}, "
        return share + ("exact" if self.exact else f"n = {self.n:,}")

    @property
    def summary(self) -> str:
        """Each term with its standard error."""
        terms = ", ".join(f"{name} {term}" for name, term in self.terms.items())
        return self.equation if self.error else f"{terms} ({self.quality})"

    def to_json(self) -> dict[str, Any]:
        terms = {
            n: {"estimate": finite(t.value), "se": finite(t.se)} for n, t in self.terms.items()
        }
        return {
            "formula": self.fit.formula,
            "model": self.fit.model,
            "where": self.where,
            "n": self.n,
            "r_squared": self.r_squared,
            "residual_sd": self.residual_sd,
            "terms": terms,
            "equation": self.equation,
            "error": self.error,
        }


def independent(cells: Sequence[C]) -> list[C]:
    """Cells that differ only in their budget share trials, so only the largest is kept."""
    largest: dict[tuple[str, bool], C] = {}
    for cell in sorted(cells, key=lambda cell: cell.trials):
        largest[cell.identity, cell.exact] = cell
    return [cell for cell in cells if largest[cell.identity, cell.exact] is cell]


def fit_cells(fit: Fit, cells: Sequence[Counted]) -> list[FitResult]:
    """The fit on these cells together, once for each group. Exact cells are fitted apart."""
    made = _made.setdefault(cells[0].tally, {})
    key = (fit, *((id(cell.tally), cell.label) for cell in cells))
    if key not in made:
        made[key] = _fit_groups(fit, cells)
    return made[key]


def _fit_groups(fit: Fit, cells: Sequence[Counted]) -> list[FitResult]:
    results = []
    for exact in dict.fromkeys(cell.exact for cell in cells):
        alike = independent([cell for cell in cells if cell.exact == exact])
        mixed = any(cell.exact != exact for cell in cells)
        shared = {"method": alike[0].params["method"]} if mixed else {}
        rows, groups = _rows(fit, alike), _groups(fit, alike)
        if len(groups) > MAX_GROUPS:
            error = f"`by` makes {len(groups):,} groups, and the limit is {MAX_GROUPS}"
            results.append(FitResult(fit, shared, error=error))
            continue
        for group in groups or [{}]:
            chosen = rows
            for name, value in group.items():
                chosen = chosen[chosen[identifier(name)] == value]
            results.append(_fitted(FitResult(fit, shared | group, exact=exact), chosen))
    return results


def _key_value(cell: Counted, name: str) -> Any:
    value = cell.variables[name]
    return (
        value
        if type(value) in (int, float)
        else int(value)
        if type(value) is bool
        else written(value)
    )


def _rows(fit: Fit, cells: Sequence[Counted]) -> pd.DataFrame:
    import pandas as pd

    frames = []
    for cell in cells:
        frame = cell.counts(*(name for name in cell.columns if name in fit.names))
        for name in (name for name in fit.names if name not in cell.columns):
            frame[identifier(name)] = _key_value(cell, name)
        frames.append(frame)
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]


def _groups(fit: Fit, cells: Sequence[Counted]) -> list[dict[str, Any]]:
    """The groups that were seen, and those that the jokers promise though no game fell in them."""
    found: set[tuple[Any, ...]] = set()
    for cell in cells if fit.by else ():
        outcomes = [name for name in fit.by if name in cell.columns]
        keys = {name: _key_value(cell, name) for name in fit.by if name not in outcomes}
        seen: list[dict[str, Any]] = [{}]
        if outcomes == ["jokers"]:
            chance = cell.params.get("deck.joker_probability", 1)
            seen = [
                {"jokers": n} for n, p in ((0, 1 - chance), (cell.facts["jokers"], chance)) if p
            ]
        elif outcomes:
            seen = cell.counts(*outcomes)[outcomes].to_dict("records")
        found.update(tuple((keys | row)[name] for name in fit.by) for row in seen)
    return [dict(zip(fit.by, values, strict=True)) for values in sorted(found)]


def _fitted(outcome: FitResult, rows: pd.DataFrame) -> FitResult:
    outcome.n = 0 if outcome.exact else int(rows["_count"].sum())
    try:
        with _lock, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            _estimate(outcome, rows)
    except CannotFit as reason:
        outcome.error = str(reason)
    except Exception as error:
        outcome.error = f"statsmodels says: {first_line(error)}"
    return outcome


def _model(fit: Fit, rows: pd.DataFrame, exact: bool) -> Any:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    if rows.empty:
        raise CannotFit("there are no finished games in this group")
    levels = 1
    for name in fit.parsed.names:
        column = rows[identifier(name)]
        if name not in fit.parsed.response and (column == column.iloc[0]).all():
            raise CannotFit(f"{name} has only one value")
        if name in fit.parsed.categories or column.dtype.kind not in "if":
            levels *= column.nunique()
    if levels > MAX_LEVELS:
        raise CannotFit(f"it has {levels:,} categories, and the limit is {MAX_LEVELS}")
    weights = rows["_count"].to_numpy(float) * (1e9 if exact else 1)
    data = rows.astype(
        {
            name: float
            for name, kind in rows.dtypes.items()
            if kind.kind == "i" and name not in map(identifier, fit.parsed.categories)
        }
    )
    family = families.Binomial() if fit.model == "logistic" else families.Gaussian()
    try:
        return GLM.from_formula(
            fit.parsed.text,
            data,
            eval_env=_NAMES,
            family=family,
            freq_weights=weights,
            missing="raise",
        )
    except Exception as error:
        if any(word in str(error).lower() for word in ("missing", "nan", "null")):
            raise CannotFit(NOT_A_NUMBER) from None
        raise


def _estimate(outcome: FitResult, rows: pd.DataFrame) -> None:
    fit, model = outcome.fit, _model(outcome.fit, rows, outcome.exact)
    x, y, weights = model.exog, model.endog, model.freq_weights
    n, size = weights.sum(), x.shape[1]
    if not (np.isfinite(y).all() and np.isfinite(x).all()):
        raise CannotFit(NOT_A_NUMBER)
    if n <= size:
        raise CannotFit(f"{size} terms need more than {n:.0f} games")
    if not size or np.linalg.matrix_rank(x / np.maximum(abs(x).max(0), 1e-300)) < size:
        raise CannotFit("one term follows from the others, or has only one value")
    if fit.model == "logistic" and set(y) != {0, 1}:
        raise CannotFit("a logistic fit needs a left side that is sometimes 0, and otherwise 1")
    linear = fit.model == "linear"
    options: dict[str, Any] = {"maxiter": 1} if linear else {}  # least squares needs one step
    if linear and np.allclose(x @ np.linalg.lstsq(x, y)[0], y, rtol=0, atol=1e-9):
        options["scale"] = 1.0  # or a perfect fit would divide by zero
    result = model.fit(cov_type="HC0", **options)
    residuals, centred = y - result.mu, y - np.average(y, weights=weights)
    left, total = np.dot(weights, residuals**2), np.dot(weights, centred**2)
    if linear:
        outcome.r_squared = float(1 - left / total) if total else None
        outcome.residual_sd = math.sqrt(left / (n if outcome.exact else n - size))
    elif not result.converged or abs(residuals).max() < 1e-6 or abs(x @ result.params).min() > 15:
        raise CannotFit("the terms separate the two results completely")
    else:
        share = np.average(y, weights=weights)
        null = n * (share * math.log(share) + (1 - share) * math.log(1 - share))
        outcome.r_squared = float(1 - result.llf / null)  # McFadden's
    names = [
        name.replace("game__", "game.").replace("deck__", "deck.") for name in model.exog_names
    ]
    for name, value, se in zip(names, result.params, result.bse, strict=True):
        outcome.terms[name] = Estimate(float(value), 0.0 if outcome.exact else float(se), outcome.n)
    outcome.result = result
