# @package _global_
# How many cards does Ride the Bus deal, by starting size?
#   cardlab run experiment=ride_the_bus
defaults:
  - override /game: ride_the_bus

study: ride_the_bus
trials: 1_000_000
grid:
  game.start: range(6,14)
fits:
  - dealt ~ start
