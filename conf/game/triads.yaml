# The rule options and their defaults are in sims/games/triads.py.
name: triads
