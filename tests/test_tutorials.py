"""Each tutorial runs whole, learns, and saves what it made."""

import ast
import runpy
from pathlib import Path

import keras
import numpy as np
import pytest

import resine
from resine.dsp.describe.distance import detail_db
from resine.models import Autoencoder
from tests.batches import ROOT
from tests.commands import run_command
from tests.signals import cents, error_db

TUTORIALS = sorted((ROOT / "tutorials").glob("*.py"))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(number):
    return runpy.run_path(str(TUTORIALS[number - 1]), run_name="__main__")


def saved(folder, *names):
    return [resine.load_audio(folder / f"{name}.wav") for name in names]


def interval_cents(audio, reference):
    return np.median(cents(*(resine.track_pitch(x).f0_hz for x in (audio, reference))))


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)
def test_a_tutorial_is_in_cells_and_uses_only_public_names(path):
    source = path.read_text("utf-8")
    assert source.startswith("# %% [markdown]")
    packages = {"resine": resine} | {x: getattr(resine, x) for x in ("synth", "losses", "models")}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            assert not node.module.startswith("resine.")
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in packages:
            assert node.attr in [*packages[node.value.id].__all__, "__file__"]


def test_gradient_descent_matches_the_clarinet():
    names = run(1)
    target, before, after, fifth = saved(names["OUT"], "target", "before", "after", "fifth_up")
    assert names["history"][-1] < 0.15 * names["history"][0]
    far_db, near_db = (detail_db(target.samples[0], x.samples[0], 16000) for x in (before, after))
    assert near_db > max(far_db + 10, 15)
    assert interval_cents(fifth, target) == pytest.approx(702, abs=5)
    assert (names["OUT"] / "match.png").stat().st_size


def test_the_reed_learns_and_its_model_loads_again():
    names = run(2)
    assert names["loss_after"] < 0.45 * names["loss_before"]
    target, played, low = saved(names["OUT"], "target", "played", "low")
    assert interval_cents(low, target) == pytest.approx(-1200, abs=5)
    loaded = keras.saving.load_model(names["OUT"] / "clarinet.keras")
    assert error_db(loaded(names["whole"]), played.samples) < -20  # The noise is new each time.


def test_the_autoencoder_learns_without_labels_and_its_folder_is_a_model(capfd):
    names = run(3)
    assert names["agreement_before"] < 0.3 and names["agreement_after"] > 0.85
    assert names["loss_after"] < 0.92 * names["loss_before"]
    folder = names["OUT"] / "model"
    for pair in zip(Autoencoder.load(folder).weights, names["model"].weights, strict=True):
        np.testing.assert_array_equal(*pair)
    command = (
        f"resine convert {names['OUT'].as_posix()}/unheard.wav -o a.wav --model {folder.as_posix()}"
    )
    assert run_command(command, capfd).code == 0 and Path("a.wav").exists()
    unheard, rebuilt = saved(names["OUT"], "unheard", "rebuilt")
    assert detail_db(unheard.samples[0], rebuilt.samples[0], 16000) > 10
