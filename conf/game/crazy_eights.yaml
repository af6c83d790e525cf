# The rule options and their defaults are in sims/games/crazy_eights.py.
name: crazy_eights
