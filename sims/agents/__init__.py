"""Players. Each sees a game only through `engine.state.State`, and is compiled once for all games.

player      the protocol, and `registry` the kinds of player by name
search/     `flat`, `mcts` and `peek`
learned/    `learned`, `learned_rules` and `exploit`, with their training
solved      playing from a solution
perfect     searching a patience whose deal is known
human       a person, and `terminal` their table
network/    the network that a learned player is, and that a search can follow
seating     whole trials with these players, from Python
game_loop   the compiled loop that plays them, and `job` what it is given
strategies  what must be made before a player can play
statistics  how a game went, for a playtest
"""
