from dataclasses import replace

import numpy as np
import pytest

import resine
from resine import Audio, Note, OptionError
from resine.inference.model import load_model
from resine.inference.note_edits import with_note_edits
from resine.inference.source import Source
from tests.judging import RATE, melody, peak_near, played, praat_curve, praat_formants_hz, vowel
from tests.signals import cents, error_db, level_db, white_noise

TRIAD = [(1.0, 2.5, 60), (1.0, 2.5, 64), (1.0, 2.5, 67)]
LINE = [(0.2, 1.0, 57), (1.6, 2.4, 60), (2.4, 3.2, 62), (4.2, 4.8, 57)]


def edited(samples, written, index, **changes):
    notes = [Note(*row, **(changes if i == index else {})) for i, row in enumerate(written)]
    return resine.edit_notes(Audio(samples, RATE), notes).samples


def part(samples, start_s, end_s):
    return samples[..., round(start_s * RATE) : round(end_s * RATE)]


@pytest.mark.parametrize("listed", [TRIAD, TRIAD[1:2]])
def test_one_note_of_a_triad_moves_and_the_others_stay(listed):
    triad = played(TRIAD, 3.5)
    (minor,) = edited(triad, listed, listed.index(TRIAD[1]), transpose=-1)
    before_db = peak_near(triad, 64, 1.2, 2.3)[1]
    assert peak_near(minor, 63, 1.2, 2.3) == pytest.approx((0, before_db), abs=1)
    assert peak_near(minor, 64, 1.2, 2.3)[1] < before_db - 30
    for pitch in (60, 67, 72, 79):
        expected = peak_near(triad, pitch, 1.2, 2.3)
        assert peak_near(minor, pitch, 1.2, 2.3) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(
    "changes",
    [{"transpose": 12}, {"gain": -120}, {"stretch": 0.25}, {"formant": -4}, {"vibrato": 0}],
)
def test_samples_half_a_second_from_the_changed_note_are_exactly_the_inputs(changes):
    line = played(LINE, 5) + white_noise(5, rms=0.002)
    (output,) = edited(line, LINE, 1, **changes)
    changed_s = np.flatnonzero(output != line) / RATE
    assert changed_s[0] > 1.1 and changed_s[-1] < 2.9


def test_a_table_without_changes_gives_the_input():
    line = played(LINE, 5)
    assert np.array_equal(edited(line, LINE, 0)[0], line)


def test_a_note_of_a_legato_line_lands_in_tune_with_its_vibrato():
    sung = melody([60, 62, 64], 0.8, vibrato=0.6)
    (output,) = edited(sung, [(0, 0.8, 60), (0.8, 1.6, 62), (1.6, 2.4, 64)], 1, transpose=-4.5)
    (times, before), (_, after) = praat_curve(sung), praat_curve(output)
    assert np.abs(cents(after, before) + 450)[(times > 0.9) & (times < 1.5)].max() < 5
    assert np.abs(cents(after, before))[(times > 1.75) & (times < 2.3)].max() < 2


def test_gain_and_mute_spare_a_repeat_of_the_same_pitch():
    written = [(0.2, 0.8, 57), (0.8, 1.4, 57), (1.4, 2.0, 57)]
    line = played(written, 2.2)
    for gain_db in (6, -12):
        inside = part(edited(line, written, 1, gain=gain_db), 0.9, 1.3)
        assert level_db(inside) - level_db(part(line, 0.9, 1.3)) == pytest.approx(gain_db, abs=0.2)
    (muted,) = edited(line, written, 1, gain=-120)
    assert level_db(part(muted, 0.9, 1.3)) < level_db(line) - 40
    assert error_db(part(muted, 1.5, 2), part(line, 1.5, 2)) < -40


def test_muting_a_part_leaves_the_others():
    bass = [(0.2 + i, 1.2 + i, pitch) for i, pitch in enumerate((48, 53, 55))]
    upper = [(0.2 + i / 2, 0.7 + i / 2, p) for i, p in enumerate((64, 62, 69, 68, 65, 71))]
    notes = [Note(*row, gain=-120) for row in upper] + [Note(*row) for row in bass]
    output = resine.edit_notes(Audio(played(bass + upper, 3.5), RATE), notes)
    assert error_db(output.samples[0], played(bass, 3.5)) < -13


@pytest.mark.parametrize(
    ("index", "changes", "span_s"),
    [
        (3, {"move": -0.7}, (3.5, 4.1)),
        (3, {"move": 2}, (6.2, 6.8)),
        (3, {"stretch": 4}, (4.2, 6.6)),
        (0, {"stretch": 0.5, "move": -0.2}, (0, 0.4)),
    ],
)
def test_a_note_moves_and_stretches_even_past_the_end(index, changes, span_s):
    output = Audio(edited(played(LINE, 5), LINE, index, **changes), RATE)
    note = resine.find_notes(output)[index]
    assert (note.start_s, note.end_s) == pytest.approx(
        span_s, abs=0.04 * max(changes.get("stretch", 1), 1)
    )
    assert note.pitch == pytest.approx(57, abs=0.03)
    assert max(span_s[1], 5) <= output.duration_s <= max(span_s[1] + 0.5, 5)


def test_vibrato_and_formant_change_one_note():
    sung = melody([60], 1.5, vibrato=0.4)
    times, hz = praat_curve(edited(sung, [(0, 1.5, 60)], 0, vibrato=0)[0])
    assert np.ptp(cents(hz[(times > 0.3) & (times < 1.2)], 262)) < 15
    (small,) = edited(vowel(130.8), [(0, 1, 48)], 0, formant=2)
    ratios = praat_formants_hz(small) / praat_formants_hz(vowel(130.8))
    assert 12 * np.log2(ratios[:2]) == pytest.approx([2, 2], abs=0.6)


def test_each_note_keeps_its_place_in_stereo():
    places = np.array([[1, 0.1], [0.3, -0.9], [0.5, 0.5]], np.float32)
    stereo = places.T @ np.stack([played([row], 3.5) for row in TRIAD])
    left, right = (peak_near(x, 65, 1.2, 2.3)[1] for x in edited(stereo, TRIAD, 1, transpose=1))
    assert right - left == pytest.approx(20 * np.log10(3), abs=0.3)


def test_the_result_does_not_depend_on_how_the_stream_is_cut():
    line = played(LINE, 9)
    notes = [Note(*LINE[0], move=7), Note(*LINE[1], transpose=1), Note(*LINE[3], move=-4)]
    blocks = [Audio(piece, RATE) for piece in np.array_split(line, 37)]
    source = Source(read=lambda _: blocks, model=load_model())
    streamed = np.hstack([block.samples for block in with_note_edits(source, notes)])
    assert np.array_equal(streamed, resine.edit_notes(Audio(line, RATE), notes).samples)


@pytest.mark.parametrize("note", [Note(0, 0.001, 0), Note(0.29, 9, 127), Note(0.1, 0.2, 57)])
@pytest.mark.parametrize("samples", [np.zeros(4800), played(LINE, 5)[3200:8000]])
def test_odd_notes_give_finite_sound(note, samples):
    output = resine.edit_notes(Audio(samples, RATE), [replace(note, transpose=3, stretch=2)])
    assert np.abs(output.samples).max() < 1


def test_bad_notes_are_named():
    audio = Audio(played(LINE, 5), RATE)
    with pytest.raises(OptionError, match=r"starts at 1600 s, but the recording ends at 5\.000 s"):
        resine.edit_notes(audio, [Note(1600, 1601, 60, gain=-6)])
    with pytest.raises(OptionError, match=r"must be a list of resine\.Note"):
        resine.edit_notes(audio, [(0, 1, 60)])
    with pytest.raises(OptionError, match="65 notes sound at 1 s, which is over the limit of 64"):
        resine.edit_notes(audio, [Note(1, 2, pitch) for pitch in range(65)])
    with pytest.raises(OptionError, match="may last 60 s at most"):
        Note(0, 40, 60, stretch=2)


def test_a_recipe_tunes_the_chords_of_an_analysis():
    sour = played([(0.1, 1.6, pitch) for pitch in (60.2, 63.7, 67)], 1.7)
    analysis = resine.analyze(Audio(sour, RATE), mode="sinusoidal")
    (tuned,) = resine.render(resine.apply_recipe(analysis, resine.Recipe(tune=1))).samples
    assert max(abs(peak_near(tuned, pitch, 0.3, 1.4)[0]) for pitch in (60, 64, 67)) < 5
