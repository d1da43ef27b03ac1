"""`resine convert` and `resine pitch` from file to file, with the shipped model."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import example, given, settings
from hypothesis import strategies as st

from resine import Audio, load_audio, save_audio
from resine.app.batch.compiling import NOTE
from resine.app.batch.tasks import ConvertTask, PitchTask
from resine.app.cli.main import main
from resine.core import chunks
from resine.edit.recipe import Recipe
from resine.inference.fingerprints import ModelChoice
from resine.pretrained.folder import open_model_folder
from tests.batches import python, visible
from tests.formats import EXACT_LENGTH, FORMATS
from tests.signals import cents, error_db, level_db, tone, white_noise
from tests.systems import disk_that_can_fill, posix_only, slashed

TAKE = tone(220, 0.6) + white_noise(0.6, rms=0.003)
ROUTINE = (NOTE, "%, ", ": chose ", ": rebuilt ")
MODES = ["harmonic", "sinusoidal"]


@pytest.fixture
def resine(tmp_path, monkeypatch, capfd):
    """Runs a command line; gives its exit code, its output and the lines of its errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["resine", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        output, errors = map(slashed, capfd.readouterr())
        lines = [x for x in errors.splitlines() if not any(part in x for part in ROUTINE)]
        return stop.value.code, output, lines

    return run


def write(name, samples, rate=16000, subtype="FLOAT"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(name, np.transpose(samples), rate, subtype)


def read_pitch(path):
    """Times, frequencies and confidences."""
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T


def convert_and_track(resine, samples, rate=16000, options="", subtype="FLOAT"):
    write("in.wav", samples, rate, subtype)
    assert resine(f"convert in.wav -o out.wav --overwrite {options}")[0] == 0
    assert resine("pitch in.wav -o out.csv --overwrite")[0] == 0
    return load_audio("out.wav").samples, read_pitch("out.csv")


def test_every_format_gives_the_same_pitch_and_level(resine):
    samples = tone(220, 0.5123, 48000)
    Path("in").mkdir()
    for name, encode in FORMATS.items():
        Path("in", name).write_bytes(encode(samples, 48000))
    summary = f"{len(FORMATS)} files: {len(FORMATS)} done.\n"
    assert resine("convert in -o out -j 1") == resine("pitch in -o out -j 1") == (0, summary, [])
    for name in FORMATS:
        (converted,) = load_audio(f"out/{name}.wav").samples
        _, f0_hz, confidence = read_pitch(f"out/{name}.f0.csv")[:, 10:40]
        assert np.abs(cents(f0_hz, 220)).max() < 5, name
        assert confidence.min() > 0.5, name
        assert abs(level_db(converted[4800:19200]) - level_db(samples[4800:19200])) < 0.5, name
        assert len(converted) == len(samples) or name not in EXACT_LENGTH


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    count=st.integers(1, 20) | st.integers(1, 12000),
    rate=st.sampled_from([8000, 11025, 22050, 44100, 192000]) | st.integers(8000, 192000),
    channels=st.integers(1, 6),
    mode=st.sampled_from(MODES),
)
@example(count=1, rate=44100, channels=2, mode="harmonic")
@example(count=900, rate=2000, channels=64, mode="harmonic")
@example(count=9000, rate=768000, channels=1, mode="sinusoidal")
def test_any_length_rate_and_channel_count(count, rate, channels, mode, tmp_path_factory):
    folder = tmp_path_factory.mktemp("any")
    samples = 0.4 * np.sin(2 * np.pi * 220 * np.arange(count) / rate + np.arange(channels)[:, None])
    write(folder / "in.wav", samples, rate)
    ConvertTask(recipe=Recipe(mode=mode)).run(
        folder / "in.wav", [folder / "out.wav"], lambda share: None
    )
    PitchTask().run(folder / "in.wav", [folder / "out.csv"], lambda share: None)
    converted = load_audio(folder / "out.wav")
    assert (converted.samples.shape, converted.sample_rate) == (samples.shape, rate)
    assert np.abs(converted.samples).max() < 1
    if count > 0.1 * rate:
        assert abs(level_db(converted.samples) - level_db(samples)) < 1
    times_s, f0_hz, _ = read_pitch(folder / "out.csv")
    assert times_s == pytest.approx(np.arange(count * 100 // rate + 1) / 100)
    assert (f0_hz > 0).all()


@pytest.mark.parametrize(("mode", "rate"), [("harmonic", 11025), ("sinusoidal", 8001)])
def test_chunked_and_whole_results_agree(mode, rate, resine, monkeypatch):
    times_s = np.arange(11 * rate) / rate
    melody = tone(220 * 2 ** (0.3 * np.sin(2.5 * times_s)), 11, rate)
    samples = np.stack([melody, melody / 2]) + white_noise(11, rate, rms=0.003)
    whole, whole_pitch = convert_and_track(resine, samples, rate, f"--mode {mode}")
    shutil.rmtree(".resine-batch")
    monkeypatch.setattr(chunks, "_CHUNK_SAMPLES", 0)  # the shortest chunks: seams at 4 and 8 s
    chunked, chunked_pitch = convert_and_track(resine, samples, rate, f"--mode {mode}")
    assert np.abs(chunked - whole).max() < 1e-3
    assert error_db(chunked, whole) < -70
    assert np.array_equal(chunked_pitch[0], whole_pitch[0])
    assert np.abs(cents(chunked_pitch[1], whole_pitch[1])).max() < 0.5


@pytest.mark.parametrize("rate", [11025, 22050])
def test_timestamps_do_not_drift_where_a_frame_is_no_whole_number_of_samples(rate, resine):
    def glide_hz(times_s):
        return 220 * 2 ** (0.25 * np.sin(2 * np.pi * times_s))  # up to 19 cents per frame

    write("in.wav", tone(glide_hz(np.arange(40 * rate) / rate), 40, rate, harmonics=4), rate)
    assert resine("pitch in.wav -o out.csv")[0] == 0
    times_s, f0_hz, _ = read_pitch("out.csv")
    assert (len(times_s), times_s[-1]) == (4001, 40)
    for second in (slice(100, 200), slice(3800, 3900)):
        errors = cents(f0_hz[second], glide_hz(times_s[second]))
        slopes = np.gradient(cents(glide_hz(times_s[second]), 220), 0.01)
        assert abs(errors @ slopes / (slopes @ slopes)) < 0.001  # the delay in seconds


@pytest.mark.parametrize(
    ("gain", "offset", "subtype"),
    [(10 ** (-54 / 20), 0, "PCM_16"), (0.5, 0.3, "PCM_16"), (1, 0, "PCM_24"), (32768, 0, "FLOAT")],
    ids=["-54 dBFS", "DC offset", "full scale", "integers stored as floats"],
)
def test_unusual_levels_convert_and_track_like_a_normal_take(gain, offset, subtype, resine):
    normal, normal_pitch = convert_and_track(resine, TAKE)
    gain /= np.abs(TAKE).max()
    converted, pitch = convert_and_track(
        resine, gain * TAKE + offset, 16000, "--bit-depth 32", subtype
    )
    assert abs(level_db(converted / gain) - level_db(normal)) < 0.1
    assert error_db(converted / gain, normal) < -30
    assert np.abs(cents(pitch[1], normal_pitch[1]))[3:-3].max() < 2
    assert (pitch[2][3:-3] > 0.5).all()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "channels",
    [(TAKE, 0 * TAKE), (0 * TAKE, TAKE), (TAKE, -TAKE), (TAKE, 0.3 * np.roll(TAKE, 11))],
    ids=["left", "right", "opposite", "panned and delayed"],
)
def test_stereo_keeps_its_image(channels, mode, resine):
    converted, (_, f0_hz, confidence) = convert_and_track(
        resine, channels, options=f"--mode {mode}"
    )
    for made, original in zip(converted, channels, strict=True):
        assert error_db(made, original) < -20 if original.any() else not made.any()
    assert np.abs(cents(f0_hz[3:-3], 220)).max() < 5
    assert confidence[3:-3].min() > 0.5


@pytest.mark.parametrize("correlation", [-1, 0, 0.7, 1])
def test_noise_keeps_its_width(correlation, resine):
    left = white_noise()
    right = correlation * left + np.sqrt(1 - correlation**2) * white_noise(seed=1)
    converted, _ = convert_and_track(resine, [left, right])
    assert np.corrcoef(converted)[0, 1] == pytest.approx(correlation, abs=0.1)


def test_writing_options(resine):
    write("in.wav", [TAKE, -TAKE])
    code, output, (warning,) = resine(
        "convert in.wav -o out --mono --format FLAC --bit-depth 16 --sample-rate 44100"
    )
    assert (code, output) == (0, "Wrote out/in.flac\n")
    assert warning.startswith("resine: warning: in.wav: channels in opposite phase")
    info = soundfile.info("out/in.flac")
    assert (info.channels, info.subtype, info.samplerate, info.frames) == (
        1,
        "PCM_16",
        44100,
        26460,
    )
    assert abs(level_db(load_audio("out/in.flac").samples) - level_db(TAKE)) < 0.5
    for name in ("mp3", "ogg"):
        assert resine(f"convert in.wav -o out.{name}")[0] == 0
        assert soundfile.info(f"out.{name}").format == name.upper()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("convert gone.wav -o out/a.wav", "gone.wav: no such file or directory"),
        ("pitch gone -o out", "gone: no such file or directory"),
        ("convert empty.wav -o out", "empty.wav: the file is empty"),
        ("pitch nan.wav -o out", "nan.wav: the audio has NaN"),
        ("convert nan.wav -o out --mono", "the first at 0.500 s"),
        ("convert cut.wav -o out", "cut.wav: the file is truncated"),
        ("convert three.wav -o out.mp3", "three.wav: MP3 holds at most 2 channels"),
        ("convert in.wav -o in.wav --overwrite", "in.wav: this is an input"),
        ("convert in.wav -o cut.wav", "--overwrite"),
        ("convert in.wav -o cut.wav/a.wav", "cut.wav/a.wav: cannot be written"),
        ("convert in.wav -o out.m4a", "not .m4a"),
        ("convert in.wav -o out.wav --format mp3", "contradicts --format mp3"),
        ("convert in.wav -o out --report in.wav --overwrite", "in.wav: this is an input"),
        ("convert in.wav -o out --report cut.wav", "cut.wav: already exists"),
        ("pitch in.wav nan.wav -o out --fmin 900 --fmax 100", "must be below"),
        ("pitch nothing -o out", "nothing: no audio files found"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(line, message, resine):
    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    write("in.wav", TAKE)
    write("three.wav", [TAKE] * 3)
    write("nan.wav", [np.insert(TAKE, 8000, np.nan)] * 2)
    Path("cut.wav").write_bytes(Path("in.wav").read_bytes()[:9000])
    Path("empty.wav").touch()
    Path("nothing").mkdir()
    before = snapshot()
    code, output, (error,) = resine(line)
    assert (code, output) == (1, "")
    assert message in error
    assert snapshot() == before


def test_a_folder_on_two_workers_with_a_report_and_a_second_run(resine):
    write("in/x.wav", TAKE)
    write("in/sub/x.wav", TAKE / 2)
    save_audio(Audio(TAKE, 16000), "in/x.flac")
    Path("in/bad.mp3").write_text("not a sound")
    line = "convert in -o in/out --jobs 2 --report report.json"
    code, output, (error,) = resine(line)
    assert (code, output) == (1, "4 files: 3 done, 1 failed.\n")
    assert visible("in/out") == ["sub/x.wav", "x.flac.wav", "x.wav"]
    first = json.loads(Path("report.json").read_text())["files"][0]
    assert (first["status"], slashed(f"resine: {first['error']}")) == ("failed", error)
    assert resine(line)[1] == "4 files: 3 skipped (already up to date), 1 failed.\n"
    assert "--overwrite" in resine(f"{line} --mode sinusoidal")[2][0]
    resine("convert in/x.wav -o again.wav")
    assert np.array_equal(load_audio("again.wav").samples, load_audio("in/out/x.wav").samples)


def test_the_model_counts_by_content_and_loads_once(resine):
    write("in.wav", TAKE)
    shutil.copytree(open_model_folder().path, "mine")
    resine("pitch in.wav -o out")
    assert resine("pitch in.wav -o out --model mine")[1].startswith("Skipped")
    assert ModelChoice.find("mine").load() is ModelChoice.find("mine").load()
    config = json.loads(Path("mine/config.json").read_text())
    config["model"]["sinusoid_slots"] += 1
    Path("mine/config.json").write_text(json.dumps(config))
    assert "another model" in resine("pitch in.wav -o out --model mine")[2][0]


@posix_only
@pytest.mark.parametrize("command", ["convert", "pitch"])
def test_a_full_disk_leaves_no_output(command, resine):
    write("in.wav", TAKE)
    resine(f"{command} in.wav -o warm")  # so that the kernel cache is written first
    with disk_that_can_fill() as fill:
        fill(1000)
        code, _, (error,) = resine(f"{command} in.wav -o out")
    assert code == 1
    assert error.startswith("resine: out/in.")
    assert error.endswith("cannot be written; file too large")
    assert not Path("out").exists()


def test_one_short_file_imports_nothing_heavy(resine):
    write("in.wav", TAKE)
    with python("-X", "importtime", "-m", "resine", "convert", "in.wav", "-o", "a.wav") as process:
        imported = {line.split("|")[-1].strip() for line in process.communicate()[1].splitlines()}
    assert process.returncode == 0
    assert "soundfile" in imported
    heavy = {"tensorflow", "gradio", "librosa", "av", "dask", "resine.app.batch.pool"}
    assert not heavy & imported
