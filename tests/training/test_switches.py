from pathlib import Path

import pytest

import resine
from resine.core.config import ModelConfig
from resine.training.run.plan import Plan
from resine.training.switches import DEFAULT_WEIGHTS, FAMILIES, Switches
from tests.commands import run_command
from tests.systems import needs_tensorflow


def changes(*weights):
    chosen = Switches(weights=weights).loss_weights()
    return {name: weight for name, weight in chosen.items() if weight != DEFAULT_WEIGHTS[name]}


def test_a_term_is_set_a_family_is_scaled_and_the_later_wins():
    assert changes() == {}
    assert changes("prior/harmonic=0.1") == changes("prior=0.1") == {"prior/harmonic": 0.1}
    assert changes("spectral=0", "spectral/harmonic=3") == {
        "spectral/sinusoidal": 0,
        "spectral/harmonic": 3,
    }
    assert changes("mismatch=2")["mismatch/two_way"] == 2 * DEFAULT_WEIGHTS["mismatch/two_way"]


def test_only_the_stated_switches_change_a_model():
    start = ModelConfig(pitch_width=8, stop_gradient=False)
    assert Switches().applied_to(start) == start
    assert Switches(decoding="ddsp", stop_gradient=True).applied_to(start) == ModelConfig(
        pitch_width=8, decoding="ddsp"
    )


def test_from_scratch_trains_the_encoders_alone():
    assert Plan((), Path("out"), from_scratch=True).stages == ["encoders"]


def test_some_loss_must_be_left():
    with pytest.raises(resine.OptionError, match="nothing would be learned"):
        Switches(weights=tuple(f"{family}=0" for family in FAMILIES))


@needs_tensorflow
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train in -o out --weight spectrum=1", "no such loss; the families are spectral"),
        ("pretrain -o out --weight spectral", "write NAME=NUMBER"),
        ("pretrain -o out --weight spectral=-1", "from 0 up"),
        ("train in -o out --weight spectral=nan", "from 0 up"),
        ("train in -o out --from-scratch --model other", "takes no --model"),
        ("train in -o out --from-scratch --only timbre", "are for the encoders"),
        ("train in -o out --decoding ddsp --only timbre", "are for the encoders"),
        ("pretrain -o out --decoding yin", "must be crepe or ddsp"),
        ("train in -o out --only decoder", "there are timbre and encoders"),
        ("pretrain -o out --speech in --no-harmonic-encoder", "use --recordings"),
    ],
)
def test_a_wrong_switch_is_refused_before_any_work(line, cause, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    result = run_command(f"resine {line}", capfd)
    assert result.code != 0 and cause in " ".join(result.errors.split())
    assert not any(tmp_path.iterdir())
