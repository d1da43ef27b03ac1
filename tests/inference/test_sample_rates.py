"""Every edit, at the lowest and the highest rates that people use."""

from functools import cache

import numpy as np
import pytest
import scipy.signal

import resine
from tests.edits import EDITS, FOR_CHORDS, edit_name, write_named_files
from tests.judging import analysed, midi_hz, times_s
from tests.signals import level_db, tone, white_noise

RATES = [8000, 16000, 22050, 44100, 96000]
SOUNDS = {"harmonic": [57.2], "sinusoidal": [57.2, 60.9, 66]}


@cache
def recorded(mode, rate):
    """With a DC offset and some rumble, as old recordings have. They once became a whistle."""
    notes = sum(tone(hz, 0.6, rate, harmonics=4, peak=0.15) for hz in midi_hz(SOUNDS[mode]))
    low = 0.01 + 0.01 * np.sin(2 * np.pi * 9 * times_s(0.6, rate))
    fades = scipy.signal.windows.tukey(len(notes), 0.1)
    samples = fades * (notes + low) + white_noise(0.6, rate, rms=1e-4)
    return samples, analysed(samples, rate, mode=mode, residual="keep")


def top_db(samples, rate):
    """The highest density within 300 Hz of half the rate, away from the ends."""
    hz, density = scipy.signal.welch(samples[rate // 10 : -rate // 10], rate, nperseg=rate // 25)
    return 10 * np.log10(density[hz > rate / 2 - 300].max() + 1e-30)


@pytest.mark.parametrize(
    ("mode", "edit"),
    [*(("harmonic", edit) for edit in EDITS), *(("sinusoidal", edit) for edit in FOR_CHORDS)],
    ids=lambda value: value if isinstance(value, str) else edit_name(value),
)
def test_no_edit_whistles_or_loses_its_level(mode, edit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_named_files()
    gains_db = []
    for rate in RATES:
        samples, analysis = recorded(mode, rate)
        made = resine.render(resine.apply_recipe(analysis, resine.Recipe(**edit))).samples[0]
        gains_db.append(level_db(made) - level_db(samples))
        if not {"timbre", "morph"} & edit.keys():  # These bring partials of their own.
            assert top_db(made, rate) < top_db(samples, rate) + 8, rate
    assert np.ptp(gains_db) < 1
