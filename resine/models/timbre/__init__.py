"""A timbre: its decoder, its room, and their files."""
