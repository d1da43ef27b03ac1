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
    from resine.edit.edits import (
        balance,
        brighten,
        harmonize,
        impose_pitch,
        scale_vibrato,
        shift_formants,
        stretch,
        transpose,
        tune,
    )
    from resine.edit.presets import load_preset, save_preset
    from resine.edit.recipe import Recipe
    from resine.files.analysis_file import load_analysis, save_analysis
    from resine.files.exports.formats import export
    from resine.files.pitch_import import load_pitch
    from resine.files.reading import load_audio
    from resine.files.writing import save_audio
    from resine.inference.analyze import analyze
    from resine.inference.model import load_model
    from resine.inference.pitch import track_pitch
    from resine.inference.recipes import apply_recipe
    from resine.inference.render import render
    from resine.inference.timbre import load_timbre
    from resine.inference.transfer import transfer

_NAMES_BY_MODULE = {
    "core.analysis": "Analysis Harmonics Noise Pitch Sinusoids",
    "core.audio": "Audio",
    "core.errors": "AudioError ModelError OptionError ResineError",
    "core.grid": "TimeGrid",
    "edit.edits": "balance brighten harmonize impose_pitch scale_vibrato shift_formants "
    "stretch transpose tune",
    "edit.presets": "load_preset save_preset",
    "edit.recipe": "Recipe",
    "files.analysis_file": "load_analysis save_analysis",
    "files.exports.formats": "export",
    "files.pitch_import": "load_pitch",
    "files.reading": "load_audio",
    "files.writing": "save_audio",
    "inference.analyze": "analyze",
    "inference.model": "load_model",
    "inference.pitch": "track_pitch",
    "inference.recipes": "apply_recipe",
    "inference.render": "render",
    "inference.timbre": "load_timbre",
    "inference.transfer": "transfer",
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
    "Recipe",
    "ResineError",
    "Sinusoids",
    "TimeGrid",
    "analyze",
    "apply_recipe",
    "balance",
    "brighten",
    "export",
    "harmonize",
    "impose_pitch",
    "load_analysis",
    "load_audio",
    "load_model",
    "load_pitch",
    "load_preset",
    "load_timbre",
    "render",
    "save_analysis",
    "save_audio",
    "save_preset",
    "scale_vibrato",
    "shift_formants",
    "stretch",
    "track_pitch",
    "transfer",
    "transpose",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name == "crepe":
        return import_module("resine.crepe")
    for module, names in _NAMES_BY_MODULE.items():
        if name in names.split():
            return getattr(import_module(f"resine.{module}"), name)
    raise AttributeError(f"module 'resine' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
