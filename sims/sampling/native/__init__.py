"""The parts that Numba compiles: counting, and what the tuned kernels are made of."""
