"""Hydra's tree: every setting of a launch, with its default."""
