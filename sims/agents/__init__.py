"""Players. Each sees a game only through `engine.state.State`, and is compiled once for all games.

seating     who plays each seat, and whole trials with them
history     what one seat has seen, in order
sampler     determinizations: deals and secrets that fit that history, by their true chances
search      simulations from a copy at the decision
tree        what they have found
diary       what the players thought of a game, for a playtest
human       a person at the terminal
"""
