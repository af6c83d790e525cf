"""Overrides and YAML files become a tree of keys for each cell. Loads neither MLflow nor Dask."""
