"""The live page: sliders, and a plot that refines as games arrive."""
