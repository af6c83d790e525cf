# The rule options and their defaults are in sims/games/leduc.py.
name: leduc
