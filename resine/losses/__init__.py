"""Losses in TensorFlow. docs/library.md says where they differ from ddsp's."""

from resine import _attach_with_tensorflow

__getattr__, __dir__, __all__ = _attach_with_tensorflow(__name__, __file__)
