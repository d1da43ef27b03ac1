"""The samples of an analysis's noise."""

import numpy as np

from resine.core.analysis import Noise
from resine.core.grid import TimeGrid
from resine.dsp.render.excitation import excitation
from resine.dsp.render.noise_filter import filter_noise


def render_noise(noise: Noise, grid: TimeGrid, seed: int) -> np.ndarray:
    """Each channel takes its correlated share from channel 0's noise, and the rest from its own."""
    shared = excitation(grid, seed)
    channels = [filter_noise(shared, noise.magnitudes[0], grid)]
    for channel in range(1, len(noise.magnitudes)):
        magnitudes, own = noise.magnitudes[channel], excitation(grid, seed, channel)
        if noise.correlation is None:
            channels.append(filter_noise(own, magnitudes, grid))
        else:
            correlation = noise.correlation[channel]
            rest = np.sqrt(np.maximum(1 - np.square(correlation), 0))
            common = filter_noise(shared, magnitudes * correlation, grid)
            channels.append(common + filter_noise(own, magnitudes * rest, grid))
    return np.stack(channels)
