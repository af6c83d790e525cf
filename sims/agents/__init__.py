"""Players. Each sees a game only through `engine.state.State`, and is compiled once for all games.

seating     who plays each seat, and whole trials with them
game_loop   the driver of real games; `job` has the words that it is given
strategies  what must be made before it can play, and `equipment` the same in memory
history     what one seat has seen, in order
sampler     determinizations: deals and secrets that fit that history, by their true chances
search      simulations from a copy at the decision
tree        what they have found
diary       what the players thought of a game, for a playtest
learned/    a network that plays, and training/ how it is made
solved      playing from a solution
perfect     searching a patience whose deal is known
human       a person at the terminal
"""
