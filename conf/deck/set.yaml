# 81 cards: one for each combination of 4 categories of 3 options.
defaults: [new_deck, _self_]
categories: 4
options: 3
copies: 0
