"""Reading and writing audio and its metadata, analyses, pitch curves and exports."""
