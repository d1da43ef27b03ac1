"""Reading and writing audio, analyses and exports."""
