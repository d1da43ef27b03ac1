"""Each stage on its own, over a moment of made-up input, so that it compiles its kernels.

No stage needs the kernels of the one before it, so several processes can share the first run.
"""

import numpy as np

from resine.core.analysis import Analysis, Noise
from resine.core.bands import noise_band_hz
from resine.core.grid import TimeGrid
from resine.dsp.pitch.periodicity import best_periods
from resine.dsp.pitch.phase_drift import measure_drift
from resine.dsp.pitch.salience import (
    GRID_BINS,
    GRID_CHANNELS,
    LEVEL_FEATURE_COUNT,
    PITCH_HOP,
    PITCH_SAMPLE_RATE,
)
from resine.inference.controls import find_harmonics
from resine.inference.model import load_model, run_pitch_network
from resine.inference.render import render

_GRID = TimeGrid(PITCH_SAMPLE_RATE, PITCH_SAMPLE_RATE // 10)
_SAMPLES = np.sin(np.arange(_GRID.sample_count, dtype=np.float32) / 10)[None]
_ONES = np.ones(_GRID.frame_count, np.float32)


def pitch_network() -> None:
    salience = np.zeros((4, GRID_CHANNELS, GRID_BINS), np.float32)
    run_pitch_network(load_model(), salience, np.zeros((4, LEVEL_FEATURE_COUNT), np.float32))


def periodicity() -> None:
    best_periods(_SAMPLES, 250 * _ONES[:8], PITCH_HOP, PITCH_SAMPLE_RATE)


def phase_drift() -> None:
    measure_drift(_SAMPLES, 250 * _ONES[:20], 10, PITCH_SAMPLE_RATE)


def harmonics() -> None:
    find_harmonics(_SAMPLES, 250 * _ONES, _ONES, _GRID, load_model())


def noise() -> None:
    magnitudes = np.ones((1, len(_ONES), len(noise_band_hz(_GRID.sample_rate))), np.float32)
    render(Analysis(_GRID, _ONES, _ONES, (), Noise(magnitudes)))
