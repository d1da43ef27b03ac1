"""Signal processing in NumPy and Numba, with a folder for each stage. No TensorFlow."""
