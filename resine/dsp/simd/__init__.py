"""A vector type for kernels, and the FFT and matrix products built on it."""
