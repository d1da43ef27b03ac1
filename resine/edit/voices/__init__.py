"""What the edits need from a kind of voice. Each kind answers in one module of this package."""

from typing import Any

from resine.core.analysis import Voice
from resine.edit.voices import harmonics, sinusoids


def kind_of(voice: Voice) -> Any:
    """Its module, which has `tracked`, `moved`, `replayed`, `noise_in` and `seam_turns_rad`."""
    return {"harmonic": harmonics, "sinusoidal": sinusoids}[voice.mode]
