"""Each harmonic's amplitude and phase along a known f0."""
