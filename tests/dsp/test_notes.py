import numpy as np
import pytest

from resine.dsp.describe.notes import find_notes, note_centre


def curve(notes, frames, depth=0.0, vibrato_hz=5.5):
    steps = np.repeat(notes, frames).astype(float)
    return steps + depth * np.sin(2 * np.pi * vibrato_hz * np.arange(len(steps)) / 200)


def centres(semitones, voiced=None):
    notes = find_notes(semitones, np.ones(len(semitones), bool) if voiced is None else voiced)
    return [note_centre(semitones[note]) for note in notes]


@pytest.mark.parametrize("depth", [0.2, 0.7, 1.2])
@pytest.mark.parametrize("vibrato_hz", [4.5, 6, 7.5])
def test_a_vibrato_is_one_note_however_long(depth, vibrato_hz):
    assert centres(curve([60.3], 1500, depth, vibrato_hz)) == pytest.approx([60.3], abs=0.01)


def test_a_fast_chromatic_run_is_many_notes():
    assert centres(curve(range(60, 72), 18)) == pytest.approx(range(60, 72), abs=0.01)


def test_a_semitone_step_shows_through_a_vibrato():
    assert centres(curve([60, 61, 60], 120, 0.5)) == pytest.approx([60, 61, 60], abs=0.05)


def test_a_rest_ends_a_note_and_a_blip_is_none():
    voiced = np.repeat([True, False, True, False, True], [50, 10, 3, 10, 40])
    assert find_notes(curve([60], len(voiced)), voiced) == [slice(0, 50), slice(73, 113)]
