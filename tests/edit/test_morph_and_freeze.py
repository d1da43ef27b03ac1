from dataclasses import replace

import numpy as np
import pytest

import resine
from resine import Recipe
from resine.core.chunks import concatenate
from resine.edit.recipe import SETTINGS
from resine.edit.typed import parse_setting
from tests.judging import (
    RATE,
    analysed,
    band_db,
    edited_in_chunks,
    heard,
    melody,
    midi_hz,
    peak_near,
    played,
    praat_curve,
    praat_hz,
    stray_db,
)
from tests.signals import cents, error_db, level_db, tone, white_noise


def edited(analysis, **edits):
    return heard(resine.apply_recipe(analysis, Recipe(**edits)))


def part(samples, start_s, end_s):
    return samples[round(start_s * RATE) : round(end_s * RATE)]


@pytest.fixture
def saved(tmp_path):
    def save(samples, rate=RATE):
        resine.save_audio(resine.Audio(samples, rate), path := tmp_path / "other.wav")
        return path

    return save


@pytest.mark.parametrize(
    ("amount", "with_pitch", "above"), [(0.5, True, 0.5), (1, True, 1), (0.5, False, 0)]
)
def test_between_two_tones_a_fifth_apart_there_is_one_pitch(saved, amount, with_pitch, above):
    other = saved(tone(330, 0.7, 44100, slope=2), 44100)
    samples = edited(analysed(tone(220)), morph=other, morph_amount=amount, morph_pitch=with_pitch)
    f0_hz = 220 * 1.5**above
    assert len(samples) == RATE and abs(cents(praat_hz(samples), f0_hz)) < 2
    assert stray_db(samples, f0_hz * np.arange(1, 30)) < -40


def test_tone_and_noise_move_steadily_and_the_level_holds(saved):
    bright = tone(220, harmonics=30) + white_noise(rms=0.01)
    dull = tone(220, harmonics=30, slope=2.5)
    dull *= bright.std() / dull.std()
    source, other = analysed(dull + white_noise(rms=3e-4, seed=1)), saved(bright)
    steps = [edited(source, morph=other, morph_amount=x) for x in (0, 0.25, 0.5, 0.75, 1)]
    for band_hz in ((1000, 3000), (7000, 7800)):
        levels_db = [band_db(each, *band_hz) for each in steps]
        assert np.diff(levels_db).min() > 2
        assert levels_db[-1] == pytest.approx(band_db(bright, *band_hz), abs=1.5)
    assert np.ptp([level_db(each) for each in steps]) < 0.3
    assert np.array_equal(steps[0], heard(source))


def test_the_other_sound_is_aligned_note_for_note(saved):
    own = [(0.1, 0.4, 57), (0.5, 1.3, 59), (1.4, 1.7, 57)]
    other = saved(played([(0.3, 1.0, 64), (1.1, 1.5, 67), (1.6, 2.3, 62)], 2.5))
    samples = edited(analysed(played(own, 1.9)), morph=other, morph_amount=1)
    for (start_s, end_s, _), key in zip(own, (64, 67, 62), strict=True):
        hz = praat_curve(part(samples, start_s + 0.03, end_s - 0.03), floor_hz=200)[1]
        assert np.abs(cents(hz, midi_hz(key))).max() < 10
    assert level_db(part(samples, 0.43, 0.47)) < level_db(samples) - 30


def test_an_amount_follows_its_curve_and_stereo_keeps_its_place(saved):
    source = analysed(np.outer([1, 0.25], tone(220, 2)), residual="keep")
    recipe = Recipe(morph=saved(tone(440)), morph_amount=[(0.5, 0), (1.5, 1)], residual="keep")
    left, right = resine.render(resine.apply_recipe(source, recipe)).samples
    times_s, hz = praat_curve(left, floor_hz=150)
    assert np.abs(cents(hz, 220) - np.interp(times_s, (0.5, 1.5), (0, 1200)))[5:-5].max() < 10
    assert level_db(left) - level_db(right) == pytest.approx(12, abs=0.2)


@pytest.mark.parametrize("other", [np.zeros(RATE), white_noise(0.3), np.zeros(2)])
def test_a_sound_without_pitch_leaves_the_pitch_alone(saved, other):
    samples = edited(analysed(tone(220)), morph=saved(other), morph_amount=0.3)
    assert abs(cents(praat_hz(samples), 220)) < 2


def test_a_long_sound_to_morph_toward_is_refused(saved):
    with pytest.raises(resine.AudioError, match=r"other\.wav: .* 5 minutes at most"):
        edited(analysed(tone(220, 0.1)), morph=saved(np.zeros(310 * 2000), 2000))


@pytest.mark.parametrize(
    "text", ["0:0,2.5:1", "0: 0, 2.5 : 1", "0:0; 2,5:1", "0s:0 2.5s:100%", "[[0, 0], [2.5, 1]]"]
)
def test_a_curve_as_people_type_it(text):
    assert parse_setting(SETTINGS["morph_amount"], text) == ((0, 0), (2.5, 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1:0,1:1", "must rise"),
        ("0:2", "from 0 to 1"),
        ("-1:0", "a time of morph-amount"),
        ("0:0,1", "such as 0:0,2.5:1"),
        ("0:x", "must be a number"),
    ],
)
def test_a_bad_curve_says_why(text, cause):
    with pytest.raises(resine.OptionError, match=cause):
        parse_setting(SETTINGS["morph_amount"], text)


def test_a_preset_keeps_a_curve(tmp_path):
    recipe = Recipe(
        morph=tmp_path / "b.wav", morph_amount=[(0, 0), (2, 1)], freeze=0, freeze_length=2
    )
    resine.save_preset(recipe, tmp_path / "p.toml")
    assert resine.load_preset(tmp_path / "p.toml") == recipe


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
def test_a_freeze_holds_its_moment_and_leaves_the_rest_as_it_was(mode):
    keys = [57] if mode == "harmonic" else [57, 61, 64]
    samples = played([(0, 0.6, key) for key in keys] + [(0.6, 1, 70)], 1) + white_noise(rms=1e-4)
    source = analysed(samples, mode=mode, residual="keep")
    frozen = edited(source, freeze=0.3, freeze_length=11, residual="keep")
    assert len(frozen) == 12 * RATE
    assert error_db(part(frozen, 0, 0.29), part(samples, 0, 0.29)) < -90
    assert error_db(part(frozen, 11.31, 12), part(samples, 0.31, 1)) < -90
    for key in keys:
        (off_cents, held_db), (_, then_db) = (
            peak_near(frozen, key, 7, 7.4),
            peak_near(samples, key, 0.1, 0.5),
        )
        assert abs(off_cents) < 6 and abs(held_db - then_db) < 2
    steps = np.abs(np.diff(frozen.astype(float), 6))
    assert part(steps, 0.2, 11.4).max() < 1.6 * part(steps, 0.1, 0.29).max()


def test_a_frozen_note_keeps_its_vibrato_and_never_repeats():
    source = analysed(melody([60], 1.2, vibrato=0.4, vibrato_hz=6) + white_noise(1.2, rms=0.003))
    held = part(edited(source, freeze=0.6), 0.8, 4.4)
    swing = cents(praat_curve(held, floor_hz=200)[1], midi_hz(60))
    assert abs(swing.mean()) < 5 and np.sqrt(2) * swing.std() == pytest.approx(40, abs=6)
    assert np.abs(np.fft.rfft(swing - swing.mean(), 2000)).argmax() / 10 == pytest.approx(
        6, abs=0.3
    )
    assert (
        min(error_db(held[lag : lag + RATE], held[:RATE]) for lag in range(RATE, RATE + 62)) > -25
    )
    assert band_db(held, 5000, 7000) == pytest.approx(band_db(heard(source), 5000, 7000), abs=2)


@pytest.mark.parametrize(("at_s", "rate"), [(0, 22050), (0.5, 44100), (0.2, 11025)])
def test_a_freeze_at_either_end_and_under_a_stretch_has_its_length(at_s, rate):
    source = analysed(tone(220, 0.5, rate), rate)
    assert len(edited(source, freeze=at_s, freeze_length=2, stretch=2)) == pytest.approx(
        3 * rate, abs=1
    )
    with pytest.raises(
        resine.OptionError, match=r"cannot freeze at 0\.6 s; the sound ends at 0\.50"
    ):
        edited(source, freeze=0.6)


def test_chunks_give_what_the_whole_gives(saved):
    source = analysed(melody([57, 60, 64, 62]) + white_noise(2, rms=0.002))
    recipe = Recipe(freeze=0.8, freeze_length=0.5, morph=saved(melody([69, 65])))
    for each in (recipe, replace(recipe, morph=None)):
        pieces = concatenate(edited_in_chunks(source, each, 70))
        assert error_db(heard(pieces), heard(resine.apply_recipe(source, each))) < -40


@pytest.mark.parametrize("amount", [[(0, 0), (1.2, 0), (1.5, 1)], [(0, 0)], 0.001])
def test_where_a_morph_is_at_0_the_recording_and_its_attacks_stay(saved, amount):
    plucks = played([(0.2, 0.6, 57), (0.7, 1.1, 60), (1.2, 2, 57)], 2, fade_s=5e-4, decay_s=0.2)
    plucks += white_noise(2, rms=0.001)
    other = saved(tone(330, slope=2))
    morphed = edited(
        analysed(plucks, residual="keep"), morph=other, morph_amount=amount, morph_pitch=False
    )
    assert error_db(part(morphed, 0, 1.1), part(plucks, 0, 1.1)) < -30
    assert level_db(part(morphed, 0.67, 0.698)) < level_db(part(morphed, 0.7, 0.72)) - 30
