# 75 cards: 15 ranks in 5 suits.
type: ranked
ranks: 15
suits: 5
