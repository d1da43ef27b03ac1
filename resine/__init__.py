"""Take a recording apart into sinusoids, pitch, harmonics and noise, and build it again.

The names in `__all__` are the public interface. They load on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from resine.core.analysis import Analysis, Harmonics, Noise, Pitch, Sinusoids
    from resine.core.audio import Audio
    from resine.core.errors import AudioError, ModelError, OptionError, ResineError
    from resine.core.grid import TimeGrid
    from resine.files.reading import load_audio
    from resine.files.writing import save_audio
    from resine.inference.analyze import analyze
    from resine.inference.model import load_model
    from resine.inference.pitch import track_pitch
    from resine.inference.render import render

_NAMES_BY_MODULE = {
    "core.analysis": ("Analysis", "Harmonics", "Noise", "Pitch", "Sinusoids"),
    "core.audio": ("Audio",),
    "core.errors": ("AudioError", "ModelError", "OptionError", "ResineError"),
    "core.grid": ("TimeGrid",),
    "files.reading": ("load_audio",),
    "files.writing": ("save_audio",),
    "inference.analyze": ("analyze",),
    "inference.model": ("load_model",),
    "inference.pitch": ("track_pitch",),
    "inference.render": ("render",),
}

__all__ = [
    "Analysis",
    "Audio",
    "AudioError",
    "Harmonics",
    "ModelError",
    "Noise",
    "OptionError",
    "Pitch",
    "ResineError",
    "Sinusoids",
    "TimeGrid",
    "analyze",
    "load_audio",
    "load_model",
    "render",
    "save_audio",
    "track_pitch",
]


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"resine.{module}"), name)
    raise AttributeError(f"module 'resine' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
