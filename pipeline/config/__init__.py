"""Overrides and YAML files become a checked plan. Loads neither MLflow nor Dask."""
