# The rule options and their defaults are in sims/games/president.py.
name: president
