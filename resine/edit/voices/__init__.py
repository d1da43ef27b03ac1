"""What the edits need from a kind of voice. Each kind answers in one module of this package."""

from dataclasses import replace
from typing import Any

from resine.core.analysis import Analysis, Voice
from resine.edit.voices import harmonics, sinusoids


def kind_of(voice: Voice) -> Any:
    """Its module. Both have the same public functions."""
    return {"harmonic": harmonics, "sinusoidal": sinusoids}[voice.mode]


def with_tracked_voices(analysis: Analysis) -> Analysis:
    return replace(analysis, voices=tuple(kind_of(each).tracked(each) for each in analysis.voices))
