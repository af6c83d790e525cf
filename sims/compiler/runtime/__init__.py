"""Python's side of a running program."""
