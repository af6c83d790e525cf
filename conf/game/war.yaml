# The rule options and their defaults are in sims/games/war.py.
name: war
