"""Edits around a timbre."""

import pytest

from resine.core.chunks import concatenate
from resine.edit.recipe import Recipe
from resine.inference.runner import apply_recipe
from tests.judging import analysed, band_db, edited_in_chunks, heard, praat_hz
from tests.signals import cents, error_db, level_db, tone


@pytest.fixture(scope="module")
def hum():
    return analysed(tone(500, 1.5))


def played(analysis, **settings):
    return heard(apply_recipe(analysis, Recipe(timbre="violin", reverb=False, **settings)))


def test_the_default_recipe_changes_nothing(hum):
    assert apply_recipe(hum, Recipe()) is hum


def test_matching_the_octave_does_not_undo_a_transposition(hum):
    plain, lowered = played(hum), played(hum, transpose=-10, stretch=2)
    assert cents(praat_hz(lowered), praat_hz(plain)) == pytest.approx(-1000, abs=3)
    assert len(lowered) == 2 * len(plain)


def test_gains_and_harmony_act_on_the_instrument(hum):
    plain, dull = played(hum, octave=0), played(hum, octave=0, brightness=-12)
    assert band_db(dull, 4000, 7000) - band_db(plain, 4000, 7000) == pytest.approx(-12, abs=0.5)
    duet = played(hum, octave=0, harmony=(4,))
    assert level_db(duet) - level_db(plain) == pytest.approx(1.76, abs=0.5)


def test_a_stream_too_long_for_memory_gives_the_same_sound(hum):
    recipe = Recipe(timbre="violin", noise_gain=-3)
    streamed = concatenate(edited_in_chunks(hum, recipe, 40))
    assert error_db(heard(streamed), heard(apply_recipe(hum, recipe))) < -50
