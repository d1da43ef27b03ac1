"""Chunked edits against the same edits in one piece."""

from dataclasses import fields, replace
from itertools import count, islice

import numpy as np
import pytest

import resine
from resine.core.audio import Audio
from resine.core.chunks import concatenate, section
from resine.edit.recipe import Recipe
from resine.inference.planner import make_plan
from resine.inference.source import AnalysedSource
from tests.judging import RATE, analysed, edited_in_chunks, heard, melody, stray_db, times_s
from tests.signals import error_db, tone, white_noise

EVERYTHING = Recipe(
    transpose=-3, formant=1, tune=1, vibrato=0.5, harmony=(4,), stretch=1.3, brightness=3
)


@pytest.fixture(scope="module")
def song():
    notes = melody([57.2, 60.3, 64.1, 61.8, 59.3, 55.4, 57.2, 62.2], 1.0, vibrato=0.3)
    # Accents but no rests: after a rest any phase will do, and waveforms could not be compared.
    return analysed(notes * np.exp(-2 * (times_s(8) % 1.3)) + white_noise(8, rms=0.0005))


def in_chunks(analysis, recipe, chunk_s):
    chunks = edited_in_chunks(analysis, recipe, 170, chunk_s)
    assert len(chunks) > 3
    return concatenate(chunks)


def test_the_default_recipe_hands_back_what_it_was_given(song):
    assert resine.apply_recipe(song, Recipe()) is song
    assert resine.apply_recipe(song, Recipe(scale="A minor")) is song


def test_edits_leave_their_input_alone(song):
    def arrays():
        parts = (*song.voices, song.noise)
        values = [getattr(part, field.name) for part in parts for field in fields(part)]
        return [x.tobytes() for x in (song.f0_hz, song.confidence, *values) if x is not None]

    before = arrays()
    resine.apply_recipe(song, EVERYTHING)
    assert arrays() == before


@pytest.mark.parametrize(
    "recipe", [Recipe(transpose=5), Recipe(stretch=0.3), Recipe(stretch=2.7), EVERYTHING]
)
def test_chunks_give_the_sound_of_one_piece(song, recipe):
    whole, chunked = heard(resine.apply_recipe(song, recipe)), heard(in_chunks(song, recipe, 1))
    assert len(chunked) == len(whole)
    assert error_db(chunked, whole) < -40


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
@pytest.mark.parametrize("phases", [True, False])
def test_a_steady_tone_has_no_seams(mode, phases):
    steady = analysed(tone(211, 4, 22050), 22050, mode=mode)
    if not phases:
        voice = analysed(tone(211, 4, 22050), 22050).voices[0]
        if mode == "sinusoidal":
            voice = resine.Sinusoids(voice.frequencies_hz, voice.amplitudes)
        steady = replace(steady, voices=(replace(voice, phases_rad=None),))
    recipe = Recipe(transpose=3.3, stretch=1.7, noise_gain=-120)
    edited = heard(in_chunks(steady, recipe, 1))
    assert len(edited) == round(4 * 22050 * 1.7)
    assert stray_db(edited, 211 * 2 ** (3.3 / 12) * np.arange(1, 50), 22050) < -50


def test_an_endless_stream_is_edited_a_piece_at_a_time(song):
    second = section(song, 0, 200)
    endless = (replace(second, grid=replace(second.grid, start_frame=200 * n)) for n in count())
    source = AnalysedSource.of([second], resine.load_model())
    for step in make_plan(EVERYTHING, source).steps:
        endless = step(endless)
    chunks = list(islice(endless, 8))
    assert max(chunk.grid.duration_s for chunk in chunks) < 2


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
@pytest.mark.parametrize("samples", [np.zeros(4000), np.ones(1), white_noise(0.01)])
@pytest.mark.parametrize("stretch", [0.25, 8])
def test_silence_and_scraps_come_through(mode, samples, stretch):
    recipe = EVERYTHING if mode == "harmonic" else Recipe(transpose=-24, harmony=(24,))
    edited = heard(
        resine.apply_recipe(analysed(samples, mode=mode), replace(recipe, stretch=stretch))
    )
    assert len(edited) == max(round(len(samples) * stretch), 1)
    assert np.abs(edited).max() <= 4 * np.abs(samples).max()


def test_a_quiet_take_is_edited_as_a_loud_one(song):
    voice, gain = song.voices[0], np.float32(2**-13)
    quiet = replace(
        song,
        voices=(replace(voice, amplitude=gain * voice.amplitude),),
        noise=replace(song.noise, magnitudes=gain * song.noise.magnitudes),
    )
    loud = heard(resine.apply_recipe(song, EVERYTHING))
    assert error_db(heard(resine.apply_recipe(quiet, EVERYTHING)) / gain, loud) < -50


def test_the_room_is_kept(song):
    room = Audio(white_noise(0.1), RATE)
    assert resine.apply_recipe(replace(song, room=room), EVERYTHING).room is room
