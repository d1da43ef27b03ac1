import numpy as np
import pytest

from resine.core.notes import Note, note_frames
from resine.core.semitones import NOTE_NAMES
from resine.dsp.notes.line import line_notes
from resine.dsp.notes.tonality import find_tonality


def curve(notes, frames, depth=0.0, vibrato_hz=5.5):
    steps = np.repeat(notes, frames).astype(float)
    return steps + depth * np.sin(2 * np.pi * vibrato_hz * np.arange(len(steps)) / 200)


def found(semitones, voiced=None):
    ones = np.ones(len(semitones))
    return line_notes(semitones, ones > 0 if voiced is None else voiced, ones)


def centres(semitones, voiced=None):
    return [note.pitch for note in found(semitones, voiced)]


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
    spans = [note_frames(note) for note in found(curve([60], len(voiced)), voiced)]
    assert spans == [slice(0, 50), slice(73, 113)]


@pytest.mark.parametrize("phase_frames", range(0, 36, 3))
def test_a_wide_vibrato_is_one_note_wherever_it_starts_and_ends(phase_frames):
    assert centres(curve([67], 400, 1.2)[phase_frames:]) == pytest.approx([67], abs=0.05)


@pytest.mark.parametrize(("interval", "frames"), [(1, 20), (2, 20), (2, 14), (3, 25)])
def test_a_trill_is_many_notes(interval, frames):
    notes = [69, 69 + interval] * 6
    smooth = np.convolve(np.pad(curve(notes, frames), 2, "edge"), np.ones(5) / 5, "valid")
    assert centres(smooth) == pytest.approx(notes, abs=0.2)


@pytest.mark.parametrize(("depth", "frames"), [(-2, 20), (-3, 30), (1.5, 25)])
def test_a_scoop_belongs_to_its_note(depth, frames):
    (note,) = found(np.append(np.linspace(60 + depth, 60, frames), curve([60], 100)))
    assert (note.start_s, note.pitch) == pytest.approx((0, 60), abs=0.03)


@pytest.mark.parametrize("root", range(12))
@pytest.mark.parametrize("tuning", [-0.45, 0, 0.3])
def test_the_key_and_the_tuning_are_found(root, tuning):
    tunes = {
        "major": [0, 0, 7, 7, 9, 9, 7, 5, 5, 4, 4, 2, 2, 0],
        "minor": [0, 2, 3, 5, 7, 3, 7, 8, 7, 10, 8, 7, 5, 3, 2, 0],
        "harmonic minor": [0, 3, 7, 8, 7, 5, 3, 2, -1, 2, -1, 0],
    }
    for mode, steps in tunes.items():
        notes = [Note(i, i + 1, 60 + root + tuning + step) for i, step in enumerate(steps)]
        assert find_tonality(notes) == (f"{NOTE_NAMES[root]} {mode}", pytest.approx(tuning))
