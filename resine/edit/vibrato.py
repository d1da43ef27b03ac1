"""Keeping a vibrato's rate under a stretch, by hurrying it beforehand."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.interpolation import ramp

_SMOOTHING_FRAMES = 12
_RATES_HZ = (2.5, 3.5)  # from a drift, which is stretched, to a vibrato
_DEPTHS = (0.01, 0.03)  # in semitones


class VibratoKeeper:
    """Remembers how far ahead the vibrato has run, from one chunk to the next."""

    def __init__(self) -> None:
        self._lead_rad = 0.0

    def hurried(self, vibrato: np.ndarray, paces: np.ndarray, own: slice) -> np.ndarray:
        """The same swings in semitones, going round `paces` times as fast in each frame."""
        # The analytic signal. SciPy's takes a second to import.
        spectrum = np.fft.rfft(vibrato, size := 2 * len(vibrato))
        spectrum[1:-1] *= 2
        swings = np.fft.ifft(spectrum, size)[: len(vibrato)]
        turns = np.append(swings[1:] * swings[:-1].conj(), 0)
        steps_rad = np.angle(gaussian_filter1d(turns, _SMOOTHING_FRAMES))
        leads_rad = np.append(0, np.cumsum(steps_rad * (paces - 1)))[:-1]
        leads_rad += self._lead_rad - leads_rad[own.start]
        self._lead_rad = leads_rad[own.stop or -1]
        share = ramp(steps_rad * FRAME_RATE_HZ / (2 * np.pi), _RATES_HZ) * (vibrato != 0)
        share = gaussian_filter1d(share * ramp(np.abs(swings), _DEPTHS), 2)
        return vibrato + share * ((swings * np.exp(1j * leads_rad)).real - vibrato)
