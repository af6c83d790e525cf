# The rule options and their defaults are in sims/games/poker_hands.py.
name: poker_hands
