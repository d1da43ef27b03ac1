"""Running one task over many files: planning, resuming, and workers here or on a cluster.

Nothing here prints, except `display`. The pool and the cluster load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
