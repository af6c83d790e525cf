# The rule options and their defaults are in sims/games/pig.py.
name: pig
