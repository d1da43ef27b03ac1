"""The lead tracker's view of a mix: spectra on the pitch grid, every 20 ms."""

from functools import cache

import numpy as np

from resine.core.bands import onto_bands
from resine.core.decoding import CENTS_PER_BIN, bin_cents, cents_to_hz
from resine.core.lead_config import BINS_PER_SEMITONE, FIRST_BIN, HEARD_SEMITONES
from resine.dsp.pitch.salience import PITCH_HOP, PITCH_SAMPLE_RATE
from resine.dsp.sliding import mean_around, running_maximum, running_mean
from resine.dsp.spectra import centred_hann, log_amplitude_spectra

STEP_SAMPLES = 2 * PITCH_HOP
CHANNELS = 6 * BINS_PER_SEMITONE

_LONG, _SHORT = (0.096, 2048), (0.044, 1024)  # a window in seconds, and its transform's size
_REFERENCE_STEPS, _STEADY_STEPS = 50, 25
_EXPONENT, _DEPTH = 0.13, 1e-8  # on powers, against the loudest nearby
_SILENT = 1e-7
_SURROUNDING_HZ, _SURROUNDING_SHARE = 110.0, 0.1


def tracker_view(mono: np.ndarray, steps: int) -> np.ndarray:
    """[steps, HEARD_SEMITONES, CHANNELS] from 16 kHz samples, whatever their level.

    A long window shows the band's steady partials, and short ones follow a voice as it moves.
    """
    long, short = (
        _powers(mono, steps, STEP_SAMPLES, *_LONG),
        _powers(mono, 2 * steps, PITCH_HOP, *_SHORT),
    )
    loudest = running_maximum(long.max(axis=1), _REFERENCE_STEPS)
    scale = 1 / running_mean(loudest, 10)[:, None]
    long, early, late = (
        np.log(each * scale + np.float32(_DEPTH)) for each in (long, short[::2], short[1::2])
    )
    both = (early + late) / 2
    planes = [np.exp(np.float32(_EXPONENT) * each) * 2 - 0.6 for each in (long, early, late)]
    planes += [(each - each @ _surroundings()) / 4 for each in (long, both)]
    planes.append((long - mean_around(long, np.arange(steps), _STEADY_STEPS)) / 4)
    return np.concatenate([plane.reshape(steps, HEARD_SEMITONES, -1) for plane in planes], axis=2)


def is_silent(mono: np.ndarray, steps: int) -> np.ndarray:
    """For each step, whether the samples around it hardly change."""
    padded = np.pad(mono, (STEP_SAMPLES // 2, (steps + 1) * STEP_SAMPLES - len(mono)), "edge")
    return np.asarray(np.ptp(padded[: steps * STEP_SAMPLES].reshape(steps, -1), axis=1) < _SILENT)


def _powers(mono: np.ndarray, count: int, hop: int, window_s: float, size: int) -> np.ndarray:
    window = centred_hann(window_s, PITCH_SAMPLE_RATE)
    logs = log_amplitude_spectra(mono[None], np.arange(count) * hop, window / window.sum(), size)
    return np.exp(2 * logs) @ _to_grid(size)


def _grid_hz() -> np.ndarray:
    bins = np.arange(HEARD_SEMITONES * BINS_PER_SEMITONE)
    return cents_to_hz(bin_cents()[FIRST_BIN] + CENTS_PER_BIN * bins)


@cache
def _to_grid(size: int) -> np.ndarray:
    beyond_hz = np.pad(
        _grid_hz(), 1, "reflect", reflect_type="odd"
    )  # These take what lies outside.
    return onto_bands(np.fft.rfftfreq(size, 1 / PITCH_SAMPLE_RATE), beyond_hz)[:, 1:-1].copy()


@cache
def _surroundings() -> np.ndarray:
    """The matrix that averages around each bin."""
    hz = _grid_hz()
    weights = np.maximum(
        1 - np.abs(hz[:, None] - hz) / (_SURROUNDING_HZ + _SURROUNDING_SHARE * hz), 0
    )
    return (weights / weights.sum(axis=0)).astype(np.float32)
