# 55 cards: one 1, two 2s, up to ten 10s.
type: triangular
ranks: 10
jokers: 0
joker_probability: 1.0
