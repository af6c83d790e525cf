# 66 cards: 11 ranks in 6 suits.
type: ranked
ranks: 11
suits: 6
