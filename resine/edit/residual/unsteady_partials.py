"""Handing partials that are not steady tones back to the residual, which edits them better."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from resine.core.analysis import Analysis, Harmonics
from resine.core.audio import Audio
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.render.voices import render_voice
from resine.edit.noise import partials_as_noise
from resine.edit.voices import kind_of
from resine.edit.voices.phases import on_carrier, steady_phasors

_BEATING_HARMONICS, _BEAT_FRAMES = 32, 1.2


def handed_back(analysis: Analysis) -> Analysis:
    """The same sound. Its voices must be tracked."""
    if analysis.residual is None:
        return analysis
    grid, samples, noise, voices = analysis.grid, analysis.residual.samples, analysis.noise, []
    for voice in analysis.voices:
        if voice.phases_rad is not None:
            share = kind_of(voice).unsteady_share(voice, analysis)
            samples = samples + render_voice(voice.scaled(share), grid)
            handed = partials_as_noise(voice, share * (2 - share), grid.sample_rate)
            noise = replace(noise, magnitudes=np.hypot(noise.magnitudes, handed.magnitudes))
            voice = kind_of(voice).without_silent(voice.scaled(1 - share))
        voices.append(voice)
    residual = Audio(samples, grid.sample_rate)
    return replace(analysis, voices=tuple(voices), noise=noise, residual=residual)


def without_beats(analysis: Analysis) -> Analysis:
    """The same sound, with the quick beating of the lowest harmonics in the residual.

    That beating is another tone nearby, such as the last note's echo, which should move whole.
    """
    voice, grid = analysis.voices[0] if analysis.voices else None, analysis.grid
    if analysis.residual is None or not isinstance(voice, Harmonics) or voice.phases_rad is None:
        return analysis
    low, cycles = np.s_[..., :_BEATING_HARMONICS], frame_cycles(voice.f0_hz, grid)
    amplitudes, phases_rad = voice.amplitudes, voice.phases_rad.copy()
    lowest = Harmonics.from_amplitudes(voice.f0_hz, amplitudes[low], phases_rad[low])
    steady = steady_phasors(lowest, cycles)
    smooth = gaussian_filter1d(steady, _BEAT_FRAMES, axis=1)
    beats = Harmonics.from_amplitudes(
        voice.f0_hz, np.abs(steady - smooth), on_carrier(steady - smooth, cycles)
    )
    amplitudes[low], phases_rad[low] = np.abs(smooth), on_carrier(smooth, cycles)
    return replace(
        analysis,
        voices=(
            Harmonics.from_amplitudes(voice.f0_hz, amplitudes, phases_rad),
            *analysis.voices[1:],
        ),
        residual=Audio(analysis.residual.samples + render_voice(beats, grid), grid.sample_rate),
    )
