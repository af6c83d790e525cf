"""Many trials of a cell, and the tallies that they add up to."""
