import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import resine
from resine.app.cli.main import app
from resine.inference.transfer import transfer
from resine.pretrained.timbres import SHIPPED_TIMBRES, open_timbre_folder, shipped_timbre_path
from tests.signals import level_db, tone

FIXTURE = Path(__file__).parent / "fixtures" / "timbre-v1"


def test_models_lists_every_shipped_timbre_with_its_card():
    rows = CliRunner().invoke(app, ["models"]).output.splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["base", *SHIPPED_TIMBRES]
    for name, row in zip(SHIPPED_TIMBRES, rows[1:], strict=True):
        card = shipped_timbre_path(name) / "README.md"
        assert row.endswith(str(card)) and "resine train" in card.read_text()
        assert sum(path.stat().st_size for path in card.parent.iterdir()) < 600_000


def test_a_version_1_timbre_still_plays():
    samples = tone(330)
    played = transfer(resine.analyze(resine.Audio(samples, 16000)), FIXTURE)
    assert level_db(resine.render(played).samples) == pytest.approx(level_db(samples), abs=1.5)


def test_a_trained_folder_comes_before_a_shipped_name_but_recordings_do_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FIXTURE, "violin")
    Path("flute").mkdir()
    assert open_timbre_folder("violin").fingerprint == open_timbre_folder(FIXTURE).fingerprint
    assert open_timbre_folder("flute").path == shipped_timbre_path("flute")
    with pytest.raises(resine.ModelError, match=r"kazoo: no such timbre; .* violin, flute"):
        open_timbre_folder("kazoo")
    with pytest.raises(resine.ModelError, match=r"not a timbre; it has no timbre\.json"):
        open_timbre_folder(tmp_path)


@pytest.mark.parametrize("name", ["timbre.onnx", "room.npy", "timbre.json"])
def test_a_damaged_file_is_named(tmp_path, name):
    folder = shutil.copytree(FIXTURE, tmp_path / "timbre")
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(resine.ModelError, match=name):
        open_timbre_folder(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda document: document.update(format_version=2), "upgrade Resine"),
        (lambda document: document["timbre"].update(f0_hz=[300, 200, 100]), "rising order"),
        (lambda document: document["timbre"].update(sample_rate=0), "positive"),
    ],
)
def test_a_configuration_that_cannot_be_used_says_why(tmp_path, change, cause):
    path = shutil.copytree(FIXTURE, tmp_path / "timbre") / "timbre.json"
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    with pytest.raises(resine.ModelError, match=cause):
        open_timbre_folder(path.parent)
