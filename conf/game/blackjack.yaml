# The rule options and their defaults are in sims/games/blackjack.py.
name: blackjack
