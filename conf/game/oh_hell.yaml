# The rule options and their defaults are in sims/games/oh_hell.py.
name: oh_hell
