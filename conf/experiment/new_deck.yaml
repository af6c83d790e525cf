# @package _global_
# The figures of the paper on the new deck, beside exact counts.
#   cardlab run experiment=new_deck
defaults:
  - override /game: null

study: new_deck
grid:
  deck: standard,new_deck
