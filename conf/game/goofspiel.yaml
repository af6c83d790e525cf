# The rule options and their defaults are in sims/games/goofspiel.py.
name: goofspiel
