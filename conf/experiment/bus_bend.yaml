# @package _global_
# Where does Ride the Bus stop growing with its start? The deck runs out, and the line bends.
#   cardlab run experiment=bus_bend
defaults:
  - override /game: ride_the_bus

study: ride_the_bus
trials: 200_000
grid:
  game.start: range(4,27)
fits:
  - dealt ~ start
  - dealt ~ cr(start, knots=[9,11,13,15,17,19,22])
