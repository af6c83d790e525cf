# @package _global_
# Eight classic games, each with and without a common house rule, on the same deals.
#   cardlab run experiment=house_rules
defaults:
  - override /game: hearts

study: house_rules
trials: 50_000
fits: []
paired_by: [game, bots]
grid:
  bots: steady,[steady,random]
  game.jack: false,true
also:
  - {game: euchre, bots: [steady, [steady, random]], game.stick: [false, true]}
  - {game: gin_rummy, bots: [steady, [steady, random]], game.oklahoma: [false, true]}
  - {game: cribbage, bots: [steady, [steady, random]], game.target: [121, 61]}
  - {game: go_fish, bots: [steady, [steady, random]], game.lucky_draw: [true, false]}
  - {game: goofspiel, bots: [steady, [steady, random]], game.carry_over: [false, true]}
  - {game: scopa, bots: [steady, [steady, random]], game.napola: [false, true]}
  - {game: president, bots: [steady, [steady, random]], game.twos_clear: [false, true]}
