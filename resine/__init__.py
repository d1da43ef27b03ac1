"""Take a recording apart into sinusoids, pitch, harmonics and noise, and build it again.

The public interface is the names in `__all__`, and those in the `__all__` of `resine.crepe`,
`resine.synth`, `resine.losses` and `resine.models`. They load on first use, so importing is quick.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# `from resine import *` must not hide the crepe package, or a `models` or `losses` of your own.
__all__ = [name for name in __all__ if name not in ("crepe", "losses", "models", "synth")]


def _attach_with_tensorflow(package: str, file: str) -> tuple:
    """`lazy_loader.attach_stub`, for a package whose names need TensorFlow."""
    load, listing, names = lazy_loader.attach_stub(package, file)

    def load_or_explain(name: str) -> object:
        try:
            return load(name)
        except ModuleNotFoundError as error:
            if error.name not in ("tensorflow", "keras"):
                raise
            from resine.core.errors import ResineError, lacking

            raise ResineError(lacking(f"{package}.{name}", "TensorFlow")) from error

    return load_or_explain, listing, names
