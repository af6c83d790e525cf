"""What a game touches, in plain Python. This is the specification: compiled code must equal it."""
