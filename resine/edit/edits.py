"""Each edit alone, as a pure function. A `Recipe` makes several in one pass."""

from collections.abc import Sequence

from resine.core.analysis import Analysis, Pitch
from resine.core.chunks import Padded
from resine.edit.apply import edit_analysis
from resine.edit.pitch import change_pitch
from resine.edit.recipe import Recipe
from resine.edit.scales import CHROMATIC


def transpose(analysis: Analysis, semitones: float) -> Analysis:
    """Move the pitch. The formants stay in harmonic mode, and move along in sinusoidal mode."""
    return edit_analysis(analysis, Recipe(transpose=semitones))


def shift_formants(analysis: Analysis, semitones: float) -> Analysis:
    """Move the formants, of the noise too, and keep the pitch."""
    return edit_analysis(analysis, Recipe(formant=semitones))


def stretch(analysis: Analysis, factor: float) -> Analysis:
    """Multiply the length. The pitch stays, and attacks keep their own length."""
    return edit_analysis(analysis, Recipe(stretch=factor))


def tune(analysis: Analysis, strength: float = 1.0, *, scale: str = CHROMATIC) -> Analysis:
    """Move each note's centre that share of the way to the scale, and keep its vibrato."""
    return edit_analysis(analysis, Recipe(tune=strength, scale=scale))


def scale_vibrato(analysis: Analysis, factor: float) -> Analysis:
    """Multiply the depth of the vibrato."""
    return edit_analysis(analysis, Recipe(vibrato=factor))


def harmonize(analysis: Analysis, semitones: Sequence[float]) -> Analysis:
    """Add a voice at each interval."""
    return edit_analysis(analysis, Recipe(harmony=tuple(semitones)))


def impose_pitch(analysis: Analysis, curve: Pitch) -> Analysis:
    """Follow a curve's voiced points, gliding across its gaps and holding its ends."""
    return change_pitch(Padded(analysis, analysis.grid.start_frame, None), Recipe(), curve)


def balance(analysis: Analysis, *, harmonic_db: float = 0.0, noise_db: float = 0.0) -> Analysis:
    """Raise or lower the tonal part and the noise."""
    return edit_analysis(analysis, Recipe(harmonic_gain=harmonic_db, noise_gain=noise_db))


def brighten(analysis: Analysis, gain_db: float) -> Analysis:
    """Raise or lower what lies above 1.5 kHz."""
    return edit_analysis(analysis, Recipe(brightness=gain_db))
