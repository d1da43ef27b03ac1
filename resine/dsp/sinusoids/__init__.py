"""The sinusoidal encoder's measurements: peaks, their tracks, and the noise they leave."""
