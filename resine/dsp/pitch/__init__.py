"""From sinusoids to f0: the salience grid, the pitch network, decoding, the refiner's view."""
