# The rule options and their defaults are in sims/games/kuhn.py.
name: kuhn
