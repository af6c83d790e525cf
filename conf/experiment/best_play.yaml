# @package _global_
# The best play of five games, beside the published figures.
#   cardlab run experiment=best_play
defaults:
  - override /game: blackjack

study: best_play
grid:
  game.replacement: "true"
  game.double: false,true
also:
  - {game: blackjack, game.replacement: true, game.split: true}
  - {game: pig}
  - {game: kuhn, deck.ranks: 3, deck.suits: 1}
  - {game: leduc, deck.ranks: 3, deck.suits: 2}
  - {game: golf}
