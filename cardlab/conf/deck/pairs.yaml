# 55 cards: one 1, two 2s, up to ten 10s.
type: triangular
ranks: 10
