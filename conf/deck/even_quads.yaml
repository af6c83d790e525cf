# 64 cards: one for each combination of 3 categories of 4 options.
defaults: [new_deck, _self_]
categories: 3
options: 4
copies: 0
