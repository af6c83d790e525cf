"""Compilation by Numba: the kit's compiled twin, and the parts of the tuned kernels."""
