"""The public autoencoder."""

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf

import resine
from resine import losses, synth
from resine.models import Autoencoder
from tests.judging import skip_the_repairs
from tests.signals import cents, error_db, tone, white_noise

AUDIO = np.stack([tone(f0_hz, 0.25) + white_noise(0.25, rms=0.003) for f0_hz in (220, 347, 500)])


@pytest.fixture(scope="module")
def shipped():
    return Autoencoder.load("base")


@pytest.fixture(scope="module")
def found(shipped):
    return shipped(AUDIO)


@pytest.mark.parametrize("stage", ["harmonic", "sinusoidal"])
def test_the_shipped_model_finds_what_analyze_does(found, stage, monkeypatch):
    skip_the_repairs(monkeypatch)
    # Analysis also removes any offset and drops the faintest sinusoids.
    analysis = resine.analyze(resine.Audio(AUDIO[0], 16000), mode=stage)
    assert error_db(found[f"{stage}_audio"][0], resine.render(analysis).samples[0]) < -40
    assert np.median(np.abs(cents(found["f0_hz"][0], analysis.f0_hz))) < 0.5
    assert np.median(np.abs(found["confidence"][0] - analysis.confidence)) < 0.01


def test_the_logits_peak_at_the_pitch(found):
    peaks_hz = 25.7 * 2 ** (np.median(np.argmax(found["pitch_logits"], -1), axis=1) / 60)
    assert np.abs(cents(peaks_hz, [220, 347, 500])).max() < 20
    assert found["pitch_logits"].shape[1] == found["step_amplitudes"].shape[1] == 13


def test_the_public_processors_play_its_controls(found):
    voices = {
        "harmonic": (synth.Harmonic(), "amplitude", "distribution", "f0_hz"),
        "sinusoidal": (synth.SinusoidBank(), "amplitudes", "frequencies_hz"),
    }
    for stage, (voice, *names) in voices.items():
        audio = voice.get_signal(*map(found.get, names), found[f"{stage}_phases_rad"], 4000)
        audio += synth.FilteredNoise(seed=0).get_signal(found[f"{stage}_noise"], sample_count=4000)
        assert error_db(audio, found[f"{stage}_audio"]) < -90


def test_every_weight_gets_a_gradient(shipped):
    with tf.GradientTape() as tape:
        found = shipped(AUDIO[:2], training=True)
        sinusoids = found["step_frequencies_hz"], found["step_amplitudes"]
        loss = losses.expected_mismatch_loss(found["pitch_logits"], *sinusoids)
        for key in ("sinusoidal_audio", "harmonic_audio"):
            loss += losses.spectral_loss(AUDIO[:2], found[key], fft_sizes=[256])
    weights = shipped.trainable_weights
    for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        assert np.isfinite(gradient).all() and np.any(gradient), weight.path


def test_a_graph_of_any_batch_size_gives_the_eager_results(shipped, found):
    signature = [tf.TensorSpec([None, 4000])]
    traced = tf.function(shipped, input_signature=signature, autograph=False)(AUDIO)
    assert {key: x.shape for key, x in traced.items()} == {key: x.shape for key, x in found.items()}
    for key in ("f0_hz", "pitch_logits", "distribution", "amplitudes", "harmonic_noise"):
        assert error_db(traced[key], found[key]) < -50


def test_a_random_first_stage_is_fitted_and_saved_as_a_keras_file(tmp_path):
    options = {"sinusoid_count": 8, "architecture": {"harmonic_encoder": False}}
    model = Autoencoder(sample_rate=8000, seed=0, **options)

    def loss(target, audio):
        return losses.spectral_loss(target, audio, fft_sizes=[256])

    model.compile(keras.optimizers.Adam(3e-3), {"sinusoidal_audio": loss})
    history = model.fit(AUDIO, {"sinusoidal_audio": AUDIO}, epochs=20, verbose=0)
    assert history.history["loss"][-1] < 0.9 * history.history["loss"][0]
    model.save(tmp_path / "model.keras")
    twin = keras.saving.load_model(tmp_path / "model.keras", compile=False)
    np.testing.assert_array_equal(twin(AUDIO)["sinusoidal_audio"], model(AUDIO)["sinusoidal_audio"])


def test_weights_lie_where_stored_keras_files_have_them(shipped, tmp_path):
    shipped.save_weights(tmp_path / "model.weights.h5")
    with h5py.File(tmp_path / "model.weights.h5") as file:
        stages = file["layers/autoencoder"]
        assert "pitch_network" in stages["harmonic_encoder/networks"]
        assert "sinusoid_network" in stages["networks"]


@pytest.mark.parametrize("audio", [0 * AUDIO[:2], AUDIO[:2, :7]], ids=["silence", "seven samples"])
def test_hardly_any_sound_gives_finite_gradients(shipped, audio):
    with tf.GradientTape() as tape:
        found = shipped(audio)
        loss = losses.spectral_loss(audio, found["harmonic_audio"] + found["sinusoidal_audio"])
    gradients = tape.gradient(loss, shipped.trainable_weights)
    assert all(np.isfinite(x).all() for x in [*found.values(), *gradients])


def test_bad_input_is_named(shipped, tmp_path):
    with pytest.raises(resine.OptionError, match=r"audio must have shape \[batch, samples\]"):
        shipped(AUDIO[0])
    with pytest.raises(resine.AudioError, match="not finite"):
        shipped(AUDIO * np.nan)
    with pytest.raises(resine.OptionError, match=r"architecture: .*'depth'"):
        Autoencoder(architecture={"depth": 3})
    with pytest.raises(resine.ModelError, match="not a model"):
        Autoencoder.load(tmp_path)
