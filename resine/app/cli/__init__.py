"""The `resine` command: a module for each subcommand, and the options that they share."""

import os

# Our matrices are too small to gain from threads, and batches run a process per core. BLAS reads
# these once, so they are set before anything imports NumPy.
for _name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(_name, "1")
