# @package _global_
# Which decks of categories and options have a good size, and how connected are they?
#   cardlab run experiment=deck_sizes
defaults:
  - override /game: null
  - override /deck: new_deck

study: deck_sizes
grid:
  deck.categories: range(2,7)
  deck.options: range(2,7)
  deck.copies: range(1,7)
