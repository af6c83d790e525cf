"""Players that search, and use only what their seat has seen.

A world is a deal, with secret picks, under which the game replays to all that the seat saw. Each
simulation replays the game in one world, and plays on. Python runs this code, and the compiler
compiles it, so both reach the same moves.
"""
