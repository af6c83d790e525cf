# The rule options and their defaults are in sims/games/cribbage.py.
name: cribbage
