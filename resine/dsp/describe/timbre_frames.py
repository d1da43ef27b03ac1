"""The analysed controls as the timbre decoder should play them: one record per frame."""

import numpy as np
from scipy.ndimage import convolve1d

from resine.core.analysis import Analysis, Harmonics, pad_partials
from resine.core.bands import noise_band_hz
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.grid import TimeGrid
from resine.core.semitones import hz_to_semitones
from resine.core.timbre_config import TimbreConfig
from resine.dsp.describe.timbre_features import channel_powers, to_loudness_db
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.harmonics.measure import phase_advance_hz
from resine.dsp.notes.traits import Measured, measure_traits
from resine.dsp.phasors import to_phasors

HIGHEST_RATE = 48000
_HARMONICS = TimbreConfig.harmonic_count
_BANDS = len(noise_band_hz(HIGHEST_RATE))
_STEADY_FRAMES = 3  # to either side: what changes faster than this is heard as noise
_MOST_HELD_NOISE = 0.5  # against the noise that was measured beside the harmonic
_TINY = 1e-8

# The spectra are natural logs, at a power of 1.
FRAME = np.dtype(
    [
        ("f0_hz", "f4"),
        ("confidence", "f4"),
        ("loudness_db", "f4"),
        ("log_amplitudes", "f2", _HARMONICS),
        ("log_noise", "f2", _BANDS),
    ]
)


def to_frames(analysis: Analysis) -> np.ndarray:
    """Records for a mono analysis in harmonic mode."""
    (voice,) = analysis.voices
    assert isinstance(voice, Harmonics)
    amplitudes, noise_power = _without_phases(voice, analysis)

    frames = np.zeros(analysis.grid.frame_count, FRAME)
    frames["f0_hz"], frames["confidence"] = analysis.f0_hz, analysis.confidence
    frames["loudness_db"] = to_loudness_db(channel_powers(analysis)[0])
    rms = 10 ** (frames["loudness_db"][:, None] / 20)
    frames["log_amplitudes"] = np.log(pad_partials(amplitudes, _HARMONICS) / rms + _TINY)
    frames["log_noise"] = np.log(pad_partials(np.sqrt(noise_power), _BANDS) / rms + _TINY)
    return frames


def frame_traits(frames: np.ndarray) -> Measured:
    """How the notes in these records were played."""
    voiced = frames["confidence"] >= VOICED_CONFIDENCE
    return measure_traits(hz_to_semitones(frames["f0_hz"]), voiced, frames["loudness_db"])


def _without_phases(voice: Harmonics, analysis: Analysis) -> tuple[np.ndarray, np.ndarray]:
    """Amplitudes for running oscillators, and the power per hertz of the noise to go with them.

    A measured harmonic holds some of the noise around it in its wavering phase. The decoder
    has no phases, so it has to give that part back as noise.
    """
    band_hz = noise_band_hz(analysis.grid.sample_rate)
    noise_power, powers = (
        np.square(analysis.noise.magnitudes[0]),
        np.square(voice.amplitudes[0]) / 2,
    )
    bands = np.minimum(np.searchsorted(band_hz, voice.frequencies_hz), len(band_hz) - 1)
    # A strong harmonic also wavers of its own accord; it cannot hold more noise than surrounds it.
    around = _MOST_HELD_NOISE * np.take_along_axis(noise_power, bands, 1) * voice.f0_hz[:, None]
    moved = np.minimum(powers * (1 - np.square(_steadiness(voice, analysis.grid))), around)
    moved[:, _HARMONICS:] = powers[:, _HARMONICS:]
    amplitudes = np.sqrt(2 * np.maximum(powers - moved, 0))[:, :_HARMONICS]
    return amplitudes, noise_power + _spread(np.maximum(moved, 0), voice.f0_hz, band_hz)


def _steadiness(voice: Harmonics, grid: TimeGrid) -> np.ndarray:
    """[frames, harmonics]: 1 where the phase runs on evenly, and less the more it wavers."""
    assert voice.phases_rad is not None
    amplitudes = voice.amplitudes[0]
    measured = to_phasors(amplitudes, voice.phases_rad[0])
    cycles = frame_cycles(voice.f0_hz + phase_advance_hz(measured, voice.f0_hz, grid), grid)
    numbers = np.arange(1, amplitudes.shape[1] + 1)
    at_rest = to_phasors(
        amplitudes, voice.phases_rad[0] - 2 * np.pi * np.outer(cycles % 1, numbers)
    )
    window = np.hanning(2 * _STEADY_FRAMES + 3)[1:-1]
    mean, mean_size = (convolve1d(x, window / window.sum(), axis=0) for x in (at_rest, amplitudes))
    return np.abs(mean) / (mean_size + 1e-30)


def _spread(powers: np.ndarray, f0_hz: np.ndarray, band_hz: np.ndarray) -> np.ndarray:
    """[frames, bands] power per hertz, from [frames, harmonics] powers that each cover f0."""
    padded = np.pad(powers, ((0, 0), (1, 1)))
    nearest = np.minimum(np.round(band_hz / f0_hz[:, None]).astype(np.int64), padded.shape[1] - 1)
    return np.take_along_axis(padded, nearest, axis=1) / f0_hz[:, None]
