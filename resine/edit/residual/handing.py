"""Handing partials that are not steady tones back to the residual, which edits them better."""

from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.dsp.render.voices import render_voice
from resine.edit.noise import partials_as_noise
from resine.edit.voices import kind_of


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
