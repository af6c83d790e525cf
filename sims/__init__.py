"""Cards, decks, randomness, games and exact solvers. Nothing here knows Hydra, Dask or MLflow."""
