"""`resine pitch` and `resine notes` on a song, and its table given back to `convert`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile

import resine
from resine.core.semitones import hz_to_semitones
from tests.commands import run_command
from tests.judging import RATE, band_db, drums, melody, played
from tests.signals import cents, error_db

SONG = Path(resine.__file__).with_name("examples") / "song.flac"
SUNG_S = (1.7, 7.6)


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("song.flac").write_bytes(SONG.read_bytes())
    soundfile.write("solo.wav", melody([60, 62], vibrato=0.3), RATE)
    soundfile.write("chord.wav", played([(0, 1, pitch) for pitch in (60, 64, 67)], 1), RATE)
    soundfile.write("drums.wav", drums(2, 55), RATE)
    return partial(run_command, capfd=capfd)


@pytest.fixture(scope="module")
def notes():
    return resine.find_notes(SONG)


def longest(notes, part):
    return max((note for note in notes if note.part == part), key=lambda note: note.duration_s)


def test_a_songs_pitch_is_its_singers_and_the_command_says_so(run):
    code, _, errors = run("resine pitch song.flac -o a.csv")
    assert code == 0 and "chose the lead of this song" in errors
    assert run("resine pitch song.flac -o b.csv --part lead --step-size 20")[::2] == (0, "")
    times_s, hz, confidence = np.loadtxt("a.csv", delimiter=",", skiprows=1).T
    assert np.array_equal(np.loadtxt("b.csv", delimiter=",", skiprows=1)[:, 1], hz[::2])
    assert resine.track_pitch(SONG).f0_hz == pytest.approx(hz, abs=0.001)
    sings = (times_s > SUNG_S[0]) & (times_s < SUNG_S[1])
    assert np.mean(confidence[sings] > 0.5) > 0.7 and np.mean(confidence[~sings] > 0.5) < 0.15


def test_a_solo_is_its_own_lead(run):
    for flags in ("-o a.csv", "-o b.csv --part lead", "-o c.csv --part all"):
        assert run(f"resine pitch solo.wav {flags}")[::2] == (0, "")
    assert Path("a.csv").read_text() == Path("b.csv").read_text() == Path("c.csv").read_text()
    assert resine.find_notes("solo.wav", part="lead") == resine.find_notes("solo.wav")


@pytest.mark.parametrize("command", ["pitch", "notes"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chord.wav --part lead", "no lead was found"),
        ("drums.wav --part lead", "no lead was found"),
        ("solo.wav --part backing", "has no backing"),
    ],
)
def test_a_part_that_is_not_there_is_an_error(run, command, arguments, message):
    code, _, errors = run(f"resine {command} {arguments} -o out/")
    assert code == 1 and message in errors and not list(Path().glob("out/*.csv"))


@pytest.mark.parametrize("find", [resine.track_pitch, resine.find_notes])
def test_an_unknown_part_is_refused(find):
    with pytest.raises(resine.OptionError, match="must be lead, backing or all"):
        find(SONG, part="voice")


def test_drums_get_no_key(run):
    code, _, errors = run("resine notes drums.wav")
    assert code == 0 and "no notes were found" in errors
    assert "key_signature" not in {message.type for message in mido.MidiFile("drums.mid")}


def test_the_table_and_the_midi_file_name_each_part(run, notes):
    code, _, errors = run("resine notes song.flac --picture")
    assert code == 0 and "lead notes and" in errors
    assert [(x.start_s, x.part) for x in resine.load_notes("song.notes.csv")] == [
        (x.start_s, x.part) for x in notes
    ]
    assert [track.name for track in mido.MidiFile("song.mid").tracks] == ["Lead", "Backing"]
    lead = [note for note in notes if note.part == "lead"]
    assert resine.find_notes(SONG, part="lead") == lead
    sung_s = sum(x.duration_s for x in lead if SUNG_S[0] - 0.2 < x.start_s < SUNG_S[1])
    assert sung_s > 3.5 and sung_s > 0.9 * sum(note.duration_s for note in lead)


def test_a_lead_note_moves_and_the_band_stays(run, notes):
    sung, song = longest(notes, "lead"), resine.load_audio(SONG)
    resine.save_notes([replace(x, transpose=3) if x is sung else x for x in notes], "up.csv")
    assert run("resine convert song.flac -o up.wav --notes up.csv --bit-depth 32").code == 0
    result = resine.load_audio("up.wav")
    assert np.array_equal(result.samples, resine.edit_notes(song, "up.csv").samples)
    pitch = resine.track_pitch(result)
    held = (pitch.times_s > sung.start_s + 0.05) & (pitch.times_s < sung.end_s - 0.05)
    assert np.median(hz_to_semitones(pitch.f0_hz[held])) == pytest.approx(sung.pitch + 3, abs=0.3)
    added, times_s = result.samples - song.samples, np.arange(song.sample_count) / song.sample_rate
    assert not added[:, (times_s < sung.start_s - 0.5) | (times_s > sung.end_s + 0.5)].any()
    bass_db = [band_db(x[0], 30, 130, song.sample_rate) for x in (added, song.samples)]
    assert bass_db[0] < bass_db[1] - 40


def test_muting_the_backings_notes_leaves_the_singer(notes):
    song = resine.load_audio(SONG)
    muted = resine.edit_notes(song, [replace(x, gain=-120 * (x.part != "lead")) for x in notes])
    intro = np.s_[:, : song.sample_rate]
    assert error_db(muted.samples[intro], song.samples[intro]) > -6
    before, after = (resine.track_pitch(each) for each in (song, muted))
    assert np.mean(np.abs(cents(after.f0_hz, before.f0_hz))[before.voiced] < 50) > 0.9


def test_a_table_with_parts_still_works_on_a_solo():
    solo = resine.Audio(melody([60, 62]), RATE)
    plain = [resine.Note(0, 0.5, 60, transpose=1), resine.Note(0.5, 1, 62)]
    named = resine.edit_notes(solo, [replace(note, part="backing") for note in plain])
    assert np.array_equal(named.samples, resine.edit_notes(solo, plain).samples)
