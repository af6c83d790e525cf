"""Exact answers where the picks are given: every deal, a formula, or the tree of chance."""
