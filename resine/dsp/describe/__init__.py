"""What can be read off a sound or its analysis: levels, notes, chords, distances."""
