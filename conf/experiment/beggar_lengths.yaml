# @package _global_
# How long is Beggar-my-neighbour, and how fast does its tail fall?
#   cardlab run experiment=beggar_lengths
defaults:
  - override /game: beggar_my_neighbour

study: beggar_lengths
trials: 2_000_000
fits:
  - cards ~ tricks
