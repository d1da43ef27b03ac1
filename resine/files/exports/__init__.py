"""An analysis in other programs' formats. Writers that need Matplotlib or mido load late."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
