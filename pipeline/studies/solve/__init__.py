"""The best play, and its value."""
