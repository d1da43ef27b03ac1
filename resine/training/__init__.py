"""`resine train`, `resine pretrain` and `resine evaluate`: data, objective, loops and scores."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
