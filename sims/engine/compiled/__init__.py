"""Games, compiled: what the compiler must know of cards, and the loops that play many trials."""
