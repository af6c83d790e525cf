# 52 cards: 13 ranks in 4 suits. Add jokers with deck.jokers=2.
type: ranked
ranks: 13
suits: 4
packs: 1
jokers: 0
joker_probability: 1.0
aces: low
