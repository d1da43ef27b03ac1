"""What users stored with 0.1.0 opens whole, and what they wrote against it still runs."""

import inspect
import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
import typer.main

import resine
from resine.app.cli.main import app
from tests import instrument
from tests.batches import ROOT, python
from tests.commands import run_command
from tests.signals import cents, error_db, level_db
from tests.systems import needs_tensorflow

STORED = Path(__file__).with_name("0.1.0")
SHIPPED_FINGERPRINT = "32fa820fc86417cfba82363f34603b676f2ad2cd17f3087d5713b3b7441348ed"
INTERFACE = json.loads((STORED / "interface.json").read_text())


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    monkeypatch.setattr("resine.app.batch.records.__version__", "0.1.0")
    return partial(run_command, capfd=capfd)


def samples_of(path):
    return soundfile.read(STORED / path, dtype="float32", always_2d=True)[0].T


@pytest.mark.parametrize("name", ["analysed/a", "sinusoidal", "edited"])
def test_an_analysis_sounds_as_it_did(name):
    rendered = resine.render(resine.load_analysis(STORED / f"{name}.resine"))
    assert error_db(rendered.samples, samples_of(f"encoded/{Path(name).name}.wav")) < -80


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.ogg"])
def test_audio_opens(name):
    samples, plain = (
        resine.load_audio(STORED / "encoded" / name).samples,
        samples_of("encoded/a.wav"),
    )
    assert samples.shape == plain.shape and error_db(samples, plain) < -20


@pytest.mark.parametrize("name", ["pitch/b.f0.csv", "analysed/b.f0.csv", "analysed/b.PitchTier"])
def test_a_pitch_curve_opens(name):
    pitch = resine.load_pitch(STORED / name)
    assert np.diff(pitch.times_s) == pytest.approx(0.01) and len(pitch.times_s) >= 15
    assert abs(cents(np.median(pitch.f0_hz), 330)) < 2


def test_a_preset_with_every_edit_gives_the_sound_that_it_gave(run):
    assert len(resine.load_preset("every-edit.toml").changes()) == 15
    # From the stored analysis, since each release's model analyses a little differently.
    line = "resine convert analysed/a.resine --preset every-edit.toml"
    assert run(f"{line} -o todays.wav").code == 0
    assert run(f"{line} -o again.wav --timbre flute-0.1").code == 0
    assert error_db(resine.load_audio("again.wav").samples, samples_of("converted/a.wav")) < -50


@pytest.mark.parametrize(
    "line",
    [
        "pitch takes -o pitch",
        "analyze takes -o analysed --export csv,pitchtier",
        "convert takes -o converted --preset every-edit.toml",
    ],
)
def test_batch_records_spare_the_work_and_a_report_is_still_known_as_one(line, run):
    before = json.loads(Path("report.json").read_text())
    assert "2 skipped" in run(f"resine {line} --report report.json").output
    after = json.loads(Path("report.json").read_text())
    assert after.keys() == before.keys() and after["files"][0].keys() == before["files"][0].keys()


def test_overwrite_has_todays_model_make_them_again(run):
    assert "2 skipped" not in run("resine pitch takes -o pitch --overwrite").output
    assert "2 skipped" in run("resine pitch takes -o pitch --overwrite").output


def test_a_trained_model_and_timbre_play():
    # After two steps, this model cannot yet find the take's 220 Hz by itself.
    analysis = resine.analyze(
        STORED / "takes/a.wav", model=STORED / "run", fmin_hz=200, fmax_hz=240
    )
    played = resine.render(resine.transfer(analysis, STORED / "run", octave=0))
    assert level_db(played.samples) == pytest.approx(level_db(samples_of("takes/a.wav")), abs=2)


@needs_tensorflow
def test_a_training_run_carries_on_from_its_checkpoints(run, tmp_path):
    from resine.models.saving import load_autoencoder
    from resine.training.trainer import Trainer

    trainer = Trainer(load_autoencoder(Path("run")))
    assert trainer.load_checkpoint(Path("run/checkpoints/encoders.npz"))["step"] == 2

    options = [
        "--only",
        "timbre",
        "--steps",
        3,
        "--model",
        ROOT / "tests/pretrained/version_2/model",
    ]
    with python(
        "-m", "resine", "train", instrument.record(tmp_path / "in"), "-o", "run", *options
    ) as process:
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "timbre: carrying on from step 2" in output


@needs_tensorflow
def test_a_run_that_began_with_that_releases_shipped_model_carries_on(run, tmp_path):
    from resine.training.run.plan import Plan
    from resine.training.run.train import train

    ledger = Path("run/checkpoints/run.json")
    stored = json.loads(ledger.read_text())
    stored["identity"]["starting weights"] = SHIPPED_FINGERPRINT
    ledger.write_text(json.dumps(stored))
    train(Plan((instrument.record(tmp_path / "in"),), Path("run"), "encoders", steps=3))
    history = json.loads(ledger.read_text())["results"]["encoders"]["history"]
    assert [row[0] for row in history] == [0, 2, 3]
    assert history[-1][-1] == pytest.approx(history[-2][-1], abs=0.2)


@pytest.mark.parametrize("name", INTERFACE["python"])
def test_python_takes_the_arguments_that_it_took(name):
    public = getattr(resine.crepe, name[6:]) if name.startswith("crepe.") else getattr(resine, name)
    assert name in resine.__all__ or name.startswith("crepe.")
    if then := INTERFACE["python"][name]:
        now = inspect.signature(public).parameters.values()
        assert [str(each.replace(annotation=each.empty)) + " " + each.kind.name for each in now][
            : len(then)
        ] == then


@pytest.mark.parametrize("name", INTERFACE["commands"])
def test_each_command_takes_the_flags_that_it_took(name):
    parameters = typer.main.get_command(app).commands[name].params
    flags = {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}
    assert set(INTERFACE["commands"][name]) <= flags
