"""A user's recordings, analysed once and kept on disk while they are trained on."""
