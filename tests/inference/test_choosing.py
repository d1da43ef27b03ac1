"""What is chosen when nobody says: the mode, the residual and the key."""

import logging
from functools import partial

import numpy as np
import pytest
import scipy.signal
import soundfile

import resine
from resine import Recipe
from resine.dsp.notes.tonality import find_tonality
from resine.edit.key import choose_key
from resine.edit.melody import note_centres
from resine.inference import pitch, survey
from resine.inference.planner import make_plan
from resine.inference.source import Source
from tests.judging import RATE, analysed, band_db, heard, melody, midi_hz, played, times_s, vowel
from tests.signals import error_db, level_db, tone, white_noise

SUNG = melody([64, 66, 68, 69, 71, 69, 68, 66], vibrato=0.4)
STRUMS = [(start, start + 1, key) for start in range(4) for key in (45, 52, 55, 61)]
GUITAR = played(STRUMS, 4, decay_s=1.5)
KICKS = np.sin(2 * np.pi * 55 * times_s(4)) * np.exp(-12 * (times_s(4) % 0.5))


def under(lead, other, down_db):
    return lead + other * 10 ** ((level_db(lead) - level_db(other) - down_db) / 20)


def in_a_hall(samples):
    echoes = white_noise(1.2, seed=1) * 10 ** (-2.5 * times_s(1.2))
    return 0.5 * under(samples, scipy.signal.fftconvolve(samples, echoes)[: len(samples)], 0)


def texture(samples):
    return survey.survey([resine.Audio(samples, RATE)], resine.load_model(), (27.5, 4186)).texture


@pytest.fixture
def convert(tmp_path):
    def run(samples, **options):
        soundfile.write(tmp_path / "in.wav", samples, RATE, "FLOAT")
        (path,) = resine.convert(
            tmp_path / "in.wav", tmp_path / "out.wav", overwrite=True, **options
        )
        return soundfile.read(path, dtype="float32")[0]

    return run


@pytest.mark.parametrize("harmonics", [1, 8])
@pytest.mark.parametrize("notes", [(60, 64, 67), (57, 60, 64), (60, 66), (72, 76, 79), (48, 55)])
def test_chords_are_noticed(notes, harmonics):
    assert (
        texture(sum(tone(hz, harmonics=harmonics, peak=0.2) for hz in midi_hz(notes))) == "chords"
    )


SOLOS = {
    "quick notes": melody([57, 64, 60, 69, 55, 62], 0.25, vibrato=0.4),
    "vowel": vowel(95),
    "bass": tone(41, harmonics=40),
    "hiss": under(SUNG, white_noise(4), 3),
    "hum": under(SUNG, tone(60, 4, harmonics=3), 15),
    "hall": in_a_hall(SUNG),
    "silence": np.zeros(8000),
}


@pytest.mark.parametrize("name", SOLOS)
def test_a_solo_stays_one_whatever_surrounds_it(name):
    assert texture(SOLOS[name]) == "solo"


def test_a_sound_without_a_pitch_is_transposed_too(convert):
    hiss = scipy.signal.sosfilt(
        scipy.signal.butter(8, (1000, 2000), "band", fs=RATE, output="sos"), white_noise()
    )
    moved = convert(hiss, transpose=12)
    assert band_db(moved, 2200, 4000) > band_db(moved, 1000, 1800) + 20


@pytest.mark.parametrize(("down_db", "falls_db"), [(9, 15), (15, 15), (30, 10)])
def test_no_accompaniment_stays_in_the_old_key(down_db, falls_db, convert):
    """The faintest passes for a solo, whose residual has to move it."""
    mix = under(SUNG, GUITAR, down_db)
    moved = convert(mix, transpose=1)
    for hz in midi_hz([45, 52, 55]):
        assert band_db(moved, hz - 2, hz + 2) < band_db(mix, hz - 2, hz + 2) - falls_db


def test_a_band_that_joins_a_long_solo_moves_too():
    solo = np.tile(SUNG, 6)
    assert texture(np.concatenate([solo, np.tile(under(SUNG, GUITAR, 3), 2)])) == "accompanied"


@pytest.mark.parametrize("edit", [{"timbre": "violin"}, {"vibrato": 0}, {"harmony_steps": [2]}])
@pytest.mark.parametrize(
    "mix", [GUITAR, under(under(SUNG, GUITAR, 0), KICKS, 3) / 3], ids=["chords", "band"]
)
def test_an_edit_that_needs_one_pitch_is_refused_unless_the_mode_insists(edit, mix, convert):
    with pytest.raises(resine.OptionError, match=r"several notes at once .* --mode harmonic"):
        convert(mix, part="all", **edit)
    with pytest.warns(UserWarning, match="follows only one"):
        assert len(convert(mix, mode="harmonic", bit_depth=32, **edit)) >= len(mix)


def test_a_lead_over_a_soft_guitar_may_have_a_timbre(convert):
    with pytest.warns(UserWarning, match="follows only one"):
        violin = convert(under(SUNG, GUITAR, 12) / 2, timbre="violin", octave=0, part="all")
    assert [round(note.pitch) for note in resine.find_notes(resine.Audio(violin, RATE))][:3] == [
        64,
        66,
        68,
    ]


@pytest.mark.parametrize("sound", [SUNG, GUITAR], ids=["solo", "chords"])
def test_a_neutral_edit_gives_the_samples_back_and_no_edit_rebuilds_them(sound, convert, caplog):
    sound = (sound + white_noise(4, rms=0.01)).astype(np.float32)
    caplog.set_level(logging.INFO, "resine")
    assert np.array_equal(convert(sound, transpose=0), sound) and not caplog.text
    assert np.array_equal(convert(sound), heard(analysed(sound, mode="auto")))
    assert "resynthesis" in caplog.text
    assert np.array_equal(convert(sound, transpose=0, residual="synth"), convert(sound))


def test_a_recipe_that_asks_for_synth_drops_a_kept_residual():
    sound, recipe = SUNG + white_noise(4, rms=0.01), Recipe(transpose=2, residual="synth")
    kept, plain = (analysed(sound, residual=each) for each in ("keep", "synth"))
    assert np.array_equal(*(heard(resine.apply_recipe(each, recipe)) for each in (kept, plain)))


def test_a_given_default_beats_a_preset_and_is_stored(tmp_path, convert):
    (preset := tmp_path / "p.toml").write_text('mode = "sinusoidal"\ntranspose = 2\nmono = true')
    stereo = np.column_stack([SUNG, SUNG / 2])
    given = convert(stereo, recipe=resine.load_preset(preset), mode="harmonic", mono=False)
    assert np.array_equal(given, convert(stereo, transpose=2))
    resine.save_preset(recipe := Recipe(transpose=0, mode="auto", scale="chromatic"), preset)
    assert resine.load_preset(preset) == recipe != Recipe()


def test_a_long_solo_is_heard_and_tracked_once(monkeypatch, convert):
    monkeypatch.setattr("resine.core.chunks.CHUNK_S", 2)
    heard_s, real = [], pitch.encode_window

    def encode_window(narrow, *others):
        heard_s.append(narrow.shape[1] / RATE)
        return real(narrow, *others)

    monkeypatch.setattr(pitch, "encode_window", encode_window)
    resine.track_pitch(resine.Audio(long := np.tile(SUNG, 2), RATE))
    once = heard_s[:]
    convert(long, transpose=2)
    assert len(once) > 2 and heard_s == 2 * once


def test_pitch_and_an_analysis_hold_the_same_curve(tmp_path):
    soft = np.concatenate([tone(262, 0.5), tone(330, 0.5) / 500, tone(262, 0.5)])
    tracked = resine.track_pitch(audio := resine.Audio(soft, RATE))
    assert tracked.voiced[60:90].all()
    for mode in ("harmonic", "sinusoidal"):
        analysis = resine.analyze(audio, mode=mode)
        assert np.array_equal(analysis.f0_hz[::2], tracked.f0_hz)
        assert np.array_equal(analysis.confidence[::2], tracked.confidence)


@pytest.mark.parametrize("flat", [0, 0.4])
def test_without_a_scale_the_key_decides_a_note_between_two_semitones(flat, convert):
    scale = [60, 62, 64, 65, 67, 69, 71, 72, 67, 64]
    sung = melody(np.array([*scale, 62.6 if not flat else 62, 60]) - flat, 0.4)
    tuned = resine.find_notes(resine.Audio(convert(sung, tune=1), RATE))
    assert [note.pitch for note in tuned] == pytest.approx([*scale, 62, 60], abs=0.05)


def test_a_brief_slide_past_a_semitone_outside_the_key_goes_to_the_key():
    held = resine.Note(0, 0.5, 66.22, curve=np.full(100, 66.22))
    slide = resine.Note(1, 1.15, 66.22, curve=np.linspace(65.5, 66.94, 30))
    semitones = np.concatenate([held.curve, np.full(100, 66), slide.curve])
    centres, is_slide = note_centres(semitones, [held, slide])
    key = choose_key(Recipe(tune=1), [resine.Note(0, 1, x) for x in (60, 62, 64, 65, 67, 71)])
    assert key.for_slides(is_slide).tuned(centres)[[50, 215]].tolist() == [66, 67]


def test_a_clear_note_outside_the_key_stays_and_chromatic_asks_no_key(convert):
    notes = [60, 62, 64, 65, 67, 69, 71, 72, 66.1, 62.6, 64, 60]
    for options, wanted in (({}, [66, 62]), ({"scale": "chromatic"}, [66, 63])):
        tuned = resine.Audio(convert(melody(notes, 0.4), tune=1, **options), RATE)
        assert [x.pitch for x in resine.find_notes(tuned)][8:10] == pytest.approx(wanted, abs=0.05)


@pytest.mark.parametrize("sound", [melody(np.array([62, 64, 66, 67, 69, 62]) - 0.3), GUITAR])
def test_notes_and_tuning_find_the_same_notes_and_key(sound):
    audio = resine.Audio(sound, RATE)
    source = Source(read=lambda progress: [audio], model=resine.load_model())
    assert source.transcript.notes == resine.find_notes(audio)
    key = find_tonality(resine.find_notes(audio))
    assert f"chose the key of {key}" in map(str, make_plan(Recipe(tune=1), source).remarks)


def test_a_harmony_is_turned_down_but_untouched_samples_are_not(convert):
    loud, run = 1.9 * SUNG, partial(convert, harmony=(4, 7))
    with pytest.warns(UserWarning, match="turned down"):
        assert np.abs(run(loud)).max() == pytest.approx(1, abs=1e-3)
    with pytest.warns(UserWarning, match="over full scale"):
        assert np.abs(run(loud, bit_depth=32)).max() > 1.3
        assert error_db(convert(2 * loud, transpose=0), 2 * loud) < -140
