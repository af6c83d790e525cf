# 75 cards: 15 ranks in 5 suits.
defaults: [standard, _self_]
ranks: 15
suits: 5
