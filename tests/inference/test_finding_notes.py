import numpy as np
import pytest

import resine
from resine.core import chunks
from tests.judging import RATE, drums, melody, played
from tests.signals import tone, white_noise


def found(samples, rate=RATE, **options):
    return resine.find_notes(resine.Audio(samples, rate), **options)


def rows(notes):
    """In order of start, to a tenth of a second, and then of pitch."""
    return np.array(sorted((round(n.start_s, 1), n.pitch, n.start_s, n.end_s) for n in notes))


def check(notes, written, *, semitones=0.1):
    starts_s, ends_s, pitches = np.array(sorted(written, key=lambda row: (row[0], row[2]))).T
    assert rows(notes)[:, 1] == pytest.approx(pitches, abs=semitones)
    assert rows(notes)[:, 2] == pytest.approx(starts_s, abs=0.04)
    assert rows(notes)[:, 3] == pytest.approx(ends_s, abs=0.07)


@pytest.mark.parametrize("tuning", [0, -0.4])
def test_chords_give_each_note_with_its_own_tuning(tuning):
    chords = {0.2: (60, 64, 67), 1.0: (53, 62, 69), 1.8: (55, 59, 65)}
    written = [(t, t + 0.7, pitch + tuning) for t, chord in chords.items() for pitch in chord]
    check(found(played(written, 2.7)), written)


def test_a_trill_is_its_twelve_notes():
    assert [round(note.pitch) for note in found(melody([69, 71] * 6, 0.1))] == [69, 71] * 6


def test_a_wide_vibrato_is_one_note_whose_curve_swings():
    (note,) = found(melody([67], 2, vibrato=1.2))
    assert note.pitch == pytest.approx(67, abs=0.1)
    assert np.ptp(note.curve) == pytest.approx(2.4, abs=0.15)


@pytest.mark.parametrize(("pitch", "step_s"), [(55, 0.2), (45, 0.3), (72, 0.15)])
def test_each_pluck_of_one_string_is_a_note(pitch, step_s):
    written = [(0.1 + step_s * i, 0.1 + step_s * (i + 1), pitch) for i in range(8)]
    notes = found(played(written, 0.3 + 8 * step_s, fade_s=0.002, decay_s=0.3))
    assert [note.start_s for note in notes] == pytest.approx([row[0] for row in written], abs=0.04)


def test_a_line_and_then_chords_across_the_seams_of_a_long_recording(monkeypatch):
    written = [(0.5 * i, 0.5 * i + 0.4, 60 + i) for i in range(1, 10)]
    written += [(6.5, 9.0, pitch) for pitch in (57, 61, 64)]
    monkeypatch.setattr(chunks, "CHUNK_S", 4)
    check(found(played(written, 11)), written)


def test_loudness_is_the_level_in_dbfs():
    (note,) = found(tone(440, harmonics=1, peak=0.1))
    assert note.loudness_db == pytest.approx(-23, abs=1)


def test_the_range_leaves_out_the_notes_beyond_it():
    chord = played([(0.1, 1, pitch) for pitch in (50, 66, 69, 73)], 1.2)
    assert sorted(round(note.pitch) for note in found(chord, fmin_hz=200)) == [66, 69, 73]


@pytest.mark.parametrize("samples", [np.zeros(8000), white_noise(), np.ones(1), tone(220)[:90]])
def test_silence_noise_and_a_few_samples_have_no_notes(samples):
    assert found(samples) == []


@pytest.mark.parametrize("kick_hz", [45, 60, 75])
def test_drums_have_no_notes(kick_hz):
    assert found(drums(4, kick_hz)) == []


def test_drums_under_chords_add_no_notes():
    chords = {0.25: (60, 64, 67), 1.25: (62, 65, 69), 2.25: (59, 62, 67)}
    written = [(t, t + 0.9, pitch) for t, chord in chords.items() for pitch in chord]
    notes = found(played(written, 4) + drums(4, 55))
    assert {round(note.pitch) for note in notes} == {pitch for *_, pitch in written}


@pytest.mark.parametrize("decay_s", [np.inf, 0.2])
def test_short_notes_of_a_sine_bass_are_no_kicks(decay_s):
    keys, times = [33, 36, 38, 40, 31, 28], np.arange(4000) / 16000
    gains = np.exp(-times / decay_s) * np.clip(
        np.minimum(times / 0.005, (0.22 - times) / 0.01), 0, 1
    )
    line = [gains * tone(440 * 2 ** ((key - 69) / 12), 0.25, harmonics=1) for key in keys]
    assert [round(note.pitch) for note in found(np.concatenate(line))] == keys


@pytest.mark.parametrize("pitch", [31, 60, 90])
def test_a_pure_tone_is_no_drum(pitch):
    (note,) = found(tone(440 * 2 ** ((pitch - 69) / 12), harmonics=1))
    assert note.pitch == pytest.approx(pitch, abs=0.1)
