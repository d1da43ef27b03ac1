"""Tuning and harmony that know the key."""

import numpy as np
import pytest

import resine
from resine import Recipe, apply_recipe
from resine.core.chunks import concatenate
from resine.core.semitones import hz_to_semitones
from tests.judging import (
    RATE,
    analysed,
    edited_in_chunks,
    heard,
    melody,
    peak_near,
    played,
    praat_curve,
)
from tests.signals import error_db, level_db

D_MAJOR = np.array([62, 64, 66, 67, 69, 71, 73, 74])


def pitches(voice, count, note_s=0.3):
    """Each note's mean, away from its ends."""
    frames = hz_to_semitones(voice.f0_hz)[: round(count * note_s * 200)].reshape(count, -1)
    return frames[:, 12:-12].mean(axis=1)


@pytest.fixture(scope="module")
def scale():
    return analysed(melody(D_MAJOR, 0.3))


@pytest.mark.parametrize("named", ["chromatic", "auto", "B minor"])
def test_steps_follow_the_scale(scale, named):
    _, third, below = apply_recipe(scale, Recipe(harmony_steps=(2, -3), scale=named)).voices
    assert pitches(third, 8) == pytest.approx([66, 67, 69, 71, 73, 74, 76, 78], abs=0.03)
    assert pitches(below, 8) == pytest.approx([57, 59, 61, 62, 64, 66, 67, 69], abs=0.03)


def test_steps_follow_a_flat_recording_a_transposition_and_a_note_outside_the_key():
    sung = analysed(melody(np.array([60, 62, 64, 66, 67, 65, 64, 60]) - 0.4, 0.3))
    recipe = Recipe(harmony_steps=(2,), scale="C major", transpose=2)
    third = pitches(apply_recipe(sung, recipe).voices[1], 8) + 0.4
    assert np.abs(third - np.rint(third)).max() < 0.05
    assert set(np.rint(third) % 12) <= set(D_MAJOR % 12)


def test_steps_keep_the_key_through_a_timbre(scale):
    recipe = Recipe(harmony_steps=(2,), scale="D major", transpose=3, timbre="flute", octave=0)
    third = pitches(apply_recipe(scale, recipe).voices[1], 8)
    assert third == pytest.approx([69, 70, 72, 74, 76, 77, 79, 81], abs=0.1)


def test_auto_tunes_to_the_key_and_to_the_reference():
    sung = analysed(melody(D_MAJOR - 0.45 + np.array([1, -1, 1, -1, 1, -1, 1, -1]) / 10, 0.3))
    assert pitches(resine.tune(sung, scale="auto"), 8) == pytest.approx(D_MAJOR, abs=0.03)
    low = apply_recipe(sung, Recipe(tune=1, scale="auto", reference=432))
    assert pitches(low, 8) == pytest.approx(D_MAJOR + 12 * np.log2(432 / 440), abs=0.03)


def test_the_retune_time_runs_from_the_hard_effect_to_a_slow_pull():
    sung = analysed(melody([60.3], 1.5, vibrato=0.3))
    times, hz = praat_curve(heard(apply_recipe(sung, Recipe(tune=1, retune=0))))
    assert np.abs(hz_to_semitones(hz[(times > 0.05) & (times < 1.4)]) - 60).max() < 0.04
    steady = analysed(melody([60.4], 1.5))
    slow = hz_to_semitones(apply_recipe(steady, Recipe(tune=1, retune=200)).f0_hz)
    assert slow[[40, 280]] - 60 == pytest.approx([0.4 / np.e, 0], abs=0.03)


@pytest.mark.parametrize("residual", ["synth", "keep"])
def test_voices_have_a_level_and_a_place(residual):
    sung = analysed(played([(0, 1, 60)], 1), residual=residual)
    recipe = Recipe(harmony=(3, 8), harmony_gain=(0, -12), harmony_pan=(-1, 0.5), residual=residual)
    left, right = resine.render(apply_recipe(sung, recipe)).samples
    (lead, third, sixth) = (
        np.array([peak_near(side, pitch, 0.2, 0.8)[1] for side in (left, right)])
        for pitch in (60, 63, 68)
    )
    assert lead[0] == pytest.approx(lead[1], abs=0.05)
    assert third[0] - third[1] > 40 and third[0] - lead[0] == pytest.approx(3, abs=1)
    assert sixth[1] - sixth[0] == pytest.approx(7.7, abs=0.2)
    assert sixth[1] - lead[1] == pytest.approx(-12 + 2.3, abs=1.5)


def test_loose_voices_come_late_and_stray_a_little():
    sung = analysed(played([(0.5, 3, 60)], 3.2))
    lead, *added = apply_recipe(sung, Recipe(harmony=(0, 0), humanize=1)).voices
    starts = [np.argmax(v.amplitude[0] > v.amplitude.max() / 2) for v in (lead, *added)]
    assert all(2 <= start - starts[0] <= 7 for start in starts[1:])
    strays = [100 * (hz_to_semitones(voice.f0_hz[130:550]) - 60) for voice in added]
    assert all(3 < np.abs(each).max() <= 15.5 for each in (*strays, (strays[0] - strays[1]) / 2))


def test_chunks_give_what_the_whole_gives(scale):
    recipe = Recipe(tune=1, retune=30, scale="auto", harmony_steps=(2,), humanize=1)
    pieces = concatenate(edited_in_chunks(scale, recipe, 70))
    whole = apply_recipe(scale, recipe)
    assert error_db(pieces.voices[1].f0_hz, whole.voices[1].f0_hz) < -70
    assert level_db(heard(pieces)) == pytest.approx(level_db(heard(whole)), abs=0.2)


def test_sound_without_notes_is_harmonized_without_a_fault():
    quiet = resine.analyze(resine.Audio(np.zeros(4000), RATE))
    assert not heard(apply_recipe(quiet, Recipe(harmony_steps=(2,), tune=1, scale="auto"))).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"harmony_steps": (2.5,)}, "must be a whole number"),
        ({"harmony_steps": (1, 2, 3, 4), "harmony": (1, 2, 3)}, "at most 6 voices, not 7"),
        ({"retune": -1}, "from 0 to 400 ms"),
        ({"reference": 44}, "from 390 to 490 Hz"),
    ],
)
def test_bad_values_are_named(options, message):
    with pytest.raises(resine.OptionError, match=message):
        Recipe(**options)
