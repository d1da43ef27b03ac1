import re

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from resine import Audio, AudioError, OptionError, load_audio, save_audio
from resine.files import writing
from resine.files.atomic import replacing
from resine.files.encoding import VORBIS_ORDER, Encoding
from resine.files.writing import write_audio
from tests.signals import error_db, level_db, tone, white_noise
from tests.systems import disk_that_can_fill, posix_only

TONE = Audio(tone(220, 0.5, 44100), 44100)


@pytest.mark.parametrize(
    ("name", "bit_depth", "subtype", "worst_db"),
    [
        ("a.wav", None, "FLOAT", -200),
        ("a.WAV", 24, "PCM_24", -130),
        ("a.wav", 16, "PCM_16", -80),
        ("a.flac", None, "PCM_24", -130),
        ("a.flac", 16, "PCM_16", -80),
        ("a.mp3", None, "MPEG_LAYER_III", -35),
        ("a.ogg", None, "VORBIS", -35),
    ],
)
def test_formats_and_depths(name, bit_depth, subtype, worst_db, tmp_path):
    save_audio(TONE, tmp_path / name, bit_depth=bit_depth)
    assert soundfile.info(tmp_path / name).subtype == subtype
    assert error_db(soundfile.read(tmp_path / name)[0], TONE.samples[0]) < worst_db
    assert [path.name for path in tmp_path.iterdir()] == [name]


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(
    name=st.sampled_from(["wav", "flac", "mp3", "ogg"]),
    count=st.integers(1, 4) | st.integers(1, 9000),
    rate=st.sampled_from([8000, 44100, 96000, 768000]) | st.integers(2000, 200_000),
    new_rate=st.sampled_from([None, 8000, 48000]),
    channels=st.integers(1, 8),
)
def test_any_length_rate_and_channel_count(name, count, rate, new_rate, channels, tmp_path_factory):
    path = tmp_path_factory.mktemp("any") / f"a.{name}"
    channels = min(channels, 2) if name == "mp3" else channels
    samples = np.random.default_rng(0).uniform(-0.3, 0.3, (channels, count))
    warnings = write_audio([[Audio(samples, rate)]], [path], Encoding(name, None, new_rate))
    audio = load_audio(path)
    assert audio.channel_count == channels
    assert audio.sample_rate == (new_rate or rate) or "resampled" in warnings[0]
    expected = count * audio.sample_rate / rate
    assert abs(audio.sample_count - expected) < 1


def test_resampling_in_blocks_keeps_the_tone_and_its_timing(tmp_path):
    def sine(rate):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)

    pieces = [[Audio(block, 44100)] for block in np.array_split(sine(44100), 7)]
    write_audio(pieces, [tmp_path / "a.wav"], Encoding(sample_rate=48000))
    written = load_audio(tmp_path / "a.wav").samples[0]
    assert error_db(written[500:-500], sine(48000)[500:-500]) < -100


def test_float_that_was_asked_for_keeps_what_is_over_full_scale_and_says_so(tmp_path):
    with pytest.warns(UserWarning, match=r"6\.02 dB over full scale"):
        save_audio(Audio(4 * TONE.samples, 44100), tmp_path / "a.wav", bit_depth=32)
    assert np.array_equal(load_audio(tmp_path / "a.wav").samples, 4 * TONE.samples)


@pytest.mark.parametrize(
    ("encoding", "peak", "warning"),
    [
        (Encoding(), 2, "6.02 dB over full scale"),
        (Encoding(bit_depth=24), 1, "turned down by 6.02 dB"),
        (Encoding("flac"), 1, "turned down by 6.02 dB"),
    ],
)
def test_only_float_can_keep_the_level_of_untouched_samples(encoding, peak, warning, tmp_path):
    loud = Audio(4 * TONE.samples, 44100)
    (said,) = write_audio([[loud]], [tmp_path / "a"], encoding, keeps_level=True)
    assert warning in said
    assert np.abs(load_audio(tmp_path / "a").samples).max() == pytest.approx(peak, rel=1e-4)


@pytest.mark.parametrize(("name", "bit_depth"), [("a.wav", None), ("a.wav", 16), ("a.flac", 24)])
def test_other_encodings_are_turned_down_instead_of_clipped(name, bit_depth, tmp_path):
    with pytest.warns(UserWarning, match=r"turned down by 6\.02 dB"):
        save_audio(Audio(4 * TONE.samples, 44100), tmp_path / name, bit_depth=bit_depth)
    written = load_audio(tmp_path / name).samples
    assert error_db(written, 2 * TONE.samples) < -80
    assert np.abs(written).max() <= 1


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
@pytest.mark.parametrize("peak", [0.99, 2])
def test_what_a_lossy_encoder_adds_to_the_peaks_is_turned_down_too(name, peak, tmp_path):
    square = peak * np.sign(tone(220, 0.5, 44100, harmonics=1))
    with pytest.warns(UserWarning, match="turned down by") as warned:
        save_audio(Audio(square, 44100), tmp_path / name)
    (written,) = load_audio(tmp_path / name).samples
    assert 0.9 < np.abs(written).max() <= 1
    said_db = float(re.search(r"by ([\d.]+) dB", str(warned[0].message))[1])
    assert level_db(square) - level_db(written) == pytest.approx(said_db, abs=0.1)


def test_stems_are_turned_down_with_their_mix(tmp_path):
    loud, noise = 3 * TONE.samples, white_noise(0.5, 44100)
    paths = [tmp_path / name for name in ("mix.flac", "tonal.flac", "noise.flac")]
    write_audio([[Audio(x, 44100) for x in (loud + noise, loud, noise)]], paths, Encoding("flac"))
    mix, *stems = (load_audio(path).samples for path in paths)
    assert error_db(sum(stems), mix) < -120


def test_sixteen_bits_are_dithered_repeatably_but_silence_stays_silent(tmp_path):
    under_one_step = np.append(tone(220, 2, harmonics=1, peak=0.4 / 32768), np.zeros(1000))
    for name in ("a.wav", "b.wav"):
        save_audio(Audio(under_one_step, 16000), tmp_path / name, bit_depth=16)
    (written,) = load_audio(tmp_path / "a.wav").samples
    kept = written @ under_one_step / (under_one_step @ under_one_step)
    assert kept == pytest.approx(1, abs=0.05)
    assert not written[-1000:].any()
    assert (tmp_path / "a.wav").read_bytes() == (tmp_path / "b.wav").read_bytes()


@pytest.mark.parametrize("channels", [3, 5, 6, 7, 8])
def test_surround_channels_keep_their_places_in_ogg(channels, tmp_path):
    samples = np.stack([tone(60, 0.3, 44100, peak=0.5 * 0.7**c) for c in range(channels)])
    save_audio(Audio(samples, 44100), tmp_path / "a.ogg")
    with av.open(tmp_path / "a.ogg") as container:
        by_ffmpeg = np.hstack([to_rows(frame) for frame in container.decode(audio=0)])
    for read in (by_ffmpeg, load_audio(tmp_path / "a.ogg").samples):
        levels_db = [level_db(row) for row in read]
        assert levels_db == pytest.approx([level_db(row) for row in samples], abs=1.4)


@pytest.mark.parametrize(
    ("name", "channels", "rate"),
    [(name, count, 48000) for name in ("wav", "flac", "ogg") for count in range(2, 9)]
    + [("ogg", 6, rate) for rate in (16000, 40000, 44100, 64000, 70000, 96000)]
    + [("mp3", 2, 48000), ("wav", 12, 48000), ("ogg", 12, 48000)],
)
def test_every_plain_channel_comes_through_whole_and_in_order(name, channels, rate, tmp_path):
    samples = np.stack([tone(900 + 300 * c, 0.2, rate, harmonics=2) for c in range(channels)])
    save_audio(Audio(samples, rate), path := tmp_path / f"a.{name}")
    with av.open(path) as container:
        assert container.streams.audio[0].rate == rate
        by_ffmpeg = np.hstack([to_rows(frame) for frame in container.decode(audio=0)])
    by_libsndfile = soundfile.read(path)[0].T
    if name == "ogg" and channels in VORBIS_ORDER:  # It leaves them in the format's own order.
        by_libsndfile = by_libsndfile[np.argsort(VORBIS_ORDER[channels])]
    for read in (load_audio(path).samples, by_libsndfile, by_ffmpeg):
        count = min(read.shape[1], samples.shape[1])
        assert max(map(error_db, read[:, :count], samples[:, :count])) < -20


def to_rows(frame):
    (packed,) = av.AudioResampler("flt").resample(frame)
    return packed.to_ndarray().reshape(frame.samples, -1).T


def test_a_wav_too_large_for_its_header_becomes_rf64(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_LARGEST_WAV_BYTES", 1000)
    save_audio(TONE, tmp_path / "a.wav")
    assert soundfile.info(tmp_path / "a.wav").format == "RF64"
    assert np.array_equal(load_audio(tmp_path / "a.wav").samples, TONE.samples)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.m4a", {}, r"not \.m4a"),
        ("a.wav", {"bit_depth": 12}, "16 or 24 or 32"),
        ("a.flac", {"bit_depth": 32}, "16 or 24, not 32"),
        ("a.mp3", {"bit_depth": 16}, "MP3 has no bit depth"),
        ("a.mp3", {"sample_rate": 96000}, "try 48000"),
        ("a.wav", {"sample_rate": 44}, "2000 to 768000 Hz"),
    ],
)
def test_impossible_options_are_named(name, options, cause, tmp_path):
    with pytest.raises(OptionError, match=cause):
        save_audio(TONE, tmp_path / name, **options)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [([0, np.nan], "NaN"), ([], "no samples"), (np.zeros((3, 9)), "at most 2 channels")],
)
def test_impossible_audio_is_named(samples, cause, tmp_path):
    with pytest.raises(AudioError, match=rf"a\.mp3: .*{cause}"):
        save_audio(Audio(samples, 44100), tmp_path / "a.mp3")
    assert not list(tmp_path.iterdir())


@posix_only
@pytest.mark.parametrize("name", ["wav", "flac", "mp3", "ogg"])
@pytest.mark.parametrize("share_that_fits", [0.3, 0.999])
def test_a_disk_that_fills_while_encoding_leaves_the_old_file(name, share_that_fits, tmp_path):
    path, noise = tmp_path / f"a.{name}", Audio(white_noise(2.048), 16000)
    save_audio(noise, path)
    old = path.read_bytes()

    def pieces():
        yield [noise]
        fill(int(share_that_fits * len(old)))

    with pytest.raises(AudioError, match="written; file too large"), disk_that_can_fill() as fill:
        write_audio(pieces(), [path], Encoding(name))
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == old


def test_replacing_shows_nothing_until_the_end(tmp_path):
    path = tmp_path / "new" / ("音" * 80 + ".wav")
    with replacing(path) as partial, replacing(path) as other:
        partial.write_text("whole")
        other.write_text("other")
        assert all(file.name.startswith(".") for file in path.parent.iterdir())
    assert [file.read_text() for file in path.parent.iterdir()] == ["whole"]
