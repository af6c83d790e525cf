# The rule options and their defaults are in sims/games/gin_rummy.py.
name: gin_rummy
