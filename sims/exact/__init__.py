"""Exact answers, by one of three ways: a solver, every distinct deal, or the tree of chance."""
