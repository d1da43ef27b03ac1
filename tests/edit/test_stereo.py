"""A source keeps its place and width through every edit, and the mono sum keeps its level."""

import numpy as np
import pytest
import scipy.signal

import resine
from resine import Recipe
from tests.judging import analysed, melody, times_s
from tests.signals import level_db, white_noise

EDITS = [
    {"transpose": 4},
    {"transpose": -5, "keep_formants": True},
    {"formant": 3},
    {"stretch": 1.6},
    {"stretch": 0.6},
    {"stretch": 5},
]


def image(stereo):
    """The balance and the mono sum's level in dB, and the correlation of the channels."""
    left, right = stereo
    mono_db = level_db(stereo.mean(axis=0)) - level_db(stereo)
    return level_db(left) - level_db(right), mono_db, np.corrcoef(left, right)[0, 1]


@pytest.fixture(scope="module")
def sources():
    sung = melody([55, 59], 0.6, vibrato=0.3) + white_noise(1.2, rms=0.02)
    hiss, other = white_noise(1.2, seed=1), white_noise(1.2, seed=2)
    decay = 0.015 * np.exp(-20 * times_s(0.2))
    rooms = [white_noise(0.2, seed=seed, rms=1) * decay for seed in (3, 4)]
    return {
        "panned": np.stack([sung, 0.3 * sung]),
        "spaced": np.stack([sung, 0.8 * np.roll(sung, 4)]),
        "room": np.stack([sung + scipy.signal.fftconvolve(sung, r)[: len(sung)] for r in rooms]),
        "wide noise": np.stack([hiss, 0.5 * hiss + 0.5 * other]),
    }


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
@pytest.mark.parametrize("residual", ["synth", "keep"])
@pytest.mark.parametrize("name", ["panned", "spaced", "room", "wide noise"])
def test_the_image_holds_still(sources, name, mode, residual):
    analysis = analysed(sources[name], mode=mode, residual=residual)
    balance_db, mono_db, correlation = image(sources[name])
    for edits in EDITS:
        made = image(resine.render(resine.apply_recipe(analysis, Recipe(**edits))).samples)
        assert made[:2] == pytest.approx((balance_db, mono_db), abs=0.7), edits
        assert made[2] == pytest.approx(correlation, abs=0.12), edits
