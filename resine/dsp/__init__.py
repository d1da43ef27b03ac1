"""Fast signal processing in NumPy and Numba: measurements and rendering kernels."""
