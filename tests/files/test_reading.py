import os
import struct

import numpy as np
import pytest
import soundfile

from resine import AudioError, load_audio
from resine.files.reading import open_audio
from tests.formats import EXACT_LENGTH, FORMATS, with_ffmpeg, with_libsndfile
from tests.signals import error_db, level_db, tone
from tests.systems import IS_LINUX, posix_only

RATE = 48000
STEREO = np.stack([tone(220, 0.6173, RATE), tone(330, 0.6173, RATE, peak=0.25)])
# Raw samples with no recorded length: a cut leaves a valid, shorter file.
CUT_LEAVES_NO_TRACE = {
    "wav-streamed",
    "wav-size-zero",
    "wav-size-sox",
    "rf64-streamed",
    "aiff-streamed",
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="take"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_keeps_rate_channels_and_level(name, saved, capfd):
    audio = load_audio(saved(FORMATS[name](STEREO, RATE)))
    assert (audio.sample_rate, audio.channel_count) == (RATE, 2)
    for read, written in zip(audio.samples, STEREO, strict=True):
        assert level_db(read) == pytest.approx(level_db(written), abs=0.5)
    if name in EXACT_LENGTH:
        assert audio.sample_count == STEREO.shape[1]
        assert error_db(audio.samples, STEREO) < -20  # so it is not shifted in time either
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - CUT_LEAVES_NO_TRACE))
def test_a_truncated_file_is_reported(name, saved, capfd):
    content = FORMATS[name](STEREO, RATE)
    for share in (0.61, 0.93):
        with pytest.raises(AudioError, match=r"take: .* is truncated"):
            load_audio(saved(content[: int(share * len(content))]))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", FORMATS)
def test_damage_anywhere_gives_audio_or_a_one_line_error(name, saved, capfd):
    content = FORMATS[name](STEREO[:, :6000], RATE)
    random = np.random.default_rng(0)
    for reach in (48, 48, 48, 400, 400, len(content), len(content)):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(reach, size=3)] = random.integers(256, size=3)
        for version in (damaged.tobytes(), content[: random.integers(1, reach)]):
            path = saved(version)
            try:
                assert sum(block.sample_count for block in open_audio(path).blocks()) > 0
            except AudioError as error:
                assert str(error).startswith(f"{path}: ")
                assert "\n" not in str(error)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["opus", "m4a", "flac-streamed"])
def test_surround_channels_come_in_wav_order(name, saved):
    samples = np.stack([tone(60, 0.3, RATE, harmonics=1, peak=0.5 * 0.6**c) for c in range(6)])
    levels_db = [level_db(row) for row in load_audio(saved(FORMATS[name](samples, RATE))).samples]
    assert levels_db == pytest.approx([level_db(row) for row in samples], abs=2)


@pytest.mark.parametrize("name", ["m4a", "m4a-lossless", "mp4-video", "mp3", "opus", "webm"])
@pytest.mark.parametrize("count", [1000, 8191, 8192, 8193, 24590])
def test_lengths_near_the_end_of_a_frame_are_exact(name, count, saved):
    audio = load_audio(saved(FORMATS[name](STEREO[:, :count], RATE)))
    assert audio.sample_count == count
    assert error_db(audio.samples, STEREO[:, :count]) < -15


def test_an_mp3_cut_between_frames_is_reported(saved):
    content = FORMATS["mp3"](STEREO, RATE)
    frame_bytes = 144 * 192_000 // RATE
    with pytest.raises(AudioError, match="truncated"):
        load_audio(saved(content[: -3 * frame_bytes]))


def test_an_ogg_without_its_last_page_is_read_with_a_warning(saved):
    content = FORMATS["opus"](tone(220, 2.5, RATE), RATE)
    with pytest.warns(UserWarning, match="may be truncated"):
        assert load_audio(saved(content[: content.rindex(b"OggS")])).duration_s > 1


@pytest.mark.parametrize("name", ["mp3", "mp3-variable", "vorbis", "opus"])
def test_joined_files_are_read_to_the_end(name, saved):
    first, second = FORMATS[name](STEREO, RATE), FORMATS[name](STEREO / 2, RATE)
    audio = load_audio(saved(first + second))
    slack = 0 if name.startswith("mp3") else 2048
    assert audio.sample_count == pytest.approx(2 * STEREO.shape[1], abs=slack)


def test_joined_mp3s_of_different_rates_take_the_first_rate(saved):
    parts = FORMATS["mp3"](STEREO, RATE), FORMATS["mp3"](tone(220, 1, 32000), 32000)
    audio = load_audio(saved(b"".join(parts)))
    assert (audio.sample_rate, audio.channel_count) == (RATE, 2)
    assert audio.sample_count == pytest.approx(STEREO.shape[1] + RATE, abs=2)


@pytest.mark.parametrize("name", ["mp3", "mp3-variable", "flac"])
def test_tags_and_cover_art_change_nothing(name, saved):
    content = FORMATS[name](STEREO, RATE)
    cover = np.random.default_rng(0).bytes(2**14)
    tagged = b"ID3\4\0\0\0\1\0\0" + cover + content + b"TAG" + bytes(125)
    assert np.array_equal(load_audio(saved(tagged)).samples, load_audio(saved(content)).samples)


def test_apples_gapless_tag_gives_the_length(saved):
    content = with_ffmpeg(
        "mp4",
        "aac",
        STEREO,
        RATE,
        tags={"iTunSMPB": f" 00000000 00000400 00000000 {29000:016X}"},
        movflags="use_metadata_tags",
    )
    assert load_audio(saved(content)).sample_count == 29000


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000, 192000])
@pytest.mark.parametrize("name", ["wav-PCM_24", "flac-streamed", "m4a-lossless"])
def test_rates(name, rate, saved):
    samples = tone(220, 0.3, rate)
    audio = load_audio(saved(FORMATS[name](samples, rate)))
    assert audio.sample_rate == rate
    assert error_db(audio.samples[0], samples) < -80


@pytest.mark.parametrize("format_name", ["flac", "mp3", "m4a", "wav-PCM_16"])
@pytest.mark.parametrize(
    "name",
    ["a.wav", "A.MP3", "a.raw", "a.jpg", "歌 Ünï.Wav", *["rtp:1 %d.m3u8", "\udce9.ogg"] * IS_LINUX],
)
def test_the_name_plays_no_part(format_name, name, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(FORMATS[format_name](STEREO[:, :9000], RATE), name)
    assert load_audio(name).sample_count == 9000


def test_raw_g722_is_known_by_its_extension(saved):
    samples = tone(220, 0.5)
    audio = load_audio(saved(with_ffmpeg("g722", "g722", samples, 16000), "prompt.g722"))
    assert (audio.sample_rate, audio.sample_count) == (16000, 8000)
    assert level_db(audio.samples) == pytest.approx(level_db(samples), abs=0.5)


def test_a_playlist_is_not_followed(saved):
    saved(FORMATS["wav-PCM_16"](STEREO, RATE), "other.wav")
    with pytest.raises(AudioError, match="not an audio file"):
        load_audio(saved(b"ffconcat version 1.0\nfile other.wav\n", "list.wav"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"dear diary\n" * 100, "not an audio file"),
        (np.random.default_rng(0).bytes(100_000), "not an audio file"),
        (with_libsndfile("WAV", "PCM_16", np.zeros(0), RATE), "the file holds no samples"),
        (with_ffmpeg("mp4", None, STEREO, RATE, video=True), "the file has no sound track"),
    ],
    ids=["empty", "text", "random", "no samples", "silent video"],
)
@pytest.mark.parametrize("name", ["take.wav", "take.mp3", "take.flac"])
def test_what_is_not_audio_is_named(content, cause, name, saved):
    with pytest.raises(AudioError, match=f"{name}: {cause}"):
        load_audio(saved(content, name))


@posix_only
def test_what_is_not_a_file_is_named(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("gone", "no such file"), ("pipe", "a pipe"), (".", "is a directory")]:
        with pytest.raises(AudioError, match=cause):
            load_audio(tmp_path / name)


def test_the_header_comes_first_and_the_blocks_are_short(saved):
    file = open_audio(saved(with_libsndfile("WAV", "PCM_16", np.zeros((2, 400_000)), 8000)))
    assert (file.sample_rate, file.channel_count, file.sample_count) == (8000, 2, 400_000)
    sizes = [block.sample_count for block in file.blocks()]
    assert sum(sizes) == 400_000
    assert max(sizes) <= 2**16


@pytest.mark.parametrize(
    ("rate", "channels", "cause"),
    [(1000, 1, "sample rate, 1000 Hz"), (10**6, 1, "768000 Hz"), (8000, 65, "limit of 64 chan")],
)
def test_limits_on_rate_and_channels(rate, channels, cause, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((10, channels)), rate)
    with pytest.raises(AudioError, match=cause):
        open_audio(tmp_path / "a.wav")


def test_the_limit_on_duration_needs_only_the_header(saved):
    size = 49 * 3600 * 2000
    path = saved(with_libsndfile("WAV", "PCM_U8", np.zeros(2), 2000)[:40] + struct.pack("<I", size))
    os.truncate(path, 44 + size)  # sparse
    with pytest.raises(AudioError, match=r"49\.0 hours, is over the limit of 48 hours"):
        open_audio(path)


@pytest.mark.parametrize("footer", [False, True], ids=["plain", "with a footer"])
@pytest.mark.parametrize("format_name", FORMATS)
def test_a_leading_id3_tag_changes_nothing(format_name, footer, saved):
    content = FORMATS[format_name](STEREO[:, :9000], RATE)
    header = b"\x04\0" + bytes([0x10 * footer]) + b"\0\0\x01\x01"
    tag = b"ID3" + header + bytes(129) + (b"3DI" + header) * footer
    tagged = saved(tag + content, "tagged")
    assert np.array_equal(load_audio(tagged).samples, load_audio(saved(content)).samples)


@pytest.mark.parametrize("format_name", ["aiff", "wav-PCM_16", "caf", "flac", "m4a"])
def test_a_leading_id3_tag_hides_no_truncation(format_name, saved):
    content = b"ID3\x03\0\0\0\0\0\x10" + bytes(16) + FORMATS[format_name](STEREO, RATE)
    with pytest.raises(AudioError, match="truncated"):
        load_audio(saved(content[: len(content) * 3 // 4]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"DSD \x1c" + bytes(4000), "Resine does not read DSF files; save it as WAV"),
        (b"tBaK\x01" + bytes(4000), "Resine does not read TAK files"),
        (b"MPCKSH" + bytes(4000), "Resine does not read Musepack files"),
        (with_ffmpeg("rm", "ac3", STEREO, RATE), "Resine does not read RealMedia files"),
        (with_ffmpeg("nut", "pcm_s16le", STEREO, RATE), "in a format that Resine does not read"),
        (FORMATS["wav-PCM_16"](STEREO, RATE).replace(b"\0\0\x01\0", b"\0\0\x77\x77", 1), "codec"),
    ],
    ids=["dsf", "tak", "musepack", "realmedia", "nut", "unknown codec"],
)
def test_a_sound_file_in_another_format_is_not_called_damaged(content, cause, saved):
    with pytest.raises(AudioError, match=cause) as raised:
        load_audio(saved(content, "take"))
    assert "damaged" not in str(raised.value).partition("take: ")[2]
