"""Each cell of a grid, once."""
