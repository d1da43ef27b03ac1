"""`--residual keep` and `--mode auto`, from file to file."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile

import resine
from tests.commands import run_command
from tests.judging import RATE, band_db
from tests.signals import error_db, tone, white_noise

TAKE = tone(225, 0.8) + white_noise(0.8, rms=0.003)
CHORD = sum(tone(hz, 1.5, peak=0.2) for hz in (262, 330, 370))


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    soundfile.write("in/take.wav", TAKE, RATE, "FLOAT")
    soundfile.write("in/chord.wav", CHORD, RATE, "FLOAT")
    return partial(run_command, capfd=capfd)


def read(name):
    return soundfile.read(name, dtype="float32")[0]


def test_the_stems_sum_to_the_output_and_a_preset_gives_it_again(run):
    edits = "--residual keep --transpose 2 --stretch 1.5 --keep-vibrato"
    assert run(f"resine convert in/take.wav -o a.wav {edits} --stems --save-preset p.toml")[0] == 0
    assert error_db(read("a.tonal.wav") + read("a.noise.wav"), read("a.wav")) < -100
    assert 'residual = "keep"' in Path("p.toml").read_text()
    assert run("resine convert in/take.wav -o b.wav --preset p.toml").code == 0
    assert np.array_equal(read("a.wav"), read("b.wav"))


def test_a_saved_residual_is_played_only_when_it_is_asked_for(run):
    assert run("resine analyze in/take.wav -o take.resine --residual keep").code == 0
    assert run("resine convert take.resine -o kept.wav --residual keep").code == 0
    assert error_db(read("kept.wav"), TAKE) < -90
    run("resine convert take.resine -o saved.wav")
    run("resine convert in/take.wav -o direct.wav")
    assert np.array_equal(read("saved.wav"), read("direct.wav"))


def test_an_analysis_without_a_residual_says_how_to_get_one(run):
    run("resine analyze in/take.wav -o take.resine")
    code, _, errors = run("resine convert take.resine -o kept.wav --residual keep")
    assert code == 1 and "analysed without --residual keep; analyse the recording again" in errors
    assert not Path("kept.wav").exists()


def test_auto_chooses_for_each_file_and_says_which(run):
    code, output, errors = run("resine convert in -o out --mode auto --transpose 2")
    lines = (output + errors).splitlines()
    assert code == 0
    for name, mode in (("take", "harmonic"), ("chord", "sinusoidal")):
        assert any(name in line and f"chose {mode} mode" in line for line in lines)
    for hz in (262, 330, 370):
        moved_hz = hz * 2 ** (2 / 12)
        moved_db = band_db(read("out/chord.wav"), moved_hz - 4, moved_hz + 4)
        assert moved_db == pytest.approx(band_db(CHORD, hz - 4, hz + 4), abs=1)


def test_scores_are_of_one_mode(run):
    code, _, errors = run("resine evaluate in --mode auto")
    assert code != 0 and "choose harmonic or sinusoidal" in errors


def test_a_preset_keeps_the_choices_of_the_analysis_and_flags_override_them(run):
    choices = "--mode sinusoidal --fmin 80 --mono --transpose 1"
    assert run(f"resine convert in/chord.wav -o a.wav {choices} --save-preset p.toml").code == 0
    assert run("resine convert in/chord.wav -o b.wav --preset p.toml").code == 0
    resine.convert("in/chord.wav", "c.wav", recipe=resine.load_preset("p.toml"))
    assert np.array_equal(read("a.wav"), read("b.wav"))
    assert np.array_equal(read("a.wav"), read("c.wav"))
    assert "several notes" in run("resine convert in -o d --preset p.toml --mode harmonic -j 1")[2]
