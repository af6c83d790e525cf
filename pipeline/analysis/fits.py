"""Regressions on tallies. A fit with frequency weights equals the fit on the raw rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from cardlab.pipeline.analysis import lack_of_fit
from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.design import CannotFit, DesignMatrix, quietly
from cardlab.pipeline.analysis.findings import UNKNOWN, Z95, Estimate
from cardlab.pipeline.analysis.fit_result import FitResult
from cardlab.pipeline.analysis.fit_rows import groups_of, outcomes_in, refuse_if_censored, rows_of
from cardlab.pipeline.analysis.regression import Regression, regress
from cardlab.pipeline.analysis.survival import proportional_hazards
from cardlab.pipeline.config.formulas import LINEAR, SURVIVAL, Fit, identifier
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.config.surfaces import formula_name, right_sides
from cardlab.sims.errors import BadInput, Failure, first_line
from cardlab.sims.sampling.tally import Tally

if TYPE_CHECKING:
    import pandas as pd

C = TypeVar("C", bound=Counted)
MAX_GROUPS, MAX_LEVELS = 60, 200
MOST_ROWS_TRIED = 500_000  # for which other formulas are tried, where one does not suit
# Results are frozen, and copied when they gain a field. A fit is made once for all the copies.
_made: WeakKeyDictionary[Tally, dict[object, list[FitResult]]] = WeakKeyDictionary()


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
            rows, groups = rows_of(fit, alike), groups_of(fit, alike)
            if len(groups) > MAX_GROUPS:
                raise CannotFit(f"`by` makes {len(groups):,} groups, and the limit is {MAX_GROUPS}")
        except (Failure, CannotFit) as failure:
            results.append(FitResult(fit, shared, error=str(failure)))
            continue
        for group in groups or [{}]:
            result = _fitted(FitResult(fit, shared | group, exact=exact), rows, alike)
            if result.lack_of_fit and not result.lack_of_fit.suits:
                result.instead = _that_suits(result, alike)
            results.append(result)
    return results


def _fitted(outcome: FitResult, rows: pd.DataFrame, cells: Sequence[Counted]) -> FitResult:
    fit = outcome.fit
    for name in fit.by:
        rows = rows[rows[identifier(name)] == outcome.where[name]]
    outcome.n = 0 if outcome.exact else int(rows["_count"].sum())
    try:
        if rows.empty:
            raise CannotFit("there are no finished games in this group")
        used = [cells[number] for number in np.unique(rows["_cell"])]
        refuse_if_censored(fit, used)
        outcome.is_of_finished = fit.model != SURVIVAL and any(
            cell.leaves_games_out(name) for cell in used for name in outcomes_in(fit, cell)
        )
        with quietly():
            _estimate(outcome, _design(fit, rows, outcome.exact), cells)
    except CannotFit as reason:
        outcome.error = str(reason)
    except Exception as error:
        outcome.error = f"it cannot be solved ({first_line(error)})"
    return outcome


def _design(fit: Fit, rows: pd.DataFrame, exact: bool) -> DesignMatrix:
    levels = 1
    for name in fit.parsed.names:
        column = rows[identifier(name)]
        if name not in fit.parsed.response and (column == column.iloc[0]).all():
            raise CannotFit(f"{name} has only one value")
        if name in fit.parsed.categories or column.dtype.kind not in "if":
            levels *= column.nunique()
    if levels > MAX_LEVELS:
        raise CannotFit(f"it has {levels:,} categories, and the limit is {MAX_LEVELS}")
    return DesignMatrix(fit.parsed, rows, exact)


def _estimate(outcome: FitResult, design: DesignMatrix, cells: Sequence[Counted]) -> None:
    model, size = outcome.fit.model, len(design.terms)
    if not outcome.exact and outcome.n <= size:
        raise CannotFit(f"{size} terms need more than {outcome.n} games")
    solved = proportional_hazards(design) if model == SURVIVAL else regress(design, model)
    used = [cells[number] for number in np.unique(design.cells)]
    are_paired = not outcome.exact and len({cell.stream for cell in used}) < len(used)
    ses, outcome.cov_type = solved.ses, "nonrobust" if model == SURVIVAL else "HC0"
    if outcome.exact:
        ses, outcome.cov_type = 0 * ses, None
    elif are_paired:  # cells that share their games may err together
        streams = np.unique([cell.stream for cell in cells], return_inverse=True)[1]
        errors = np.zeros((len(cells), len(ses)))
        np.add.at(errors, streams[: len(solved.variances)], np.sqrt(solved.variances))
        ses = np.linalg.norm(errors, axis=0)
        outcome.cov_type += ", added over paired cells"
    rounding = 1e-11 * np.nanmax(abs(solved.params))  # all the error that a perfect fit has
    is_perfect = not outcome.exact and bool((ses < rounding).all())
    for n, name in enumerate(solved.terms):
        term = Estimate(float(solved.params[n]), 0.0 if is_perfect else float(ses[n]), outcome.n)
        if isinstance(solved, Regression):
            term = _with_hidden_error(term, solved.hidden[n]) if solved.finite[n] else UNKNOWN
        written_name = name.replace("__", ".") if "game__" in name or "deck__" in name else name
        outcome.terms[written_name] = term
    outcome.design, outcome.solved = design, solved
    if isinstance(solved, Regression):
        outcome.r_squared = solved.r_squared
    elif not outcome.exact:
        outcome.censored = int(design.rows["_count"][~design.rows["_ended"]].sum())
    if isinstance(solved, Regression) and model == LINEAR:
        freedom = design.weights.sum() - (0 if outcome.exact else size)
        outcome.residual_sd = math.sqrt(solved.deviance / freedom)
    if len(used) > 1:
        outcome.lack_of_fit = lack_of_fit.tested(solved.misses(design), outcome.exact, are_paired)


def _with_hidden_error(term: Estimate, hidden: float) -> Estimate:
    if not term.n or hidden <= max(0.01 * term.se**2, 1e-18):
        return term
    reach = Z95 * math.sqrt(term.se**2 + hidden)
    return term.within(term.value - reach, term.value + reach)


def _keys_that_vary(fit: Fit, cells: Sequence[Counted]) -> list[str]:
    """The fit's own keys, and those that it would need to tell the cells apart."""
    first = cells[0]
    names = [name for name in fit.parsed.names if name not in first.columns]
    others = (formula_name(key, first.variables, first.columns) for key in first.params)

    def settings(chosen: Sequence[str]) -> int:
        return len({tuple(written(cell.variables.get(name)) for name in chosen) for cell in cells})

    for name in others:
        is_a_rule = name not in ("seed", "trials") and all(name in c.variables for c in cells)
        if name and is_a_rule and settings([*names, name]) > settings(names):
            names.append(name)
    return names


def _that_suits(result: FitResult, cells: Sequence[Counted]) -> str | None:
    """The simplest formula that was tried on the same games, and suits their cells."""
    assert result.design
    if len(result.design.rows) > MOST_ROWS_TRIED:
        return None
    fit, used = result.fit, [cells[number] for number in np.unique(result.design.cells)]
    own = [n for n in fit.parsed.names if n in used[0].columns and n not in fit.parsed.response]
    for terms in right_sides(_keys_that_vary(fit, used), [cell.variables for cell in used]):
        other = replace(fit, formula=f"{fit.left} ~ {' + '.join([*own, *terms])}")
        try:
            rows = rows_of(other, used)
        except BadInput:  # it is too long
            continue
        tried = _fitted(FitResult(other, result.where, exact=result.exact), rows, used)
        if not tried.error and (not tried.lack_of_fit or tried.lack_of_fit.suits):
            return other.formula
    return None
