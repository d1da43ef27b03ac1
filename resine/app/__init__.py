"""What people run: the command line, `resine.convert`, batches and the browser app."""
