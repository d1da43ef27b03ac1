"""The edits of level, which treat every frame alone."""

import math
from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis
from resine.core.bands import noise_band_hz
from resine.edit.recipe import Recipe

_SHELF_HZ = 1500.0
_NEPERS_PER_DB = math.log(10) / 20


def change_levels(analysis: Analysis, recipe: Recipe) -> Analysis:
    """Apply the recipe's two gains and its brightness."""

    def gains(gain_db: float, hz: np.ndarray) -> np.ndarray:
        steep = np.square(np.square(hz.astype(np.float32) / _SHELF_HZ))
        return np.exp((gain_db + recipe.brightness * steep / (1 + steep)) * _NEPERS_PER_DB)

    voices = tuple(
        voice.scaled(gains(recipe.harmonic_gain, voice.frequencies_hz)) for voice in analysis.voices
    )
    band_gains = gains(recipe.noise_gain, noise_band_hz(analysis.grid.sample_rate))
    noise = replace(analysis.noise, magnitudes=analysis.noise.magnitudes * band_gains)
    return replace(analysis, voices=voices, noise=noise)
