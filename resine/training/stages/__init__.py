"""What `resine train` trains: a timbre, and the encoders."""
