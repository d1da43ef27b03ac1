"""Each public processor, from raw network outputs to sound, against ddsp's."""

from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

from resine import synth
from tests.reference import import_ddsp
from tests.signals import error_db, level_db, white_noise

SAMPLES, FRAMES = 1600, 25  # short, because ddsp's float32 phase drifts
RATES = {"sample_rate": 16000, "frame_rate": 250}
AUDIO = white_noise(0.2).reshape(2, SAMPLES)


@pytest.fixture
def ddsp():
    return import_ddsp()


def raw(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def with_noise(samples):
    """ddsp draws its own noise, so put ours in its place."""
    random = import_ddsp().synths.tf.random
    return mock.patch.object(random, "uniform", return_value=tf.constant(samples, tf.float32))


def test_exp_sigmoid(ddsp):
    values = np.linspace(-30, 30, 121)
    np.testing.assert_allclose(synth.exp_sigmoid(values), ddsp.core.exp_sigmoid(values), rtol=1e-5)


def test_harmonic(ddsp):
    inputs = raw(2, FRAMES, 1), raw(2, FRAMES, 24, seed=1), 432 + 2 * raw(2, FRAMES, 1, seed=2)
    assert error_db(synth.Harmonic(**RATES)(*inputs), ddsp.synths.Harmonic(SAMPLES)(*inputs)) < -55


def test_sinusoid_bank(ddsp):
    inputs = raw(2, FRAMES, 6), raw(2, FRAMES, 6, seed=1)
    expected = ddsp.synths.Sinusoidal(SAMPLES)(*inputs)
    assert error_db(synth.SinusoidBank(**RATES)(*inputs), expected) < -60


@pytest.mark.parametrize("table_count", [1, FRAMES])
def test_wavetable(ddsp, table_count):
    amplitude, tables = np.abs(raw(2, FRAMES, 1)), raw(2, table_count, 16, seed=1)
    inputs = amplitude, tables, 300 + 20 * raw(2, FRAMES, 1, seed=2)
    expected = ddsp.synths.Wavetable(SAMPLES).get_signal(*inputs)
    assert error_db(synth.Wavetable(**RATES).get_signal(*inputs), expected) < -60


def test_fir_filter(ddsp):
    magnitudes = np.tile(raw(2, 1, 65), (1, FRAMES, 1))
    filtered = synth.FIRFilter(spacing="linear", taps=128, **RATES)(AUDIO, magnitudes)
    expected = ddsp.effects.FIRFilter()(AUDIO, magnitudes)
    assert error_db(filtered[:, :-2], expected[:, 2:]) < -80  # ddsp's filter is two samples late.


def test_filtered_noise(ddsp):
    noise = synth.FilteredNoise(spacing="linear", taps=128, seed=1, **RATES)
    white = noise.get_signal(tf.fill([2, FRAMES, 65], 8000**-0.5))
    magnitudes = 3 + np.tile(raw(2, 1, 65), (1, FRAMES, 1))
    unpatched = ddsp.synths.FilteredNoise(SAMPLES)(magnitudes)
    with with_noise(white / np.sqrt(3)):
        expected = ddsp.synths.FilteredNoise(SAMPLES)(magnitudes)
    assert error_db(noise(magnitudes)[:, :-2], expected[:, 2:]) < -80
    assert level_db(noise(magnitudes)) == pytest.approx(level_db(unpatched), abs=1)


@pytest.mark.parametrize("add_dry", [False, True])
def test_modulated_delay(ddsp, add_dry):
    gain, delay = raw(2, SAMPLES, 1), np.tanh(raw(2, SAMPLES, 1, seed=1))
    delayed = synth.ModulatedDelay(frame_rate=16000, add_dry=add_dry)(AUDIO, gain, delay)
    assert error_db(delayed, ddsp.effects.ModDelay(add_dry=add_dry)(AUDIO, gain, delay)) < -70


def test_mix_has_ddsps_first_gain_and_the_complement_of_its_second(ddsp):
    share, mix, reference = raw(2, FRAMES, 1), synth.Mix(**RATES), ddsp.processors.Mix()
    column, silence = AUDIO[..., None], 0 * AUDIO[..., None]
    assert error_db(mix(column, silence, share), reference(column, silence, share)[..., 0]) < -90
    second = AUDIO - reference(silence, column, share)[..., 0]
    assert error_db(mix(silence, column, share), second) < -90


@pytest.mark.parametrize("add_dry", [False, True])
def test_reverb(ddsp, add_dry):
    response, expected = raw(2, 2000), ddsp.effects.Reverb(add_dry=add_dry)
    reverb = synth.Reverb(learned=False, add_dry=add_dry)
    assert error_db(reverb(AUDIO, response), expected(AUDIO, response)) < -100


def test_exp_decay_reverb_has_ddsps_decay_at_a_stated_level(ddsp):
    gain, decay, click = raw(2, 1), raw(2, 1, seed=1), np.eye(1, SAMPLES, dtype=np.float32)
    reverb = synth.ExpDecayReverb(duration_s=0.1, learned=False, add_dry=False)
    response = reverb(click, gain, decay).numpy()
    with with_noise(np.sign(response[:1])):
        reference = ddsp.effects.ExpDecayReverb(reverb_length=SAMPLES, add_dry=False)
        expected = reference(np.tile(click, (2, 1)), gain, decay)
    level = ddsp.core.exp_sigmoid(gain) / np.linalg.norm(expected, axis=1, keepdims=True)
    assert error_db(response, level * expected) < -90


def test_filtered_noise_reverb(ddsp):
    options = {"spacing": "linear", "taps": 128, "seed": 1, **RATES}
    white = synth.FilteredNoise(**options).get_signal(tf.fill([1, FRAMES, 65], 8000**-0.5))
    magnitudes, click = np.tile(raw(1, 1, 65), (1, FRAMES, 1)), np.eye(1, SAMPLES, dtype=np.float32)
    response = synth.FilteredNoiseReverb(learned=False, add_dry=False, **options)(click, magnitudes)
    with with_noise(white / np.sqrt(3)):
        reference = ddsp.effects.FilteredNoiseReverb(reverb_length=SAMPLES, add_dry=False)
        expected = reference(click, magnitudes)
    assert error_db(response[:, 1:-2], expected[:, 3:]) < -80


def test_a_group_is_ddsps_chain_of_synthesizers_add_and_reverb(ddsp):
    voice = {
        "amplitude": raw(2, FRAMES, 1),
        "distribution": raw(2, FRAMES, 8, seed=1),
        "f0_hz": 220 + raw(2, FRAMES, 1, seed=2),
    }
    bells = {"amplitudes": raw(2, FRAMES, 3, seed=3), "frequencies": raw(2, FRAMES, 3, seed=4)}
    response = 0.1 * raw(2, 300, seed=5)
    dry = ddsp.processors.Add()(
        ddsp.synths.Harmonic(SAMPLES)(*voice.values()),
        ddsp.synths.Sinusoidal(SAMPLES)(*bells.values()),
    )
    processors = {"voice": synth.Harmonic(**RATES), "bells": synth.SinusoidBank(**RATES)}
    group = synth.ProcessorGroup(processors | {"room": synth.Reverb(learned=False)})
    played = group(voice=voice, bells=bells, room={"impulse_response": response})
    assert error_db(played, ddsp.effects.Reverb()(dry, response)) < -55
