# 63 cards: 27 Complete and 36 Characteristic (Palmer and Denelsbeck, Bridges 2024).
type: attributes
categories: 3
options: 3
copies: 4
true_false: false
