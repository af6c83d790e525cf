# @package _global_
# The joker question as it was first tried: 200 games, about half of them with jokers.
#   cardlab run experiment=war_question
defaults:
  - override /game: war

study: war_jokers
trials: 200
deck:
  jokers: 2
  joker_probability: 0.5
