"""The shipped model, and the folder format that every model uses."""
