"""The edits of level."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.core.bands import noise_band_hz
from resine.core.chunks import section, with_context
from resine.dsp.spectra import fft_size
from resine.edit.recipe import Recipe

_SHELF_HZ = 1500.0
_SHELF_REACH_FRAMES = 4


def change_gains(chunks: Iterable[Analysis], recipe: Recipe) -> Iterator[Analysis]:
    """Apply the recipe's gains to the tonal part and to the noise."""
    tonal, noise = (10 ** (db / 20) for db in (recipe.harmonic_gain, recipe.noise_gain))
    for chunk in chunks:
        residual = chunk.residual
        yield replace(
            chunk,
            voices=tuple(voice.scaled(tonal) for voice in chunk.voices),
            noise=replace(chunk.noise, magnitudes=chunk.noise.magnitudes * noise),
            residual=residual and replace(residual, samples=residual.samples * noise),
        )


def brighten_chunks(chunks: Iterable[Analysis], gain_db: float) -> Iterator[Analysis]:
    """A high shelf over the voices, the noise and the residual."""

    def gains(hz: np.ndarray) -> np.ndarray:
        steep = np.square(np.square(hz.astype(np.float32) / _SHELF_HZ))
        return np.exp(gain_db * math.log(10) / 20 * steep / (1 + steep))

    for chunk, start, stop in with_context(chunks, _SHELF_REACH_FRAMES):
        grid, residual, rate = chunk.grid, chunk.residual, chunk.grid.sample_rate
        voices = tuple(voice.scaled(gains(voice.frequencies_hz)) for voice in chunk.voices)
        noise = replace(chunk.noise, magnitudes=chunk.noise.magnitudes * gains(noise_band_hz(rate)))
        if residual is not None:
            size = fft_size(grid.sample_count + math.ceil(_SHELF_REACH_FRAMES * grid.hop_samples))
            spectra = np.fft.rfft(residual.samples, size) * gains(np.fft.rfftfreq(size, 1 / rate))
            residual = Audio(np.fft.irfft(spectra, size)[:, : grid.sample_count], rate)
        yield section(replace(chunk, voices=voices, noise=noise, residual=residual), start, stop)
