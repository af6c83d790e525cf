# 60 cards: 15 ranks in 4 suits.
type: ranked
ranks: 15
suits: 4
