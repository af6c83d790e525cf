"""statsmodels' own result for a fit, which users get as `fit.result`."""

import numpy as np
from statsmodels.genmod.generalized_linear_model import GLM, GLMResults
from statsmodels.iolib.summary import Summary

from cardlab.pipeline.analysis.design import DesignMatrix
from cardlab.pipeline.analysis.regression import Regression, family_of
from cardlab.pipeline.analysis.survival import Hazards
from cardlab.pipeline.config.formulas import COUNT, LINEAR, LOGISTIC, Fit

R_SQUARED = {LINEAR: "R-squared:", LOGISTIC: "Pseudo R-squ. (McFadden):", COUNT: "Deviance R-squ.:"}


class ResultsOfGames(GLMResults):
    """With frequency weights, statsmodels would take each distinct row for one observation."""

    def __init__(self, fitted: GLMResults, fit: Fit, games: int, r_squared: float | None) -> None:
        params, covariance = np.asarray(fitted.params), np.asarray(fitted.normalized_cov_params)
        super().__init__(fitted.model, params, covariance, fitted.scale, fitted.cov_type)
        self.asked, self.nobs, self.rsquared = fit, games, r_squared

    def pseudo_rsquared(self, kind: str = "") -> float | None:
        return self.rsquared

    def summary(self, alpha: float = 0.05) -> Summary:
        share = "" if self.rsquared is None else f"{self.rsquared:.3f}"
        left = [
            ("Dep. Variable:", [self.asked.left]),
            ("Model:", [self.asked.model]),
            ("Covariance Type:", [self.cov_type]),
        ]
        right = [
            ("No. Observations:", [str(self.nobs or "exact")]),
            ("Terms:", [str(len(self.params))]),
            (R_SQUARED.get(self.asked.model, ""), [share]),
        ]
        summary = Summary()
        summary.add_table_2cols(self, "Regression Results", left, right)
        summary.add_table_params(self, alpha=alpha, use_t=False)
        return summary


def _wrapped(fitted: GLMResults, fit: Fit, games: int, r_squared: float | None) -> ResultsOfGames:
    """In statsmodels' own wrapper, which gives each term its name."""
    return type(fitted)(ResultsOfGames(fitted, fit, games, r_squared))


def of_regression(design: DesignMatrix, solved: Regression, fit: Fit, games: int) -> ResultsOfGames:
    model = GLM.from_formula(
        design.text,
        design.frame(slice(None)),
        eval_env=design.names,
        family=family_of(fit.model),
        freq_weights=design.weights,
    )
    model.data.xnames = design.terms
    is_perfect = solved.deviance <= 1e-18 * games  # which would divide by zero
    scale = None if fit.model == LINEAR and games and not is_perfect else 1.0
    fitted = model.fit(solved.params, 2, cov_type="HC0", scale=scale)
    return _wrapped(fitted, fit, games, solved.r_squared)


def of_hazards(solved: Hazards, fit: Fit, games: int) -> ResultsOfGames:
    import pandas as pd

    unnamed = solved.table.model(solved.table.terms, solved.params)
    terms = pd.DataFrame(unnamed.exog, columns=solved.terms)
    model = GLM(unnamed.endog, terms, unnamed.family, offset=unnamed.offset, hasconst=False)
    return _wrapped(model.fit(solved.params, 2), fit, games, None)
