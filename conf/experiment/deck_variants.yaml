# @package _global_
# Does the new deck play differently? Shed on every deck, and Triads.
#   cardlab run experiment=deck_variants
defaults:
  - override /game: shed

study: deck_variants
trials: 100_000
grid:
  deck: standard,new_deck,set,even_quads,pairs,clubs,raj,trumpet
  game.players: 2,3,4
  # All seats at random, and then the first seat alone with the other strategy.
  game.strategy: [random, [keep_options, random]]
also:
  - {game: triads, deck: new_deck, deck.copies: [1, 2, 3, 4, 5], method: exact}
  - {game: shed, deck: [standard, new_deck], bots: [[mcts:100, random]], trials: 4000}
fits:
  - {formula: turns ~ connection, by: [players, strategy, bots]}
