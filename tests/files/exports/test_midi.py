import mido
import numpy as np
import pretty_midi
import pytest

from resine import Note, OptionError, load_pitch, save_notes
from resine.core.semitones import hz_to_semitones
from resine.files.song_file import load_song


def written(tmp_path, notes, **options):
    save_notes(notes, path := tmp_path / "take.mid", **options)
    return path


def keys(path):
    notes = [note for each in pretty_midi.PrettyMIDI(str(path)).instruments for note in each.notes]
    return sorted((round(note.start, 3), round(note.end, 3), note.pitch) for note in notes)


def heard_at(path, time_s):
    """The pitches that a synthesizer plays, with each channel's bend."""
    bends, down, now_s = {}, set(), 0
    for message in mido.MidiFile(path):
        if (now_s := now_s + message.time) > time_s:
            break
        if message.type == "pitchwheel":
            bends[message.channel] = message.pitch / 4096
        elif message.type.startswith("note"):
            down ^= {(message.channel, message.note)}
    assert all(channel != 9 for channel, _ in down)
    return sorted(key + bends.get(channel, 0) for channel, key in down)


def test_a_flat_scale_is_written_as_a_major_scale_and_sounds_flat(tmp_path):
    scale = np.array([60, 62, 64, 65, 67, 69, 71, 72])
    sung = scale - 0.45 + np.array([0.09, -0.09] * 4)
    path = written(tmp_path, [Note(i, i + 1, pitch) for i, pitch in enumerate(sung)])
    assert [key for *_, key in keys(path)] == scale.tolist()
    assert [heard_at(path, i + 0.5)[0] for i in range(8)] == pytest.approx(sung, abs=0.001)
    assert [m.key for m in mido.MidiFile(path) if m.type == "key_signature"] == ["C"]


@pytest.mark.parametrize("count", [3, 14, 20])
def test_bends_do_not_collide_in_chords(tmp_path, count):
    slides = [40 + 3 * i + np.linspace(0, (-1) ** i * 0.8, 200) for i in range(count)]
    notes = [Note(0, 1, 40 + 3 * i, curve=slide) for i, slide in enumerate(slides)]
    heard = heard_at(written(tmp_path, [*notes, Note(0, 1, 110)]), 0.505)
    expected = [*(slide[100] for slide in slides[:14]), *(n.pitch for n in notes[14:]), 110]
    assert heard == pytest.approx(expected, abs=0.02)


def test_tempo_quantizing_and_no_bends(tmp_path):
    notes = [Note(0.02, 0.31, 60.3, -10), Note(0.29, 0.33, 64, -22), Note(0.62, 1.3, 64, -10)]
    assert np.array(keys(written(tmp_path, notes, tempo_bpm=100)))[:, 0] == pytest.approx(
        [0.02, 0.29, 0.62], abs=0.002
    )
    path = written(tmp_path, notes, tempo_bpm=100, quantize="1/8", bends=False)
    assert keys(path) == [(0, 0.3, 60), (0.3, 0.6, 64), (0.6, 1.2, 64)]
    messages = list(mido.MidiFile(path))
    assert {m.type for m in messages if not m.is_meta} == {"note_on", "note_off"}
    assert [m.velocity for m in messages if m.type == "note_on"] == [112, 56, 112]
    assert keys(written(tmp_path, notes, tempo_bpm=100, quantize="8t"))[1][0] == 0.2


@pytest.mark.parametrize("options", [{"tempo_bpm": 0}, {"quantize": "1/7"}, {"quantize": "fast"}])
def test_bad_options_are_refused(tmp_path, options):
    with pytest.raises(OptionError, match=r"tempo must be from|quantize must be a note value"):
        written(tmp_path, [], **options)


def test_a_midi_melody_is_its_highest_note_with_its_bends(tmp_path):
    notes = [Note(0, 2, 48), Note(0.5, 1, 67.3), Note(1, 1.5, 69), Note(3, 4, 60)]
    curve = load_pitch(written(tmp_path, notes, tempo_bpm=77))
    pitches = np.interp([0.2, 0.97, 1.01, 1.9, 3.5], curve.times_s, hz_to_semitones(curve.f0_hz))
    assert pitches == pytest.approx([48, 67.3, 69, 48, 60], abs=0.1)


def test_a_song_has_a_track_for_each_part_and_its_melody_is_the_lead(tmp_path):
    lead = Note(0, 1, 60.4, -20, np.linspace(60, 60.8, 200), part="lead")
    band = [Note(0, 2, pitch, -8, part="backing") for pitch in (48, 72, 76)]
    path = written(tmp_path, [lead, *band], tempo_bpm=90)
    tracks = pretty_midi.PrettyMIDI(str(path)).instruments
    played = {x.name: [(note.pitch, note.velocity) for note in x.notes] for x in tracks}
    assert played == {"Lead": [(60, 56)], "Backing": [(48, 112), (72, 112), (76, 112)]}
    assert heard_at(path, 0.505) == pytest.approx([48, 60.4, 72, 76], abs=0.05)
    assert hz_to_semitones(load_pitch(path).f0_hz).max() < 61

    save_notes([lead, *band], table := tmp_path / "take.csv")
    for song in map(load_song, (path, table)):
        assert [(part.track, len(part.notes)) for part in song.parts] == [(1, 1), (2, 3)]


def test_an_empty_or_damaged_midi_file_is_refused(tmp_path):
    with pytest.raises(OptionError, match=r"take\.mid: the MIDI file holds no notes"):
        load_pitch(written(tmp_path, []))
    path = written(tmp_path, [Note(0, 1, 60)])
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(OptionError, match="damaged or truncated"):
        load_pitch(path)
