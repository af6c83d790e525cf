"""A plan becomes tallies: chunks on Dask, with checkpoints."""
