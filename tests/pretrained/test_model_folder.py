import json
import shutil
from pathlib import Path

import pytest

import resine
from resine.pretrained.folder import open_model_folder, with_config
from resine.pretrained.timbres import open_timbre_folder


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(open_model_folder().path, tmp_path / "model"))


def edit_config(folder, change):
    document = json.loads((folder / "config.json").read_text())
    change(document)
    (folder / "config.json").write_text(json.dumps(document))


def test_the_shipped_model_is_small_and_has_a_card():
    files = {path.name: path.stat().st_size for path in open_model_folder().path.iterdir()}
    assert sum(files.values()) < 10e6
    assert "README.md" in files


@pytest.mark.parametrize(
    ("opened", "path", "version"),
    [(open_model_folder, "version_2/model", 3), (open_timbre_folder, "fixtures/timbre-v1", 2)],
)
def test_an_old_folder_is_written_again_in_the_newest_format(opened, path, version, tmp_path):
    old = opened(Path(__file__).parent / path)
    files = with_config(old.config, {name: old.read(name) for name in old.checksums})
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert json.loads(files[old.paths[0].name])["format_version"] == version
    assert opened(tmp_path).config == old.config


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "pitch.onnx").write_bytes(b"\0" * 99), "pitch.onnx: the file is damaged"),
        (lambda f: (f / "weights.npz").unlink(), "weights.npz: this part of the model is missing"),
        (lambda f: shutil.copy(f / "harmonic_noise.onnx", f / "sinusoidal_noise.onnx"), "another"),
        (lambda f: (f / "config.json").write_text("{"), "not a valid model configuration"),
        (lambda f: (f / "config.json").write_text("[]"), "not a valid model configuration"),
        (lambda f: (f / "config.json").unlink(), "has no config.json"),
        (lambda f: edit_config(f, lambda d: d.update(format_version=99)), "version 99"),
        (lambda f: edit_config(f, lambda d: d.update(format_version=1)), "train it again"),
        (lambda f: edit_config(f, lambda d: d["model"].update(colour=1)), "colour"),
        (
            lambda f: edit_config(f, lambda d: d["model"].update(sinusoid_slots="x")),
            "sinusoid_slots",
        ),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_damage_is_named_in_one_line(folder, damage, message):
    damage(folder)
    with pytest.raises(resine.ModelError, match=message) as caught:
        resine.load_model(folder)
    assert "\n" not in str(caught.value)
