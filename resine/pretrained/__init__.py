"""The shipped model and timbres, and the folder format that every model and timbre uses."""
