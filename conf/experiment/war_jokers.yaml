# @package _global_
# What do jokers do to War? A hypothesis in five parts.
#   cardlab run experiment=war_jokers
defaults:
  - override /game: war

study: war_jokers
trials: 1_000_000
deck:
  jokers: 2
grid:
  deck.joker_probability: 0,0.25,0.5,0.75,1
