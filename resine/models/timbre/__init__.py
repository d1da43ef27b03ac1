"""A timbre: its decoder and its room."""
