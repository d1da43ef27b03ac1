"""Training the network that finds notes in chords."""
