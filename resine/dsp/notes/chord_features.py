"""The chord network's view of the sinusoids: compressed amplitudes, three bins to a semitone."""

from functools import cache

import numpy as np

from resine.core.bands import onto_bands
from resine.core.chord_config import LOWEST_KEY, STEP_RATE_HZ
from resine.core.semitones import hz_to_semitones, semitones_to_hz
from resine.dsp.jit import kernel
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE
from resine.dsp.sinusoids.proposals import WINDOW_COUNT, WINDOWS_S, Heard, Proposals, peak_framing
from resine.dsp.sliding import running_maximum, running_mean
from resine.dsp.spectra import log_amplitude_spectra

SEMITONES, THIRDS = 99, 3  # up to 8 kHz
# Each window's peaks, the encoder's sinusoids, and the spectrum, which shows an attack's noise.
CHANNELS = (WINDOW_COUNT + 2) * THIRDS

_EXPONENT = 0.3
_REFERENCE_STEPS = 45
_TUNED_HZ = (100, 2000)


def tuning_phasor(heard: Heard) -> complex:
    """Its angle is how far the sinusoids lie above equal temperament; a turn is a semitone."""
    tuned = (heard.hz > _TUNED_HZ[0]) & (heard.hz < _TUNED_HZ[1])
    turns = np.exp(2j * np.pi * hz_to_semitones(heard.hz[tuned]))
    return complex(turns @ (heard.amplitudes * heard.presence)[tuned])


def key_grid(
    narrow: np.ndarray, proposals: Proposals, heard: Heard, tuning_semitones: float = 0.0
) -> np.ndarray:
    """[steps, CHANNELS, SEMITONES], from 16 kHz [channels, samples] and what was found in them."""
    steps = len(heard.hz)
    loudest = running_maximum(proposals.peak_amplitudes.max(axis=(1, 2)), _REFERENCE_STEPS)
    reference = running_mean(loudest, 10)[:, None] + np.float32(1e-12)
    hz = np.dstack([proposals.peak_hz, heard.hz])
    amplitudes = np.dstack([proposals.peak_amplitudes, heard.amplitudes])
    values = _compressed(amplitudes / reference[..., None], _EXPONENT)
    values[..., -1] *= heard.presence
    lowest_hz = np.float32(semitones_to_hz(LOWEST_KEY + tuning_semitones - 1 / THIRDS))
    planes = np.zeros((steps, WINDOW_COUNT + 2, SEMITONES * THIRDS), np.float32)
    _spread(np.log2(np.maximum(hz, 1) / lowest_hz) * (12 * THIRDS), values, planes)

    window, fft = peak_framing(WINDOWS_S[1], PITCH_SAMPLE_RATE)
    centres = np.arange(steps) * (PITCH_SAMPLE_RATE // STEP_RATE_HZ)
    powers = np.exp(2 * (log_amplitude_spectra(narrow, centres, window, fft) - np.log(reference)))
    spectrum = powers @ _to_bins(fft, round(tuning_semitones, 1))
    planes[:, -1] = _compressed(np.minimum(spectrum, 4), _EXPONENT / 2) * (loudest > 0)[:, None]
    thirds = planes.reshape(steps, -1, SEMITONES, THIRDS).swapaxes(2, 3)
    return thirds.reshape(steps, CHANNELS, SEMITONES)


def _compressed(values: np.ndarray, exponent: float) -> np.ndarray:
    return np.exp(np.float32(exponent) * np.log(values + np.float32(1e-30)))


@kernel
def _spread(places: np.ndarray, values: np.ndarray, planes: np.ndarray) -> None:
    """Share each value between the two bins around its place."""
    for step in range(values.shape[0]):
        for slot in range(values.shape[1]):
            for plane in range(values.shape[2]):
                place, value = places[step, slot, plane], values[step, slot, plane]
                if 0 <= place < planes.shape[2] - 1:
                    above = value * (place - int(place))
                    planes[step, plane, int(place)] += value - above
                    planes[step, plane, int(place) + 1] += above


@cache
def _to_bins(fft: int, tuning_semitones: float) -> np.ndarray:
    semitones = LOWEST_KEY + tuning_semitones + (np.arange(SEMITONES * THIRDS) - 1) / THIRDS
    return onto_bands(np.fft.rfftfreq(fft, 1 / PITCH_SAMPLE_RATE), semitones_to_hz(semitones))
