import inspect
import json
from pathlib import Path

import numpy as np
import pytest

import resine
from resine import crepe
from resine.core.decoding import decode_activations
from resine.core.errors import AudioError, OptionError
from resine.inference.model import load_model
from resine.inference.pitch_curve import pitch_steps
from tests.judging import RATE, times_s
from tests.signals import cents, tone

GLIDE = tone(200 * 2 ** times_s(1.234), 1.234)


def test_the_signature_is_crepes():
    parameters = inspect.signature(crepe.predict).parameters.values()
    assert [(p.name, p.default) for p in parameters] == [
        ("audio", inspect.Parameter.empty),
        ("sr", inspect.Parameter.empty),
        ("model_capacity", "full"),
        ("viterbi", False),
        ("center", True),
        ("step_size", 10),
        ("verbose", 1),
    ]


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("step_size", [1, 10, 25])
def test_frames_are_counted_and_timed_as_in_crepe(center, step_size):
    time, hz, confidence, activation = crepe.predict(
        GLIDE, RATE, center=center, step_size=step_size
    )
    count = 1 + (len(GLIDE) - (0 if center else 1024)) // (16 * step_size)
    assert time == pytest.approx(np.arange(count) * step_size / 1000)
    assert (hz.shape, confidence.shape, activation.shape) == ((count,), (count,), (count, 360))
    inside = (time > 0.1) & (time < 1.1)
    assert np.abs(cents(hz, 200 * 2 ** (time + (0 if center else 0.032))))[inside].max() < 8
    assert confidence[inside].min() > 0.5
    assert np.abs(cents(decode_activations(activation)[0], hz))[inside].max() < 20


def test_it_is_the_same_tracker_for_integers_channels_and_capacities():
    wanted = resine.track_pitch(resine.Audio(GLIDE, RATE))
    _, hz, confidence, activation = crepe.predict(GLIDE, RATE, "tiny", True, verbose=0)
    assert np.array_equal(hz, wanted.f0_hz)
    assert np.array_equal(confidence, wanted.confidence)
    assert np.array_equal(activation, crepe.get_activation(GLIDE, RATE))
    stereo = np.column_stack([GLIDE * 32767, GLIDE * 16000]).astype(np.int16)
    assert np.abs(cents(crepe.predict(stereo, RATE)[1], hz))[5:-5].max() < 2


@pytest.mark.parametrize("centred", [True, False])
def test_steps_run_on_evenly_from_chunk_to_chunk(centred, monkeypatch):
    monkeypatch.setattr("resine.core.chunks.CHUNK_S", 1)
    blocks = [resine.Audio(tone(330, 5.5), RATE)]
    pieces = list(pitch_steps(blocks, load_model(), step_ms=7, centred=centred))
    times = np.concatenate([pitch.times_s for pitch, _ in pieces])
    assert len(pieces) > 2
    assert times == pytest.approx(0.007 * np.arange((5500 if centred else 5436) // 7 + 1))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"model_capacity": "huge"}, OptionError, "model_capacity must be one of tiny"),
        ({"step_size": 0}, OptionError, "step size"),
        ({"audio": np.zeros((2, 999))}, AudioError, r"\[samples, channels\]"),
        ({"audio": []}, AudioError, "no samples"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        crepe.predict(**{"audio": GLIDE, "sr": RATE, **arguments})


def test_cents_are_decoded_as_crepe_decodes_them():
    recorded = json.loads(Path(__file__).with_name("crepe_viterbi.json").read_text())
    peaks = np.array(recorded["peaks"])
    salience = 0.05 + 0.9 * np.exp(-0.5 * ((np.arange(360) - peaks[:, None] - 0.3) / 1.5) ** 2)
    assert crepe.to_viterbi_cents(salience) == pytest.approx(recorded["cents"], abs=0.002)

    plain = crepe.to_local_average_cents(salience)
    assert plain[:25] == pytest.approx(1997.38 + 20 * (peaks[:25] + 0.3), abs=1.5)
    assert crepe.to_local_average_cents(salience[3]) == plain[3]
    assert crepe.to_local_average_cents(salience[3], 200) == pytest.approx(5997.38, abs=0.01)
    with pytest.raises(ValueError, match=r"shape \[360\]"):
        crepe.to_viterbi_cents(salience.T)
