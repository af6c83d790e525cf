# The rule options and their defaults are in sims/games/golf.py.
name: golf
