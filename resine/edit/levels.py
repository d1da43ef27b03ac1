"""The edits of level."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import scipy.fft

from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.core.bands import noise_band_hz
from resine.core.chunks import section, with_context
from resine.edit.recipe import Recipe

_SHELF_HZ = 1500.0
_SHELF_REACH_FRAMES = 4
_NEPERS_PER_DB = math.log(10) / 20


def change_gains(analysis: Analysis, recipe: Recipe) -> Analysis:
    """Apply the recipe's two gains to a sound with a residual; `change_levels` does the rest."""
    if analysis.residual is None:
        return analysis
    tonal, noise = (10 ** (db / 20) for db in (recipe.harmonic_gain, recipe.noise_gain))
    return replace(
        analysis,
        voices=tuple(voice.scaled(tonal) for voice in analysis.voices),
        noise=replace(analysis.noise, magnitudes=analysis.noise.magnitudes * noise),
        residual=replace(analysis.residual, samples=analysis.residual.samples * noise),
    )


def change_levels(chunks: Iterable[Analysis], recipe: Recipe) -> Iterator[Analysis]:
    """Apply the recipe's brightness, and its two gains where `change_gains` has not."""
    for analysis, start, stop in with_context(chunks, _SHELF_REACH_FRAMES):
        yield section(_changed(analysis, recipe), start, stop)


def _changed(analysis: Analysis, recipe: Recipe) -> Analysis:
    def gains(gain_db: float, hz: np.ndarray) -> np.ndarray:
        steep = np.square(np.square(hz.astype(np.float32) / _SHELF_HZ))
        gain_db *= analysis.residual is None
        return np.exp((gain_db + recipe.brightness * steep / (1 + steep)) * _NEPERS_PER_DB)

    grid, residual = analysis.grid, analysis.residual
    voices = tuple(
        voice.scaled(gains(recipe.harmonic_gain, voice.frequencies_hz)) for voice in analysis.voices
    )
    band_gains = gains(recipe.noise_gain, noise_band_hz(grid.sample_rate))
    noise = replace(analysis.noise, magnitudes=analysis.noise.magnitudes * band_gains)
    if residual is not None and recipe.brightness:
        reach = math.ceil(_SHELF_REACH_FRAMES * grid.hop_samples)
        size = scipy.fft.next_fast_len(grid.sample_count + reach, real=True)
        spectra = scipy.fft.rfft(residual.samples, size)
        spectra *= gains(0, scipy.fft.rfftfreq(size, 1 / grid.sample_rate))
        residual = Audio(scipy.fft.irfft(spectra, size)[:, : grid.sample_count], grid.sample_rate)
    return replace(analysis, voices=voices, noise=noise, residual=residual)
