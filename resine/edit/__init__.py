"""Edits of an analysis, and the recipes that ask for them. Each edit loads on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
