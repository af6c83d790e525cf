"""One file a game. `NAME_tuned.py` and `NAME_exact.py` beside it are found by their names."""
