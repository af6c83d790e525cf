# The rule options and their defaults are in sims/games/go_fish.py.
name: go_fish
