"""What people try first in Python, and the examples in the reference."""

import base64
import doctest
import inspect
import io
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
import soundfile

import resine
from resine.core.chunks import recut
from resine.dsp.describe.distance import detail_db
from resine.inference.render import render_chunks
from scripts import api_reference
from tests.batches import ROOT, visible
from tests.commands import run_command
from tests.signals import error_db, tone, white_noise

RATE = 16000
TAKE = tone(220) + white_noise(rms=0.002)
DOCUMENTED = {name: x for name, x in api_reference.public_objects().items() if "Error" not in name}


@pytest.fixture(autouse=True)
def _beside_a_take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("take.wav", TAKE, RATE, "FLOAT")


@pytest.mark.parametrize("name", DOCUMENTED)
def test_each_parameter_is_documented_and_the_example_is_true(name):
    text = inspect.getdoc(DOCUMENTED[name])
    documented = re.findall(r"(?m)^    \**(\w+): ", text)
    assert documented == list(inspect.signature(DOCUMENTED[name]).parameters)
    exec(re.search(r"```python(.*?)```", api_reference.OPENING, re.S)[1], names := {})
    example = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs/api.md").read_text("utf-8") == api_reference.page()


def test_importing_loads_nothing_and_a_star_leaves_the_name_crepe_alone():
    code = "import sys, resine; print('numpy' in sys.modules, resine.crepe.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [
        b"False",
        b"resine.crepe",
    ]
    assert "crepe" not in resine.__all__


def test_without_tensorflow_a_star_works_and_the_library_says_what_it_lacks():
    code = """
import sys
sys.modules.update(tensorflow=None, keras=None)
from resine import *
import resine
assert not {"synth", "losses", "models"} & set(dir())
for package in (resine.synth, resine.losses, resine.models):
    try:
        getattr(package, package.__all__[0])
    except ResineError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert len(lines) == 3 and all("needs TensorFlow, which is not installed" in x for x in lines)


def test_the_librarys_packages_load_nothing_until_a_name_is_used():
    code = "import sys; from resine import losses, models, synth; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"False"]


def test_convert_is_the_commands_job(capfd):
    options = "--transpose 3 --stretch 1.5 --stems --bit-depth 16"
    assert run_command(f"resine convert take.wav -o a/x.flac {options}", capfd).code == 0
    recipe = resine.Recipe(transpose=1, stretch=1.5)
    arguments = {"recipe": recipe, "transpose": 3, "stems": True, "bit_depth": np.int64(16)}
    paths = resine.convert(Path("take.wav"), "b/x.flac", **arguments)
    assert paths == [Path(f"b/x{part}.flac") for part in ("", ".tonal", ".noise")]
    assert all(path.read_bytes() == Path("a", path.name).read_bytes() for path in paths)

    before = Path("a/x.flac").stat().st_mtime_ns
    resine.convert("take.wav", "a/x.flac", **arguments, model=resine.load_model())
    assert Path("a/x.flac").stat().st_mtime_ns == before


def test_convert_loses_nothing_and_names_what_is_wrong():
    Path("mine.wav").write_text("mine")
    for arguments, options, error, cause in [
        (("take.wav", "mine.wav"), {}, resine.OptionError, "use overwrite=True"),
        (("take.wav", "take.wav"), {"overwrite": True}, resine.OptionError, "never overwritten"),
        (("gone.wav", "a.wav"), {}, resine.AudioError, "no such file"),
        (("take.wav", "a.wav"), {"tranpose": 1}, resine.OptionError, "no option 'tranpose'"),
        (("take.wav", "-"), {}, resine.OptionError, "not standard output"),
        ((["take.wav"], "out"), {}, resine.OptionError, "one path, not list"),
        (("take.wav", "a.wav"), {"recipe": "a.toml"}, resine.OptionError, "load_preset"),
        (
            ("take.wav", "a.wav"),
            {"timbre": resine.load_timbre("flute")},
            resine.OptionError,
            "a name",
        ),
        (("take.wav", "a.wav"), {"mode": "chords"}, resine.OptionError, "mode must be"),
    ]:
        with pytest.raises(error, match=cause):
            resine.convert(*arguments, **options)
    assert visible(".") == ["mine.wav", "take.wav"] and Path("mine.wav").read_text() == "mine"

    with pytest.raises(resine.AudioError, match=r"mine\.wav: not an audio file"):
        resine.convert(".", "out", format="mp3")
    assert visible("out") == ["take.mp3"]


def test_a_path_gives_what_its_audio_gives_and_an_array_gets_the_cure():
    audio = resine.load_audio("take.wav")
    for function in (resine.analyze, resine.track_pitch):
        assert np.array_equal(function("take.wav").f0_hz, function(audio).f0_hz)
        assert np.array_equal(function(Path("take.wav")).f0_hz, function(audio).f0_hz)
        with pytest.raises(resine.AudioError, match=r"not ndarray; wrap samples in resine\.Audio"):
            function(TAKE)


@pytest.mark.parametrize("dtype", ["float64", "int16", "int32"])
def test_audio_takes_what_soundfile_reads(dtype):
    soundfile.write("stereo.wav", np.column_stack([TAKE, -TAKE / 2]), RATE, "PCM_16")
    audio = resine.Audio(*soundfile.read("stereo.wav", dtype=dtype))
    assert np.array_equal(audio.samples, resine.load_audio("stereo.wav").samples)


def test_audio_reads_other_arrays_or_gives_the_cure():
    assert resine.Audio(np.uint8([0, 128, 192]), RATE).samples.tolist() == [[-1, 0, 0.5]]
    assert resine.Audio([0, 1, 0], RATE).samples.tolist() == [[0, 1, 0]]
    assert resine.Audio(np.zeros((8, 3)), RATE).channel_count == 8
    with pytest.raises(resine.AudioError, match="divide them"):
        resine.Audio(np.int64([0, 20000]), RATE)
    with pytest.raises(resine.AudioError, match="the samples come first"):
        resine.Audio(RATE, TAKE)


def test_in_a_notebook_audio_plays_at_its_level_and_an_analysis_draws_itself():
    stereo = np.stack([TAKE, TAKE / 10])
    html = resine.Audio(stereo, RATE)._repr_html_()
    played, rate = soundfile.read(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', html)[1])))
    assert rate == RATE and error_db(played.T, stereo) < -70

    analysis = resine.analyze("take.wav")
    resine.export(analysis, "take.png", audio=resine.render(analysis))
    shown = matplotlib.image.imread(io.BytesIO(analysis._repr_png_()))
    assert np.array_equal(shown, matplotlib.image.imread("take.png"))


@pytest.fixture(scope="module")
def chord():
    """Faint noise keeps the partials changing slots."""
    samples = tone(262, 2, peak=0.3) + tone(370, 2, peak=0.3) + white_noise(2, rms=0.001)
    analysis = resine.analyze(resine.Audio(samples, RATE), mode="sinusoidal")
    return samples, replace(analysis, voices=(replace(analysis.voices[0], phases_rad=None),))


def test_a_sinusoidal_analysis_still_sounds_right_without_its_phases(chord):
    samples, bare = chord
    there_and_back = resine.transpose(
        resine.stretch(resine.stretch(resine.transpose(bare, 3), 2), 0.5), -3
    )
    for analysis in (bare, there_and_back):
        assert detail_db(samples, resine.render(analysis).samples[0], RATE) > 20
    pieces = [stems.mix().samples[0] for stems in render_chunks(recut([bare], 90))]
    assert detail_db(samples, np.concatenate(pieces), RATE) > 20


def test_slots_that_are_meant_to_jump_are_left_alone(chord):
    grid = chord[1].grid
    hz = np.where(np.arange(grid.frame_count)[:, None] % 20 < 10, [300, 2000], [500, 3000])
    voice = resine.Sinusoids(hz.astype(np.float32), np.full((1, *hz.shape), 0.2, np.float32))
    silent = resine.Noise(0 * chord[1].noise.magnitudes)
    (made,) = resine.render(replace(chord[1], voices=(voice,), noise=silent)).samples
    steps = [np.interp(np.arange(grid.sample_count), grid.centres(), x) / RATE for x in hz.T]
    assert error_db(made, sum(0.2 * np.sin(2 * np.pi * np.cumsum(x)) for x in steps)) < -80
