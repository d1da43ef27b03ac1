"""Finding notes, in one line and in chords."""
