"""The best play. No step of it samples.

branching    a dealer for which chance waits for a pick, as a seat does
worlds       the graph of all the game's states, merged by their keys
beliefs      from that, the positions of seats who know the same; `values` solves them
histories    or else the tree of what two rivals know; `equilibrium` solves that
graph        the records that these write
solving      which method suits a game, and `relation` whose side each seat is on
solution     the result as a strategy, and `describing` in words
"""
