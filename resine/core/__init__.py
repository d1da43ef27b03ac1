"""What every other layer shares: the data types, the time grid, chunks, limits and errors."""
