# 66 cards: 11 ranks in 6 suits.
defaults: [standard, _self_]
ranks: 11
suits: 6
