"""A timbre is learned from one note at a time, and never from chords."""

import numpy as np
import pytest
import soundfile

import resine
from resine.training.recordings import gathering
from resine.training.run.plan import Plan
from resine.training.run.train import train
from tests.commands import run_command
from tests.instrument import RATE, note, record
from tests.systems import needs_tensorflow

pytestmark = needs_tensorflow


@pytest.fixture
def chords(tmp_path):
    """Major triads, which have a pitch: that of a note two octaves below their root."""
    triads = [sum(note(hz * k / 4, 1, 0.11) for k in (4, 5, 6)) for hz in range(220, 340, 12)]
    soundfile.write(path := tmp_path / "chords.wav", np.concatenate(triads), RATE, "FLOAT")
    return path


def test_chords_alone_are_refused_with_the_cause(chords, tmp_path):
    with pytest.raises(resine.AudioError, match=r"chords\.wav: its chords cannot teach a timbre"):
        train(Plan((chords,), tmp_path / "out", steps=1))
    assert not (tmp_path / "out").exists()


def test_chords_are_left_out_of_the_timbre_with_a_remark(chords, tmp_path, capfd):
    line = f"resine train {chords} {record(tmp_path / 'in')} -o {tmp_path / 'out'}"
    code, output, errors = run_command(f"{line} --only timbre --steps 2", capfd)
    assert code == 0, errors
    assert output.count("cannot teach a timbre") == 1 and f"{chords}: its chords" in output
    learned_hz = resine.load_timbre(tmp_path / "out").config.f0_hz
    assert (learned_hz.low, learned_hz.high) == pytest.approx((220, 440), rel=0.02)


def test_the_encoders_keep_the_chords_and_each_piece_is_surveyed_once(
    chords, tmp_path, monkeypatch
):
    calls, survey = [], gathering.survey
    monkeypatch.setattr(gathering, "survey", lambda *given: calls.append(1) or survey(*given))
    found = gathering.gather([chords], tmp_path / "work", resine.load_model(), lambda *_: True)
    assert found.pitched_s > 5 and not found.without_chords().spans and len(calls) == 1
