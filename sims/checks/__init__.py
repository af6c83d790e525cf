"""What is checked of a game: before any work, during a run, and by `cardlab check`."""
