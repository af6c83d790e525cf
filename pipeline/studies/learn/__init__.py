"""A player learns the game."""
