"""Running one task over many files: planning, resuming, and workers here or on a cluster.

Nothing here prints, except `display`.
"""
