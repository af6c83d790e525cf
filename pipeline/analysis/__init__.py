"""Tallies become summaries, fits and findings."""
