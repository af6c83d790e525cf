# @package _global_
# Which of the new deck's numbers decide how long Shed lasts? A sample of a grid of decks.
#   cardlab run experiment=deck_design
defaults:
  - override /game: shed
  - override /deck: new_deck

question: How do the new deck's categories, options and copies change the length of Shed?
trials: 20_000
design: sobol
points: 32
grid:
  deck.categories: range(2,5)
  deck.options: range(3,6)
  deck.copies: range(2,9)
