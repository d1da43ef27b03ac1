"""What people run: the command line, batches and the browser app."""
