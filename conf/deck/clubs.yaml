# 60 cards: 15 ranks in 4 suits.
defaults: [standard, _self_]
ranks: 15
suits: 4
