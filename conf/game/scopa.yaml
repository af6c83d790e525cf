# The rule options and their defaults are in sims/games/scopa.py.
name: scopa
