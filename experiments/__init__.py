"""One module a study: the findings, plots and tables that only this study has."""
