"""Take a recording apart into sinusoids, pitch, harmonics and noise, and build it again.

The names in `__all__` and `resine.crepe` are the public interface. They load on first use, so
importing is quick.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("crepe")  # `from resine import *` must not hide the crepe package.
