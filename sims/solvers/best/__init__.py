"""The best play.

In `branching`, chance waits for a pick as a seat does. `survey`, `positions` and `histories` are
drivers that walk such a game. `values` and `equilibrium` solve what they write, `solving` picks
the method, and `describing` puts a solution into words.
"""
