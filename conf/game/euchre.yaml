# The rule options and their defaults are in sims/games/euchre.py.
name: euchre
