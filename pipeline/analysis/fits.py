"""Regressions on tallies. A fit with frequency weights equals the fit on the raw rows."""

from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.design import KEPT_VALUES, CannotFit, DesignMatrix
from cardlab.pipeline.analysis.findings import UNKNOWN, Z95, Estimate, rounded
from cardlab.pipeline.analysis.regression import Regression, family_of, regress
from cardlab.pipeline.config.formulas import FUNCTIONS, Fit, identifier
from cardlab.pipeline.config.overrides import written
from cardlab.sims.errors import Failure, first_line
from cardlab.sims.sampling.tally import Tally

if TYPE_CHECKING:
    import pandas as pd

C = TypeVar("C", bound=Counted)
MAX_GROUPS, MAX_LEVELS = 60, 200
MAX_CONDITION = 1e7  # past which statsmodels, on the unscaled columns, is not to be believed
EXACT_WEIGHT = 1e9  # statsmodels takes weights for counts, so probabilities are scaled up
ROBUST, PAIRED = "HC0", "HC0, added over paired cells"
_NAMES = {name: getattr(np, name) for name in FUNCTIONS[2:]}
# Results are frozen, and copied when they gain a field. A fit is made once for all the copies.
_made: WeakKeyDictionary[Tally, dict[object, list[FitResult]]] = WeakKeyDictionary()
_lock = threading.Lock()  # silencing warnings is global


@dataclass(eq=False)
class FitResult:
    """One regression. One that cannot be made has an `error`."""

    fit: Fit
    where: dict[str, Any]
    n: int = 0
    exact: bool = False
    terms: dict[str, Estimate] = field(default_factory=dict)
    r_squared: float | None = None
    residual_sd: float | None = None
    error: str | None = None
    design: DesignMatrix | None = None
    solved: Regression | None = None
    cov_type: str | None = None  # an exact fit has no errors

    @property
    def infinite(self) -> list[str]:
        """The terms that have no finite estimate, since some group always has the same result."""
        return [name for name, term in self.terms.items() if math.isnan(term.value)]

    @cached_property
    def result(self) -> Any:
        """statsmodels' result in the formula's own terms. None where it is too large, or unsound."""
        from statsmodels.genmod.generalized_linear_model import GLM

        design, solved = self.design, self.solved
        if not design or not solved or self.infinite or solved.condition > MAX_CONDITION:
            return None
        if len(design.rows) * len(design.terms) > KEPT_VALUES / 2:
            return None
        linear, data = self.fit.model == "linear", design.frame(slice(None))
        weights = data["_count"].to_numpy(float) * (EXACT_WEIGHT if self.exact else 1)
        family = family_of(self.fit.model)
        perfect = linear and solved.deviance < 1e-18 * self.n  # which would divide by zero
        with _lock, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            model = GLM.from_formula(
                self.fit.parsed.text, data, eval_env=_NAMES, family=family, freq_weights=weights
            )
            return model.fit(
                solved.params, 2, cov_type="HC0", scale=1.0 if perfect or self.exact else None
            )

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
            if name in self.infinite:
                parts += ["+", f"(no finite estimate) {name}"]
                continue
            error = (term.high - term.value) / Z95
            number = rounded(size, error) if error > 1e-9 else f"{round(size, 9):.5g}"
            parts += [
                "−" if term.value < 0 else "+",
                number + (f" {name}" if name != "Intercept" else ""),
            ]
        left = f"logit P({self.fit.left})" if self.fit.model == "logistic" else self.fit.left
        return f"{left} = {parts[0].strip('+')}{' '.join(parts[1:])}"

    @property
    def quality(self) -> str:
        share = "" if self.r_squared is None else f"R² = {self.r_squared:.4f}, "
        return share + ("exact" if self.exact else f"n = {self.n:,}")

    @property
    def summary(self) -> str:
        """Each term with its standard error."""
        terms = self.listed(", ")
        return self.equation if self.error else f"{terms} ({self.quality})"

    def listed(self, between: str) -> str:
        return between.join(
            f"{name} {'has no finite estimate' if name in self.infinite else term}"
            + (
                f" (rests on few games: ± {(term.high - term.value) / Z95:.2g})"
                if term.bounds
                else ""
            )
            for name, term in self.terms.items()
        )

    def to_json(self) -> dict[str, Any]:
        terms = {name: term.to_json() for name, term in self.terms.items()}
        return {
            "formula": self.fit.formula,
            "model": self.fit.model,
            "cov_type": self.cov_type,
            "where": self.where,
            "n": self.n,
            "r_squared": self.r_squared,
            "residual_sd": self.residual_sd,
            "terms": terms,
            "equation": self.equation,
            "no_finite_estimate": self.infinite,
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
        try:
            rows, groups = _rows(fit, alike), _groups(fit, alike)
        except Failure as failure:
            results.append(FitResult(fit, shared, error=str(failure)))
            continue
        if len(groups) > MAX_GROUPS:
            error = f"`by` makes {len(groups):,} groups, and the limit is {MAX_GROUPS}"
            results.append(FitResult(fit, shared, error=error))
            continue
        for group in groups or [{}]:
            chosen = rows
            for name, value in group.items():
                chosen = chosen[chosen[identifier(name)] == value]
            results.append(_fitted(FitResult(fit, shared | group, exact=exact), chosen, alike))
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
    for number, cell in enumerate(cells):
        frame = cell.counts(*(name for name in cell.columns if name in fit.names))
        for name in (name for name in fit.names if name not in cell.columns):
            frame[identifier(name)] = _key_value(cell, name)
        frame["_cell"] = np.int16(number)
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


def _fitted(outcome: FitResult, rows: pd.DataFrame, cells: Sequence[Counted]) -> FitResult:
    outcome.n = 0 if outcome.exact else int(rows["_count"].sum())
    try:
        with _lock, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            _estimate(outcome, _design(outcome.fit, rows), cells)
    except CannotFit as reason:
        outcome.error = str(reason)
    except Exception as error:
        outcome.error = f"it cannot be solved ({first_line(error)})"
    return outcome


def _design(fit: Fit, rows: pd.DataFrame) -> DesignMatrix:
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
    return DesignMatrix(fit.parsed.text, rows, set(map(identifier, fit.parsed.categories)), _NAMES)


def _estimate(outcome: FitResult, design: DesignMatrix, cells: Sequence[Counted]) -> None:
    weights, size = design.rows["_count"].to_numpy(float), len(design.terms)
    if not outcome.exact and outcome.n <= size:
        raise CannotFit(f"{size} terms need more than {outcome.n} games")
    weights = weights * (EXACT_WEIGHT if outcome.exact else 1)
    solved = regress(design, outcome.fit.model, weights, design.rows["_cell"].to_numpy())
    streams = np.unique([cell.stream for cell in cells], return_inverse=True)[1]
    ses, outcome.cov_type = solved.ses, ROBUST
    if outcome.exact:
        ses, outcome.cov_type = 0 * ses, None
    elif len(set(streams)) < len(cells):  # cells that share their games may err together
        errors = np.zeros((len(cells), size))
        np.add.at(errors, streams[: len(solved.variances)], np.sqrt(solved.variances))
        ses, outcome.cov_type = np.linalg.norm(errors, axis=0), PAIRED
    for n, name in enumerate(design.terms):
        term = Estimate(float(solved.params[n]), float(ses[n]), outcome.n)
        if not outcome.exact and solved.hidden[n] > max(0.01 * term.se**2, 1e-18):
            reach = Z95 * math.sqrt(term.se**2 + solved.hidden[n])
            term = term.within(term.value - reach, term.value + reach)
        written_name = name.replace("__", ".") if "game__" in name or "deck__" in name else name
        outcome.terms[written_name] = term if solved.finite[n] else UNKNOWN
    outcome.r_squared, outcome.design, outcome.solved = solved.r_squared, design, solved
    if outcome.fit.model == "linear":
        freedom = weights.sum() - size * (not outcome.exact)
        outcome.residual_sd = math.sqrt(solved.deviance / freedom)
