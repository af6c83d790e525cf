# @package _global_
# The joker question under every pickup and short-war rule.
#   cardlab run experiment=war_rules
defaults:
  - override /game: war

study: war_rules
trials: 400_000
deck:
  jokers: 2
  joker_probability: 0.5
grid:
  game.pickup: shuffled,winner_first,p1_first,last_played_first,high_first,reshuffle
  game.short_war: lose,last_card
