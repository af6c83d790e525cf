# The rule options and their defaults are in sims/games/shed.py.
name: shed
