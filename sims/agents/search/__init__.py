"""Players that search, from what their seat has seen.

`history` keeps that. `sampler` finds determinizations that fit it, which `replay` tests. `ismcts`
simulates games from those, and `tree` keeps the results. `player` puts them at the table.
"""
