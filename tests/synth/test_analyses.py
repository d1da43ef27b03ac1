"""An analysis goes to tensors and back."""

from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

import resine
from resine import synth
from tests.signals import cents, error_db, tone, white_noise

RATE = 22050
LEFT = tone(220, 0.31, RATE) + white_noise(0.31, RATE, rms=0.02)
STEREO = resine.Audio([LEFT, 0.6 * LEFT + white_noise(0.31, RATE, rms=0.01, seed=1)], RATE)


def without_phases(analysis):
    return replace(analysis, voices=(replace(analysis.voices[0], phases_rad=None),))


SOUNDS = {
    "stereo": lambda: resine.analyze(STEREO, mode="harmonic"),
    "sinusoids": lambda: resine.analyze(STEREO, mode="sinusoidal"),
    "running sinusoids": lambda: without_phases(resine.analyze(STEREO, mode="sinusoidal")),
    "choir": lambda: resine.apply_recipe(
        resine.analyze(STEREO, mode="harmonic"), resine.Recipe(harmony=(3, 7))
    ),
    "room at another rate": lambda: resine.transfer(
        resine.analyze(STEREO, mode="harmonic"), "violin"
    ),
    "noise alone": lambda: replace(resine.analyze(STEREO, mode="harmonic"), voices=()),
    "silence": lambda: resine.analyze(resine.Audio(np.zeros(500), RATE), mode="harmonic"),
}


@pytest.mark.parametrize("name", SOUNDS)
def test_the_tensors_play_what_render_does_and_come_back(name):
    analysis = SOUNDS[name]()
    expected = resine.render(analysis, seed=4).samples
    group, controls = synth.from_analysis(analysis, seed=4)
    played = group.get_signal(**controls, sample_count=analysis.grid.sample_count)
    returned = resine.render(synth.to_analysis(controls, analysis), seed=4).samples
    for audio in (played, returned):
        assert error_db(audio, expected) < -70 if expected.any() else not np.any(audio)


def test_edited_tensors_render_and_save(tmp_path):
    analysis = resine.analyze(STEREO, mode="harmonic")
    group, controls = synth.from_analysis(analysis)
    voice = controls["voice_0"]
    voice |= {"f0_hz": tf.Variable(1.5 * voice["f0_hz"]), "phases_rad": None}
    resine.save_analysis(synth.to_analysis(controls, analysis), tmp_path / "fifth.npz")
    loaded = resine.load_analysis(tmp_path / "fifth.npz")
    played = group.get_signal(**controls, sample_count=analysis.grid.sample_count)
    assert error_db(resine.render(loaded).samples, played) < -60
    for f0_hz in (loaded.f0_hz, resine.track_pitch(resine.render(loaded)).f0_hz):
        assert abs(cents(np.median(f0_hz), 330)) < 3


def test_controls_that_are_no_analysis_are_named():
    analysis = resine.analyze(STEREO, mode="harmonic")
    _, controls = synth.from_analysis(analysis)
    voice = controls["voice_0"]
    for change, cause in [
        (
            {"f0_hz": voice["f0_hz"][:, 1:]},
            r"voice_0's f0_hz must have shape \[1, 64\], not \[1, 63",
        ),
        ({"amplitude": voice["amplitude"][:1]}, r"amplitude must have shape \[2, 64\]"),
        ({"amplitude": voice["amplitude"] * np.nan}, "not finite"),
        ({"distribution": None}, "distribution is missing"),
        ({"pitch": 1}, "no control 'pitch'"),
    ]:
        with pytest.raises(resine.OptionError, match=cause):
            synth.to_analysis(controls | {"voice_0": voice | change}, analysis)
    with pytest.raises(resine.OptionError, match=r"must be a resine\.Analysis, not Audio"):
        synth.from_analysis(STEREO)
