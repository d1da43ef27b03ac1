"""What a file carries beside its sound, read back by FFmpeg or straight from the bytes."""

import struct
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

import resine
from resine.files import writing
from resine.files.encoding import Encoding
from resine.files.metadata.id3 import id3_tag
from resine.files.metadata.values import Metadata
from tests.commands import run_command
from tests.formats import with_ffmpeg, with_libsndfile
from tests.signals import level_db, tone, white_noise

RATE = 16000
NOTE = tone(440, 0.5)
TAGS = {"title": "Müller's 歌", "artist": "Example", "album": "A; b=c", "composer": "Ünï"}
TAG_VALUES = {name: (text,) for name, text in TAGS.items()}
TEN_O_CLOCK = 36000 * RATE


@pytest.fixture
def convert(tmp_path, monkeypatch, capfd):
    """Converts the bytes of a file, and gives the warnings."""
    monkeypatch.chdir(tmp_path)

    def convert(content, output, options=""):
        Path("take").write_bytes(content)
        code, _, errors = run_command(f"resine convert take -o {output} {options}", capfd)
        assert code == 0, errors
        notes = ("chose harmonic mode", "no edit was asked for")
        return "\n".join(x for x in errors.splitlines() if not any(note in x for note in notes))

    return convert


def chunk(name, body, order="<"):
    return name + struct.pack(f"{order}I", len(body)) + body + bytes(len(body) % 2)


def wav_with(*chunks):
    content = with_libsndfile("WAV", "PCM_16", NOTE, RATE)[8:] + b"".join(chunks)
    return chunk(b"RIFF", content)


def body_of(path, name):
    content = Path(path).read_bytes()
    at = content.rindex(name) + 8
    return content[at : at + struct.unpack_from("<I", content, at - 4)[0]]


def tags_of(path):
    with av.open(path) as container:
        return {
            k.lower(): v for k, v in (container.metadata | container.streams[0].metadata).items()
        }


def root_and_loops(path):
    """Each loop as its direction, first sample and last sample."""
    body = body_of(path, b"smpl")
    note, fraction, count = struct.unpack_from("<12xII8xI", body)
    return note + fraction / 2**32, [
        struct.unpack_from("<4x3I", body, 36 + 24 * i) for i in range(count)
    ]


BEXT = chunk(b"bext", b"Take 3".ljust(338, b"\0") + struct.pack("<Q", TEN_O_CLOCK) + bytes(256))
SMPL = chunk(b"smpl", struct.pack("<15I", 0, 0, 62500, 69, 0, 0, 0, 1, 0, 0, 1, 2000, 5999, 0, 0))
INFO = chunk(b"LIST", b"INFO" + chunk(b"INAM", "Müller\0".encode("cp1252")))
SAMPLE = wav_with(INFO, BEXT, SMPL)


@pytest.mark.parametrize("output", ["wav", "flac", "mp3", "ogg"])
@pytest.mark.parametrize(
    ("container", "codec"),
    [("flac", "flac"), ("mp3", "libmp3lame"), ("ipod", "aac"), ("ogg", "flac")],
)
def test_tags_go_from_any_format_to_any_other(container, codec, output, convert):
    tags = TAGS | {"REPLAYGAIN_TRACK_GAIN": "-7 dB"}
    convert(with_ffmpeg(container, codec, NOTE, RATE, tags=tags), f"out.{output}")
    found = tags_of(f"out.{output}")
    assert TAGS.items() <= found.items()
    assert not any("replaygain" in name or "brand" in name for name in found)
    assert soundfile.info(f"out.{output}").frames == resine.load_audio("take").sample_count


@pytest.mark.parametrize("count", [1, 100, 1025, 7001])
@pytest.mark.parametrize("output", ["wav", "flac", "mp3", "ogg"])
def test_tags_leave_the_length_alone(output, count, convert):
    convert(with_ffmpeg("wav", "pcm_s16le", NOTE[:count], RATE, tags=TAGS), f"out.{output}")
    assert resine.load_audio(f"out.{output}").sample_count == count


def test_a_sample_keeps_its_title_time_root_and_loop(convert):
    assert convert(SAMPLE, "out.wav", "--stems") == ""
    for name in ("out.wav", "out.tonal.wav", "out.noise.wav"):
        wanted = {"title": "Müller", "comment": "Take 3", "time_reference": str(TEN_O_CLOCK)}
        assert wanted.items() <= tags_of(name).items()
        assert root_and_loops(name) == (69, [(1, 2000, 5999)])
        assert (
            Path(name).stat().st_size - 8 == struct.unpack("<4xI", Path(name).read_bytes()[:8])[0]
        )


@pytest.mark.parametrize(
    ("options", "root", "first", "last", "rate"),
    [
        ("--transpose 3", 72, 2000, 5999, RATE),
        ("--transpose -0.25", 68.75, 2000, 5999, RATE),
        ("--stretch 1.5", 69, 3000, 8999, RATE),
        ("--sample-rate 48000 --stretch 0.5", 69, 3000, 8999, 48000),
        ("--timbre flute --octave 1 --transpose 2", 83, 2000, 5999, RATE),
    ],
)
def test_the_root_and_the_loop_follow_the_edits(options, root, first, last, rate, convert):
    convert(SAMPLE, "out.wav", options)
    assert root_and_loops("out.wav") == (root, [(1, first, last)])
    assert tags_of("out.wav")["time_reference"] == str(36000 * rate)


def test_markers_zones_and_tempo_follow_too(convert):
    cue = chunk(b"cue ", struct.pack("<3I4s3I", 1, 7, 4000, b"data", 0, 0, 4000))
    label = chunk(b"LIST", b"adtl" + chunk(b"labl", b"\7\0\0\0Verse\0"))
    zone = chunk(b"inst", struct.pack("<Bbb4B", 69, 0, -3, 67, 71, 1, 127))
    acid = chunk(b"acid", struct.pack("<IH6xIHHf", 2, 57, 4, 4, 4, 120))
    convert(wav_with(cue, label, zone, acid), "out.wav", "--stretch 2 --transpose 2")
    assert struct.unpack_from("<I20xI", body_of("out.wav", b"cue ")) == (1, 8000)
    assert body_of("out.wav", b"labl")[4:] == b"Verse\0"
    assert struct.unpack("<Bbb4B", body_of("out.wav", b"inst")) == (71, 0, -3, 69, 73, 1, 127)
    assert struct.unpack("<IH6xIHHf", body_of("out.wav", b"acid")) == (2, 59, 4, 4, 4, 60)

    tagged = with_ffmpeg("flac", "flac", NOTE, RATE, tags={"BPM": "120", "INITIALKEY": "Am"})
    convert(tagged, "out.flac", "--stretch 2 --transpose 2")
    assert tags_of("out.flac") == {"bpm": "60", "initialkey": "Bm"}


def test_an_aiff_sample_keeps_its_root_and_loop(convert):
    marks = struct.pack(">HhIB1shIB1s", 2, 1, 2000, 1, b"a", 2, 6000, 1, b"b")
    instrument = struct.pack(">Bb4Bh6h", 69, 0, 0, 127, 1, 127, 0, 1, 1, 2, 0, 0, 0)
    content = with_libsndfile("AIFF", "PCM_16", NOTE, RATE)[8:]
    content += chunk(b"MARK", marks, ">") + chunk(b"INST", instrument, ">")
    convert(chunk(b"FORM", content, ">"), "out.wav", "--transpose -12")
    assert root_and_loops("out.wav") == (57, [(0, 2000, 5999)])


def test_flac_keeps_the_time_and_the_loop_as_tags_and_says_what_it_cannot_hold(convert):
    assert "FLAC cannot hold the input's root note, loop direction; WAV can" in convert(
        SAMPLE, "out.flac"
    )
    found = tags_of("out.flac")
    assert (found["loopstart"], found["looplength"], found["comment"]) == ("2000", "4000", "Take 3")
    convert(Path("out.flac").read_bytes(), "back.wav", "--sample-rate 32000")
    assert root_and_loops("back.wav")[1] == [(0, 4000, 11999)]
    assert tags_of("back.wav")["time_reference"] == str(2 * TEN_O_CLOCK)


def test_it_all_passes_through_an_analysis_file_and_into_rf64(convert, capfd, monkeypatch):
    Path("take").write_bytes(SAMPLE)
    assert run_command("resine analyze take", capfd).code == 0
    monkeypatch.setattr(writing, "_LARGEST_WAV_BYTES", 1000)
    assert run_command("resine convert take.resine -o long.wav --transpose 1", capfd).code == 0
    assert soundfile.info("long.wav").format == "RF64"
    convert(Path("long.wav").read_bytes(), "out.wav")
    assert root_and_loops("out.wav") == (70, [(1, 2000, 5999)])
    assert tags_of("out.wav")["title"] == "Müller"


def test_damaged_metadata_does_not_stop_the_sound(convert):
    random = np.random.default_rng(0)
    names = (b"smpl", b"inst", b"cue ", b"acid", b"bext", b"id3 ", b"MARK", b"INST")
    for size in (0, 3, 30, 64, 700):
        junk = [chunk(name, random.bytes(size)) for name in names]
        junk += [chunk(b"LIST", kind + random.bytes(size)) for kind in (b"INFO", b"adtl")]
        for output in ("wav", "flac"):
            convert(wav_with(*junk), f"{size}.{output}", "--transpose 1 --stretch 0.25")
            assert soundfile.info(f"{size}.{output}").frames == 2000


def surround(container, codec, layout):
    count = av.AudioLayout(layout).nb_channels
    samples = np.stack([NOTE[:2000] * 0.7**channel for channel in range(count)])
    return with_ffmpeg(container, codec, samples, RATE, layout=layout)


def layout_of(path):
    with av.open(path) as container:
        return container.streams.audio[0].layout.name


@pytest.mark.parametrize("layout", ["7.1", "5.1(side)", "5.1", "5.0", "4.0", "quad", "2.1"])
@pytest.mark.parametrize(("container", "codec"), [("wav", "pcm_s16le"), ("flac", "flac")])
def test_speaker_layouts_keep_their_names_and_their_order(container, codec, layout, convert):
    for output in ("out.wav", "out.flac"):
        assert convert(surround(container, codec, layout), output) == ""
        assert layout_of(output) == layout
        steps_db = np.diff([level_db(row) for row in resine.load_audio(output).samples])
        assert steps_db == pytest.approx(-3.1, abs=0.2)


def test_no_layout_is_made_up_and_a_lost_one_is_told_of(convert):
    convert(with_libsndfile("WAV", "PCM_16", np.tile(NOTE[:2000], (4, 1)), RATE), "plain.wav")
    assert layout_of("plain.wav") == "4 channels"
    convert(surround("wav", "pcm_s16le", "2.1"), "mono.wav", "--mono")
    assert soundfile.info("mono.wav").format == "WAV"
    assert "speaker layout" in convert(surround("wav", "pcm_s16le", "2.1"), "out.ogg")
    assert convert(surround("wav", "pcm_s16le", "7.1"), "whole.ogg") == ""


@pytest.mark.parametrize("kind", ["flac", "mp3", "ogg"])
def test_tags_change_no_sample_of_a_long_sound_with_attacks(kind, tmp_path):
    hits = [
        [resine.Audio(white_noise(5, 44100) * np.exp(-(np.arange(220500) % 9000) / 300), 44100)]
    ]
    words = "la " * 30000  # longer than a page of Ogg
    plain, tagged = tmp_path / "plain", tmp_path / "tagged"
    writing.write_audio(hits, [plain], Encoding(kind))
    metadata = Metadata(TAG_VALUES | {"words": (words,)})
    writing.write_audio(hits, [tagged], Encoding(kind), lambda: metadata)
    assert tags_of(tagged)["words"] == words
    assert np.array_equal(resine.load_audio(plain).samples, resine.load_audio(tagged).samples)


@pytest.mark.parametrize("name", ["AIFF", "FLAC", "WAV", "CAF"])
def test_a_leading_id3_tag_is_read_before_any_format(name, convert):
    convert(id3_tag(TAG_VALUES) + with_libsndfile(name, "PCM_16", NOTE, RATE), "out.flac")
    assert tags_of("out.flac") == TAGS


def test_tags_in_capitals_reach_the_list_that_every_wav_reader_shows(convert):
    convert(
        with_ffmpeg("flac", "flac", NOTE, RATE, tags={"TITLE": "Song", "ALBUM": "LP"}), "out.wav"
    )
    with soundfile.SoundFile("out.wav") as file:
        assert (file.title, file.album) == ("Song", "LP")


def test_chunks_as_careless_programs_write_them(convert):
    entries = chunk(b"INAM", b"ab\0")[:-1] + chunk(b"IMED", b"tape\0")[:-1]
    miscounted = SMPL[:36] + struct.pack("<I", 9) + SMPL[40:]
    content = wav_with(chunk(b"junk", b"odd")[:-1], chunk(b"LIST", b"INFO" + entries), miscounted)
    convert(content, "out.wav")
    assert tags_of("out.wav") == {"title": "ab", "imed": "tape"}
    assert root_and_loops("out.wav") == (69, [(1, 2000, 5999)])


def test_other_places_that_count_samples_follow_a_new_rate(convert):
    notes = chunk(b"iXML", b"<FILE_SAMPLE_RATE>16000</FILE_SAMPLE_RATE>")
    convert(wav_with(notes), "out.wav", "--sample-rate 8000")
    assert body_of("out.wav", b"iXML") == b"<FILE_SAMPLE_RATE>8000</FILE_SAMPLE_RATE>"
    looped = with_ffmpeg(
        "flac", "flac", NOTE, RATE, tags={"LOOP_START": "2000", "LOOP_END": "6000"}
    )
    convert(looped, "out.flac", "--sample-rate 8000")
    assert tags_of("out.flac") == {"loopstart": "1000", "looplength": "2000"}


def test_opus_channels_that_are_not_surround_sound_keep_their_order(tmp_path):
    samples = np.stack([tone(440, 0.3, 48000) * 0.7**channel for channel in range(6)])
    content = with_ffmpeg("ogg", "libopus", samples, 48000, codec_options={"mapping_family": "255"})
    (tmp_path / "a.opus").write_bytes(content)
    levels_db = [level_db(row) for row in resine.load_audio(tmp_path / "a.opus").samples]
    assert np.diff(levels_db) == pytest.approx(-3.1, abs=0.5)
