"""A game in play, plain or compiled: where its chance comes from, and the State that players see."""
