"""The light install converts. `.ci/run` checks that every platform has its wheels."""

import re
import tomllib

import soundfile

from tests.batches import ROOT, python
from tests.signals import tone

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
LIGHT = PROJECT["dependency-groups"]["light"]


def test_the_light_install_has_the_bounds_of_the_plain_one():
    assert set(LIGHT) < set(PROJECT["project"]["dependencies"])


def test_converting_imports_nothing_that_the_light_install_lacks(tmp_path):
    soundfile.write(tmp_path / "take.mp3", tone(220, 0.3), 16000)
    lacking = [re.match(r"\w+", x)[0] for x in set(PROJECT["project"]["dependencies"]) - set(LIGHT)]
    code = f"""
import sys
sys.modules.update(dict.fromkeys({lacking}))
from resine.app.cli.main import main
main()
"""
    edits = ["--transpose", 2, "--stretch", 2, "--timbre", "flute", "--tune", 1]
    with python(
        "-c", code, "convert", tmp_path / "take.mp3", "-o", tmp_path / "a.ogg", *edits
    ) as process:
        assert process.communicate()[0].startswith("Wrote")


def test_a_run_leaves_nothing_in_the_home_folder(tmp_path, monkeypatch):
    """ONNX Runtime's telemetry, which is on by default, would leave its identifier there."""
    for name in ("ORT_DISABLE_TELEMETRY", "CI", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    (home := tmp_path / "home").mkdir()
    soundfile.write(tmp_path / "take.wav", tone(220, 0.3), 16000)
    with python("-m", "resine", "pitch", tmp_path / "take.wav", env={"HOME": str(home)}) as process:
        assert process.communicate()[0].startswith("Wrote")
    assert not list(home.iterdir())
