import numpy as np
import pytest
import scipy.stats
import tensorflow as tf

from resine import OptionError, TimeGrid, losses
from resine.core.decoding import bin_cents, hz_to_cents
from resine.losses.harmonic import harmonic_prior_loss
from resine.losses.pitch import activation_loss
from resine.losses.sinusoidal import kernel_density_loss, wasserstein_loss
from resine.losses.two_way_mismatch import (
    ddsp_two_way_mismatch_loss,
    mismatch_per_candidate,
    two_way_mismatch_loss,
)
from resine.training.objective import training_spectral_loss
from tests.signals import cents, error_db, tone, white_noise

NOTES = {
    "pure sine": (220, [1]),
    "high sine": (4186, [1]),
    "bass saw": (55, range(1, 61)),
    "lowest note": (27.5, range(1, 100)),
    "odd harmonics": (147, range(1, 20, 2)),
    "missing fundamental": (110, range(2, 15)),
}


def frame(values):
    return tf.constant(np.asarray(values, np.float32)[None, None])


def note(name):
    f0_hz, numbers = NOTES[name]
    return f0_hz, frame(f0_hz * np.array(numbers)), frame(1 / np.array(numbers))


@pytest.mark.parametrize("name", NOTES)
def test_the_training_mismatch_is_lowest_at_the_true_f0(name):
    f0_hz, hz, amplitudes = note(name)
    candidates = f0_hz * 2 ** (np.arange(-3600, 3601, 5) / 1200)
    mismatch = mismatch_per_candidate(frame(candidates), hz, amplitudes).numpy()[0, 0]
    assert abs(cents(candidates[mismatch.argmin()], f0_hz)) < 5.1
    true, *octaves = (
        float(two_way_mismatch_loss(frame([f0_hz * ratio]), hz, amplitudes))
        for ratio in (1, 1 / 4, 1 / 2, 2, 4)
    )
    assert min(octaves) > true + 0.15


@pytest.mark.parametrize(("name", "ratio"), [("pure sine", 0.5), ("bass saw", 2)])
def test_ddsps_mismatch_prefers_an_octave_error(name, ratio):
    f0_hz, hz, amplitudes = note(name)
    true, octave = (
        ddsp_two_way_mismatch_loss(frame([f0_hz * r]), hz, amplitudes) for r in (1, ratio)
    )
    assert octave < true


def test_the_mismatch_pulls_f0_and_a_stray_sinusoid_together():
    f0_hz, hz = frame([220.0]), frame([224.0])
    with tf.GradientTape() as tape:
        tape.watch([f0_hz, hz])
        loss = two_way_mismatch_loss(f0_hz, hz, frame([1.0]))
    on_f0, on_sinusoid = tape.gradient(loss, [f0_hz, hz])
    assert on_f0 < 0 < on_sinusoid


@pytest.mark.parametrize("loss", [kernel_density_loss, wasserstein_loss])
def test_consistency_grows_with_detuning_and_ignores_order(loss):
    _, hz, amplitudes = note("odd harmonics")
    values = [float(loss(amplitudes, hz, amplitudes, hz * 2 ** (c / 1200))) for c in (0, 5, 20, 60)]
    assert np.all(np.diff(values) > 0)
    reordered = loss(amplitudes, hz, amplitudes[..., ::-1], hz[..., ::-1])
    assert float(reordered) == pytest.approx(values[0], abs=1e-5)


def test_wasserstein_of_shares_is_scipys_distance_in_semitones():
    rng = np.random.default_rng(0)
    notes, weights = rng.uniform(40, 100, (2, 9)), rng.dirichlet(np.ones(9), 2)
    hz = 440 * 2 ** ((notes - 69) / 12)
    loss = wasserstein_loss(frame(weights[0]), frame(hz[0]), frame(weights[1]), frame(hz[1]))
    assert float(loss) == pytest.approx(
        scipy.stats.wasserstein_distance(*notes, *weights), rel=1e-4
    )


def test_silence_gives_finite_losses_and_gradients():
    hz, silent, audio = frame([0.0, 440.0]), frame([0.0, 0.0]), tf.zeros([1, 2000])
    with tf.GradientTape() as tape:
        tape.watch([hz, silent, audio])
        total = (
            kernel_density_loss(silent, hz, silent, hz, outlier_density=1e-3)
            + wasserstein_loss(silent, hz, silent, hz)
            + two_way_mismatch_loss(hz, hz, silent)
            + training_spectral_loss(tf.zeros([1, 2000]), audio, TimeGrid(16000, 2000))
        )
    assert all(np.isfinite(x).all() for x in [total, *tape.gradient(total, [hz, silent, audio])])


def test_the_spectral_loss_hears_detuning_and_missing_noise_but_not_polarity():
    grid, noise = TimeGrid(16000, 8000), white_noise(0.5, rms=0.01)

    def loss(audio):
        return float(training_spectral_loss((tone(220, 0.5) + noise)[None], audio[None], grid))

    other_noise = white_noise(0.5, rms=0.01, seed=1)
    assert loss(-tone(220, 0.5) - noise) < 1e-3
    assert loss(tone(220, 0.5) + other_noise) < 0.7 * loss(tone(226, 0.5) + other_noise)
    assert loss(tone(220, 0.5) + other_noise) < 0.3 * loss(tone(220, 0.5))


def test_the_cumulative_term_tells_far_from_farther():
    def loss(hz, **weights):
        pair = (tone(x, 0.25, harmonics=1)[None] for x in (300, hz))
        return float(losses.spectral_loss(*pair, fft_sizes=[512], **weights))

    assert loss(3000) < 1.1 * loss(1000)
    assert loss(3000, cumulative_weight=1) > 2 * loss(1000, cumulative_weight=1)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_the_loudness_term_is_in_a_weighted_decibels(rate):
    low, high = (tone(hz, 1, rate, harmonics=1)[None] for hz in (200, 1000))
    options = {"fft_sizes": [], "loudness_weight": 1, "sample_rate": rate}
    assert float(losses.spectral_loss(high, high / 10, **options)) == pytest.approx(20, abs=0.2)
    assert float(losses.spectral_loss(high, low, **options)) == pytest.approx(10.9, abs=0.3)


def test_the_spectral_gradient_takes_any_shape_in_a_graph():
    def gradient(audio):
        with tf.GradientTape() as tape:
            tape.watch(audio)
            loss = losses.spectral_loss(audio[:, ::-1], audio, fft_sizes=[256, 75])
        return tape.gradient(loss, audio)

    graph = tf.function(gradient, input_signature=[tf.TensorSpec([None, None])], autograph=False)
    for audio in (white_noise(0.1).reshape(2, -1), white_noise(0.003)[None]):
        assert error_db(graph(audio), gradient(tf.constant(audio))) < -90


def test_a_wrong_shape_is_named():
    hz, longer = frame([220, 440]), tf.ones([1, 2, 2])
    for loss, arguments, cause in [
        (losses.spectral_loss, (hz[0], longer[0]), r"audio .* \[batch=1, samples=2\], not \[2, 2"),
        (losses.kernel_density_loss, (hz, hz, longer, longer), r"amplitudes_b .*frames=1"),
        (losses.wasserstein_loss, (hz, frame([1]), hz, hz), r"frequencies_a_hz .*partials=2"),
        (losses.two_way_mismatch_loss, (hz[0], hz, hz), "candidates_hz must have shape"),
        (losses.noise_consistency_loss, (hz, longer), "true_magnitudes must have shape"),
        (losses.harmonic_consistency_loss, (hz,) * 6, r"amplitude .* \[batch, frames\]"),
    ]:
        with pytest.raises(OptionError, match=cause):
            loss(*arguments)
    with pytest.raises(OptionError, match="frame_weights must have shape"):
        losses.noise_consistency_loss(hz, hz, frame_weights=hz)


def test_the_prior_prefers_f0_to_the_octave_below():
    assert harmonic_prior_loss(frame([0.6, 0.4, 0, 0])) < harmonic_prior_loss(
        frame([0, 0.6, 0, 0.4])
    )


def test_the_activation_loss_is_lowest_on_the_true_pitch():
    def loss(peak_hz):
        logits = -0.5 * np.minimum(((bin_cents() - hz_to_cents(peak_hz)) / 22) ** 2, 100)
        return float(activation_loss(frame(logits), tf.constant([[220.0]]), tf.ones([1, 1])))

    assert loss(220) == pytest.approx(0, abs=1e-3)
    assert loss(220) < loss(222) < loss(230) < loss(440)
