from pathlib import Path

import pytest

from resine.app import shell


@pytest.fixture(autouse=True)
def _on_windows(monkeypatch):
    monkeypatch.setattr(shell, "IS_WINDOWS", True)


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        ("--transpose", "--transpose"),
        ("-2.5", "-2.5"),
        (r"C:\takes\a.wav", r"C:\takes\a.wav"),
        ("4,7", '"4,7"'),
        ("Ann's take & more.wav", '"Ann\'s take & more.wav"'),
        ("@a.wav", '"@a.wav"'),
        ("$(calc) it's.wav", "'$(calc) it''s.wav'"),
        ("100%\u2019.wav", "'100%\u2019\u2019.wav'"),
    ],
)
def test_a_name_stays_text_in_powershell(word, typed):
    assert shell.quoted(word) == typed


def test_only_stars_and_question_marks_are_patterns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("take 1.wav", "take [1].wav", "take [2].wav"):
        Path(name).touch()
    literal = ["take [1].wav", "new [1].wav", "$PATH.wav", "out/", "*.mp3"]
    assert shell.expanded(literal) == literal
    assert shell.expanded(["take [?].wav"]) == ["take [1].wav", "take [2].wav"]
    assert len(shell.expanded(["*.wav"])) == 3
