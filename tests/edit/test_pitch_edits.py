"""Pitch and formant edits, judged by Praat on the rendered sound."""

import numpy as np
import pytest

import resine
from resine.core.analysis import Pitch
from resine.core.errors import OptionError
from resine.inference import edits
from tests.judging import (
    RATE,
    analysed,
    band_db,
    heard,
    melody,
    midi_hz,
    praat_curve,
    praat_formants_hz,
    praat_hz,
    stray_db,
    times_s,
    vowel,
)
from tests.signals import cents, error_db, level_db, tone

CHORD_HZ = np.array([196.0, 329.6, 523.3, 1174.7])


@pytest.fixture(scope="module")
def ah():
    return analysed(vowel(110))


@pytest.fixture(scope="module")
def chord():
    return analysed(sum(tone(hz, harmonics=1, peak=0.2) for hz in CHORD_HZ), mode="sinusoidal")


def note_curves(samples, note_s, count):
    """Each note's pitches in semitones, over four whole cycles of a 5.5 Hz vibrato."""
    times, hz = praat_curve(samples, floor_hz=150)
    inside = [np.abs(times - (index + 0.5) * note_s) < 2 / 5.5 for index in range(count)]
    return [69 + cents(hz[frames], 440) / 100 for frames in inside]


@pytest.mark.parametrize("harmonics", [1, 12])
@pytest.mark.parametrize("semitones", [-12, -4.3, 0.25, 7, 12, 19])
def test_transposing_lands_on_pitch_at_the_same_level_and_stays_clean(harmonics, semitones):
    samples, wanted_hz = tone(233, harmonics=harmonics), 233 * 2 ** (semitones / 12)
    moved = heard(edits.transpose(analysed(samples), semitones))
    assert abs(cents(praat_hz(moved), wanted_hz)) < 1
    assert level_db(moved) == pytest.approx(level_db(samples), abs=0.3)
    assert stray_db(moved, wanted_hz * np.arange(1, 80)) < -35


@pytest.mark.parametrize("semitones", [-12, 12])
def test_a_sine_stays_a_sine(semitones):
    moved = heard(edits.transpose(analysed(tone(440, harmonics=1)), semitones))
    assert stray_db(moved, [440 * 2 ** (semitones / 12)]) < -35


@pytest.mark.parametrize("semitones", [-5, 7, 12])
def test_a_hollow_tone_keeps_its_even_harmonics_missing(semitones):
    square = sum(tone(200 * k, harmonics=1, peak=0.4 / k) for k in range(1, 30, 2))
    moved = heard(edits.transpose(analysed(square), semitones))
    f0_hz = 200 * 2 ** (semitones / 12)
    assert stray_db(moved, f0_hz * np.arange(1, 60, 2)) < -30
    assert band_db(moved, 2.9 * f0_hz, 3.1 * f0_hz) > level_db(moved) - 22


@pytest.mark.parametrize("semitones", [-5, 4, 7])
def test_formants_stay_put_under_transposition(ah, semitones):
    wanted = praat_formants_hz(vowel(110 * 2 ** (semitones / 12)))
    moved = praat_formants_hz(heard(edits.transpose(ah, semitones)))
    assert np.abs(cents(moved, wanted)).max() < 50


@pytest.mark.parametrize("semitones", [-3, 3])
def test_a_formant_shift_moves_the_formants_and_not_the_pitch(ah, semitones):
    shifted = heard(edits.shift_formants(ah, semitones))
    moved = cents(praat_formants_hz(shifted), praat_formants_hz(vowel(110)))
    assert moved == pytest.approx(100 * semitones, abs=70)
    assert abs(cents(praat_hz(shifted), 110)) < 1


def test_transposing_down_keeps_the_band_full():
    bright = tone(300, harmonics=30, slope=0.3)
    lowered = heard(edits.transpose(analysed(bright), -12))
    assert band_db(lowered, 5000, 7000) == pytest.approx(band_db(bright, 5000, 7000), abs=2)


@pytest.mark.parametrize("semitones", [-5, 4])
def test_a_voice_stays_as_pulse_like_as_it_was(ah, semitones):
    def crest_db(samples):
        middle = np.diff(samples[4000:12000])
        return 20 * np.log10(np.abs(middle).max()) - level_db(middle)

    wanted_db = crest_db(vowel(110 * 2 ** (semitones / 12)))
    assert crest_db(heard(edits.transpose(ah, semitones))) == pytest.approx(wanted_db, abs=1.5)


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
def test_nothing_aliases(mode):
    bright = analysed(tone(510, harmonics=30, slope=0), mode=mode)
    raised = heard(edits.balance(edits.transpose(bright, 11), noise_db=-120))
    assert stray_db(raised, 510 * 2 ** (11 / 12) * np.arange(1, 9)) < -45


def test_a_fundamental_past_nyquist_falls_silent():
    raised = edits.transpose(analysed(tone(2500, harmonics=1)), 24)
    assert level_db(heard(edits.balance(raised, noise_db=-120))[2000:-2000]) < -90


@pytest.mark.parametrize("vibrato", [0, 0.5])
def test_tuning_centres_each_note_and_keeps_its_vibrato(vibrato):
    sung = melody([57.3, 59.65, 60.8, 64.4], 1.0, vibrato=vibrato)
    tuned = heard(edits.tune(analysed(sung), scale="chromatic"))
    before, after = (note_curves(x, 1.0, 4) for x in (sung, tuned))
    assert np.mean(after, axis=1) == pytest.approx([57, 60, 61, 64], abs=0.02)
    assert np.std(after, axis=1) == pytest.approx(np.std(before, axis=1), abs=0.02)


def test_tuning_goes_part_way_and_to_a_scale():
    sung = analysed(melody([60.8, 63.3, 66.2], 1.0))
    in_key = note_curves(heard(edits.tune(sung, scale="A minor")), 1.0, 3)
    half_way = note_curves(heard(edits.tune(sung, 0.5)), 1.0, 3)
    assert np.mean(in_key, axis=1) == pytest.approx([60, 64, 67], abs=0.02)
    assert np.mean(half_way, axis=1) == pytest.approx([60.9, 63.15, 66.1], abs=0.02)


@pytest.mark.parametrize("factor", [0, 0.5, 2])
def test_vibrato_is_scaled_around_the_notes(factor):
    sung = melody([62.2, 66.9], 1.0, vibrato=0.4)
    scaled = heard(edits.scale_vibrato(analysed(sung), factor))
    before, after = note_curves(sung, 1.0, 2), note_curves(scaled, 1.0, 2)
    assert np.std(after, axis=1) == pytest.approx(factor * np.std(before, axis=1), abs=0.03)
    assert np.mean(after, axis=1) == pytest.approx([62.2, 66.9], abs=0.03)


def test_an_imposed_curve_is_followed_across_its_gaps_and_held_at_its_ends():
    points = Pitch(np.array([0.3, 0.6, 1.2]), np.array([200.0, 999, 300]), np.array([1, 0.1, 1]))
    wobbly = analysed(melody([57, 60, 55], vibrato=0.3))
    times, hz = praat_curve(heard(edits.impose_pitch(wobbly, points)), floor_hz=150)
    errors = np.abs(cents(hz, np.exp(np.interp(times, [0.3, 1.2], np.log([200, 300])))))
    assert np.median(errors) < 1
    assert np.percentile(errors, 90) < 5


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
def test_harmony_adds_voices_and_keeps_the_lead(mode):
    sung = tone(midi_hz(57), harmonics=1)
    choir = heard(edits.harmonize(analysed(sung, mode=mode), [4, -5]))
    levels = [band_db(choir, hz - 10, hz + 10) - level_db(sung) for hz in midi_hz([57, 61, 52])]
    assert levels == pytest.approx([0, -3, -3], abs=0.3)


@pytest.mark.parametrize("semitones", [-7, 2.5])
def test_a_chord_transposes_in_sinusoidal_mode(chord, semitones):
    moved = heard(edits.transpose(chord, semitones))
    assert stray_db(moved, CHORD_HZ * 2 ** (semitones / 12)) < -30
    assert level_db(moved) == pytest.approx(level_db(heard(chord)), abs=0.3)


def test_sinusoidal_mode_transposes_a_vibrato_on_pitch():
    sung = melody([60], 1.0, vibrato=0.3)
    moved = heard(edits.transpose(analysed(sung, mode="sinusoidal"), 3))
    assert np.mean(note_curves(moved, 1.0, 1)) == pytest.approx(63, abs=0.02)


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("keep-vibrato", lambda a: edits.stretch(a, 2, keep_vibrato=True)),
        ("timbre", lambda a: edits.transfer(a, "violin")),
        ("vibrato", lambda a: edits.scale_vibrato(a, 0)),
        ("pitch-from", lambda a: edits.impose_pitch(a, a.pitch)),
    ],
)
def test_an_edit_that_needs_one_pitch_says_so(chord, name, edit):
    with pytest.raises(
        OptionError, match=f"{name} cannot work .* several notes .* --mode harmonic"
    ):
        edit(chord)


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
def test_the_stereo_image_survives(mode):
    left = tone(220) * np.minimum(times_s(1) * 20, 1)
    analysis = analysed(np.stack([left, -0.5 * left]), mode=mode)
    edited = edits.stretch(edits.transpose(analysis, 5), 1.5)
    left, right = resine.render(edited).samples[:, RATE // 10 : -RATE // 10]
    assert error_db(right, -0.5 * left) < -30
