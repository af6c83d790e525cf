"""Decks: what they are, how keys and files describe them, and how their cards relate."""
