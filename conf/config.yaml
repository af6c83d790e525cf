# Every setting of a launch, with its default. Later entries win, and the command line over all.
defaults:
  - _self_
  - game: war         # game=NAME, or game=./FILE.py
  - deck: standard    # deck=NAME, or deck=./FILE.csv
  - cluster: local
  - experiment: null  # experiment=NAME, or experiment=./FILE.yaml

trials: 100_000  # games a cell; with a precision, the ceiling
seed: 0          # another seed gives independent games
bots: random     # the players by seat, such as [mcts:1000,random]
decks: []        # a deck for each seat, such as [./red.csv, ./blue.csv]
goal: null       # wins or points, in place of the game's own GOAL
method: sample   # or exact
plain: false     # play in plain Python

grid: {}         # the axes, in a file: `game.start: range(6,14)`
also: []         # further grids of the same study
together: []     # axes that move in step, such as [game.players, game.hand]
design: grid     # or sobol, latin or random: a sample of the grid, which may have intervals
points: 64       # the cells of such a sample

precision:       # stop a cell when its interval is narrow enough: set absolute or relative
  outcome: null
  value: null
  absolute: null
  relative: null
  confidence: 0.95
  minimum: null  # the least number of games
  difference: false  # with paired, watch each cell's difference from the first

paired: false    # all cells play the same deals and dice
paired_by: []    # pair only cells that agree in these keys, such as [game]
playtest: null   # the effort of a playtest; 1 takes from one to five minutes
want: []         # what a search should find, such as [turns=30]
settings: 400    # the most settings that a search tries

fits: null       # regressions; null takes the game's own
ratios: {}       # ratios of means, such as {edge: won/bet}
study: null      # a study module: a name, or a Python file
joint: []        # lists of outcomes to count together, for a study module
name: null       # the name of the run
tags: {}         # for MLflow, such as {ticket: 42}
question: null   # the question at the top of the report
outcome: null    # the outcome that tables and plots lead with

log: true        # false plays and prints, and stores nothing
resume: true     # false ignores checkpoints
patience: 600    # seconds to wait for lost workers or a lost store
