# The rule options and their defaults are in sims/games/ride_the_bus.py.
name: ride_the_bus
