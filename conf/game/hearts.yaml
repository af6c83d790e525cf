# The rule options and their defaults are in sims/games/hearts.py.
name: hearts
