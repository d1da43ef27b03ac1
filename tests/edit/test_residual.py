"""Edits that keep the recording's own residual."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.signal

import resine
from resine import Recipe
from resine.core.chunks import concatenate
from tests.judging import (
    RATE,
    analysed,
    band_db,
    edited_in_chunks,
    heard,
    melody,
    praat_hz,
    stray_db,
    times_s,
)
from tests.signals import cents, error_db, level_db, tone, white_noise

MODES = ["harmonic", "sinusoidal"]


def kept(samples, mode="harmonic", sample_rate=RATE):
    return analysed(samples, sample_rate, mode=mode, residual="keep")


def edited(samples, mode="harmonic", **edits):
    return resine.render(resine.apply_recipe(kept(samples, mode), Recipe(**edits))).samples


@pytest.mark.parametrize("mode", MODES)
def test_without_an_edit_the_recording_comes_back_through_any_chunks(mode, monkeypatch):
    monkeypatch.setattr("resine.core.chunks.CHUNK_S", 2)
    sung = tone(220, 5, 22050) * (times_s(5, 22050) % 1 > 0.3) + 0.05
    stereo = np.stack([sung, white_noise(5, 22050)])
    assert error_db(resine.render(kept(stereo, mode, 22050)).samples, stereo) < -90


@pytest.mark.parametrize("mode", MODES)
def test_by_default_no_sample_of_the_recording_comes_through(mode):
    noise = white_noise(2, seed=5)
    analysis = analysed(noise, mode=mode)
    assert analysis.residual is None
    assert abs(np.corrcoef(noise, heard(analysis))[0, 1]) < 0.03


def peak_db(samples, hz):
    return band_db(samples, hz - 5, hz + 5)


def test_the_echo_of_a_note_moves_with_it_and_no_other_tone_stays_in_the_old_key():
    times = times_s(2)
    room = white_noise(0.8, seed=1, rms=0.004) * np.exp(-4 * times_s(0.8))
    dry = melody([57, 62, 57, 62])
    wet = dry + scipy.signal.fftconvolve(dry, room)[: len(dry)]
    wet += 0.002 * np.sin(2 * np.pi * 5170 * times)  # between the partials of both notes
    (moved,) = edited(wet, transpose=2)
    for start, echo_hz in ((9000, 220), (17000, 293.7)):
        old, new = wet[start : start + 6400], moved[start : start + 6400]
        assert peak_db(new, echo_hz) < peak_db(old, echo_hz) - 10
        assert peak_db(new, echo_hz * 2 ** (2 / 12)) == pytest.approx(peak_db(old, echo_hz), abs=2)
    assert peak_db(moved, 5170) < peak_db(wet, 5170) - 20
    assert peak_db(moved, 5170 * 2 ** (2 / 12)) == pytest.approx(peak_db(wet, 5170), abs=1)
    (tuned,) = edited(wet, tune=1, scale="C# major")
    assert peak_db(tuned, 5170) == pytest.approx(peak_db(wet, 5170), abs=1)


@pytest.mark.parametrize("mode", MODES)
def test_the_old_pitch_does_not_ring_under_the_new_one(mode):
    played = melody([69], 1.5, vibrato=0.1) + white_noise(1.5, rms=0.003)
    (moved,) = edited(played, mode, transpose=1)
    for old_hz in (440, 880, 1320):
        assert peak_db(moved, old_hz) < peak_db(played, old_hz) - 30


def test_a_breath_between_notes_is_left_as_it_was():
    breath = white_noise(0.5, rms=0.02)
    sung = np.concatenate([tone(220, 0.5), breath, tone(220, 0.5)])
    (moved,) = edited(sung, transpose=3)
    assert error_db(moved[10000:14000], sung[10000:14000]) < -50
    assert abs(cents(praat_hz(moved[:8000]), 220) - 300) < 2


def test_a_harmony_leaves_the_lead_as_it_was():
    sung = melody([57, 60], vibrato=0.3) + white_noise(1, rms=0.01)
    choir = resine.apply_recipe(kept(sung), Recipe(harmony=(4,)))
    assert error_db(heard(replace(choir, voices=choir.voices[:1])), sung) < -90


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("stretch", [0.4, 1.6, 6])
def test_stretched_noise_keeps_its_level_and_does_not_ring(mode, stretch):
    noise = white_noise(1)
    (made,) = edited(noise, mode, stretch=stretch)
    assert len(made) == round(stretch * RATE)
    assert level_db(made) == pytest.approx(level_db(noise), abs=0.7)
    # Ringing shows as peaks in spectra of a quarter of a second; noise has a flatness of -2.5 dB.
    power = scipy.signal.spectrogram(made, window="hann", nperseg=4096)[2][10:-10]
    assert np.mean(10 * np.log10(power / power.mean())) > -4


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("edits", [{"transpose": 3.3}, {"stretch": 1.7}, {"stretch": 0.3}])
def test_a_steady_tone_has_no_seams(mode, edits):
    steady = kept(tone(211, 4, 22050), mode, 22050)
    chunks = edited_in_chunks(steady, Recipe(**edits), 170)
    made = heard(concatenate(chunks))
    partials_hz = 211 * 2 ** (edits.get("transpose", 0) / 12) * np.arange(1, 50)
    assert len(chunks) > 3 and stray_db(made, partials_hz, 22050) < -50


@pytest.mark.parametrize("edits", [{"formant": 2}, {"stretch": 1.7, "brightness": 6}])
def test_chunks_give_the_noise_of_one_piece(edits):
    noise = replace(kept(white_noise(3)), voices=())
    chunks = edited_in_chunks(noise, Recipe(**edits), 170)
    whole = heard(resine.apply_recipe(noise, Recipe(**edits)))
    assert error_db(heard(concatenate(list(chunks))), whole) < -40


@pytest.mark.parametrize("mode", MODES)
def test_the_levels_reach_the_residual(mode):
    analysis = kept(tone(220) + white_noise(rms=0.01), mode)
    # A gain first takes every partial out of the residual.
    analysis = resine.apply_recipe(analysis, Recipe(harmonic_gain=0.001))
    for edits, low_db, high_db in (({"noise_gain": -12}, -12, -12), ({"brightness": 9}, 0, 9)):
        (made,) = resine.apply_recipe(analysis, Recipe(**edits)).residual.samples
        for band, change_db in (((300, 400), low_db), ((5000, 7000), high_db)):
            before_db = band_db(analysis.residual.samples[0], *band)
            assert band_db(made, *band) == pytest.approx(before_db + change_db, abs=0.3)


def test_short_notes_count_as_tone_under_a_pitch_edit():
    notes = melody([60, 67, 72, 64, 69, 76], 0.15)
    (made,) = edited(notes, "sinusoidal", transpose=2, noise_gain=-120)
    assert level_db(made) == pytest.approx(level_db(notes), abs=1)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("samples", [np.zeros(4000), np.ones(1), white_noise(0.01)])
@pytest.mark.parametrize("stretch", [0.25, 8])
def test_silence_and_scraps_come_through(mode, samples, stretch):
    edits = {"transpose": -7, "formant": 2, "harmony": (24,), "brightness": 1, "stretch": stretch}
    (made,) = edited(samples, mode, **edits)
    assert len(made) == max(round(len(samples) * stretch), 1)
    assert np.abs(made).max() <= 4 * np.abs(samples).max()


def test_an_instrument_brings_its_own_noise():
    recipe = Recipe(timbre="flute", residual="keep", transpose=1, noise_gain=-3)
    played = resine.apply_recipe(kept(tone(440)), recipe)
    plain = resine.apply_recipe(analysed(tone(440)), replace(recipe, residual="synth"))
    assert np.array_equal(heard(played), heard(plain))


def test_keeping_a_residual_that_is_not_there_says_how_to_get_one():
    with pytest.raises(resine.OptionError, match=r'analyze\(residual="keep"\)'):
        resine.apply_recipe(analysed(tone(440)), Recipe(residual="keep"))
