"""The samples of one voice."""

import numpy as np

from resine.core.analysis import Harmonics, Voice
from resine.core.grid import TimeGrid
from resine.dsp.phasors import to_phasors
from resine.dsp.render.oscillators import (
    render_grains,
    render_harmonics,
    render_running,
    running_harmonic_phases,
)


def render_voice(
    voice: Voice, grid: TimeGrid, start_cycles: np.ndarray | None = None
) -> np.ndarray:
    """[channels, samples]. The oscillators of a voice without phases begin at `start_cycles`."""
    amplitudes, phases_rad = voice.amplitudes, voice.phases_rad
    if start_cycles is None:
        start_cycles = np.zeros(amplitudes.shape[-1])
    if isinstance(voice, Harmonics):
        if phases_rad is None:
            count = amplitudes.shape[-1]
            phases_rad = running_harmonic_phases(voice.f0_hz, count, grid, start_cycles[0])
        phasors = to_phasors(amplitudes, phases_rad)
        return np.stack([render_harmonics(voice.f0_hz, row, grid) for row in phasors])
    hz = voice.frequencies_hz
    if phases_rad is None:
        return np.stack([render_running(hz, row, grid, start_cycles) for row in amplitudes])
    return np.stack([render_grains(hz, row, grid) for row in to_phasors(amplitudes, phases_rad)])
