# The rule options and their defaults are in sims/games/beggar_my_neighbour.py.
name: beggar_my_neighbour
