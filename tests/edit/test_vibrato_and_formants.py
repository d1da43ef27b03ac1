"""A vibrato's rate under a stretch, and the formants of chords."""

import numpy as np
import pytest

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
    midi_hz,
    praat_curve,
    resonated,
    spectrum,
    vowel,
)
from tests.signals import cents, level_db


def vibrato(samples):
    """Its rate in hertz and its depth in cents, and its largest step in 5 ms."""
    hz = praat_curve(samples, floor_hz=200)[1]
    swing = cents(hz[len(hz) // 6 : -len(hz) // 6], np.nanmedian(hz))
    swing -= swing.mean()
    rate_hz = np.abs(np.fft.rfft(swing * np.hanning(len(swing)), 20000)).argmax() / 100
    return rate_hz, np.sqrt(2) * swing.std(), np.abs(np.diff(swing)).max()


@pytest.mark.parametrize("residual", ["synth", "keep"])
@pytest.mark.parametrize(("rate_hz", "stretch"), [(5.5, 2), (4.5, 0.6), (7, 4)])
def test_a_vibrato_keeps_its_rate_and_depth(rate_hz, stretch, residual):
    analysis = analysed(melody([67], 2, vibrato=0.5, vibrato_hz=rate_hz), residual=residual)
    found_hz, depth_cents, _ = vibrato(heard(resine.stretch(analysis, stretch, keep_vibrato=True)))
    assert found_hz == pytest.approx(rate_hz, rel=0.03)
    assert depth_cents == pytest.approx(50, abs=6)


def test_a_kept_vibrato_runs_on_from_chunk_to_chunk():
    analysis, recipe = (
        analysed(melody([67], 12, vibrato=0.5)),
        Recipe(stretch=1.3, keep_vibrato=True),
    )
    made = heard(concatenate(edited_in_chunks(analysis, recipe, 200)))
    rate_hz, _, step_cents = vibrato(made)
    assert rate_hz == pytest.approx(5.5, abs=0.1) and step_cents < 11


def formant_shift_cents(samples, original, pitches_hz, semitones):
    """The shift of the vowel's known resonances that best explains the partials' new levels."""
    old_hz = np.outer(pitches_hz, range(1, 30)).ravel()
    old_hz = old_hz[(old_hz > 350) & (old_hz < 3000)]
    old_hz = old_hz[np.sort(np.abs(old_hz[:, None] - old_hz))[:, 1] > 12]
    new_hz = old_hz * 2 ** (semitones / 12)
    changes_db = [
        band_db(samples, new - 5, new + 5) - band_db(original, old - 5, old + 5)
        for old, new in zip(old_hz, new_hz, strict=True)
    ]
    return min(
        range(-600, 601, 10),
        key=lambda c: np.std(vowel_db(new_hz / 2 ** (c / 1200)) - vowel_db(old_hz) - changes_db),
    )


def vowel_db(hz):
    impulse = np.fft.rfft(resonated(np.eye(1, RATE)[0]))
    return 20 * np.log10(np.abs(impulse[np.rint(hz).astype(int)]) / hz)


@pytest.mark.parametrize("residual", ["synth", "keep"])
@pytest.mark.parametrize(
    ("edits", "semitones"),
    [
        ({"transpose": 4}, 4),
        ({"transpose": 4, "keep_formants": True}, 0),
        ({"transpose": -4, "keep_formants": True}, 0),
        ({"formant": 3}, 3),
        ({"formant": -3}, -3),
    ],
)
def test_the_formants_of_a_sung_chord_go_where_they_are_told(edits, semitones, residual):
    chord = sum(vowel(hz) for hz in midi_hz([48, 52, 55])) / 3
    analysis = analysed(chord, mode="sinusoidal", residual=residual)
    made = heard(resine.apply_recipe(analysis, Recipe(**edits)))
    shift_cents = formant_shift_cents(made, chord, midi_hz([48, 52, 55]), edits.get("transpose", 0))
    assert shift_cents == pytest.approx(100 * semitones, abs=70)
    assert level_db(made) == pytest.approx(level_db(chord), abs=1)
    hz, power = spectrum(made)
    partials_hz = np.outer(
        midi_hz(np.array([48, 52, 55]) + edits.get("transpose", 0)), range(1, 30)
    )
    assert np.abs(cents(hz[power.argmax()], partials_hz)).min() < 5
